"""Grades and graders in the forms that other systems take."""
