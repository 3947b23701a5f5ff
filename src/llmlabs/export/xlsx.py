"""`export xlsx`: the grades, how each comes about, and the adjustments, on a sheet each."""

import argparse
from collections.abc import Iterable, Iterator

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from rich.cells import cell_len

from llmlabs.course.course import Course
from llmlabs.export.grade_table import Cell, chosen_grades, rows, status
from llmlabs.export.grade_table import add_arguments as add_arguments
from llmlabs.export.saving import replacing
from llmlabs.gradebook.concerns import concerns
from llmlabs.gradebook.grades import Grades, Standing
from llmlabs.gradebook.store import Gradebook

MAX_COLUMN_WIDTH = 60

_NOT_XML = dict.fromkeys([0xFFFE, 0xFFFF])


def run(args: argparse.Namespace, course: Course) -> list[str]:
    workbook = Workbook()
    workbook.remove(workbook.worksheets[0])
    with Gradebook.open(args.workdir, create=False) as book:
        grades = chosen_grades(book, course, args)
        standings = list(grades)
        _add_sheet(workbook, "Grades", rows(grades, standings))
        _add_sheet(workbook, "Details", _details(grades, standings))
        _add_sheet(workbook, "Adjustments", _adjustments(grades, standings))
    with replacing(args.out) as draft:
        workbook.save(draft)
    wrote = f"Wrote the grades of {len(standings):,} students to {args.out}"
    return [*map(str, concerns(grades, standings)), wrote]


def _details(grades: Grades, standings: list[Standing]) -> Iterator[list[Cell]]:
    points = ["tests", "late penalty", "adjustment", "score", "out of"]
    yield ["id", "name", "lab", "status", *points, "attempts", "handed in", "mistakes"]
    for standing in standings:
        for grade in standing.labs:
            yield [
                *(grade.student, standing.student.name, grade.lab, status(grade)),
                *(grade.earned, grade.penalty, grade.adjusted, grade.score, grade.max_score),
                len(grade.entries),
                grades.remarks.arrival(grade.counted).en if grade.counted else None,
                ", ".join(mistake.id for mistake in grades.result(grade).mistakes),
            ]


def _adjustments(grades: Grades, standings: list[Standing]) -> Iterator[list[Cell]]:
    yield ["id", "lab", "points", "reason", "time"]
    for made in (a for standing in standings for g in standing.labs for a in g.adjustments):
        yield [made.student, made.lab, made.points, made.reason, grades.remarks.time(made.time)]


def _add_sheet(workbook: Workbook, title: str, content: Iterable[list[Cell]]) -> None:
    sheet = workbook.create_sheet(title)
    for row_number, row in enumerate(content, 1):
        for column, value in enumerate(row, 1):
            cell = sheet.cell(row_number, column)
            if isinstance(value, str) and value:
                cell.value = ILLEGAL_CHARACTERS_RE.sub("", value).translate(_NOT_XML)
                # openpyxl would store `=1+1` as a formula, and Excel would edit 007 into 7.
                cell.data_type, cell.number_format = "s", "@"
            elif value != "":
                cell.value = value
    for cells in sheet.columns:
        cells[0].font = Font(bold=True)
        width = max(cell_len(str(cell.value or "")) for cell in cells) + 4
        sheet.column_dimensions[cells[0].column_letter].width = min(width, MAX_COLUMN_WIDTH)
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = sheet.dimensions
