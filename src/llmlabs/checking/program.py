"""Turns the files of a submission into what a worker loads. Nothing here runs them."""

import ast
from collections.abc import Mapping

from llmlabs.course.lab import Lab
from llmlabs.errors import InputError
from llmlabs.text import Text
from llmlabs.worker.loader import Source
from llmlabs.worker.statements import PARSE_FAILURES, is_unwritten

MAX_SOURCE_BYTES = 1_000_000

Files = Mapping[str, bytes]


def source_of(lab: Lab, files: Files) -> Source | None:
    """The lab's own module, if it is among the files. Raises InputError if it cannot be read."""
    if lab.filename not in files:
        return None
    if len(files[lab.filename]) > MAX_SOURCE_BYTES:
        raise InputError(
            Text(
                f"{lab.filename} is larger than the limit of {MAX_SOURCE_BYTES:,} bytes.",
                f"{lab.filename} 超过了 {MAX_SOURCE_BYTES:,} 字节的大小上限。",
            )
        )
    return Source(lab.id, lab.filename, lab.functions, files[lab.filename])


def program_of(lab: Lab, own: Source, files: Files) -> list[Source]:
    """The labs that this one uses, then its own module. A stub fills in for any that is absent."""
    return [*(_used_source(used, files) for used in lab.uses), own]


def solution_program(lab: Lab) -> list[Source]:
    return [_from_text(each, each.solution()) for each in (*lab.uses, lab)]


def is_untouched(lab: Lab, filename: str, data: bytes) -> bool:
    """Whether a file is still a stub, of any release or language: no function has been begun."""
    try:
        source = source_of(lab, {filename: data})
        if source is None:
            return False
        texts = (source.cells or {0: source.content.decode("utf-8-sig", "replace")}).values()
        body = [statement for text in texts for statement in ast.parse(text).body]
    except (InputError, *PARSE_FAILURES):
        return False
    graded = [s for s in body if isinstance(s, ast.FunctionDef) and s.name in lab.functions]
    assigned = {
        target.id
        for statement in body
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        if isinstance(target, ast.Name)
    }
    return bool(graded) and all(map(is_unwritten, graded)) and assigned.isdisjoint(lab.functions)


def _used_source(lab: Lab, files: Files) -> Source:
    try:
        return source_of(lab, files) or _from_text(lab, lab.stub())
    except InputError:
        return _from_text(lab, lab.stub())


def _from_text(lab: Lab, text: str) -> Source:
    return Source(lab.id, lab.filename, lab.functions, text.encode("utf-8"))
