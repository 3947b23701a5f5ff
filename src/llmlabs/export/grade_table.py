"""The class's grades as rows, for the formats that are ours to lay out."""

import argparse
from collections.abc import Iterable, Iterator

from llmlabs.course.course import Course
from llmlabs.gradebook.grades import Grades, Standing
from llmlabs.gradebook.policy import LabGrade
from llmlabs.gradebook.store import Gradebook
from llmlabs.result import total

Cell = str | float | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lab", action="append", help="this lab only; may be repeated")


def chosen_grades(book: Gradebook, course: Course, args: argparse.Namespace) -> Grades:
    return Grades(book, course, course.select(args.lab) if args.lab else None)


def rows(grades: Grades, standings: Iterable[Standing]) -> Iterator[list[Cell]]:
    """A header, then a row for each student. A score that is not known is None."""
    labs = [lab.id for lab in grades.labs]
    yield ["id", "name", "email", *labs, "total", *(f"{lab} status" for lab in labs)]
    for standing in standings:
        student = standing.student
        scores = (None if g.score is None else total([round(g.score, 2)]) for g in standing.labs)
        statuses = map(status, standing.labs)
        yield [student.id, student.name, student.email, *scores, standing.total, *statuses]


def status(grade: LabGrade) -> str:
    """Such as `graded`, `missing`, or `graded, late, adjusted`."""
    timeliness = grade.counted.timeliness if grade.counted else ""
    remark = {"late": "late", "flagged": "late", "unknown": "time unknown"}.get(timeliness)
    return ", ".join(filter(None, [grade.status, remark, "adjusted" * bool(grade.adjustments)]))
