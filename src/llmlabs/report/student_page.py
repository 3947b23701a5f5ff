"""One student's page: their grades, and their code beside its feedback. It names nobody else."""

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from llmlabs.course.lab import Lab
from llmlabs.feedback.html import environment
from llmlabs.gradebook.grades import Grades, Standing
from llmlabs.gradebook.policy import LabGrade
from llmlabs.gradebook.remarks import number, signed
from llmlabs.report.listing import anchor, code_of, numbered
from llmlabs.result import Result
from llmlabs.text import Language


class Cell(NamedTuple):
    number: int
    lines: Markup
    is_cut: bool


class Section(NamedTuple):
    lab: Lab
    grade: LabGrade
    result: Result
    code: list[Cell]


@functools.cache
def templates(language: Language) -> jinja2.Environment:
    found = environment(language, "llmlabs.report")
    found.filters |= {"number": number, "signed": signed}
    found.globals |= {"anchor": anchor, "reused": _reused}
    return found


@functools.lru_cache(maxsize=2048)
def _reused(macro: Callable[..., Markup], *arguments: Hashable) -> Markup:
    """Most of a class passes the same checks, so those parts of a page are drawn once."""
    return macro(*arguments)


def student_page(
    grades: Grades, standing: Standing, results: Sequence[Result], language: Language
) -> bytes:
    sections = [
        Section(lab, grade, result, list(_code(grades, lab, grade, result)))
        for lab, grade, result in zip(grades.labs, standing.labs, results, strict=True)
    ]
    page = templates(language).get_template("student.html")
    return page.render(grades=grades, standing=standing, sections=sections).encode(errors="replace")


def _code(grades: Grades, lab: Lab, grade: LabGrade, result: Result) -> Iterator[Cell]:
    anchors: dict[int, dict[int, str]] = defaultdict(dict)
    for function in result.functions:
        if function.state == "failed" and (at := function.location):
            anchors[at.cell or 0][at.line] = anchor(lab.id, at.cell, at.line)
    files = grades.book.files(grade.counted.attempt.id) if grade.counted else {}
    for cell, text in code_of(lab, files).items():
        yield Cell(cell, *numbered(text, anchors[cell]))
