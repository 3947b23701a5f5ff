"""What the gradebook gives back. Every time is an aware datetime in UTC."""

from datetime import datetime

from msgspec import Struct

from llmlabs.result import Status
from llmlabs.submission.records import SourceKind


class Grading(Struct, frozen=True):
    """The outline of an attempt's newest result, which is cheap to read for a whole class."""

    status: Status
    score: float
    max_score: float
    fingerprint: str
    time: datetime
    #: What the attempt scored the last time that it was graded before this.
    previous_score: float | None


class Attempt(Struct, frozen=True, kw_only=True):
    """One distinct version of a student's work on a lab, however often it was handed in.

    `submitted` and `collected` are the earliest known. `late` is Canvas's flag, None when no
    platform gave one. Work from git has a `commit` and no `submitted`: commit dates prove nothing.
    """

    id: int
    student: str
    lab: str
    digest: str
    source: SourceKind
    submitted: datetime | None
    late: bool | None
    collected: datetime
    commit: str | None = None
    release: str | None = None
    grading: Grading | None = None


class Adjustment(Struct, frozen=True):
    """Points added to a lab's grade by hand, or taken from it. To undo one, add its opposite."""

    student: str
    lab: str
    points: float
    reason: str
    time: datetime
