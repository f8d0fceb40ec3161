"""Bringing an index up to date with the registry, a page at a time."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import requests
from filelock import FileLock, Timeout
from msgspec.structs import replace

from trialsieve.common.errors import InputError, OnError, TrialsieveError, stop
from trialsieve.index.columns import bits
from trialsieve.index.reader import TrialStore
from trialsieve.index.writer import update_index
from trialsieve.registry.client import BadRequestError, Client, Page
from trialsieve.registry.scope import Scope
from trialsieve.registry.state import IDS_PER_REQUEST, Run, State, Step
from trialsieve.search.store import has_store
from trialsieve.trials.documents import read_entry
from trialsieve.trials.fields import parse_status
from trialsieve.trials.model import OPEN_STATUSES, REGISTRY_ID, Trial

BASE_URL = "https://clinicaltrials.gov/api/v2"
BASE_URL_VARIABLE = "TRIALSIEVE_REGISTRY_URL"
PACE_SECONDS = 1.3
"""The registry states no limit; its users report one of about 50 requests a minute."""

_LABELS: dict[Step, str] = {
    "scope": "Fetching trials",
    "changed_ids": "Listing changes",
    "scope_changes": "Fetching changes",
    "by_id": "Checking other trials in the index",
}


@dataclass(frozen=True)
class Progress:
    label: str
    """Counting starts again with each new label."""
    done: int
    total: int | None


@dataclass
class Report:
    scope: Scope
    data_date: date
    added: int = 0
    replaced: int = 0
    closed: int = 0
    """Of those replaced, the ones that were open and no longer are."""
    broken: int = 0
    total: int = 0


def sync(
    folder: Path,
    scope: Scope | None = None,
    *,
    base_url: str | None = None,
    refetch: bool = False,
    pace: float = PACE_SECONDS,
    on_error: OnError = stop,
    on_progress: Callable[[Progress], None] = lambda _: None,
    on_wait: Callable[[str], None] = lambda _: None,
    workers: int | None = None,
) -> Report:
    """Without a scope it keeps the last one, which at first is every open trial."""
    scope = scope and scope.normalised()
    with _only_sync(folder), requests.Session() as session:
        session.headers["User-Agent"] = f"trialsieve {session.headers['User-Agent']!s}"
        address = base_url or os.environ.get(BASE_URL_VARIABLE) or BASE_URL
        job = _Job(folder, Client(session, address, pace, on_wait), on_error, on_progress, workers)
        return job.complete(scope, refetch)


@contextmanager
def _only_sync(folder: Path) -> Iterator[None]:
    """The index's own lock is held for one page at a time, so two syncs could take turns."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / "sync.lock").acquire(blocking=False)
    except Timeout:
        raise TrialsieveError(f"another sync is updating {folder}: wait for it to end") from None
    with held:
        yield


class _Job:
    def __init__(
        self,
        folder: Path,
        client: Client,
        on_error: OnError,
        on_progress: Callable[[Progress], None],
        workers: int | None,
    ) -> None:
        self._folder, self._client, self._workers = folder, client, workers
        self._on_error, self._on_progress = on_error, on_progress
        self._has_restarted = False
        index = self._index()
        self._state = State.from_notes(index.notes)
        self._report = Report(self._state.scope, client.data_date(), total=len(index.collection))

    def complete(self, scope: Scope | None, refetch: bool) -> Report:
        state, today = self._state, self._report.data_date
        if refetch or scope not in (None, state.scope) or not (state.run or state.synced):
            state.scope = self._report.scope = scope or state.scope
            state.run = Run(today, ["scope", "by_id"], self._open_ids())
        self._finish(state.run or state.run_for_changes(today))
        if state.synced != today:  # It had resumed a run that began on an earlier day.
            self._finish(state.run_for_changes(today))
        if not self._report.total:
            raise TrialsieveError(f"the registry lists nothing under '{state.scope}'")
        return self._report

    def _index(self) -> TrialStore:
        """As it is now, with the pages that have been stored so far."""
        exists = has_store(self._folder)
        return TrialStore.open(self._folder) if exists else TrialStore.in_memory([])

    def _open_ids(self) -> list[str]:
        """Trials that came from files or from another scope may have closed since."""
        trials = self._index().collection
        is_open = trials.column("status").astype(int) & bits(OPEN_STATUSES) != 0
        names = trials.ids[trials.live & is_open & (trials.column("local") == 0)]
        return list(filter(REGISTRY_ID.fullmatch, map(bytes.decode, names.tolist())))

    def _held(self, trial_ids: list[str]) -> dict[str, Trial]:
        """The index's copies of these trials. A local protocol is nobody's copy."""
        index = self._index()
        copies = map(index.trial, index.numbers_among(trial_ids).tolist())
        return {copy.id: copy for copy in copies if not copy.local}

    def _finish(self, run: Run) -> None:
        self._state.run = run
        tokens: set[str] = set()
        while run.steps:
            page = self._next_page(run)
            if run.token is None:
                tokens.clear()
            elif run.token in tokens:
                raise TrialsieveError("the registry sends the same pages over and over")
            else:
                tokens.add(run.token)
            changed = self._changed(run, list(self._parse(page)))
            self._turn_page(run, page)
            self._store(changed)

    def _next_page(self, run: Run) -> Page:
        try:
            return self._client.page(self._state.query(run), run.token)
        except BadRequestError:
            if run.token is None or self._has_restarted:
                raise
        # The token has expired, as it may between a kill and the next run.
        self._has_restarted = True
        run.restart_step()
        return self._client.page(self._state.query(run), None)

    def _changed(self, run: Run, trials: list[Trial]) -> list[Trial]:
        """Copies that have not changed, as on the day of overlap, are not analysed again."""
        held = self._held([trial.id for trial in trials])
        if run.steps[0] == "changed_ids":
            run.ids += held
            return []
        if run.steps[0] != "by_id":
            fetched = {trial.id for trial in trials}
            run.ids = [name for name in run.ids if name not in fetched]
        changed = []
        for trial in trials:
            old = held.get(trial.id)
            if trial != old and (old or self._state.scope.admits(trial)):
                changed.append(trial)
                self._report.closed += bool(old and old.is_open and not trial.is_open)
        return changed

    def _parse(self, page: Page) -> Iterator[Trial]:
        for study in page.studies:
            text = bytes(study).decode(errors="replace")
            try:
                yield read_entry(text)
            except ValueError as fault:
                self._report.broken += 1
                name = found[0] if (found := REGISTRY_ID.search(text)) else "a registry study"
                self._on_error(InputError(name, str(fault)))
                yield from self._with_status_of(text)

    def _with_status_of(self, broken: str) -> Iterator[Trial]:
        """The index's copy of a broken study, which must not stay open if the study has closed."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            protocol = json.loads(broken)["protocolSection"]
            trial_id = str(protocol["identificationModule"]["nctId"])
            status = parse_status(protocol["statusModule"]["overallStatus"])
            yield replace(self._held([trial_id])[trial_id], status=status)

    def _turn_page(self, run: Run, page: Page) -> None:
        step = run.steps[0]
        run.token = page.next_page_token or None
        run.done += len(page.studies)
        if step == "by_id" and run.token is None:
            del run.ids[:IDS_PER_REQUEST]
        run.total = run.done + len(run.ids) if step == "by_id" else page.total_count or run.total
        self._on_progress(Progress(_LABELS[step], run.done, run.total))
        if run.token is None and step != "by_id":
            del run.steps[0]
            run.restart_step()
        if run.steps == ["by_id"] and not run.ids:
            run.steps.clear()
            self._state.synced, self._state.run = run.data_date, None

    def _store(self, trials: list[Trial]) -> None:
        changes = update_index(
            self._folder, trials, notes=self._state.to_notes, workers=self._workers
        )
        self._report.added += changes.added
        self._report.replaced += changes.replaced
        self._report.total = changes.total
