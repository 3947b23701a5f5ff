"""What a class's results say about one lab: the spread, the mistakes, and what is hard."""

import statistics
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from llmlabs.course.lab import Lab
from llmlabs.gradebook.policy import LabGrade
from llmlabs.result import Check, FunctionResult, Mistake, Result

BINS = 10
HARDEST = 5


@dataclass
class Made:
    mistake: Mistake
    function: str
    students: list[str] = field(default_factory=list)


@dataclass
class Group:
    """Students whose function fails in the same unlisted way. `example` is the first one's."""

    example: FunctionResult
    students: list[str] = field(default_factory=list)


class Hard(NamedTuple):
    check: Check
    failed: int
    tried: int


class Insights:
    """Takes results one at a time, and keeps only counts and ids."""

    def __init__(self, lab: Lab, max_score: float) -> None:
        self.lab, self.max_score = lab, max_score
        self.scores: list[float] = []
        self.statuses: Counter[str] = Counter()
        self.late = 0
        #: Tenths of the points, each without its upper end; then full marks.
        self.histogram = [0] * (BINS + 1)
        self._made: dict[str, Made] = {}
        self._groups: dict[tuple[str, str], Group] = {}
        self._checks: dict[str, Check] = {}
        self._tried: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()

    def add(self, grade: LabGrade, result: Result) -> None:
        self.statuses[grade.status] += 1
        self.late += bool(grade.counted and grade.counted.timeliness in ("late", "flagged"))
        if grade.status != "graded" or grade.score is None:
            return
        self.scores.append(grade.score)
        self.histogram[min(int(round(BINS * grade.score / (grade.max_score or 1), 6)), BINS)] += 1
        for function in result.functions:
            for mistake in function.mistakes:
                made = self._made.setdefault(mistake.id, Made(mistake, function.name))
                if made.students[-1:] != [grade.student]:
                    made.students.append(grade.student)
            if function.signature and function.state == "failed" and not function.mistakes:
                key = function.name, function.signature
                self._groups.setdefault(key, Group(function)).students.append(grade.student)
        # A check of an unwritten function was not found hard: it was not tried.
        written = {f.name for f in result.functions if f.state in ("passed", "failed")}
        for check in result.checks:
            if check.function in written and not check.is_advice:
                self._checks[check.id] = check
                self._tried[check.id] += 1
                self._failed[check.id] += not check.passed

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def median(self) -> float:
        return statistics.median(self.scores)

    @property
    def mistakes(self) -> list[Made]:
        return sorted(self._made.values(), key=lambda made: (-len(made.students), made.mistake.id))

    @property
    def groups(self) -> list[Group]:
        shared = (group for group in self._groups.values() if len(group.students) > 1)
        return sorted(shared, key=lambda group: -len(group.students))

    @property
    def hardest(self) -> list[Hard]:
        failed = [Hard(self._checks[id_], n, self._tried[id_]) for id_, n in self._failed.items()]
        ranked = sorted(failed, key=lambda hard: -hard.failed / hard.tried)
        return [hard for hard in ranked[:HARDEST] if hard.failed]
