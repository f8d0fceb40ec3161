"""Adding, replacing and removing trials, all or nothing."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from trialsieve.common.errors import InputError, OnError, TrialsieveError, stop
from trialsieve.index.analysis import analyse, analysis_version
from trialsieve.search.analysing import analyse_in_parallel
from trialsieve.search.collection import Collection
from trialsieve.search.packing import unpack
from trialsieve.search.segment import Document
from trialsieve.search.store import (
    Manifest,
    StoreWriter,
    damaged,
    has_store,
    read_manifest,
    write_store,
)
from trialsieve.trials.model import Trial
from trialsieve.trials.reading import Record, parse_record

KIND = "trials"

_ANALYSIS_NOTE = "analysis"
_BATCH = 100
_UNDATED_PROTOCOL = (1, 0)


@dataclass
class Changes:
    added: int = 0
    replaced: int = 0
    outdated: int = 0
    """Copies that were passed over, because the index has a newer one."""
    removed: int = 0
    broken: int = 0
    total: int = 0


def update_index(
    folder: Path,
    items: Iterable[Record | Trial] = (),
    *,
    remove: Iterable[str] = (),
    notes: Callable[[], Mapping[str, str]] = dict,
    on_error: OnError = stop,
    advance: Callable[[int], None] = lambda _: None,
    workers: int | None = None,
) -> Changes:
    """`notes` is asked once the items are in, and its answer is stored in the same step."""
    changes = Changes()
    if has_store(folder) and is_outdated(read_manifest(folder, KIND)):
        analyse_again(folder, advance, workers)
    with write_store(folder, KIND) as store:
        for trial_id in remove:
            if trial_id not in store:
                raise TrialsieveError(f"the index has no trial {trial_id}")
            store.remove(trial_id)
            changes.removed += 1

        def count_and_report(error: InputError) -> None:
            changes.broken += 1
            on_error(error)

        _add_newer(store, _analysed(items, count_and_report, advance, workers), changes)
        store.notes.update(notes(), **{_ANALYSIS_NOTE: analysis_version()})
        changes.total = len(store)
        if changes.total or has_store(folder):
            store.commit()
    return changes


def is_outdated(manifest: Manifest) -> bool:
    return manifest.notes.get(_ANALYSIS_NOTE) != analysis_version()


def analyse_again(
    folder: Path, advance: Callable[[int], None] = lambda _: None, workers: int | None = None
) -> None:
    """Of what another release stored, it relies on the trial records alone."""
    with write_store(folder, KIND) as store:
        for document in _analysed(_stored_trials(store.before, folder), stop, advance, workers):
            store.add(document)
        store.notes[_ANALYSIS_NOTE] = analysis_version()
        store.commit()


def _add_newer(store: StoreWriter, documents: Iterable[Document], changes: Changes) -> None:
    before = store.before
    ids = map(bytes.decode, before.ids[before.live].tolist())
    local, updated = (before.column(name)[before.live].tolist() for name in ("local", "updated"))
    held = dict(zip(ids, zip(local, updated, strict=True), strict=True))
    for document in documents:
        copy = int(document.columns["local"]), int(document.columns["updated"])
        if document.id not in store:
            changes.added += 1
        # A local protocol outranks a registry record, and one without a date counts as new.
        elif copy >= held[document.id] or copy == _UNDATED_PROTOCOL:
            changes.replaced += 1
        else:
            changes.outdated += 1
            continue
        held[document.id] = copy
        store.add(document)


def _stored_trials(collection: Collection, folder: Path) -> Iterator[Trial]:
    try:
        for number in collection.live.nonzero()[0].tolist():
            yield unpack(collection.blob("trial", number), Trial)
    except ValueError:
        raise damaged(folder) from None


def _analysed(
    items: Iterable[Record | Trial],
    on_error: OnError,
    advance: Callable[[int], None],
    workers: int | None,
) -> Iterator[Document]:
    return analyse_in_parallel(_documents, items, _BATCH, on_error, advance, workers)


def _documents(item: Record | Trial, on_error: OnError) -> Iterator[Document]:
    return map(analyse, [item] if isinstance(item, Trial) else parse_record(item, on_error))
