"""Lets plain pytest run the tests of a lab."""
