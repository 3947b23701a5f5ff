"""The grader's end of the channel to one worker, which it watches while it waits."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from llmlabs.checking.accidents import Accident
from llmlabs.checking.launcher import Process
from llmlabs.course.settings import Limits
from llmlabs.worker.codec import Garbled
from llmlabs.worker.frames import HEADER, announced_size, frame

if TYPE_CHECKING:
    import psutil

# Most tests are over before the first look, so watching costs them nothing.
LOOK_EVERY_SECONDS = 0.04

T = TypeVar("T")


class Channel:
    def __init__(self, process: Process, limits: Limits) -> None:
        self._process = process
        self._socket = process.channel
        self._socket.settimeout(LOOK_EVERY_SECONDS)
        self._inbox = bytearray()
        self._watched: psutil.Process | None = None
        self._memory_at_first_look = 0
        self.allow(limits)

    def allow(self, limits: Limits) -> None:
        """Start a new allowance of time, for one test."""
        now = time.monotonic()
        self._limits = limits
        self._deadline = now + limits.wall_seconds
        self._next_look = now + LOOK_EVERY_SECONDS
        self.allow_processor(limits.cpu_seconds)

    def allow_processor(self, seconds: float) -> None:
        """Count processor time afresh, under the same deadline."""
        self._cpu_seconds = seconds
        self._cpu_at_first_look: float | None = None

    def send(self, message: bytes) -> None:
        unsent = memoryview(frame(message))
        while unsent:
            unsent = unsent[self._patiently(self._socket.send, unsent) :]

    def receive(self) -> bytes:
        self._fill(HEADER.size)
        try:
            end = HEADER.size + announced_size(self._inbox)
        except Garbled:
            raise Accident("garbled") from None
        self._fill(end)
        message = bytes(self._inbox[HEADER.size : end])
        del self._inbox[:end]
        return message

    def close(self) -> None:
        self._process.end()

    def _fill(self, size: int) -> None:
        while len(self._inbox) < size:
            data = self._patiently(self._socket.recv, 65536)
            if not data:
                raise Accident("crash")
            self._inbox += data

    def _patiently(self, operation: Callable[..., T], argument: object) -> T:
        while True:
            if time.monotonic() >= self._next_look:
                self._look()
            try:
                return operation(argument)
            except TimeoutError:
                continue
            except OSError:
                raise Accident("crash") from None

    def _look(self) -> None:
        """Processor time decides, so that a loaded machine does not fail correct work."""
        import psutil

        now = time.monotonic()
        self._next_look = now + LOOK_EVERY_SECONDS
        if now > self._deadline:
            raise Accident("time")
        try:
            self._watched = self._watched or psutil.Process(self._process.pid)
            cpu = sum(self._watched.cpu_times()[:2])
            memory = self._watched.memory_info().rss
        except psutil.Error:
            return  # It has gone, and the next read will say so.
        if self._cpu_at_first_look is None:
            self._cpu_at_first_look = cpu
        self._memory_at_first_look = self._memory_at_first_look or memory
        if cpu - self._cpu_at_first_look > self._cpu_seconds:
            raise Accident("time")
        if memory - self._memory_at_first_look > self._limits.memory_mb * 2**20:
            raise Accident("memory")
