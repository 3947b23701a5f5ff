"""What an instructor is told after a run: the class at a glance, and what needs attention."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace
from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text as Styled

from llmlabs.batch.run import LabRun
from llmlabs.gradebook.grades import Grades
from llmlabs.gradebook.policy import LabGrade
from llmlabs.gradebook.records import Attempt
from llmlabs.result import Mistake, Result
from llmlabs.text import Language, printable
from llmlabs.worker.confine import unconfined

COMMONEST = 8
MOST_NAMES = 12


@dataclass
class _Lab:
    scores: list[float] = field(default_factory=list)
    statuses: Counter[str] = field(default_factory=Counter)
    full_marks: int = 0
    moves: dict[tuple[float, float], list[str]] = field(default_factory=lambda: defaultdict(list))


class Summary:
    """Takes each student's results one at a time, and keeps only counts."""

    def __init__(self, runs: Sequence[LabRun], grades: Grades, language: Language) -> None:
        self._runs, self._grades, self._language = runs, grades, language
        self._regraded = {run.lab.id for run in runs if run.is_regrade}
        self._labs: dict[str, _Lab] = defaultdict(_Lab)
        self._mistakes: Counter[str] = Counter()
        self._texts: dict[str, Mistake] = {}
        self._levels: set[str] = set()

    def add(self, grade: LabGrade, result: Result) -> None:
        lab = self._labs[result.lab]
        lab.statuses[result.status] += 1
        if result.status == "graded" and grade.score is not None:
            before = self._earlier_score(grade) if grade.lab in self._regraded else None
            if before is not None and before != grade.score:
                lab.moves[before, grade.score].append(grade.student)
            lab.scores.append(grade.score)
            lab.full_marks += result.passed
            self._levels.add(result.confinement)
        for mistake in result.mistakes:
            self._mistakes[mistake.id] += 1
            self._texts[mistake.id] = mistake

    def sections(self) -> Iterator[RenderableType]:
        yield self._scores()
        if self._mistakes:
            yield self._commonest()
        if moves := [line for name, lab in self._labs.items() for line in _moves(name, lab)]:
            yield _paragraph("Scores that moved", moves)
        if failures := [line for run in self._runs for line in _failures(run)]:
            title = "Not graded. These are errors, not zeros, and the next run tries them again"
            yield _paragraph(title, failures, "bold red")
        for level in sorted(self._levels - {"full"})[:1]:
            yield _paragraph("Not confined", [unconfined(level)], "bold yellow")

    def _earlier_score(self, grade: LabGrade) -> float | None:
        """From the gradebook, so that it covers a regrade that took several runs."""
        attempts = [_as_before(entry.attempt) for entry in grade.entries]
        key = grade.student, grade.lab, grade.max_score
        return self._grades.policy.grade(*key, attempts, grade.adjustments).score

    def _scores(self) -> Table:
        table = Table("lab", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for heading in ("graded", "missing", "error", "mean", "median", "out of", "full marks"):
            table.add_column(heading, justify="right")
        for run in self._runs:
            lab = self._labs[run.lab.id]
            counts = (f"{lab.statuses[status]:,}" for status in ("graded", "missing", "error"))
            averages = (
                f"{average(lab.scores):.1f}" if lab.scores else "-"
                for average in (statistics.fmean, statistics.median)
            )
            table.add_row(
                run.lab.id,
                *counts,
                *averages,
                f"{self._grades.max_score(run.lab):g}",
                f"{lab.full_marks:,}",
            )
        return table

    def _commonest(self) -> Table:
        table = Table(box=None, show_header=False, title_justify="left")
        table.title = Styled("Commonest mistakes", "bold")
        table.add_column(justify="right")
        table.add_column(no_wrap=True)
        ranked = sorted(self._mistakes.items(), key=lambda item: (-item[1], item[0]))
        for mistake, count in ranked[:COMMONEST]:
            what = self._texts[mistake].what(self._language)
            table.add_row(f"{count:,}", Styled(mistake, "cyan"), Styled(what))
        return table


def _as_before(attempt: Attempt) -> Attempt:
    if attempt.grading is None or attempt.grading.previous_score is None:
        return attempt
    return replace(attempt, grading=replace(attempt.grading, score=attempt.grading.previous_score))


def _moves(name: str, lab: _Lab) -> Iterator[str]:
    for (before, after), students in sorted(lab.moves.items()):
        yield f"{name}  {before:g} → {after:g}  {_names(students)}"


def _failures(run: LabRun) -> Iterator[str]:
    for reason, students in run.tally.failures.items():
        more = f" and {len(students) - MOST_NAMES:,} more" if students[MOST_NAMES:] else ""
        yield f"{run.lab.id}  {_names(sorted(students)[:MOST_NAMES])}{more}"
        yield from ("  " + printable(line) for line in reason.splitlines())


def _names(students: Iterable[str]) -> str:
    return ", ".join(printable(student.replace("\n", " "), 80) for student in students)


def _paragraph(title: str, lines: Iterable[str], style: str = "bold") -> Styled:
    return Styled.assemble((title, style), *(f"\n  {line}" for line in lines))
