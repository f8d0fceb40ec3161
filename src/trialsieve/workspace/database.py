"""A private, versioned SQLite file from which deleted rows are really gone."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trialsieve.common.errors import TrialsieveError

_OF_CASE = "case_key TEXT NOT NULL REFERENCES cases ON DELETE CASCADE"

# Add to the end. A migration that has been released never changes.
MIGRATIONS: dict[str, tuple[str, ...]] = {
    "cases_and_decisions": (
        "CREATE TABLE cases (key TEXT PRIMARY KEY, name TEXT NOT NULL, filed TEXT NOT NULL,"
        " content TEXT NOT NULL)",
        f"CREATE TABLE decisions (id INTEGER PRIMARY KEY, {_OF_CASE}, content TEXT NOT NULL)",
        "CREATE INDEX decisions_by_case ON decisions (case_key)",
    ),
    "news": (
        "CREATE TABLE open_sets (digest TEXT PRIMARY KEY, trial_ids BLOB NOT NULL)",
        f"CREATE TABLE checks ({_OF_CASE}, folder TEXT NOT NULL, open_set TEXT NOT NULL,"
        " PRIMARY KEY (case_key, folder))",
        f"CREATE TABLE watched ({_OF_CASE}, trial_id TEXT NOT NULL, title TEXT NOT NULL,"
        " PRIMARY KEY (case_key, trial_id))",
        f"CREATE TABLE news (id INTEGER PRIMARY KEY AUTOINCREMENT, {_OF_CASE},"
        " content TEXT NOT NULL, printed INTEGER NOT NULL DEFAULT 0)",
    ),
}


class Database:
    """Any number of threads and processes may use one file. Without a path, it is in memory."""

    def __init__(self, path: Path | None) -> None:
        self._name = path or "memory"
        self._lock = threading.RLock()
        if path and not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)  # SQLite gives its journal the same permissions.
        with self._faults_named():
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=30, isolation_level=None, check_same_thread=False
            )
            # A write-ahead log or a temporary file would keep copies of deleted rows.
            self._connection.executescript(
                "PRAGMA journal_mode = DELETE; PRAGMA secure_delete = ON;"
                "PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON;"
            )
        self._migrate()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. One that starts inside another is part of it."""
        with self._lock, self._faults_named():
            if self._connection.in_transaction:
                yield self._connection
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield self._connection

    def compact(self) -> None:
        """Rewrite the file, so that no stale copy of a row is left in a page's free space."""
        with self._lock, self._faults_named():
            self._connection.execute("VACUUM")

    def _migrate(self) -> None:
        with self.transaction() as sql:
            sql.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
            applied = {name for (name,) in sql.execute("SELECT name FROM migrations")}
            if applied - MIGRATIONS.keys():
                raise TrialsieveError(
                    f"the workspace {self._name} was written by a newer trialsieve: "
                    "upgrade to open it"
                )
            for name, statements in MIGRATIONS.items():
                if name not in applied:
                    for statement in statements:
                        sql.execute(statement)
                    sql.execute("INSERT INTO migrations VALUES (?)", (name,))

    @contextmanager
    def _faults_named(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as fault:
            raise TrialsieveError(f"the workspace {self._name} cannot be used: {fault}") from None
