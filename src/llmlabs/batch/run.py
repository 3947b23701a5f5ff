"""Grades what is new or changed in one lab, and saves the results as they come."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import cached_property

from llmlabs.batch.fingerprint import engine_version, fingerprint
from llmlabs.batch.machines import Machines
from llmlabs.batch.messages import Failure, Graded, Order, Outcome, Task
from llmlabs.course.course import Course
from llmlabs.course.lab import Lab
from llmlabs.gradebook.grades import Grades
from llmlabs.gradebook.records import Attempt
from llmlabs.gradebook.store import Gradebook
from llmlabs.result import Note, Result
from llmlabs.text import Text

SAVE_EVERY_SECONDS = 0.5
# Enough that no job waits for its next task, and few enough that memory stays flat.
TASKS_PER_JOB = 8
NOT_GRADED = Text(
    "This work could not be graded yet. The fault is ours, and it is not a zero.",
    "这份作业暂时无法评分。问题出在评分系统一方，并不表示零分。",
)


@dataclass
class Tally:
    """What one run did. `failures` lists the students that each reason was given for."""

    graded: int = 0
    reused: int = 0
    failures: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


class LabRun:
    """With `fresh`, no stored result is reused."""

    def __init__(self, book: Gradebook, course: Course, lab: Lab, secret: str, fresh: bool) -> None:
        self.lab = lab
        self._book, self._course, self._secret = book, course, secret
        self._fingerprint = fingerprint(lab, course.settings.limits, secret)
        attempts = book.attempts(lab=lab.id)
        self.pending = [attempt for attempt in attempts if fresh or not self._is_current(attempt)]
        self.is_regrade = any(map(_was_scored, self.pending))
        self.tally = Tally(reused=len(attempts) - len(self.pending))

    def grade(self, machines: Machines, advance: Callable[[int], None]) -> None:
        if not self.pending:
            return
        order = Order(
            lab=self.lab.id,
            course=str(self.lab.root),
            limits=self._course.settings.limits,
            secret=self._secret,
            engine=engine_version(),
            private=(str(self._book.path.resolve().parent),),
        )
        with machines.grading(order) as submit:
            waiting = iter(self.pending)
            running: dict[Future[Outcome], Attempt] = {}
            unsaved: list[tuple[Attempt, Outcome]] = []
            last_saved = time.monotonic()
            while True:
                room = TASKS_PER_JOB * max(machines.capacity(), 1) - len(running)
                for attempt in itertools.islice(waiting, max(room, 0)):
                    running[submit(Task(attempt.student, self._book.files(attempt.id)))] = attempt
                if not running:
                    break
                done, _ = wait(running, SAVE_EVERY_SECONDS, FIRST_COMPLETED)
                unsaved += _outcomes((running.pop(future), future) for future in done)
                advance(len(done))
                if unsaved and time.monotonic() - last_saved >= SAVE_EVERY_SECONDS:
                    self._save(unsaved)
                    unsaved, last_saved = [], time.monotonic()
            self._save(unsaved)

    @cached_property
    def _max_score(self) -> float:
        return Grades(self._book, self._course).max_score(self.lab)

    def _is_current(self, attempt: Attempt) -> bool:
        grading = attempt.grading
        return bool(
            grading and grading.status != "error" and grading.fingerprint == self._fingerprint
        )

    def _save(self, outcomes: list[tuple[Attempt, Outcome]]) -> None:
        results = [(attempt.id, self._result(attempt, outcome)) for attempt, outcome in outcomes]
        with self._book.transaction():
            for attempt_id, result in results:
                self._book.save_result(attempt_id, result, self._fingerprint)

    def _result(self, attempt: Attempt, outcome: Outcome) -> Result:
        if isinstance(outcome, Graded):
            self.tally.graded += 1
            return outcome.result
        self.tally.failures[outcome.reason].append(attempt.student)
        notes = [Note(text) for text in (NOT_GRADED, self.lab.missing_packages()) if text]
        return Result(attempt.student, self.lab.id, "error", self._max_score, notes=notes)


def _was_scored(attempt: Attempt) -> bool:
    grading = attempt.grading
    return bool(grading and (grading.status == "graded" or grading.previous_score is not None))


def _outcomes(done: Iterable[tuple[Attempt, Future[Outcome]]]) -> Iterator[tuple[Attempt, Outcome]]:
    """A task that a cluster gave up on is an error, and one that was cancelled stays pending."""
    for attempt, future in done:
        if future.cancelled():
            continue
        error = future.exception()
        yield attempt, Failure(f"{type(error).__name__}: {error}") if error else future.result()
