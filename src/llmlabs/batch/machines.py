"""Where a batch runs. This machine is here; a Dask cluster is in `cluster.py`."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from llmlabs.batch.messages import Order, Outcome, Task
from llmlabs.batch.pool import Pool


class Submit(Protocol):
    def __call__(self, task: Task, /) -> Future[Outcome]: ...


class Machines(Protocol):
    def capacity(self) -> int:
        """How many submissions can be graded at once, just now."""

    def grading(self, order: Order) -> AbstractContextManager[Submit]:
        """Takes tasks for one lab. Leaving the context ends that lab's jobs."""


class ThisMachine:
    def __init__(self, jobs: int | None = None) -> None:
        self._jobs = jobs or len(usable_cores()) or os.cpu_count() or 1
        # Copied now, since collecting tests changes it for a moment, on another thread.
        self._environment = dict(os.environ)

    def capacity(self) -> int:
        return self._jobs

    @contextmanager
    def grading(self, order: Order) -> Iterator[Submit]:
        cores = usable_cores()
        pool = Pool(order, self._environment, cores if self._jobs <= len(cores) else ())
        with ThreadPoolExecutor(self._jobs) as threads:
            try:
                yield lambda task: threads.submit(pool.grade, task)
            finally:
                pool.close()


def usable_cores() -> list[int]:
    """The cores that a job can be pinned to, turned so that other runs tend to start elsewhere."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    turn = os.getpid() % max(len(cores), 1)
    return cores[turn:] + cores[:turn]
