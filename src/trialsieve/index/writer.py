"""Adding, replacing and removing trials, all or nothing."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from trialsieve.common.errors import InputError, OnError, TrialsieveError, stop
from trialsieve.common.parallel import batched, map_in_parallel
from trialsieve.index.analysis import analyse, analysis_version
from trialsieve.search.collection import Collection
from trialsieve.search.packing import unpack
from trialsieve.search.segment import Document
from trialsieve.search.store import StoreWriter, damaged, write_store
from trialsieve.trials.model import Trial
from trialsieve.trials.reading import Record, parse_record

KIND = "trials"
ANALYSIS_NOTE = "analysis"

_BATCH = 100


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
    with write_store(folder, KIND) as store:
        if store.notes.get(ANALYSIS_NOTE) != analysis_version():
            for document in _analysed(_stored_trials(store.before, folder), stop, advance, workers):
                store.add(document)
        for trial_id in remove:
            if trial_id not in store:
                raise TrialsieveError(f"the index has no trial {trial_id}")
            store.remove(trial_id)
            changes.removed += 1

        def count_and_report(error: InputError) -> None:
            changes.broken += 1
            on_error(error)

        _add_newer(store, _analysed(items, count_and_report, advance, workers), changes)
        store.notes.update(notes(), **{ANALYSIS_NOTE: analysis_version()})
        changes.total = len(store)
        if changes.total or store.before.segments:
            store.commit()
    return changes


def _add_newer(store: StoreWriter, documents: Iterable[Document], changes: Changes) -> None:
    before = store.before
    held = dict(
        zip(
            (name.decode() for name in before.ids[before.live].tolist()),
            before.column("precedence")[before.live].tolist(),
            strict=True,
        )
    )
    for document in documents:
        precedence = int(document.columns["precedence"])
        if document.id not in store:
            changes.added += 1
        elif precedence >= held[document.id]:
            changes.replaced += 1
        else:
            changes.outdated += 1
            continue
        held[document.id] = precedence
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
    for documents, errors in map_in_parallel(_analyse_batch, batched(items, _BATCH), workers):
        for error in errors:
            on_error(error)
        advance(len(documents))
        yield from documents


def _analyse_batch(items: list[Record | Trial]) -> tuple[list[Document], list[InputError]]:
    errors: list[InputError] = []
    trials = chain.from_iterable(
        [item] if isinstance(item, Trial) else parse_record(item, errors.append) for item in items
    )
    return list(map(analyse, trials)), errors
