"""Writes the report: `index.html` for the instructor, and a page each in `students/`."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup
from rich.console import Console

from llmlabs.batch.progress import progress
from llmlabs.errors import InputError
from llmlabs.gradebook.concerns import Concern, concerns
from llmlabs.gradebook.grades import Grades, Standing
from llmlabs.report.insights import Insights
from llmlabs.report.student_page import student_page, templates
from llmlabs.text import Language

_OURS = b'<meta name="generator" content="llmlabs">'


class Row(NamedTuple):
    standing: Standing
    mistakes: list[str]


def write_report(grades: Grades, folder: Path, language: Language) -> list[Concern]:
    """One student's results are in memory at a time. Returns what needs the instructor's eye."""
    index, pages = folder / "index.html", folder / "students"
    if index.exists() and not _is_ours(index):
        raise InputError(f"{index} is not from an earlier report. Choose another --out.")
    pages.mkdir(parents=True, exist_ok=True)
    standings, rows = list(grades), []
    labs = [Insights(lab, grades.max_score(lab)) for lab in grades.labs]
    for standing in with_progress(standings):
        results = [grades.result(grade) for grade in standing.labs]
        for insights, grade, result in zip(labs, standing.labs, results, strict=True):
            insights.add(grade, result)
        rows.append(Row(standing, [m.id for result in results for m in result.mistakes]))
        page = pages / f"{grades.file_names[standing.student.id]}.html"
        page.write_bytes(student_page(grades, standing, results, language))
    current = set(grades.file_names.values())
    for page in pages.glob("*.html"):
        if page.stem not in current and _is_ours(page):
            page.unlink()
    found = concerns(grades, standings)
    index.write_bytes(_class_page(grades, labs, rows, found).encode(errors="replace"))
    return found


def with_progress(standings: Sequence[Standing]) -> Iterator[Standing]:
    with progress(Console(stderr=True), "pages", len(standings), verb="Writing") as advance:
        for standing in standings:
            yield standing
            advance(1)


def _class_page(grades: Grades, labs: list[Insights], rows: list[Row], found: list[Concern]) -> str:
    script = (resources.files(__package__) / "templates/class.js").read_text(encoding="utf-8")
    page = templates("en").get_template("class.html")
    return page.render(
        grades=grades,
        students={student.id: student for student in grades.students},
        labs=labs,
        rows=rows,
        concerns=found,
        script=Markup(script),
        # The page's policy lets this script run, and no other.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _is_ours(page: Path) -> bool:
    with page.open("rb") as file:
        return _OURS in file.read(500)
