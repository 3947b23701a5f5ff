"""A program in a worker, called from here. Every reply is checked as a stranger's."""

import hashlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from llmlabs.checking.accidents import Accident, Raised, raised
from llmlabs.checking.channel import Channel
from llmlabs.checking.launcher import Launcher
from llmlabs.checking.loading import IMPATIENCE, MAX_SKIPPED_STATEMENTS, Program, impatient, load
from llmlabs.course.settings import Limits
from llmlabs.text import printable
from llmlabs.worker.codec import Export, Garbled, Handle, Unsendable, decode, pack
from llmlabs.worker.loader import Function, Loaded, builtin_base

__all__ = [
    "IMPATIENCE", "MAX_SKIPPED_STATEMENTS", "Answer", "Call", "Program", "Remote", "Reply",
    "TrustedRemote", "impatient",
]  # fmt: skip

MAX_REMEMBERED_BYTES = 20_000_000
_BYTES_PER_ENTRY = 300


class Call(msgspec.Struct, frozen=True):
    """`message` is the call as a worker sent it, if it came from one."""

    function: str
    args: Sequence[Any]
    kwargs: Mapping[str, Any] = {}
    times: int | None = None
    seed: int = 0
    watched: bool = False
    has_handles: bool = False
    message: bytes = b""
    copies: bool = False


class Reply(msgspec.Struct, frozen=True):
    """`changed` holds the new content of each argument that the call changed, by position.

    A reply that is only to be passed on to a worker may hold its `message` and no value.
    """

    value: Any = None
    error: Raised | None = None
    changed: Mapping[int, Any] = {}
    used_global_generator: bool = False
    printed: str = ""
    message: bytes = b""


#: Answers a worker's call to a stand-in.
Answer = Callable[[Call], Reply]


def _returned(reply: Reply, export: Export) -> bytes:
    return pack(["returned", reply.value, reply.changed], export)


class Remote:
    """One program's worker, started when first needed and replaced after an accident."""

    def __init__(self, launcher: Launcher, program: Program, limits: Limits) -> None:
        self.program = program
        self._launcher = launcher
        self.limits = self._allowance = limits
        self._channel: Channel | None = None
        self._serials = itertools.count(1)
        self._callbacks: list[Function] = []

    def load(self) -> dict[str, Loaded]:
        """Start a worker. A top-level statement that hangs or crashes it is skipped next time."""
        self.close()
        self._channel, report = load(self._launcher, self.program, self.limits)
        self._channel.allow(self._allowance)
        return report

    def allow(self, limits: Limits) -> None:
        """Begin a test: the calls from now on share these limits."""
        self._allowance = limits
        self._callbacks.clear()
        if self._channel:
            self._channel.allow(limits)

    def call(
        self, call: Call, stand_ins: Sequence[str] = (), answer: Answer | None = None
    ) -> Reply:
        serial = next(self._serials)
        reply, _ = self._exchange(serial, self._request(serial, call, stand_ins), stand_ins, answer)
        return reply

    def close(self) -> None:
        if self._channel:
            self._channel.close()
            self._channel = None

    def _request(self, serial: int, call: Call, stand_ins: Sequence[str]) -> bytes:
        details = [list(call.args), call.kwargs, call.times, call.seed, stand_ins, call.watched]
        return pack(["call", serial, call.function, *details, call.copies], self._export)

    def _exchange(
        self, serial: int, request: bytes, stand_ins: Sequence[str], answer: Answer | None
    ) -> tuple[Reply, bytes]:
        if self._channel is None:
            self.load()
        assert self._channel
        try:
            self._channel.send(request)
            while True:
                data = self._channel.receive()
                objects: list[Handle] = []
                match message := self._decode(data, objects):
                    case ["ask", str(name), list(args), dict(kwargs)] if (
                        answer and name in stand_ins
                    ):
                        call = Call(name, args, kwargs, has_handles=bool(objects), message=data)
                        self._respond(answer(call))
                    case ["ask", int(number), list(args), dict(kwargs)]:
                        self._respond(self._call_back(number, args, kwargs))
                    case [str(), int(number), *_] if number < serial:
                        continue  # The true reply to a call that something else answered first.
                    case _:
                        return self._reply(message), data
        except BaseException:
            # Whatever went wrong, the worker may be half-way through a call.
            self.close()
            raise

    def _reply(self, message: Any) -> Reply:
        match message:
            case ["returned", int(), value, dict(changed), bool(used_global), str(printed)]:
                return Reply(value, None, changed, used_global, printable(printed))
            case ["raised", int(), _, "MemoryError", *_]:
                raise Accident("memory")
            case [
                "raised", int(), str(name), str(base), str(summary),
                str(module), (int(cell), int(line)), str(code), str(printed),
            ]:  # fmt: skip
                location = self.program.locate(module, (cell, line))
                error = raised(name[:80], base, printable(summary, 500), location, printable(code))
                return Reply(error=error, printed=printable(printed))
            case ["unsendable", int()]:
                raise Accident("unsendable")
        raise Accident("garbled")

    def _respond(self, reply: Reply) -> None:
        assert self._channel
        if error := reply.error:
            base = error.base if error.base != "Raised" else "Exception"
            self._channel.send(pack(["raised", base, str(error)]))
            return
        try:
            self._channel.send(reply.message or _returned(reply, self._export))
        except Unsendable:
            raise Accident("unsendable") from None

    def _call_back(self, number: int, args: list[Any], kwargs: dict[str, Any]) -> Reply:
        if not 0 <= number < len(self._callbacks):
            raise Accident("garbled")
        try:
            return Reply(self._callbacks[number](*args, **kwargs))
        except Exception as error:
            base = builtin_base(error)
            return Reply(error=raised(base, base, f": {error}", None, ""))

    def _export(self, value: Any) -> Handle:
        if not callable(value):
            raise TypeError(
                f"A {type(value).__name__} is not plain data: build it with @in_worker."
            )
        self._callbacks.append(value)
        return Handle(len(self._callbacks) - 1, "function", is_callback=True)

    def _decode(self, data: bytes, objects: list[Handle] | None = None) -> Any:
        """`objects` is given the handle of each object that stayed in the worker."""

        def resolve(reference: Any) -> Any:
            if isinstance(reference, Handle) and reference.is_callback:
                return self._callbacks[reference.number]
            if isinstance(reference, Handle) and objects is not None:
                objects.append(reference)
            return reference

        try:
            return decode(data, resolve)
        except Garbled:
            raise Accident("garbled") from None


class TrustedRemote(Remote):
    """The solution's worker. All students get the same inputs, so its replies are remembered."""

    def __init__(self, launcher: Launcher, program: Program, limits: Limits) -> None:
        super().__init__(launcher, program, limits)
        self._replies: dict[bytes, bytes] = {}
        self._answers: dict[tuple[bytes, int | None], Reply] = {}
        self._room = MAX_REMEMBERED_BYTES

    def allow_afresh(self) -> None:
        if self._channel:
            self._channel.allow(self.limits)

    def remembered(self, call: Call) -> Reply:
        request = self._request(0, call, ())
        key = _digest(request)
        if key in self._replies:
            return self._reply(self._decode(self._replies[key]))
        reply, data = self._exchange(0, request, (), None)
        if self._may_keep(request, data):
            self._replies[key] = data
        return reply

    def answer(self, call: Call) -> Reply:
        """The reply to a worker's call, ready to pass on. A loop may make hundreds of these."""
        question = _digest(call.message)
        if known := self._answers.get((question, None)) or self._answers.get((question, call.seed)):
            return known
        reply, _ = self._exchange(0, self._request(0, replace(call, watched=True), ()), (), None)
        if reply.error or not self._may_keep(call.message, data := _returned(reply, self._export)):
            return reply
        # A library such as torch has a generator of its own, whose use is not watched.
        seed = call.seed if reply.used_global_generator or self._launcher.preloads else None
        ready = Reply(used_global_generator=reply.used_global_generator, message=data)
        self._answers[question, seed] = ready
        return ready

    def _may_keep(self, question: bytes, reply: bytes) -> bool:
        """A handle means something else each time. What may be kept is counted against the room."""
        if b'{"handle"' in question or b'{"handle"' in reply or len(reply) > self._room:
            return False
        self._room -= len(reply) + _BYTES_PER_ENTRY
        return True


def _digest(message: bytes) -> bytes:
    return hashlib.sha256(message).digest()
