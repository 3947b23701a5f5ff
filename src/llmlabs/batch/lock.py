"""Makes runs of `grade` on one work folder take turns."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from llmlabs.errors import InputError

RETRY_SECONDS = 0.5


@contextmanager
def only_run(workdir: Path, say: Callable[[str], None]) -> Iterator[None]:
    """Wait until no other run is grading here.

    The lock is an empty SQLite file's: it works on every system, and ends with its process.
    """
    path = workdir / "grade.lock"
    path.touch()
    with closing(sqlite3.connect(path, timeout=RETRY_SECONDS, isolation_level=None)) as lock:
        if not _take(lock, path):
            say(f"Another run is grading in {workdir}. Waiting for it to finish.")
            while not _take(lock, path):
                pass
        yield


def _take(lock: sqlite3.Connection, path: Path) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN IMMEDIATE")
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return False
        raise InputError(f"{path} cannot be used as a lock: {error}.") from None
    return True
