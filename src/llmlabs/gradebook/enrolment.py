"""Brings the gradebook's students into line with a roster."""

from dataclasses import dataclass, field
from pathlib import Path

from llmlabs.gradebook.store import Gradebook
from llmlabs.submission.identity import Directory
from llmlabs.submission.names import LabNames
from llmlabs.submission.records import Claim, Student
from llmlabs.submission.roster import read_roster


@dataclass
class Enrolment:
    listed: int
    dropped: list[str] = field(default_factory=list)
    #: The roster's id for each student whose work was collected under another.
    renamed: dict[str, str] = field(default_factory=dict)


def enrol(book: Gradebook, path: Path, labs: LabNames) -> Enrolment:
    with book.transaction():
        before = book.students()
        roster = read_roster(path, Directory(before, labs))
        listed = {student.id for student in roster.students}
        enrolment = Enrolment(len(listed))
        others = [
            student
            for student in before
            if student.id not in listed and (roster.is_whole_class or not student.on_roster)
        ]
        claims = {student.id: _claim_of(student) for student in others}
        matches = Directory(roster.students, labs).identify(claims.values())
        book.save_students(roster.students)
        for student in others:
            match = matches[claims[student.id]].student
            if match and match.on_roster:
                book.merge_students(student.id, match.id)
                enrolment.renamed[student.id] = match.id
            elif student.on_roster:
                book.drop_student(student.id)
                enrolment.dropped.append(student.id)
    return enrolment


def _claim_of(student: Student) -> Claim:
    """What the student's download said. A name counts only if they never had an id of their own.

    Otherwise a student who has left would be taken for a namesake who has joined.
    """
    stand_ins = {student.name, student.email}
    for alias in student.aliases:
        stand_ins |= {alias.value, f"canvas-{alias.value}"} if alias.kind == "canvas" else set()
    if student.id in stand_ins:
        return Claim(name=student.name, email=student.email, aliases=student.aliases)
    return Claim(id=student.id, email=student.email, aliases=student.aliases)
