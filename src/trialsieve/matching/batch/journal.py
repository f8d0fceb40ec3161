"""The results of a batch so far, kept so that a run that is killed need not start again."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from trialsieve.common.errors import InputError


class Journal:
    """Results by a key that stands for everything that they depend on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None
        self.reused = 0
        """How many results came from an earlier run."""

    def get(self, key: bytes) -> bytes | None:
        row = self._open().execute("SELECT result FROM results WHERE key = ?", [key]).fetchone()
        self.reused += row is not None
        return row[0] if row else None

    def add(self, results: Mapping[bytes, bytes]) -> None:
        with self._open() as database:
            database.executemany("REPLACE INTO results VALUES (?, ?)", results.items())

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._path.touch(mode=0o600)
            self._database = sqlite3.connect(self._path)
            self._database.executescript(
                "PRAGMA temp_store = MEMORY;"
                "CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, result BLOB)"
            )
        return self._database


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    """The file quotes the records, so it is private, and is removed when the block ends well."""
    journal = Journal(path)
    try:
        yield journal
    except sqlite3.OperationalError as fault:
        raise InputError(str(path), f"cannot be written: {fault}") from None
    except sqlite3.DatabaseError:
        raise InputError(str(path), "is damaged: delete it to start the batch afresh") from None
    finally:
        journal.close()
    for file in (path, path.with_name(f"{path.name}-journal")):  # A kill may leave SQLite's own.
        file.unlink(missing_ok=True)
