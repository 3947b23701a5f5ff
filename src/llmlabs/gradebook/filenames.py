"""File names for student ids, which may be any text at all."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

# In characters. At four bytes each, this leaves room under every file system's 255.
MAX_LENGTH = 48

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def file_names(ids: Iterable[str]) -> dict[str, str]:
    """A name for each id, without an extension, distinct even where case is ignored.

    A plain id is its own name. Any other gets `~` and a digest, which no plain id has.

    >>> file_names(["s042", "张三", "../x"])
    {'s042': 's042', '张三': '张三', '../x': 'x~d6b96a97d147'}
    """
    plain = {student: _plain(student) for student in ids}
    uses = Counter(_folded(name) for student, name in plain.items() if name == student)
    return {
        student: name
        if name == student and uses[_folded(name)] == 1
        else f"{name}~{hashlib.sha256(student.encode(errors='surrogatepass')).hexdigest()[:12]}"
        for student, name in plain.items()
    }


def _plain(student: str) -> str:
    name = re.sub(r"[^\w.@-]+", "_", unicodedata.normalize("NFKC", student))
    name = name[:MAX_LENGTH].strip("._-") or "student"
    return f"id-{name}" if _WINDOWS_DEVICE.match(name) else name


def _folded(name: str) -> str:
    # Windows compares names in upper case, and macOS case-folded.
    return name.upper().casefold()
