"""`export csv`: a row for each student."""

import argparse
import unicodedata

from llmlabs.course.course import Course
from llmlabs.export.grade_table import Cell, chosen_grades, rows
from llmlabs.export.grade_table import add_arguments as add_arguments
from llmlabs.export.saving import replacing
from llmlabs.gradebook.concerns import concerns
from llmlabs.gradebook.store import Gradebook
from llmlabs.submission.table import Dialect


def run(args: argparse.Namespace, course: Course) -> list[str]:
    with Gradebook.open(args.workdir, create=False) as book:
        grades = chosen_grades(book, course, args)
        standings = list(grades)
    with replacing(args.out) as draft:
        # The default dialect has a byte-order mark, without which Excel garbles Chinese.
        draft.write_bytes(Dialect().write(list(map(inert, row)) for row in rows(grades, standings)))
    wrote = f"Wrote the grades of {len(standings):,} students to {args.out}"
    return [*map(str, concerns(grades, standings)), wrote]


def inert(cell: Cell) -> str:
    """A cell that a spreadsheet shows, and does not run as a formula.

    >>> inert("=1+1"), inert(-2), inert(None)
    ("'=1+1", '-2', '')
    """
    if not isinstance(cell, str):
        return "" if cell is None else str(cell)
    cell = cell.replace("\0", "")
    is_active = unicodedata.normalize("NFKC", cell).lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_active else cell
