"""What a run and its jobs say to each other, one line of JSON at a time."""

from msgspec import Struct

from llmlabs.course.settings import Limits
from llmlabs.result import Result


class Order(Struct, frozen=True, kw_only=True):
    """The one lab that a job grades. On another machine, `course` is a zip of the lab's files."""

    lab: str
    course: str
    archive: bytes | None = None
    limits: Limits
    secret: str
    engine: str
    private: tuple[str, ...] = ()


class Task(Struct, frozen=True):
    student: str
    files: dict[str, bytes]


class Graded(Struct, frozen=True, tag=True):
    result: Result


class Failure(Struct, frozen=True, tag=True):
    """Our fault. The reason may quote a hidden test, so it is for the instructor alone.

    It is `lasting` when the lab could not be set up, so that a new job would fail alike.
    """

    reason: str
    lasting: bool = False


Outcome = Graded | Failure
