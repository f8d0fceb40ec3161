"""How far syncing has got. It is stored with each page of trials, in the same atomic step."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Literal

import msgspec

from trialsieve.common.errors import TrialsieveError
from trialsieve.index.reader import REGISTRY_DATE_NOTE
from trialsieve.registry.scope import Scope
from trialsieve.trials.model import OPEN_STATUSES

FORMAT = 1
IDS_PER_REQUEST = 200

_NOTE = "sync"
_OVERLAP = timedelta(days=1)
_KEPT_SECTIONS = {"fields": "ProtocolSection,DerivedSection"}

Step = Literal["changed_ids", "scope", "scope_changes", "by_id"]


class Run(msgspec.Struct):
    """A sync that has not finished."""

    data_date: date
    """When it began. Whatever changes after that is left to the next run."""
    steps: list[Step]
    ids: list[str] = []
    """Trials in the index that may be out of date, and that no step has fetched yet."""
    token: str | None = None
    """Of the first step's next page."""
    done: int = 0
    total: int | None = None

    def restart_step(self) -> None:
        self.token, self.done, self.total = None, 0, None


class State(msgspec.Struct):
    format: int = FORMAT
    scope: Scope = Scope()
    synced: date | None = None
    """The date of the data in the last finished run."""
    run: Run | None = None

    @classmethod
    def from_notes(cls, notes: Mapping[str, str]) -> "State":
        try:
            state = msgspec.json.decode(notes.get(_NOTE, "{}"), type=cls)
        except ValueError:
            state = None
        if state is None or state.format > FORMAT:
            raise TrialsieveError("the index was synced by a newer trialsieve: upgrade to sync it")
        return state

    def to_notes(self) -> dict[str, str]:
        dated = {REGISTRY_DATE_NOTE: self.synced.isoformat()} if self.synced else {}
        return {_NOTE: msgspec.json.encode(self).decode(), **dated}

    def run_for_changes(self, data_date: date) -> Run:
        # A trial that has left a narrow scope is not among that scope's changes.
        narrow: list[Step] = ["changed_ids"] if self.scope.query() else []
        return Run(data_date, [*narrow, "scope_changes", "by_id"])

    def query(self, run: Run) -> dict[str, str]:
        """For the run's first step. Changes are never filtered by status, or closures are lost."""
        step = run.steps[0]
        if step == "by_id":
            return {"filter.ids": ",".join(run.ids[:IDS_PER_REQUEST])} | _KEPT_SECTIONS
        if step == "scope":
            statuses = {"filter.overallStatus": ",".join(sorted(OPEN_STATUSES)).upper()}
            return self.scope.query() | ({} if self.scope.everything else statuses) | _KEPT_SECTIONS
        since = min(self.synced or run.data_date, run.data_date) - _OVERLAP
        changed = {"query.term": f"AREA[LastUpdatePostDate]RANGE[{since},MAX]"}
        if step == "changed_ids":
            return changed | {"fields": "NCTId"}
        return self.scope.query() | changed | _KEPT_SECTIONS
