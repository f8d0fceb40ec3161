"""The index that a benchmark searches: a whole corpus, or just the judged pool of it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from trialsieve.common.errors import OnError, TrialsieveError
from trialsieve.evaluation.downloads import checksum
from trialsieve.evaluation.results_folder import digest
from trialsieve.index.reader import TrialStore
from trialsieve.index.writer import update_index
from trialsieve.matching.api import Index
from trialsieve.matching.ranker import LOCAL_FILE
from trialsieve.search.store import MANIFEST, has_store
from trialsieve.trials.model import Trial
from trialsieve.trials.reading import Record, find_records, parse_record

_NCT_ID = re.compile(r"NCT\d{8}")


@dataclass(frozen=True)
class TrialCorpus:
    index: Index
    checksums: Mapping[str, str]
    pool: frozenset[str] | None = None
    """The only trials that may be returned."""

    @cached_property
    def ids(self) -> frozenset[str]:
        trials = self.index.store.collection
        held = frozenset(name.decode() for name in trials.ids[trials.live].tolist())
        return held if self.pool is None else held & self.pool


def open_corpus(folder: Path, pool: frozenset[str] | None) -> TrialCorpus:
    """An index that the user has made. Any change to its trials changes its manifest."""
    index, files = Index.open(folder), (folder / MANIFEST, folder / LOCAL_FILE)
    sums = {f"index: {file.name}": checksum(file) for file in files if file.exists()}
    return TrialCorpus(index, sums, pool)


def index_corpus(
    sources: Sequence[Path],
    pool: frozenset[str] | None,
    workdir: Path,
    *,
    on_error: OnError,
    advance: Callable[[int], None] = lambda _: None,
    workers: int | None = None,
) -> TrialCorpus:
    """Each source is committed in turn, so a stopped job goes on from the next."""
    sums = [checksum(source) for source in sources]
    folder = workdir / "indexes" / digest([sums, None if pool is None else sorted(pool)])
    done = TrialStore.open(folder).notes if has_store(folder) else {}
    for source, sha256 in zip(sources, sums, strict=True):
        if (mark := f"corpus {sha256}") not in done:
            records = find_records([source], on_error)
            update_index(
                folder,
                records if pool is None else trials_in_pool(records, pool, on_error),
                notes={mark: source.name}.copy,
                on_error=on_error,
                advance=advance,
                workers=workers,
            )
    if not has_store(folder):
        raise TrialsieveError(f"the corpus holds no {'judged ' if pool else ''}trials")
    checksums = {
        f"corpus {number}: {source.name}": sha256
        for number, (source, sha256) in enumerate(zip(sources, sums, strict=True), 1)
    }
    return TrialCorpus(Index.open(folder), checksums, pool)


def trials_in_pool(
    records: Iterator[Record], pool: frozenset[str], on_error: OnError
) -> Iterator[Trial]:
    # Most of a corpus is outside the pool, and looking for an ID is far cheaper than parsing.
    registered = all(map(_NCT_ID.fullmatch, pool))
    for record in records:
        content = record.content
        named = _NCT_ID.findall(content if isinstance(content, str) else content.decode("latin-1"))
        if not (registered and named and pool.isdisjoint(named)):
            yield from (trial for trial in parse_record(record, on_error) if trial.id in pool)
