"""A private, versioned SQLite file from which deleted rows are really gone."""

import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from trialsieve.common.errors import TrialsieveError

FORMAT = 1
"""Raise it when the tables or the stored types change, and convert older files on opening."""

_OF_CASE = "case_key TEXT NOT NULL REFERENCES cases ON DELETE CASCADE"
_TABLES = (
    "CREATE TABLE cases (key TEXT PRIMARY KEY, name TEXT NOT NULL, filed TEXT NOT NULL,"
    " content TEXT NOT NULL)",
    f"CREATE TABLE decisions (id INTEGER PRIMARY KEY, {_OF_CASE}, content TEXT NOT NULL)",
    "CREATE INDEX decisions_by_case ON decisions (case_key)",
    "CREATE TABLE open_sets (digest TEXT PRIMARY KEY, trial_ids BLOB NOT NULL)",
    f"CREATE TABLE checks ({_OF_CASE}, folder TEXT NOT NULL, open_set TEXT NOT NULL,"
    " PRIMARY KEY (case_key, folder))",
    f"CREATE TABLE watched ({_OF_CASE}, trial_id TEXT NOT NULL, title TEXT NOT NULL,"
    " PRIMARY KEY (case_key, trial_id))",
    f"CREATE TABLE news (id INTEGER PRIMARY KEY AUTOINCREMENT, {_OF_CASE},"
    " content TEXT NOT NULL, printed INTEGER NOT NULL DEFAULT 0)",
)

_NEWER = "was written by a newer trialsieve: upgrade to open it"
_DAMAGED = "is damaged: restore it from a backup, or move it aside to start an empty one"
_UNWRITABLE = (
    "cannot be written: check that you may write to its folder, and that the disk has room"
)
# SQLite's own messages can quote a row. Any code that is not here means damage.
_REMEDIES = {
    sqlite3.SQLITE_FULL: "cannot be written, as the disk is full: make room, and try again",
    sqlite3.SQLITE_BUSY: "is locked by another program: close that, and try again",
    sqlite3.SQLITE_IOERR: _UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: _UNWRITABLE,
    sqlite3.SQLITE_READONLY: _UNWRITABLE,
}


class WorkspaceError(TrialsieveError):
    """The file is at fault, and not what was asked of it."""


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
                "PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA;"
            )
        self._create_or_check()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. One that starts inside another is part of it.

        Decode rows inside the block, so that a damaged one is reported as such.
        """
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

    def _create_or_check(self) -> None:
        with self.transaction() as sql:
            (stored_format,) = sql.execute("PRAGMA user_version").fetchone()
            if stored_format > FORMAT:
                raise self._error(_NEWER)
            if sql.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise self._error(_DAMAGED)
            if not stored_format:
                for statement in (*_TABLES, f"PRAGMA user_version = {FORMAT}"):
                    sql.execute(statement)

    @contextmanager
    def _faults_named(self) -> Iterator[None]:
        try:
            yield
        except (
            sqlite3.DatabaseError,
            msgspec.DecodeError,
            UnicodeDecodeError,
            zlib.error,
        ) as fault:
            primary_code = getattr(fault, "sqlite_errorcode", 0) & 0xFF
            raise self._error(_REMEDIES.get(primary_code, _DAMAGED)) from None

    def _error(self, reason: str) -> WorkspaceError:
        return WorkspaceError(f"the workspace {self._name} {reason}")
