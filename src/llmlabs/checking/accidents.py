"""The ways in which a call into student code can end without a value."""

import builtins
from typing import Literal

from llmlabs.result import Location
from llmlabs.text import Text

Kind = Literal["time", "memory", "crash", "garbled", "unsendable"]

_EXPLANATIONS: dict[Kind, Text] = {
    "time": Text(
        "It did not finish in time. Look for a loop that never ends, or for code that waits.",
        "没有在限定时间内结束。请检查是否有永不结束的循环，或一直在等待的代码。",
    ),
    "memory": Text(
        "It ran out of memory. Look for a list or an array that grows without end.",
        "内存用尽了。请检查是否有无限增长的列表或数组。",
    ),
    "crash": Text(
        "It ended the whole Python process, by a crash or a call such as `os._exit`.",
        "整个 Python 进程被终止了：可能是崩溃，也可能是调用了 `os._exit` 之类的函数。",
    ),
    "garbled": Text(
        "It wrote into the channel on which results are reported.",
        "代码向用于报告结果的通道写入了内容。",
    ),
    "unsendable": Text(
        "Its result is far too large, or contains itself.",
        "返回的结果过大，或者包含了它自身。",
    ),
}


class Accident(BaseException):
    """Not an `Exception`, so that no `except Exception` in a test can turn it into a pass."""

    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        self.kind = kind
        self.text = _EXPLANATIONS[kind]

    @property
    def is_costly(self) -> bool:
        return self.kind in ("time", "memory")


class Raised(Exception):
    """An exception from a worker. It is also an instance of the built-in type that it had there."""

    name: str
    base: str
    summary: str
    location: Location | None
    code: str


def raised(name: str, base: str, summary: str, location: Location | None, code: str) -> Raised:
    builtin = vars(builtins).get(base)
    # StopIteration would quietly end a loop in the test; the others need special arguments.
    refused = (StopIteration, StopAsyncIteration, BaseExceptionGroup)
    if not (isinstance(builtin, type) and issubclass(builtin, Exception)):
        builtin = Exception
    elif issubclass(builtin, UnicodeError):
        builtin = UnicodeError
    bases = (Raised,) if builtin is Exception or issubclass(builtin, refused) else (Raised, builtin)
    error: Raised = type("Raised", bases, {})(summary.partition(": ")[2])
    error.name, error.base, error.summary = name, bases[-1].__name__, summary
    error.location, error.code = location, code
    return error
