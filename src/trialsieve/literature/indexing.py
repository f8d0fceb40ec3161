"""Adding articles to an index. It commits as it goes, so a stopped job can be run again."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_64_intdigest

from trialsieve.common.errors import OnError, stop
from trialsieve.common.paths import index_folder
from trialsieve.literature.analysis import analyse
from trialsieve.literature.reading import Record, find_records, parse_record
from trialsieve.search.analysing import analyse_in_parallel
from trialsieve.search.segment import Document
from trialsieve.search.store import StoreWriter, has_store, write_store

KIND = "articles"

_SUBFOLDER = "literature"
_BATCH = 50
_FIRST_COMMIT, _LONGEST_BETWEEN_COMMITS = 500, 12_000


@dataclass
class Changes:
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    """Already in the index, byte for byte, and so not parsed again."""
    duplicates: int = 0
    """Other copies of an article, no fuller and no newer."""
    total: int = 0


def article_folder(index: Path | str | None = None) -> Path:
    """Articles have a subfolder of the index, so one `--index DIR` serves trials and articles."""
    folder = index_folder(index)
    is_subfolder = folder.name == _SUBFOLDER and has_store(folder)
    return folder if is_subfolder and not has_store(folder / _SUBFOLDER) else folder / _SUBFOLDER


def index_articles(
    sources: Iterable[Path | str],
    index: Path | str | None = None,
    *,
    on_error: OnError = stop,
    advance: Callable[[int], None] = lambda _: None,
    workers: int | None = None,
) -> Changes:
    with write_store(article_folder(index), KIND) as store:
        job = _Job(store, advance)
        records = job.unread(find_records(sources, on_error))
        for document in analyse_in_parallel(
            _documents, records, _BATCH, on_error, advance, workers
        ):
            job.add(document)
        job.commit()
    return job.changes


class _Job:
    def __init__(self, store: StoreWriter, advance: Callable[[int], None]) -> None:
        self.changes = Changes()
        self._store, self._advance = store, advance
        held = store.before
        ids = [name.decode() for name in held.ids[held.live].tolist()]
        self._ids = dict(zip(held.column("fingerprint")[held.live].tolist(), ids, strict=True))
        self._precedence = dict(
            zip(ids, held.column("precedence")[held.live].tolist(), strict=True)
        )
        self._met: set[str] = set()
        self._uncommitted = 0

    def unread(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if name := self._ids.get(_fingerprint(record)):
                self._met.add(name)
                self.changes.unchanged += 1
                self._advance(1)
            else:
                yield record

    def add(self, document: Document) -> None:
        """Of equal copies in one job the first is kept, so running it again changes nothing."""
        precedence, held = int(document.columns["precedence"]), self._precedence.get(document.id)
        if held is None:
            self.changes.added += 1
        elif precedence > held or (precedence == held and document.id not in self._met):
            self.changes.replaced += 1
        else:
            self.changes.duplicates += 1
            return
        self._met.add(document.id)
        self._precedence[document.id] = precedence
        self._store.add(document)
        self._uncommitted += 1
        # Commits start close together, then spread out: each one is a file to hold open.
        earlier = len(self._store) - self._uncommitted
        if self._uncommitted >= min(max(earlier, _FIRST_COMMIT), _LONGEST_BETWEEN_COMMITS):
            self.commit()

    def commit(self) -> None:
        if self._uncommitted:
            self._store.commit()
        self._uncommitted, self.changes.total = 0, len(self._store)


def _fingerprint(record: Record) -> int:
    return xxh3_64_intdigest(record.content, xxh3_64_intdigest(ascii(record.file_stem).encode()))


def _documents(record: Record, on_error: OnError) -> Iterator[Document]:
    return (analyse(article, _fingerprint(record)) for article in parse_record(record, on_error))
