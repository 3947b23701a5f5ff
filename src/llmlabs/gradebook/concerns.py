"""What an instructor should look at before grades go out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from llmlabs.gradebook.grades import Grades, Standing
from llmlabs.gradebook.policy import LabGrade

MOST_NAMES = 12


class Concern(NamedTuple):
    text: str
    students: list[str]

    def __str__(self) -> str:
        more = len(self.students) - MOST_NAMES
        names = ", ".join(self.students[:MOST_NAMES]).replace("\n", " ")
        return f"{self.text}: {names}" + f" and {more:,} more" * (more > 0)


def concerns(grades: Grades, standings: Iterable[Standing]) -> list[Concern]:
    found = defaultdict(list)
    has_roster = any(student.on_roster for student in grades.students)
    for standing in standings:
        for grade in standing.labs:
            for text in _about(grade):
                found[f"{grade.lab}: {text}"].append(grade.student)
        if has_roster and not standing.student.on_roster:
            found["Not on the roster"].append(standing.student.id)
    return [Concern(*item) for item in sorted(found.items())] + unused_extensions(grades)


def unused_extensions(grades: Grades) -> list[Concern]:
    """A mistyped id would otherwise cost someone their extension in silence."""
    strangers = grades.course.settings.extensions.keys() - {s.id for s in grades.students}
    text = "course.yaml gives an extension to an id that no student has"
    return [Concern(text, sorted(strangers))] if strangers else []


def _about(grade: LabGrade) -> Iterator[str]:
    if grade.score is None:
        yield "not graded, so left blank until `grade` succeeds"
    if grade.counted and grade.counted.timeliness == "unknown":
        yield "not known whether it was in time, so not penalised"
    if any(entry.attempt.source == "git" for entry in grade.excluded):
        yield "newer commits were collected after the deadline, and do not count"
