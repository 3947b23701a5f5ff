"""Finds students' work in what an instructor downloaded. Nothing here runs or imports it."""
