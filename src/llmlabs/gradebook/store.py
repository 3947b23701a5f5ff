"""`<workdir>/gradebook.sqlite`. Which attempt counts, and for how much, is decided elsewhere.

    with Gradebook.open(workdir) as book:
        for attempt in book.attempts(lab="bpe"):
            book.save_result(attempt.id, grade(book.files(attempt.id)), fingerprint)

Each write is saved to disk before it returns. `transaction()` makes many writes cost one save.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Self

import msgspec

from llmlabs.errors import InputError
from llmlabs.gradebook import history
from llmlabs.gradebook.database import Database, stamp
from llmlabs.gradebook.records import Adjustment, Attempt
from llmlabs.result import Result
from llmlabs.submission.records import Alias, Student, Work

FILENAME = "gradebook.sqlite"

_RESULT = msgspec.json.Decoder(Result)


class Gradebook:
    def __init__(self, database: Database) -> None:
        self.path = database.path
        self._database = database
        self._run = database.run

    @classmethod
    def open(cls, workdir: Path, *, create: bool = True) -> Self:
        """Commands that only read pass `create=False`, to be told when nothing was collected."""
        path = workdir / FILENAME
        if not create and not path.exists():
            raise InputError(f"There is no gradebook in {workdir}. Run `collect SOURCE` first.")
        workdir.mkdir(parents=True, exist_ok=True)
        return cls(Database(path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def transaction(self) -> AbstractContextManager[None]:
        """Saves all of the writes inside or none. Keep it short: other runs wait for it."""
        return self._database.transaction()

    # Students

    def students(self) -> list[Student]:
        """Everyone who is on the roster or has handed something in, by id."""
        return self._students(None)

    def student(self, student_id: str) -> Student | None:
        return next(iter(self._students(student_id)), None)

    def save_students(self, students: Iterable[Student]) -> None:
        """Add these students, or overwrite their details. Aliases accumulate."""
        with self.transaction():
            for student in students:
                self._run(
                    "INSERT INTO students VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE"
                    " SET name = ?2, email = ?3, repository = ?4, on_roster = ?5",
                    *msgspec.structs.astuple(student)[:5],
                )
                for alias in student.aliases:
                    row = alias.kind, alias.value, student.id
                    self._run("INSERT OR REPLACE INTO aliases VALUES (?, ?, ?)", *row)

    def merge_students(self, old: str, new: str) -> None:
        """Two ids turned out to be one person: everything of `old` becomes `new`'s."""
        with self.transaction():
            for twin, kept in self._run(
                "SELECT a.id, b.id FROM attempts a JOIN attempts b USING (lab, digest)"
                " WHERE a.student = ? AND b.student = ?",
                *(old, new),
            ):
                self._run("UPDATE handins SET attempt = ? WHERE attempt = ?", kept, twin)
                self._run("DELETE FROM attempts WHERE id = ?", twin)
            for table in ("attempts", "aliases", "adjustments"):
                self._run(f"UPDATE {table} SET student = ? WHERE student = ?", new, old)
            self._run("DELETE FROM students WHERE id = ?", old)

    def drop_student(self, student_id: str) -> None:
        """Take a student off the roster. They stay if the gradebook has anything of theirs."""
        with self.transaction():
            if self.attempts(student_id) or self.adjustments(student_id):
                self._run("UPDATE students SET on_roster = 0 WHERE id = ?", student_id)
            else:
                self._run("DELETE FROM aliases WHERE student = ?", student_id)
                self._run("DELETE FROM students WHERE id = ?", student_id)

    def _students(self, only: str | None) -> list[Student]:
        aliases = defaultdict(list)
        where, values = _where(student=only)
        for kind, value, student in self._run(f"SELECT * FROM aliases {where}", *values):
            aliases[student].append(Alias(kind, value))
        where, values = _where(id=only)
        rows = self._run(f"SELECT * FROM students {where} ORDER BY id", *values)
        return [
            Student(key, name, email, repository, bool(listed), tuple(sorted(aliases[key])))
            for key, name, email, repository, listed in rows
        ]

    # Attempts

    def add_work(self, work: Work, collected: datetime | None = None) -> tuple[int, bool]:
        """Store a hand-in. Returns its attempt's id, and whether that attempt is new."""
        key = work.student, work.lab, work.digest
        with self.transaction():
            self._run("INSERT OR IGNORE INTO students (id) VALUES (?)", work.student)
            known = self._run(
                "SELECT id FROM attempts WHERE (student, lab, digest) = (?, ?, ?)", *key
            )
            [(attempt,)] = known or self._run(
                "INSERT INTO attempts VALUES (NULL, ?, ?, ?) RETURNING id", *key
            )
            if not known:
                for name, content in work.files.items():
                    row = attempt, name, work.names.get(name, name), content
                    self._run("INSERT INTO files VALUES (?, ?, ?, ?)", *row)
            self._add_handin(attempt, work, stamp(collected))
        return attempt, not known

    def _add_handin(self, attempt: int, work: Work, collected: str) -> None:
        submitted = stamp(work.submitted) if work.submitted else None
        # It is a repeat if this place held the same work when it was last collected.
        earlier = self._run(
            "SELECT attempt, submitted, late FROM handins JOIN attempts ON attempt = attempts.id"
            " WHERE (student, lab, origin) = (?, ?, ?) ORDER BY handins.id DESC",
            *(work.student, work.lab, work.origin),
        )
        for other, time, late in earlier:
            if other != attempt:
                break
            if submitted in (None, time) and work.late in (None, late):
                return
        self._run(
            "INSERT INTO handins VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(attempt, work.source, work.origin, submitted, work.late, work.sequence),
            *(collected, work.commit, work.release),
        )

    def attempts(self, student: str | None = None, lab: str | None = None) -> list[Attempt]:
        """Attempts by student and lab, each student's latest last. No file is read."""
        where, values = _where(student=student, lab=lab)
        rows = self._run(f"{history.SELECT} {where} ORDER BY student, lab, handins.id", *values)
        groups = groupby(map(history.HandIn.of, rows), lambda handin: (handin.student, handin.lab))
        return [attempt for _, group in groups for attempt in history.attempts_from(list(group))]

    def files(self, attempt: int) -> dict[str, bytes]:
        """The bytes as they were handed in, by canonical name such as `bpe.py` or `bpe.ipynb`."""
        return dict(self._run("SELECT name, content FROM files WHERE attempt = ?", attempt))

    def original_names(self, attempt: int) -> dict[str, str]:
        """What the student called each file, by canonical name. Not safe to use as a path."""
        return dict(self._run("SELECT name, original_name FROM files WHERE attempt = ?", attempt))

    # Results

    def save_result(self, attempt: int, result: Result, fingerprint: str) -> float | None:
        """Replace an attempt's result. Returns the score it had before, if it was ever graded."""
        with self.transaction():
            saved = self._run(
                "INSERT INTO results SELECT id, ?2, ?3, ?4, ?5, ?6, NULL, ?7 FROM attempts"
                " WHERE id = ?1 ON CONFLICT DO UPDATE SET"
                " previous_score = iif(status = 'graded', score, previous_score), status = ?2,"
                " score = ?3, max_score = ?4, fingerprint = ?5, time = ?6, result = ?7"
                " RETURNING previous_score",
                *(attempt, result.status, result.score, result.max_score, fingerprint, stamp()),
                msgspec.json.encode(result),
            )
        return saved[0][0] if saved else None

    def result(self, attempt: int) -> Result | None:
        """The attempt's newest result, whatever its fingerprint."""
        rows = self._run(
            "SELECT result, student FROM results JOIN attempts ON attempt = id WHERE id = ?",
            attempt,
        )
        # A roster may have given the student another id since this was graded.
        return next((msgspec.structs.replace(_RESULT.decode(r), student=s) for r, s in rows), None)

    # Adjustments

    def adjust(self, student: str, lab: str, points: float, reason: str) -> None:
        """Append to the history. Nothing in it is ever changed or removed."""
        with self.transaction():
            if self.student(student) is None:
                raise InputError(f"There is no student '{student}' in {self.path}.")
            row = student, lab, points, reason, stamp()
            self._run("INSERT INTO adjustments VALUES (NULL, ?, ?, ?, ?, ?)", *row)

    def adjustments(self, student: str | None = None, lab: str | None = None) -> list[Adjustment]:
        """Oldest first."""
        where, values = _where(student=student, lab=lab)
        return [
            Adjustment(who, what, points, reason, datetime.fromisoformat(time))
            for _, who, what, points, reason, time in self._run(
                f"SELECT * FROM adjustments {where} ORDER BY id", *values
            )
        ]


def _where(**wanted: str | None) -> tuple[str, list[str]]:
    given = {column: value for column, value in wanted.items() if value is not None}
    clause = " AND ".join(f"{column} = ?" for column in given)
    return (f"WHERE {clause}" if given else ""), list(given.values())
