"""A program in a worker, called from here. Every reply is checked as a stranger's."""

import hashlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec

from llmlabs.checking.accidents import Accident, Raised, raised
from llmlabs.checking.channel import Channel
from llmlabs.checking.launcher import Launcher
from llmlabs.course.settings import Limits
from llmlabs.result import Location
from llmlabs.text import printable
from llmlabs.worker.codec import Garbled, Handle, Unsendable, decode, encode
from llmlabs.worker.loader import Function, Loaded, Place, Source

#: After one hang, further suspects get this share of the time.
IMPATIENCE = 0.05
MAX_SKIPPED_STATEMENTS = 6
MAX_REMEMBERED_BYTES = 20_000_000


def impatient(limits: Limits) -> Limits:
    return Limits(
        limits.cpu_seconds * IMPATIENCE, limits.wall_seconds * IMPATIENCE, limits.memory_mb
    )


class Call(msgspec.Struct, frozen=True):
    function: str
    args: Sequence[Any]
    kwargs: Mapping[str, Any] = {}
    times: int | None = None
    seed: int = 0
    watched: bool = False
    has_handles: bool = False


class Reply(msgspec.Struct, frozen=True):
    """`changed` holds the new content of each argument that the call changed, by position."""

    value: Any = None
    error: Raised | None = None
    changed: Mapping[int, Any] = {}
    used_global_generator: bool = False
    printed: str = ""


#: Answers a worker's call to a stand-in.
Answer = Callable[[Call], Reply]


class Program:
    """Sources to load, and what has been learnt about loading them, shared by their workers."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = {source.module: source for source in sources}
        self.packed = msgspec.msgpack.encode(sources)
        self.skipped: dict[tuple[str, int, int], Accident] = {}

    def locate(self, module: str, place: Place) -> Location | None:
        cell, line = place
        if module not in self.sources or not (0 < line < 10**7 and 0 <= cell < 10**7):
            return None
        return Location(self.sources[module].filename, line, cell or None)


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
        while True:
            limits = impatient(self.limits) if self.program.skipped else self.limits
            channel = self._channel = Channel(self._launcher.start(), self.limits)
            running: list[tuple[str, int, int]] = []
            try:
                report = self._load(channel, limits, running)
            except Accident as accident:
                self.close()
                if not running or len(self.program.skipped) > MAX_SKIPPED_STATEMENTS:
                    raise
                if running[0] in self.program.skipped:
                    raise
                self.program.skipped[running[0]] = accident
            else:
                channel.allow(self._allowance)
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

    def _load(
        self, channel: Channel, limits: Limits, running: list[tuple[str, int, int]]
    ) -> dict[str, Loaded]:
        skipped = self.program.skipped
        definitions_only = len(skipped) >= MAX_SKIPPED_STATEMENTS
        channel.send(encode(["load", self.program.packed, list(skipped), definitions_only]))
        # Earlier statements have been seen to finish, so only later ones are hurried.
        behind = max((place[1:] for place in skipped), default=(0, 0))
        channel.allow(self.limits)
        while True:
            match self._decode(channel.receive()):
                case ["at", str(module), (int(cell), int(line)), bool(is_import)]:
                    running[:] = [(module, cell, line)]
                    own = limits if (cell, line) > behind else self.limits
                    # A large library may take longer to import than any test may run.
                    channel.allow_processor(float("inf") if is_import else own.cpu_seconds)
                case ["loaded", report]:
                    try:
                        return msgspec.convert(report, dict[str, Loaded])
                    except (msgspec.ValidationError, UnicodeError):
                        raise Accident("garbled") from None
                case _:
                    raise Accident("garbled")

    def _request(self, serial: int, call: Call, stand_ins: Sequence[str]) -> bytes:
        details = [list(call.args), call.kwargs, call.times, call.seed, stand_ins, call.watched]
        return encode(["call", serial, call.function, *details], self._export)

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
                        self._respond(answer(Call(name, args, kwargs, has_handles=bool(objects))))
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
            self._channel.send(encode(["raised", base, str(error)]))
            return
        try:
            self._channel.send(encode(["returned", reply.value, reply.changed], self._export))
        except Unsendable:
            raise Accident("unsendable") from None

    def _call_back(self, number: int, args: list[Any], kwargs: dict[str, Any]) -> Reply:
        if not 0 <= number < len(self._callbacks):
            raise Accident("garbled")
        try:
            return Reply(self._callbacks[number](*args, **kwargs))
        except Exception as error:
            base = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
            return Reply(error=raised(base.__name__, base.__name__, f": {error}", None, ""))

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
        self._room = MAX_REMEMBERED_BYTES

    def allow_afresh(self) -> None:
        if self._channel:
            self._channel.allow(self.limits)

    def remembered(self, call: Call) -> Reply:
        request = self._request(0, call, ())
        key = hashlib.blake2b(request, digest_size=16).digest()
        if key in self._replies:
            return self._reply(self._decode(self._replies[key]))
        reply, data = self._exchange(0, request, (), None)
        repeatable = b'{"handle"' not in request + data
        if repeatable and len(data) <= self._room:
            self._replies[key] = data
            self._room -= len(data)
        return reply
