"""A submission's code as numbered, lightly coloured lines."""

import html
import importlib.util
import keyword
import re
from collections.abc import Mapping

from markupsafe import Markup, escape

from llmlabs.checking.program import Files, source_of
from llmlabs.course.lab import Lab
from llmlabs.errors import InputError

MAX_LINES = 3000
MAX_CHARACTERS = 200_000

# Pygments would take longer over a file than the rest of the student's page does.
_TOKEN = re.compile(
    r"""(?P<c>\#.*|(?s:"{3}.*?(?:"{3}|\Z)|'{3}.*?(?:'{3}|\Z)))"""
    r"""|(?P<s>"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)"""
    rf"|\b(?P<k>{'|'.join(keyword.kwlist)})\b"
)
# Control codes, and the marks that make text read in another order than Python reads it.
_INVISIBLE = re.compile("[\0-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def code_of(lab: Lab, files: Files) -> dict[int, str]:
    """The text of each notebook cell by number, or of a file as cell 0. Empty if unreadable."""
    try:
        source = source_of(lab, files)
    except InputError:
        return {}
    if source is None or source.cells is not None:
        return (source and source.cells) or {}
    try:
        return {0: importlib.util.decode_source(source.content)}
    except (SyntaxError, ValueError, LookupError):
        return {0: re.sub(r"\r\n?", "\n", source.content.decode("utf-8", "replace"))}


def anchor(lab: str, cell: int | None, line: int) -> str:
    return f"{lab}-{cell or 0}-{line}"


def numbered(text: str, anchors: Mapping[int, str]) -> tuple[Markup, bool]:
    """A list item for each line, and whether the end was cut off. `anchors` marks lines."""
    shown = _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text[:MAX_CHARACTERS].rstrip())
    # Quotes are safe between tags, and the pattern needs them as they are.
    safe = html.escape(shown, quote=False)
    lines = _TOKEN.sub(_coloured, safe).split("\n")
    items = (
        f'<li id="{escape(anchors[n])}" class="at">{line}' if n in anchors else f"<li>{line}"
        for n, line in enumerate(lines[:MAX_LINES], 1)
    )
    return Markup("".join(items)), len(text) > MAX_CHARACTERS or len(lines) > MAX_LINES


def _coloured(token: re.Match[str]) -> str:
    start = f'<span class="{token.lastgroup}">'
    return start + token[0].replace("\n", f"</span>\n{start}") + "</span>"
