"""Turns the record of each hand-in into a student's attempts, in the order they were made."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from llmlabs.gradebook.records import Attempt, Grading
from llmlabs.submission.records import SourceKind

SELECT = """
    SELECT attempts.id, student, lab, digest,
        source, submitted, late, sequence, collected, git_commit, release,
        status, score, max_score, fingerprint, time, previous_score
    FROM attempts JOIN handins ON handins.attempt = attempts.id
        LEFT JOIN results ON results.attempt = attempts.id
"""


class HandIn(NamedTuple):
    """A row of `SELECT`."""

    attempt: int
    student: str
    lab: str
    digest: str
    source: SourceKind
    submitted: str | None
    late: int | None
    sequence: int | None
    collected: str
    commit: str | None
    release: str | None
    grading: list[Any]

    @classmethod
    def of(cls, row: tuple[Any, ...]) -> "HandIn":
        return cls._make([*row[:11], list(row[11:])])


def attempts_from(handins: list[HandIn]) -> list[Attempt]:
    """One student's attempts at one lab, the latest last, given hand-ins in order of collection.

    An older download may be collected after a newer one, so the platform's own order wins where
    there is one. Going back to an earlier version makes that version the latest again.
    """
    ordered = _sort_where_known(handins, lambda handin: handin.sequence)
    ordered = _sort_where_known(ordered, lambda handin: handin.submitted)
    by_attempt: dict[int, list[HandIn]] = {}
    for handin in ordered:
        by_attempt[handin.attempt] = [*by_attempt.pop(handin.attempt, []), handin]
    return [_attempt(same) for same in by_attempt.values()]


def _sort_where_known(handins: Iterable[HandIn], key: Callable[[HandIn], Any]) -> list[HandIn]:
    """Sort those that have a key among themselves, and leave the others in their places."""
    handins = list(handins)
    known = iter(sorted((handin for handin in handins if key(handin) is not None), key=key))
    return [handin if key(handin) is None else next(known) for handin in handins]


def _attempt(handins: list[HandIn]) -> Attempt:
    first = min(handins, key=lambda handin: handin.collected)
    # Work cannot have been handed in later than it was first collected.
    times = [
        min(handin.submitted, first.collected)
        if handin.submitted <= handin.collected
        else handin.submitted
        for handin in handins
        if handin.submitted
    ]
    submitted = min(times, default=None)
    flags = [handin.late for handin in handins if handin.late is not None]
    status, score, max_score, fingerprint, time, previous = first.grading
    return Attempt(
        id=first.attempt,
        student=first.student,
        lab=first.lab,
        digest=first.digest,
        source=first.source,
        submitted=datetime.fromisoformat(submitted) if submitted else None,
        late=all(flags) if flags else None,
        collected=datetime.fromisoformat(first.collected),
        commit=first.commit,
        release=first.release,
        grading=status
        and Grading(status, score, max_score, fingerprint, datetime.fromisoformat(time), previous),
    )
