"""Reads a class list, or a platform's gradebook export, into students."""

import re
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from llmlabs.errors import InputError
from llmlabs.submission.columns import Sheet
from llmlabs.submission.identity import Directory, with_claim
from llmlabs.submission.records import Claim, Student


class Roster(NamedTuple):
    students: list[Student]
    #: A Moodle worksheet may list one group only, so nobody leaves the class by being absent.
    is_whole_class: bool


def read_roster(path: Path, directory: Directory) -> Roster:
    """The listed students. Those whom a platform's export lists again keep their ids."""
    sheet = Sheet.read(
        path,
        [{"id", "login", "sis", "canvas", "moodle", "email"}],
        "a column of ids. Head one `id` or `学号`",
    )
    rows = list(sheet.rows())
    matches = directory.identify(claim for _, claim, _ in rows) if sheet.is_platforms else {}
    students: dict[str, Student] = {}
    first_row: dict[object, int] = {}
    for index, claim, cells in rows:
        known = matches[claim].student if matches else None
        student_id = known.id if known and known.on_roster else _id_of(claim, sheet)
        if not student_id:
            raise sheet.table.fault(index, f"{claim.name or 'this student'} has no id.")
        student = with_claim(Student(student_id, on_roster=True), claim)
        student = replace(student, repository=_repository(cells.get("repository", ""), path))
        if students.get(student_id) == student:
            continue
        # Sharing any of these would give one student another's work.
        unique = [("id", student_id), *((f"{a.kind} id", a.value) for a in claim.aliases)]
        for kind, value in unique:
            if (earlier := first_row.setdefault((kind, value), index)) != index:
                raise sheet.table.fault(index, f"the {kind} {value} is also in row {earlier + 1}.")
        students[student_id] = student
    if not students:
        raise InputError(f"{path}: there are no students below its header.")
    listed = [_updated(student, directory, sheet) for student in students.values()]
    return Roster(listed, is_whole_class="moodle" not in sheet.columns)


def _id_of(claim: Claim, sheet: Sheet) -> str:
    if "id" in sheet.columns and not sheet.columns.keys() & {"moodle", "first"}:
        return claim.id
    canvas = next((alias.value for alias in claim.aliases if alias.kind == "canvas"), "")
    return claim.id or canvas or claim.email or (claim.name if sheet.is_platforms else "")


def _updated(student: Student, directory: Directory, sheet: Sheet) -> Student:
    """What a sheet has no column for stays as it was."""
    old = directory.students.get(student.id, student)
    keeps_name = sheet.is_platforms and old.on_roster and old.name
    return replace(
        student,
        name=old.name if keeps_name else student.name or old.name,
        email=student.email or old.email,
        repository=student.repository if "repository" in sheet.columns else old.repository,
    )


def _repository(address: str, roster: Path) -> str:
    """A URL as it is; a path as seen from the roster's folder."""
    if not address or re.match(r"[^/\\]{2,}:", address):
        return address
    return str((roster.parent / address).resolve())
