"""Users' files, wherever they sit: loose, in folders, gzipped, or in zip and tar archives."""

import gzip
import io
import lzma
import os
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from trialsieve.common.errors import InputError, OnError, stop

MAX_DOCUMENT_BYTES = 256 * 2**20
"""The most that is held in memory at once: one file read whole, or one line of a stream."""
MAX_ZIP_EXPANSION = 300
"""Real records pack 5 to 50 times; a deflate bomb packs 1,000 times."""

_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz")
_READ_FAULTS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_TOO_LARGE = f"is larger than the limit of {MAX_DOCUMENT_BYTES // 2**20} MB"


@dataclass(frozen=True)
class Source:
    """One file. It can be opened any number of times, and is gunzipped on the way."""

    name: str
    """The path as the user gave it; an archive's member is `archive.zip/member`."""
    opener: Callable[[], IO[bytes]]
    named_by_user: bool = False
    """False for a file that was only found in a folder or an archive."""

    @classmethod
    def of_bytes(cls, name: str, content: bytes, *, named_by_user: bool = True) -> "Source":
        return cls(name, partial(io.BytesIO, content), named_by_user)

    @property
    def gzipped(self) -> bool:
        return self.name.lower().endswith(".gz")

    @property
    def path(self) -> PurePosixPath:
        """The name without `.gz`."""
        return PurePosixPath(self.name[:-3] if self.gzipped else self.name)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _read_faults_named(self.name), self.opener() as stream:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if self.gzipped else stream

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return _read_within_limit(stream, self.name)

    def read_text(self) -> str:
        return decode_text(self.read_bytes(), self.name)

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Stream the lines that are not blank, with their numbers."""
        with self.open() as stream:
            for number, line in enumerate(
                iter(partial(stream.readline, MAX_DOCUMENT_BYTES + 1), b""), 1
            ):
                if len(line) > MAX_DOCUMENT_BYTES:
                    raise InputError(self.name, f"line {number} {_TOO_LARGE}")
                if line.strip():
                    yield number, line


def decode_text(content: bytes, name: str) -> str:
    """Text with plain newlines, from UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    # Left to choose among all code pages, it garbles ° and µ.
    readings = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=float("inf"),
        preemptive_behaviour=False,
    )
    # Valid UTF-8 is no accident, though a short text may look tidier in Windows-1252.
    best = min(readings, key=lambda r: "utf_8" not in r.could_be_from_charset, default=None)
    if best is None or "\0" in (text := str(best)):
        raise InputError(name, "is not text in UTF-8, UTF-16 or Windows-1252")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def find_sources(paths: Iterable[Path | str], on_error: OnError = stop) -> Iterator[Source]:
    """Every file at or under the paths, in a fixed order, with archives opened."""
    for path in map(Path, paths):
        if not path.exists():
            on_error(InputError(str(path), "no such file or folder"))
            continue
        is_folder = path.is_dir()
        for file in sorted(path.rglob("*")) if is_folder else [path]:
            if is_folder and (_is_clutter(file.relative_to(path).as_posix()) or not file.is_file()):
                continue
            try:
                yield from unpack(
                    Source(_shown(file.as_posix()), partial(_open, file), not is_folder)
                )
            except InputError as error:
                on_error(error)


def unpack(source: Source) -> Iterator[Source]:
    """An archive's members, or else the file itself. Nothing is written to disk."""
    with _read_faults_named(source.name):
        if source.name.lower().endswith(".zip"):
            yield from _zip_members(source)
        elif source.name.lower().endswith(_TAR_SUFFIXES):
            yield from _tar_members(source)
        else:
            yield source


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file whole or not at all. Only its owner can read it."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _shown(path: str) -> str:
    """A file's name need not be valid text."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _zip_members(source: Source) -> Iterator[Source]:
    # Left open: members may be read after the walk, and it closes when the last one is dropped.
    opener = source.opener
    on_disk = isinstance(opener, partial) and opener.func is _open
    archive = zipfile.ZipFile(cast(partial[object], opener).args[0] if on_disk else opener())
    for member in archive.infolist():
        if member.is_dir() or _is_clutter(member.filename):
            continue
        name = f"{source.name}/{member.filename}"
        if member.flag_bits & 1:
            raise InputError(name, "is protected by a password; unzip it first")
        if member.file_size > 2**20 + MAX_ZIP_EXPANSION * member.compress_size:
            raise InputError(name, f"expands more than the limit of {MAX_ZIP_EXPANSION} times")
        yield Source(name, partial(archive.open, member))


def _tar_members(source: Source) -> Iterator[Source]:
    with source.opener() as stream, tarfile.open(fileobj=stream, mode="r|*") as archive:
        for member in archive:
            if member.isfile() and not _is_clutter(member.name):
                name = f"{source.name}/{_shown(member.name)}"
                content = _read_within_limit(cast(IO[bytes], archive.extractfile(member)), name)
                yield Source.of_bytes(name, content, named_by_user=False)


def _is_clutter(relative_path: str) -> bool:
    """What operating systems and office programs leave beside real files."""
    return any(
        part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db", "desktop.ini")
        for part in relative_path.split("/")
        if part not in (".", "..")
    )


def _read_within_limit(stream: IO[bytes], name: str) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(2**18):
        content.write(chunk)
        if content.tell() > MAX_DOCUMENT_BYTES:
            raise InputError(name, _TOO_LARGE)
    return content.getvalue()


@contextmanager
def _read_faults_named(name: str) -> Iterator[None]:
    try:
        yield
    except (*_READ_FAULTS, NotImplementedError) as fault:
        cause = getattr(fault, "strerror", None) or "it is damaged or cut short"
        raise InputError(name, f"cannot be read: {cause}") from None
