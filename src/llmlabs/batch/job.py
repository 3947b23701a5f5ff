"""A job: a process that keeps one lab's grader warm. It reads an order, then answers tasks.

It ends as soon as its input does, so it cannot outlive a run, however that run was stopped.
"""

import contextlib
import io
import os
import queue
import sys
import tempfile
import threading
import traceback
import zipfile
from pathlib import Path
from typing import BinaryIO, NoReturn

import msgspec
import psutil

from llmlabs.batch.fingerprint import engine_version
from llmlabs.batch.messages import Failure, Graded, Order, Outcome, Task
from llmlabs.course.lab import Lab
from llmlabs.errors import LabError, Problem
from llmlabs.worker import scratches

# On a cluster, nobody closes the input of a job whose run was killed.
IDLE_SECONDS = 300


class Job:
    def __init__(self, folder: Path, core: int | None) -> None:
        self._folder, self._core = folder, core
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._ending = threading.Lock()
        # Graders may print, and may read their input. Neither must touch the conversation.
        requests, self._answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        threading.Thread(target=self._listen, args=[requests], daemon=True).start()

    def run(self) -> NoReturn:
        try:
            self._serve(msgspec.json.decode(self._next_line(), type=Order))
        except Exception as error:
            # Setting up would only fail again, so each task gets the same answer.
            failure = Failure(_reason(error), lasting=True)
            while self._next_line():
                self._answer(failure)
        self._end()

    def _serve(self, order: Order) -> None:
        from llmlabs.checking.grader import Grader  # slow, so not before `_listen` has started

        if order.archive and order.engine != engine_version():
            raise LabError(
                f"A Dask worker has llmlabs {engine_version()}, but this run has {order.engine}."
                " Install the same version on every machine."
            )
        with self._ending:
            self._folder.mkdir(mode=0o700)
        tempfile.tempdir = str(self._folder)
        course = Path(order.course)
        if order.archive:
            course = self._folder / "course"
            zipfile.ZipFile(io.BytesIO(order.archive)).extractall(course)
        private = [Path(path) for path in order.private]
        lab = Lab(course, order.lab)
        with Grader(lab, order.limits, order.secret, private=private) as grader:
            # An empty file starts everything, and so shows whether the lab can be graded here.
            grader.grade({lab.filename: b""})
            self._pin()
            while True:
                task = msgspec.json.decode(self._next_line(), type=Task)
                try:
                    outcome: Outcome = Graded(grader.grade(task.files, task.student))
                except Exception as error:
                    outcome = Failure(_reason(error))
                self._answer(outcome)

    def _pin(self) -> None:
        """Tests and their worker take turns, which is quickest when they share one core."""
        if self._core is not None:
            for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
                with contextlib.suppress(psutil.Error, OSError):
                    process.cpu_affinity([self._core])

    def _listen(self, requests: BinaryIO) -> None:
        for line in requests:
            self._lines.put(line)
        self._end()

    def _next_line(self) -> bytes:
        try:
            return self._lines.get(timeout=IDLE_SECONDS)
        except queue.Empty:
            self._end()

    def _answer(self, outcome: Outcome) -> None:
        # What fails because the job is ending is not an outcome.
        with self._ending, contextlib.suppress(OSError):
            self._answers.write(msgspec.json.encode(outcome) + b"\n")
            self._answers.flush()

    def _end(self) -> NoReturn:
        self._ending.acquire()
        try:
            for child in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    child.kill()
            scratches.remove(self._folder)
        finally:
            os._exit(0)


def _reason(error: Exception) -> str:
    explained = isinstance(error, Problem | OSError)
    return str(error) if explained else "".join(traceback.format_exception(error))


if __name__ == "__main__":
    Job(Path(sys.argv[1]), core=int(sys.argv[2]) if sys.argv[2:] else None).run()
