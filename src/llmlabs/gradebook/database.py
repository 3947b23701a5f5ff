"""One SQLite file, with transactions, migrations, and its failures put into words.

It keeps SQLite's rollback journal, because write-ahead logging does not work on network shares.
No lock outlives a query or a transaction, so several runs can take turns.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from llmlabs.errors import InputError
from llmlabs.gradebook.schema import MIGRATIONS

WAIT_SECONDS = 60.0
APPLICATION_ID = int.from_bytes(b"llml")

_RESUME = "What was saved is safe, and the next run continues from there."
_FAILURES = {
    sqlite3.SQLITE_FULL: f"the disk is full. Free some space. {_RESUME}",
    sqlite3.SQLITE_IOERR: f"the disk failed, is full or is over its quota. {_RESUME}",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that program or wait for it. If"
    " there is none and this is a network share, use --workdir on a local disk.",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only.",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check its folder's permissions and free space.",
    sqlite3.SQLITE_NOTADB: "this is not a gradebook. Move it away, or choose another --workdir.",
    sqlite3.SQLITE_CORRUPT: "it is damaged. Restore a copy, or move it away and collect again.",
}


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            self._connection = sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None)
        try:
            self.run("PRAGMA foreign_keys = ON")
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def run(self, statement: str, *values: object) -> list[Any]:
        """Execute one statement and fetch all of its rows, so that it holds no lock afterwards."""
        with self._explained():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the writes inside happen, or none. An inner transaction joins the outer one."""
        if self._connection.in_transaction:
            yield
            return
        # Taking the write lock first means that two runs queue instead of deadlocking.
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            with self._explained():
                self._connection.rollback()

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        with self.transaction():
            # Asked again under the lock: another run may have got here first.
            for migration in MIGRATIONS[self._version() :]:
                for statement in migration:
                    self.run(statement)
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        [(version, owner, tables)] = self.run(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        )
        if tables and owner != APPLICATION_ID:
            raise InputError(f"{self.path}: {_FAILURES[sqlite3.SQLITE_NOTADB]}")
        if version > len(MIGRATIONS):
            raise InputError(
                f"{self.path}: written by a newer llmlabs (schema {version}; this one reads up to"
                f" {len(MIGRATIONS)}). Upgrade llmlabs to open it."
            )
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            # The low byte of an extended code is the primary code.
            cause = _FAILURES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if cause is None:
                raise
            raise InputError(f"{self.path}: {cause}") from None


def stamp(time: datetime | None = None) -> str:
    """A time, or the present, as it is stored: in a form that sorts as text."""
    return (time or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")
