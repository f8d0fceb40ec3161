"""The results of a batch so far, kept so that a run that is killed need not start again.

A result quotes its record, so it is stored encrypted, under a key that is a digest of that record
and is kept nowhere. Only someone who has the whole record already can read it.
"""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b, shake_256
from pathlib import Path

import numpy as np

from trialsieve.common.errors import InputError


class Journal:
    """Results by a key that stands for everything that they depend on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None
        self.reused = 0
        """How many results came from an earlier run."""

    def get(self, key: bytes) -> bytes | None:
        query = "SELECT nonce, sealed FROM results WHERE name = ?"
        if row := self._open().execute(query, [_name(key)]).fetchone():
            self.reused += 1
            return zlib.decompress(_cipher(key, *row))
        return None

    def add(self, results: Mapping[bytes, bytes]) -> None:
        with self._open() as database:
            for key, result in results.items():
                nonce = os.urandom(16)
                row = _name(key), nonce, _cipher(key, nonce, zlib.compress(result, 1))
                database.execute("REPLACE INTO results VALUES (?, ?, ?)", row)

    def close(self) -> None:
        if self._database:
            self._database.close()

    def delete(self) -> None:
        self.close()
        for ending in ("", "-journal"):  # A kill may leave SQLite's own.
            Path(f"{self._path}{ending}").unlink(missing_ok=True)

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._path.touch(mode=0o600)
            self._database = sqlite3.connect(self._path)
            self._database.executescript(
                "PRAGMA temp_store = MEMORY;"
                "CREATE TABLE IF NOT EXISTS results (name BLOB PRIMARY KEY, nonce, sealed)"
            )
        return self._database


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    """The file is removed when the block ends well, and when there is no room for the results."""
    journal = Journal(path)
    try:
        yield journal
    except InputError:  # Bad records are reported one by one, so this is the output's.
        journal.delete()
        raise
    except sqlite3.OperationalError as fault:
        journal.delete()
        raise InputError(str(path), f"cannot be written: {fault}") from None
    except (sqlite3.DatabaseError, zlib.error):
        journal.delete()
        raise InputError(str(path), "was damaged, and is removed: run the command again") from None
    finally:
        journal.close()
    journal.delete()


def _name(key: bytes) -> bytes:
    return blake2b(key, digest_size=16).digest()


def _cipher(key: bytes, nonce: bytes, content: bytes) -> bytes:
    """Encrypts or decrypts, with SHAKE-256 as the key stream."""
    stream = shake_256(key + nonce).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
