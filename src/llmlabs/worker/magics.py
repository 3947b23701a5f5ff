"""Turns a notebook cell into plain Python, line for line, by blanking what only IPython reads."""

import ast
import re
import textwrap

from llmlabs.worker.statements import PARSE_FAILURES

_CELL_MAGIC = re.compile(r"\s*%%(\w+).*")
_HOLDS_PYTHON = ("time", "timeit", "capture", "prun", "writefile", "file", "debug")
_TIMED = re.compile(r"^(\s*)%time\s+")
# `%magic`, `!shell`, `name = !shell`, `?name`, `name?`, and the commands that need no `%`.
_MAGIC = re.compile(
    r"\s*(?:(?:[\w, ]+=\s*)?(?:%[A-Za-z]|!(?!=))|\?|[\w.]+\?\??\s*$"
    r"|(?:pip|conda|cd|ls) +[\w./-])"
)


def plain_python(cell: str) -> str:
    if magic := _CELL_MAGIC.match(cell):
        if magic[1] not in _HOLDS_PYTHON:
            return ""
        cell = "\n" * magic[0].count("\n") + cell[magic.end() :]
    lines = textwrap.dedent(cell).split("\n")
    suspects = [number for number, line in enumerate(lines) if _MAGIC.match(line)]
    # A line of a string or of a long expression may look like a magic, so Python has the last word.
    while suspects:
        try:
            ast.parse("\n".join(lines))
            break
        except PARSE_FAILURES as error:
            at = (getattr(error, "lineno", None) or 0) - 1
        for number in [at] if at in suspects else list(suspects):
            suspects.remove(number)
            lines[number] = _without_magic(lines[number])
    return "\n".join(lines)


def _without_magic(line: str) -> str:
    if _TIMED.match(line):
        return _TIMED.sub(r"\1", line)
    return line[: len(line) - len(line.lstrip())] + "pass"
