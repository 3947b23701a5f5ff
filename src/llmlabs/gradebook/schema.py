"""The gradebook's tables. To change them, append a migration; never edit one that was released."""

MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE students (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL DEFAULT '',
            email TEXT NOT NULL DEFAULT '',
            repository TEXT NOT NULL DEFAULT '',
            on_roster INTEGER NOT NULL DEFAULT 0
        )""",
        """CREATE TABLE aliases (
            kind TEXT NOT NULL,
            value TEXT NOT NULL,
            student TEXT NOT NULL REFERENCES students,
            PRIMARY KEY (kind, value)
        )""",
        "CREATE INDEX aliases_by_student ON aliases (student)",
        """CREATE TABLE attempts (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            student TEXT NOT NULL REFERENCES students,
            lab TEXT NOT NULL,
            digest TEXT NOT NULL,
            UNIQUE (student, lab, digest)
        )""",
        """CREATE TABLE files (
            attempt INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
            name TEXT NOT NULL,
            original_name TEXT NOT NULL,
            content BLOB NOT NULL,
            PRIMARY KEY (attempt, name)
        )""",
        # Each time that an attempt was handed in. Times are ISO 8601, in UTC.
        """CREATE TABLE handins (
            id INTEGER PRIMARY KEY,
            attempt INTEGER NOT NULL REFERENCES attempts,
            source TEXT NOT NULL,
            origin TEXT NOT NULL,
            submitted TEXT,
            late INTEGER,
            sequence INTEGER,
            collected TEXT NOT NULL,
            git_commit TEXT,
            release TEXT
        )""",
        "CREATE INDEX handins_by_attempt ON handins (attempt)",
        """CREATE TABLE results (
            attempt INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
            status TEXT NOT NULL,
            score REAL NOT NULL,
            max_score REAL NOT NULL,
            fingerprint TEXT NOT NULL,
            time TEXT NOT NULL,
            previous_score REAL,
            result BLOB NOT NULL
        )""",
        """CREATE TABLE adjustments (
            id INTEGER PRIMARY KEY,
            student TEXT NOT NULL REFERENCES students,
            lab TEXT NOT NULL,
            points REAL NOT NULL,
            reason TEXT NOT NULL,
            time TEXT NOT NULL
        )""",
        "CREATE INDEX adjustments_by_student ON adjustments (student)",
    ],
]
