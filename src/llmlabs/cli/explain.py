"""`explain STUDENT [LAB]`: shows how a grade comes about, point by point."""

import argparse
from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text as Styled

from llmlabs.cli.options import add_workdir, open_course
from llmlabs.feedback import outline, terminal
from llmlabs.gradebook.concerns import unused_extensions
from llmlabs.gradebook.grades import Grades, Standing
from llmlabs.gradebook.policy import LabGrade
from llmlabs.gradebook.remarks import number, signed
from llmlabs.gradebook.store import Gradebook
from llmlabs.result import Result
from llmlabs.text import printable

Line = tuple[Styled, str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("student", metavar="STUDENT", help="an id, email or full name")
    parser.add_argument("lab", nargs="?", metavar="LAB", help="this lab only")
    parser.add_argument("--all", action="store_true", help="list the checks that passed, too")
    add_workdir(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    console = terminal.make_console()
    with Gradebook.open(args.workdir, create=False) as book:
        grades = Grades(book, course, [course.lab(args.lab)] if args.lab else None)
        student = grades.find(args.student)
        standing = grades.standing(student)
        console.print(printable(f"{student.id}  {student.name}".strip()), style="bold")
        for grade in standing.labs:
            console.print(Styled(f"\n{grade.lab}  {_score(grade)}", "bold"))
            lines = [*_history(grades, grade), *_sum(grades, grade, every=args.all)]
            console.print(_table(lines))
    if not args.lab:
        total = "not known yet" if standing.total is None else f"{number(standing.total)}/100"
        console.print(Styled(f"\nCourse total  {total}", "bold"))
        console.print(_table(list(_shares(grades, standing))))
    for concern in unused_extensions(grades):
        console.print(printable(str(concern)), style="yellow")
    return 0


def _history(grades: Grades, grade: LabGrade) -> Iterator[Line]:
    if due := grades.remarks.deadline(grade):
        yield Styled(due.en, "dim"), ""
    for place, entry in enumerate(grade.entries, 1):
        grading = entry.attempt.grading
        scored = "Not graded" if entry.earned is None else f"Scored {number(entry.earned)}"
        if grading and grading.previous_score not in (None, entry.earned):
            scored += f" ({number(grading.previous_score or 0)} before it was regraded)"
        arrival, fate = grades.remarks.arrival(entry).en, grades.remarks.fate(grade, entry).en
        yield Styled(f"Attempt {place}: {arrival} {scored}: {fate}.", "dim"), ""


def _sum(grades: Grades, grade: LabGrade, every: bool) -> Iterator[Line]:
    result = grades.result(grade)
    if result.status != "graded":
        yield Styled("Nothing was handed in." if grade.status == "missing" else "No score yet."), ""
    for note in result.notes:
        yield Styled(note.text.en, "yellow"), ""
    yield from _functions(result, every)
    steps = grades.remarks.steps(grade)
    if steps and grade.earned is not None:
        yield Styled("Tests", "bold"), outline.points(grade.earned, grade.max_score)
    yield from ((Styled(step.text.en), signed(step.points)) for step in steps)
    if steps:
        yield Styled("Grade", "bold"), _score(grade)


def _functions(result: Result, every: bool) -> Iterator[Line]:
    for function in result.functions:
        checks = [check for check in result.checks_of(function.name) if not check.is_advice]
        line = terminal.mark(function.state, function.name)
        if function.state != "passed":
            named = "".join(f" [{mistake.id}]" for mistake in function.mistakes)
            line = Styled.assemble(line, "  ", outline.summary(result, function).en, named)
        yield line, outline.points_of(checks)
        for check in checks if every or function.state == "failed" else ():
            title = check.title.en + " (hidden)" * check.hidden
            state = terminal.mark("passed" if check.passed else "failed", "")
            yield Styled.assemble("    ", state, title), f"    {outline.points_of([check])}"
    for check in result.checks_of(None):
        line = terminal.mark("passed" if check.passed else "failed", check.id)
        yield line, outline.points_of([check])


def _shares(grades: Grades, standing: Standing) -> Iterator[Line]:
    for grade in standing.labs:
        options, share = grades.course.settings.labs.get(grade.lab), grades.policy.share(grade)
        if options is None:
            yield Styled(f"{grade.lab}: not listed in course.yaml, so not counted"), ""
            continue
        worth = f"{number(grades.policy.worth(grade.lab))} (weight {options.weight:g}"
        text = f"{grade.lab}: {_score(grade)}, worth {worth}{', bonus' * options.bonus})"
        yield Styled(text), "?" if share is None else number(share)


def _score(grade: LabGrade) -> str:
    if grade.score is None:
        return "not graded"
    return f"{number(grade.score)}/{number(grade.max_score)}"


def _table(lines: list[Line]) -> RenderableType:
    table = Table.grid(padding=(0, 2), expand=True)
    table.add_column(overflow="fold", ratio=1)
    table.add_column(no_wrap=True)
    for text, points in lines:
        table.add_row(text, Styled(points))
    return Padding(table, (0, 0, 0, 2))
