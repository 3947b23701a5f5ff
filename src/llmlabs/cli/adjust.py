"""`adjust STUDENT LAB POINTS --reason TEXT`: changes a grade by hand."""

import argparse
import re
import unicodedata

from llmlabs.cli.options import add_workdir, open_course
from llmlabs.errors import InputError
from llmlabs.gradebook.grades import Grades
from llmlabs.gradebook.remarks import number, signed
from llmlabs.gradebook.store import Gradebook
from llmlabs.text import printable

MAX_REASON = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("student", metavar="STUDENT", help="an id, email or full name")
    parser.add_argument("lab", metavar="LAB")
    parser.add_argument("points", metavar="POINTS", help="to add, such as 2, or take, such as -1.5")
    parser.add_argument("--reason", required=True, help="the student will read this")
    add_workdir(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    lab, points = course.lab(args.lab), _points(args.points)
    reason = printable(" ".join(args.reason.split()))
    if not 0 < len(reason) <= MAX_REASON:
        raise InputError(f"--reason needs from 1 to {MAX_REASON:,} characters.")
    with Gradebook.open(args.workdir, create=False) as book:
        grades = Grades(book, course, [lab])
        student = grades.find(args.student)
        [before] = grades.standing(student).labs
        if 0 < before.max_score < abs(points) and points != -before.adjusted:
            raise InputError(
                f"{args.points} is more than all {before.max_score} points of {lab.id}."
            )
        book.adjust(student.id, lab.id, points, reason)
        [after] = Grades(book, course, [lab], {lab.id: before.max_score}).standing(student).labs
    who = printable(f"{student.id} {student.name}".strip())
    if before.score is None or after.score is None:
        print(f"{who}, {lab.id}: {signed(points)}, which applies once the work is graded.")
    else:
        change = f"{number(before.score)} → {number(after.score)} of {number(after.max_score)}"
        above = ", which is above full marks" * (after.score > after.max_score)
        print(f"{who}, {lab.id}: {change}{above}.")
    return 0


def _points(text: str) -> float:
    plain = unicodedata.normalize("NFKC", text).strip().replace("−", "-").replace(",", ".")
    if not re.fullmatch(r"[-+]?\d{0,6}(\.\d\d?|\d)", plain, re.ASCII) or not float(plain):
        raise InputError(f"'{text}' is not a change in points. Write it like 2, -1.5 or 0.25.")
    return float(plain)
