"""Grading a class: what needs grading, the jobs that do it, and what the instructor is told."""
