"""A collection on disk: segment files, and a manifest that says which of them count.

An update writes new files and then replaces the manifest in one step. So a crash or a full disk
leaves the last good state, and a reader sees one whole state or the next.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from uuid import uuid4

import msgspec
import numpy as np
from xxhash import xxh3_64

from trialsieve.common.errors import TrialsieveError
from trialsieve.common.replacing import remove_staged, write_atomically
from trialsieve.search.arrays import load_arrays, save_arrays
from trialsieve.search.collection import Collection
from trialsieve.search.segment import MAX_DOCUMENTS, Document, Segment

FORMAT = 1
MANIFEST = "manifest.json"

_FIRST_BUILD = "unfinished"
_SEGMENTS = "[0-9a-f]" * 32 + ".segment"
_MAX_POSTINGS = 30_000_000  # Bounds a writer's memory when documents are long.
_SMALL_SEGMENT = 4_000
_MAX_SMALL_SEGMENTS = 6


class SegmentEntry(msgspec.Struct):
    file: str
    checksum: str
    modified: int
    """The file's time when it was last known to be whole, in nanoseconds."""
    dead: list[int] = []


class _Versioned(msgspec.Struct):
    format: int


class Manifest(_Versioned):
    kind: str
    """What the documents are, in the plural."""
    segments: list[SegmentEntry] = []
    notes: dict[str, str] = {}
    """The owner's own settings, which change in the same step as the documents."""


def has_store(folder: Path) -> bool:
    """A store that has lost its manifest is damaged, and must not be taken for an empty folder."""
    if (folder / MANIFEST).is_file():
        return True
    return any(folder.glob(_SEGMENTS)) and not (folder / _FIRST_BUILD).exists()


def damaged(folder: Path | str) -> TrialsieveError:
    return TrialsieveError(
        f"the index in {folder} is damaged: restore it from a backup, "
        "or move it aside and build it again"
    )


def read_manifest(folder: Path, kind: str) -> Manifest:
    try:
        content = (folder / MANIFEST).read_bytes()
        if msgspec.json.decode(content, type=_Versioned).format > FORMAT:
            raise TrialsieveError(
                f"the index in {folder} was written by a newer trialsieve: upgrade to open it"
            )
        manifest = msgspec.json.decode(content, type=Manifest)
    except (FileNotFoundError, ValueError):
        raise damaged(folder) from None
    if manifest.kind != kind:
        raise TrialsieveError(f"the index in {folder} holds {manifest.kind}, not {kind}")
    return manifest


def open_store(folder: Path, kind: str) -> tuple[Manifest, Collection]:
    manifest = read_manifest(folder, kind)
    while True:
        try:
            segments = [_open_segment(folder, entry) for entry in manifest.segments]
            return manifest, Collection(segments, [entry.dead for entry in manifest.segments])
        except (FileNotFoundError, ValueError, TypeError, LookupError):
            # A writer may have merged a file away since the manifest was read.
            previous, manifest = manifest, read_manifest(folder, kind)
            if manifest == previous:
                raise damaged(folder) from None


@contextmanager
def write_store(folder: Path, kind: str) -> Iterator["StoreWriter"]:
    """The only writer of a store, new or old. Nothing counts until `commit`."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "write.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise TrialsieveError(
            f"another process is updating the index in {folder}: wait for it to end, then try again"
        ) from None
    try:
        writer = StoreWriter(folder, kind)
        try:
            yield writer
        finally:
            _delete_unused_files(folder, kind)
    finally:
        lock.release()


class StoreWriter:
    def __init__(self, folder: Path, kind: str) -> None:
        self._folder = folder
        if has_store(folder):
            self._manifest, self.before = open_store(folder, kind)
        else:
            self._manifest, self.before = Manifest(FORMAT, kind), Collection([])
            (folder / _FIRST_BUILD).touch()
        self.notes = self._manifest.notes
        self._segments: dict[str, Segment] = {}
        self._pending: dict[str, Document] = {}
        self._pending_postings = 0
        self._places: dict[str, tuple[SegmentEntry, int]] = {}
        for entry, segment in zip(self._manifest.segments, self.before.segments, strict=True):
            self._segments[entry.file], dead = segment, set(entry.dead)
            for row, document_id in enumerate(segment.arrays["ids"].tolist()):
                if row not in dead:
                    self._places[document_id.decode()] = entry, row

    def __len__(self) -> int:
        return len(self._places) + len(self._pending)

    def __contains__(self, document_id: str) -> bool:
        return document_id in self._places or document_id in self._pending

    def add(self, document: Document) -> None:
        """Replaces any document with the same ID."""
        self.remove(document.id)
        self._pending[document.id] = document
        self._pending_postings += len(document.terms)
        if len(self._pending) >= MAX_DOCUMENTS or self._pending_postings >= _MAX_POSTINGS:
            self._flush()

    def remove(self, document_id: str) -> None:
        self._pending.pop(document_id, None)
        if place := self._places.pop(document_id, None):
            place[0].dead.append(place[1])

    def commit(self) -> None:
        self._merge_sparse_segments()
        self._flush()
        with self._write_faults_named():
            write_atomically(self._folder / MANIFEST, msgspec.json.encode(self._manifest))
        # It holds nothing private: whoever may read the segments may read this.
        for entry in self._manifest.segments[-1:]:
            shutil.copymode(self._folder / entry.file, self._folder / MANIFEST)

    @contextmanager
    def _write_faults_named(self) -> Iterator[None]:
        try:
            yield
        except OSError as fault:
            raise TrialsieveError(
                f"the index in {self._folder} cannot be written, and is as it was: {fault.strerror}"
            ) from None

    def _flush(self) -> None:
        if not self._pending:
            return
        path = self._folder / f"{uuid4().hex}.segment"
        with self._write_faults_named():
            save_arrays(path, Segment.build(list(self._pending.values())).arrays)
        entry = SegmentEntry(path.name, _checksum(path), path.stat().st_mtime_ns)
        self._manifest.segments.append(entry)
        self._segments[entry.file] = Segment(load_arrays(path))
        self._places.update((name, (entry, row)) for row, name in enumerate(self._pending))
        self._pending, self._pending_postings = {}, 0

    def _merge_sparse_segments(self) -> None:
        """Rewrite segments that are a third dead, and small ones once there are many.

        Large segments wear out at about the same time, so an update moves one segment's worth of
        documents at most and leaves the rest to later ones.
        """
        opened = [(entry, self._segments[entry.file]) for entry in self._manifest.segments]
        crowded = sum(len(segment) < _SMALL_SEGMENT for _, segment in opened) > _MAX_SMALL_SEGMENTS
        room = MAX_DOCUMENTS
        while opened:
            entry, segment = opened.pop()
            rows = np.delete(np.arange(len(segment)), entry.dead)
            worn = 3 * len(entry.dead) > len(segment)
            if len(rows) <= room and (worn or (crowded and len(segment) < _SMALL_SEGMENT)):
                room -= len(rows)
                for document in segment.documents(rows):
                    self.add(document)
                self._manifest.segments.remove(entry)
                del self._segments[entry.file]


def _open_segment(folder: Path, entry: SegmentEntry) -> Segment:
    """Reading gigabytes at each opening would be too slow, so only a touched file is checked."""
    path = folder / entry.file
    if (status := path.stat()).st_mtime_ns != entry.modified:
        if _checksum(path) != entry.checksum:
            raise ValueError(f"{path} has changed")
        with suppress(OSError):  # It was only copied. A read-only copy is checked every time.
            os.utime(path, ns=(status.st_atime_ns, entry.modified))
    return Segment(load_arrays(path))


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return file_digest(stream, xxh3_64).hexdigest()


def _delete_unused_files(folder: Path, kind: str) -> None:
    used = {e.file for e in read_manifest(folder, kind).segments} if has_store(folder) else set()
    for path in list(folder.glob(_SEGMENTS)):
        if path.name not in used:
            with suppress(PermissionError):  # Windows keeps a file that a reader has open.
                path.unlink()
    remove_staged(folder / MANIFEST)
    (folder / _FIRST_BUILD).unlink(missing_ok=True)
