"""The jobs that grade one lab on one machine. A job that dies or fails is replaced."""

import contextlib
import secrets
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

import llmlabs
from llmlabs.batch.messages import Failure, Graded, Order, Outcome, Task
from llmlabs.worker import scratches

TRIES = 2
ENDED = Failure("A grading process ended unexpectedly. Is the machine out of memory?")
# Started this way, a job finds this copy of llmlabs, and no module in the current folder.
START = (
    "import runpy, sys; sys.path.insert(0, sys.argv.pop(1));"
    "runpy.run_module('llmlabs.batch.job', run_name='__main__')"
)

_OUTCOME: msgspec.json.Decoder[Outcome] = msgspec.json.Decoder(Outcome)


class Pool:
    """Any number of threads may call `grade`. Each gets an idle job, or else a new one."""

    def __init__(
        self, order: Order, environment: Mapping[str, str], cores: Sequence[int] = ()
    ) -> None:
        self._environment = {**environment, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        self._order = msgspec.json.encode(order) + b"\n"
        self._free_cores = list(cores)
        self._jobs: set[_Job] = set()
        self._idle: list[_Job] = []
        self._closed = False
        self._lock = threading.Lock()

    def grade(self, task: Task) -> Outcome:
        request = msgspec.json.encode(task) + b"\n"
        outcome: Outcome = ENDED
        for attempt in range(TRIES):
            with self._lock:
                if self._closed:
                    break
                job = self._idle.pop() if self._idle and not attempt else self._start()
            outcome = job.ask(request)
            if isinstance(outcome, Graded) or outcome.lasting:
                self._idle.append(job)
                break
            self._retire(job)
        return outcome

    def close(self) -> None:
        """End every job now, whatever it is doing."""
        with self._lock:
            self._closed = True
            jobs = list(self._jobs)
        for job in jobs:
            job.hang_up()
        for job in jobs:
            job.wait()

    def _start(self) -> "_Job":
        core = self._free_cores.pop() if self._free_cores else None
        job = _Job(self._order, self._environment, core)
        self._jobs.add(job)
        return job

    def _retire(self, job: "_Job") -> None:
        job.hang_up()
        job.wait()
        with self._lock:
            self._jobs.discard(job)
            if job.core is not None:
                self._free_cores.append(job.core)


class _Job:
    """This side of a process that runs `job.py`."""

    def __init__(self, order: bytes, environment: Mapping[str, str], core: int | None) -> None:
        self.core = core
        self._unsent = order
        # Either side may be killed, so both know the job's folder, and both remove it.
        self._folder = Path(tempfile.gettempdir(), f"llmlabs-job-{secrets.token_hex(6)}")
        source = Path(llmlabs.__file__).parents[1]
        pinning = [] if core is None else [str(core)]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", START, source, self._folder, *pinning],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            # Out of reach of Ctrl-C, so that it can clear up when its input closes.
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout

    def ask(self, request: bytes) -> Outcome:
        try:
            self._requests.write(self._unsent + request)
            self._requests.flush()
            self._unsent = b""
            answer = self._answers.readline()
        except (OSError, ValueError):  # a broken pipe, or one that `hang_up` has closed
            return ENDED
        return _OUTCOME.decode(answer) if answer.endswith(b"\n") else ENDED

    def hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self._requests.close()

    def wait(self) -> None:
        try:
            self._process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._answers.close()
        scratches.remove(self._folder)
