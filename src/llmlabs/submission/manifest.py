"""`llmlabs-submission.json`, from `submit`'s zip. Students can edit it, so it is a hint."""

import msgspec

from llmlabs.submission.names import MANIFEST
from llmlabs.submission.reader import MB, Reader
from llmlabs.submission.tree import Node, Refused
from llmlabs.text import printable


class Manifest(msgspec.Struct, frozen=True):
    release: str | None = None
    student: str | None = None


def read_manifest(entries: list[Node], reader: Reader) -> Manifest:
    """The manifest among these entries. Work is collected just as well without one."""
    for entry in entries:
        if entry.name == MANIFEST:
            try:
                found = msgspec.json.decode(reader.read(entry, MB), type=Manifest)
            except (Refused, ValueError, msgspec.MsgspecError, RecursionError):
                continue
            release, student = (
                text and printable(text.strip(), 200) for text in (found.release, found.student)
            )
            return Manifest(release, student)
    return Manifest()


def is_release(entries: list[Node]) -> bool:
    """Whether a folder is the one that students were given, with the kit's own files in it."""
    names = {entry.name for entry in entries}
    return "assignments" in names and bool(names & {"course.yaml", "tasks.py", "graders"})


def declared_student(hand_in: Node) -> str | None:
    """Whose a hand-in says it is. It may have been put in a folder, or zipped once more."""
    try:
        with Reader() as reader:
            entries = reader.entries(hand_in)
            if len(entries) == 1 and entries[0].has_entries:
                entries = reader.entries(entries[0])
            return read_manifest(entries, reader).student
    except Refused:
        return None
