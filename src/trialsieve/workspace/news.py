"""Which trials have opened or closed for a saved patient since the last look.

A trial is newly open if it was not open in the index then, and so never because it rose in the
ranking. It is newly closed if it was on the patient's list.
"""

import zlib
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property

import msgspec
from msgspec.structs import replace

from trialsieve.common.errors import InputError, OnError, TrialsieveError
from trialsieve.eligibility.results import Verdict
from trialsieve.index.columns import bits
from trialsieve.matching.api import Index
from trialsieve.matching.results import Match, Matches
from trialsieve.trials.model import OPEN_STATUSES
from trialsieve.workspace.model import Case, News, digest
from trialsieve.workspace.review import Standing, match_case, reviewed, standings
from trialsieve.workspace.store import Listed, Workspace, as_json

_MOST_NEW_TRIALS = 200


class Newsroom:
    """The news of one workspace, by one snapshot of an index."""

    def __init__(self, workspace: Workspace, index: Index) -> None:
        self._workspace = workspace
        self._transaction = workspace.database.transaction
        self._index = index
        self._folder = str(index.store.folder.resolve()) if index.store.folder else ""

    @cached_property
    def _open_ids(self) -> list[str]:
        trials = self._index.store.collection
        is_open = trials.live & (trials.column("status") & bits(OPEN_STATUSES) != 0)
        return sorted(name.decode() for name in trials.ids[is_open].tolist())

    @cached_property
    def _digest(self) -> str:
        return digest(self._open_ids)

    def due(self) -> list[Listed]:
        """The cases that have not been checked against this snapshot."""
        return [c for c in self._workspace.listed() if self._last_check(c.key) != self._digest]

    def check_all(self, on_error: OnError) -> None:
        for listed in self.due():
            try:
                self.check(listed.key)
            except TrialsieveError as error:
                on_error(InputError(listed.name, str(error)))

    def check(self, key: str, current: Matches | None = None) -> None:
        """Record the case's news. The first check only sets the point to compare with.

        `current` is the case's match, if the caller has it already.
        """
        last = self._last_check(key)
        if last == self._digest:
            return
        case = self._workspace.case(key)
        decided = standings(self._workspace.history(key))
        opened, closed, listed = [], [], []
        if not case.demo:
            before, now = self._open_set(last), set(self._open_ids)
            if current is None:
                current = match_case(self._index, case, case.patient())
            listed, patient = list(current), current.patient
            if last and now - before:
                filters = replace(case.search.filters(), ids=now - before)
                found = self._index.match(
                    patient, _MOST_NEW_TRIALS, filters=filters, problems=case.search.problems
                )
                on_list = {match.id for match in listed}
                opened = [
                    match
                    for match in reviewed(self._index, case, found, decided)[: len(found)]
                    if _is_prospect(match) and (match.problem or match.id in on_list)
                ]
            closed = list(self._closed(case, before - now, decided))
        with self._transaction() as sql:
            if key not in self._workspace or self._last_check(key) != last:
                return  # It was deleted, or checked by another process, in the meantime.
            news = [*map(_opening, opened), *closed]
            sql.executemany(
                "INSERT INTO news (case_key, content) VALUES (?, ?)",
                [(key, as_json(item)) for item in news],
            )
            self.watch(key, [*listed, *opened])
            self._note_check(key)

    def watch(self, key: str, shown: Iterable[Match]) -> None:
        """These trials were on the patient's list, so their closing is news."""
        rows = [(key, match.id, match.trial.title) for match in shown if _is_prospect(match)]
        with self._transaction() as sql:
            if key in self._workspace:
                sql.executemany("INSERT OR IGNORE INTO watched VALUES (?, ?, ?)", rows)

    def _closed(self, case: Case, gone: set[str], decided: dict[str, Standing]) -> Iterator[News]:
        with self._transaction() as sql:
            rows = sql.execute("SELECT trial_id, title FROM watched WHERE case_key = ?", [case.key])
            titles = dict(rows)
        for trial_id, standing in decided.items():
            if (decision := standing.mark) and decision.mark and decision.mark.chosen:
                titles[trial_id] = decision.trial_title
            elif decision:
                titles.pop(trial_id, None)
        for trial_id in sorted(gone & titles.keys()):
            indexed = trial_id in self._index
            detail = self._index.trial(trial_id).status.label if indexed else "Not in the index"
            if decision := decided.get(trial_id, Standing()).mark:
                detail += f"; marked {decision.label.lower()}"
            yield News(trial_id, titles[trial_id], False, detail, date.today())

    def _last_check(self, key: str) -> str:
        with self._transaction() as sql:
            row = sql.execute(
                "SELECT open_set FROM checks WHERE case_key = ? AND folder = ?", (key, self._folder)
            ).fetchone()
        return row[0] if row else ""

    def _open_set(self, name: str) -> set[str]:
        with self._transaction() as sql:
            row = sql.execute("SELECT trial_ids FROM open_sets WHERE digest = ?", [name]).fetchone()
            return msgspec.json.decode(zlib.decompress(row[0]), type=set[str]) if row else set()

    def _note_check(self, key: str) -> None:
        with self._transaction() as sql:
            if not sql.execute(
                "SELECT 1 FROM open_sets WHERE digest = ?", [self._digest]
            ).fetchone():
                packed = zlib.compress(msgspec.json.encode(self._open_ids))
                sql.execute("INSERT INTO open_sets VALUES (?, ?)", (self._digest, packed))
            sql.execute("REPLACE INTO checks VALUES (?, ?, ?)", (key, self._folder, self._digest))
            sql.execute("DELETE FROM open_sets WHERE digest NOT IN (SELECT open_set FROM checks)")


def news_of(workspace: Workspace, key: str, *, unprinted: bool = False) -> dict[int, News]:
    """What has not been dismissed, by serial number, the oldest first."""
    with workspace.database.transaction() as sql:
        rows = sql.execute(
            "SELECT id, content FROM news WHERE case_key = ? AND NOT (printed AND ?) ORDER BY id",
            (key, unprinted),
        )
        return {number: msgspec.json.decode(content, type=News) for number, content in rows}


def mark_printed(workspace: Workspace, numbers: Iterable[int]) -> None:
    with workspace.database.transaction() as sql:
        sql.executemany("UPDATE news SET printed = 1 WHERE id = ?", zip(numbers, strict=True))


def dismiss(workspace: Workspace, key: str, up_to: int) -> None:
    """News that came after the user's last look stays."""
    with workspace.database.transaction() as sql:
        sql.execute("DELETE FROM news WHERE case_key = ? AND id <= ?", (key, up_to))


def _is_prospect(match: Match) -> bool:
    return match.verdict is not Verdict.RULED_OUT and match.trial.is_open


def _opening(match: Match) -> News:
    detail = f"{match.trial.status.label}; {match.verdict.label.lower()}"
    return News(match.id, match.trial.title, True, detail, date.today())
