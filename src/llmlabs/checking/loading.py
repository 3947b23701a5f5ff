"""Gets a program into a new worker, past any top-level statement that hangs or crashes it."""

import msgspec

from llmlabs.checking.accidents import Accident
from llmlabs.checking.channel import Channel
from llmlabs.checking.launcher import Launcher
from llmlabs.course.settings import Limits
from llmlabs.result import Location
from llmlabs.worker.codec import Garbled, decode, pack
from llmlabs.worker.loader import Loaded, Place, Source

#: After one hang, further suspects get this share of the time.
IMPATIENCE = 0.05
MAX_SKIPPED_STATEMENTS = 6

#: A module, a cell and a line.
Statement = tuple[str, int, int]


def impatient(limits: Limits) -> Limits:
    return Limits(
        limits.cpu_seconds * IMPATIENCE, limits.wall_seconds * IMPATIENCE, limits.memory_mb
    )


class Program:
    """Sources to load, and what has been learnt about loading them, shared by their workers."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = {source.module: source for source in sources}
        self.packed = msgspec.msgpack.encode(sources)
        self.skipped: dict[Statement, Accident] = {}

    def locate(self, module: str, place: Place) -> Location | None:
        cell, line = place
        if module not in self.sources or not (0 < line < 10**7 and 0 <= cell < 10**7):
            return None
        return Location(self.sources[module].filename, line, cell or None)


def load(launcher: Launcher, program: Program, limits: Limits) -> tuple[Channel, dict[str, Loaded]]:
    """The channel to a worker that holds the program, and what became of each module."""
    while True:
        attempt = _Attempt(Channel(launcher.start(), limits), program, limits)
        try:
            return attempt.channel, attempt.run()
        except BaseException as error:
            attempt.channel.close()
            if not isinstance(error, Accident) or attempt.running is None:
                raise
            if attempt.running in program.skipped or len(program.skipped) > MAX_SKIPPED_STATEMENTS:
                raise
            program.skipped[attempt.running] = error


class _Attempt:
    def __init__(self, channel: Channel, program: Program, limits: Limits) -> None:
        self.channel = channel
        self.running: Statement | None = None
        self._program, self._limits = program, limits

    def run(self) -> dict[str, Loaded]:
        skipped = list(self._program.skipped)
        definitions_only = len(skipped) >= MAX_SKIPPED_STATEMENTS
        self.channel.send(pack(["load", self._program.packed, skipped, definitions_only]))
        self.channel.allow(self._limits)
        try:
            while True:
                match decode(self.channel.receive()):
                    case ["at", str(module), (int(cell), int(line)), bool(is_import)]:
                        self.running = module, cell, line
                        self.channel.allow_processor(self._seconds_for((cell, line), is_import))
                    case ["loaded", report]:
                        return msgspec.convert(report, dict[str, Loaded])
                    case _:
                        raise Accident("garbled")
        except (Garbled, msgspec.ValidationError, UnicodeError):
            raise Accident("garbled") from None

    def _seconds_for(self, place: Place, is_import: bool) -> float:
        if is_import:  # A large library may take longer to import than any test may run.
            return float("inf")
        # Statements before a skipped one have been seen to finish, so only later ones are hurried.
        skipped = [statement[1:] for statement in self._program.skipped]
        is_hurried = bool(skipped) and place > max(skipped)
        return (impatient(self._limits) if is_hurried else self._limits).cpu_seconds
