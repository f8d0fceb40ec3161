"""Cases, with every decision that was ever made on them."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from trialsieve.common.errors import TrialsieveError
from trialsieve.common.paths import data_folder
from trialsieve.workspace.database import Database
from trialsieve.workspace.model import Case, Decision

FILE_NAME = "workspace.sqlite"


class NoCaseError(TrialsieveError):
    def __init__(self) -> None:
        super().__init__("there is no such patient: they were deleted, or closed without saving")


class Listed(NamedTuple):
    key: str
    name: str
    filed: str


class Workspace:
    def __init__(self, database: Database) -> None:
        self.database = database

    @classmethod
    def open(cls, folder: Path | None = None, *, create: bool = True) -> "Workspace":
        """Without a folder, the workspace in the user's data folder."""
        path = (folder or data_folder() / "workspace") / FILE_NAME
        if not create and not path.exists():
            raise TrialsieveError(
                f"there is no workspace in {path.parent}: save a patient in 'trialsieve serve'"
            )
        return cls(Database(path))

    @classmethod
    def in_memory(cls) -> "Workspace":
        return cls(Database(None))

    def __contains__(self, key: str) -> bool:
        with self.database.transaction() as sql:
            return bool(sql.execute("SELECT 1 FROM cases WHERE key = ?", (key,)).fetchone())

    def listed(self) -> list[Listed]:
        """The newest first."""
        with self.database.transaction() as sql:
            rows = sql.execute("SELECT key, name, filed FROM cases ORDER BY rowid DESC")
            return [Listed(*row) for row in rows]

    def case(self, key: str) -> Case:
        with self.database.transaction() as sql:
            row = sql.execute("SELECT content FROM cases WHERE key = ?", (key,)).fetchone()
            if row is None:
                raise NoCaseError
            return msgspec.json.decode(row[0], type=Case)

    def put(self, case: Case) -> None:
        with self.database.transaction() as sql:
            sql.execute(
                "INSERT INTO cases VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET"
                " name = excluded.name, filed = excluded.filed, content = excluded.content",
                (case.key, case.name, case.filed.isoformat(), as_json(case)),
            )

    def swap(self, before: Case, after: Case) -> bool:
        """Does nothing if someone else has changed the case since `before` was read."""
        with self.database.transaction() as sql:
            if self.case(before.key) != before:
                return False
            self.put(after)
            if after.record != before.record:  # The old record's trials are no longer news.
                sql.execute("DELETE FROM watched WHERE case_key = ?", (after.key,))
            return True

    def delete(self, key: str) -> None:
        """The case goes with its decisions and news, and leaves no trace in the file."""
        with self.database.transaction() as sql:
            sql.execute("DELETE FROM cases WHERE key = ?", (key,))
        self.database.compact()

    def decide(self, key: str, decision: Decision) -> None:
        with self.database.transaction() as sql:
            if key not in self:
                raise NoCaseError
            sql.execute(
                "INSERT INTO decisions (case_key, content) VALUES (?, ?)", (key, as_json(decision))
            )

    def history(self, key: str) -> list[Decision]:
        """The oldest first."""
        with self.database.transaction() as sql:
            rows = sql.execute(
                "SELECT content FROM decisions WHERE case_key = ? ORDER BY id", (key,)
            )
            return [msgspec.json.decode(content, type=Decision) for (content,) in rows]

    def move(self, key: str, other: "Workspace") -> None:
        with self.database.transaction() as sql, other.database.transaction():
            other.put(self.case(key))
            for decision in self.history(key):
                other.decide(key, decision)
            sql.execute("DELETE FROM cases WHERE key = ?", (key,))


def as_json(value: msgspec.Struct) -> str:
    return msgspec.json.encode(value).decode()
