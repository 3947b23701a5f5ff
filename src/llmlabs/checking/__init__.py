"""Decides a score: runs a lab's tests against a worker, and names what went wrong."""
