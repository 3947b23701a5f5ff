"""Who a student is, and what they handed in."""

import hashlib
from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct

SourceKind = Literal["folder", "canvas", "moodle", "blackboard", "nbgrader", "git"]

#: Other ids of a student: Canvas's `ID`, a Moodle participant number (one for each assignment),
#: a user name (Blackboard's, or Canvas's `SIS Login ID`), and Canvas's `SIS User ID`.
AliasKind = Literal["canvas", "moodle", "login", "sis"]


class Alias(Struct, frozen=True, order=True):
    kind: AliasKind
    value: str


class Student(Struct, frozen=True):
    """An id is any text, such as `007` or `DOMAIN\\user`, so it is not safe as a path."""

    id: str
    name: str = ""
    email: str = ""
    repository: str = ""
    on_roster: bool = False
    aliases: tuple[Alias, ...] = ()


class Work(Struct, frozen=True, kw_only=True):
    """One student's files for one lab, from one hand-in.

    `files` and `names` are keyed by canonical name (`bpe.py`), and `names` holds what the
    student called each file. `origin` tells one place of collection from another, and `sequence`
    is a platform's counter that orders hand-ins where it gives no time.
    """

    student: str
    lab: str
    files: Mapping[str, bytes]
    names: Mapping[str, str] = {}
    source: SourceKind = "folder"
    origin: str = ""
    submitted: datetime | None = None
    late: bool | None = None
    sequence: int | None = None
    commit: str | None = None
    release: str | None = None

    @property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for name, content in sorted(self.files.items()):
            digest.update(name.encode() + b"\0" + hashlib.sha256(content).digest())
        return digest.hexdigest()


class Claim(Struct, frozen=True, kw_only=True):
    """What a folder's name, a platform or a row says about whose work it is. Any part may be empty.

    `id` is a folder's name, a user name or a student number: text that could serve as an id.
    """

    id: str = ""
    name: str = ""
    email: str = ""
    aliases: tuple[Alias, ...] = ()


class Notice(Struct, frozen=True):
    """Something for the instructor to look at: work that was not stored, or a choice made."""

    where: str
    reason: str
    stored: bool = False
