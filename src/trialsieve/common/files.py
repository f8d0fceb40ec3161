"""Users' files, wherever they sit: loose, in folders, gzipped, or in zip and tar archives."""

import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from trialsieve.common.archives import Allowance, Archive, Gunzipped, is_archive, open_archive
from trialsieve.common.errors import InputError, OnError, stop

MAX_DOCUMENT_BYTES = 256 * 2**20
"""The most that is held in memory at once: one file read whole, or one line of a stream."""
MAX_JSON_VALUES = 10_000_000
"""Counted by commas and brackets. Parsed, each takes some 100 bytes, however short it is."""
LARGEST_NON_UTF8 = 32 * 2**20
"""A larger file is streamed, so its encoding cannot be worked out from the whole."""

_OPEN_ARCHIVES = 4
_CHUNK = 2**16
_NOT_ASCII = bytes(range(128, 256))
_READ_FAULTS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_HEADER_FAULTS = (ValueError, IndexError, OverflowError, NotImplementedError, RecursionError)
"""What a damaged archive's headers raise besides."""
_CLUTTER = re.compile(r"(?:^|/)(?:\.(?!\.?/)|~\$|(?:__MACOSX|Thumbs\.db|desktop\.ini)(?:/|$))")
"""What operating systems and office programs leave beside real files."""


@dataclass(frozen=True)
class Source:
    """One file. It can be opened any number of times, and is gunzipped on the way."""

    name: str
    """The path as the user gave it; an archive's member is `archive.zip/member`."""
    opener: Callable[[], IO[bytes]]
    named_by_user: bool = False
    """False for a file that was only found in a folder or an archive."""
    file: str | None = None
    """Where it is on disk, if it is a file of its own. Never open `name`: an archive chose it."""
    allowance: Allowance | None = None
    """Of the archive that it is in."""

    @classmethod
    def of_bytes(cls, name: str, content: bytes, *, named_by_user: bool = True) -> "Source":
        return cls(name, partial(io.BytesIO, content), named_by_user)

    @classmethod
    def of_file(cls, path: Path | str, *, named_by_user: bool = True) -> "Source":
        file = os.fspath(path)
        name = _shown(file.replace(os.sep, "/"))
        return cls(name, lambda: open(file, "rb"), named_by_user, file)  # noqa: PTH123

    @property
    def gzipped(self) -> bool:
        return self.name[-3:].lower() == ".gz"

    @property
    def plain_name(self) -> str:
        """The name without `.gz`."""
        return self.name[:-3] if self.gzipped else self.name

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.plain_name)

    @property
    def suffix(self) -> str:
        """In lower case. Making a `path` would take as long as reading a small file."""
        stem, _, extension = self.plain_name.rpartition("/")[2].rpartition(".")
        return f".{extension.lower()}" if stem and extension else ""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                if self.gzipped:
                    yield io.BufferedReader(Gunzipped(stream, self.name, self.allowance), _CHUNK)
                else:
                    yield stream
        except _READ_FAULTS as fault:
            raise _unreadable(self.name, fault) from None

    def read_bytes(self) -> bytes:
        content = io.BytesIO()
        with self.open() as stream:
            while content.write(stream.read(_CHUNK)) == _CHUNK:
                check_size(self.name, content.tell())
        check_size(self.name, content.tell())
        return content.getvalue()

    def read_text(self) -> str:
        return decode_text(self.read_bytes(), self.name)


def text_lines(source: Source, *, is_json: bool = False) -> Iterator[str]:
    """A text file's lines with their ends, streamed if the file is large."""
    with source.open() as stream:
        head = stream.read(LARGEST_NON_UTF8 + 1)
    if len(head) <= LARGEST_NON_UTF8:
        decode = decode_json if is_json else decode_text
        yield from io.StringIO(decode(head, source.name) if head else "")
        return
    del head
    with source.open() as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8-sig")
        try:
            for line in iter(partial(text.readline, MAX_DOCUMENT_BYTES), ""):
                if len(line) == MAX_DOCUMENT_BYTES:
                    raise InputError(
                        source.name, f"has a line longer than {MAX_DOCUMENT_BYTES // 2**20} MB"
                    )
                yield line
        except UnicodeDecodeError as fault:
            if is_json and fault.reason == "unexpected end of data":
                raise _unreadable(source.name, fault) from None
            raise InputError(
                source.name, f"must be saved as UTF-8, as it is over {LARGEST_NON_UTF8 // 2**20} MB"
            ) from None


def json_lines(source: Source) -> Iterator[tuple[str, str]]:
    """The lines that are not blank, each with its place."""
    for number, line in enumerate(text_lines(source, is_json=True), 1):
        if not line.isspace():
            yield f"{source.name}, line {number}", line


def check_size(name: str, size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(name, f"is larger than the limit of {MAX_DOCUMENT_BYTES // 2**20} MB")


def check_json_values(name: str, text: str) -> None:
    if len(text) > MAX_JSON_VALUES and sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise InputError(name, f"has more than the limit of {MAX_JSON_VALUES:,} JSON values")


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
        raise InputError(
            name, "is not text in UTF-8, Windows-1252 or UTF-16 with a byte-order mark"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode_json(content: bytes, name: str) -> str:
    """JSON ends in ASCII. Half a character after a cut would make all of it read as not UTF-8."""
    return decode_text(content.rstrip(_NOT_ASCII) or content, name)


def find_sources(paths: Iterable[Path | str], on_error: OnError = stop) -> Iterator[Source]:
    """Every file at or under the paths, in a fixed order, with archives opened."""
    opened = lru_cache(_OPEN_ARCHIVES)(_open_archive)
    for path in map(Path, paths):
        if not path.exists():
            on_error(InputError(str(path), "no such file or folder"))
            continue
        for source in _walk(path, on_error) if path.is_dir() else [Source.of_file(path)]:
            try:
                yield from _unpack(source, opened)
            except InputError as error:
                on_error(error)


def unpack(source: Source) -> Iterator[Source]:
    """An archive's members, or else the file itself. Nothing is written to disk."""
    return _unpack(source, lru_cache(1)(_open_archive))


def _walk(folder: Path, on_error: OnError) -> Iterator[Source]:
    top = folder.resolve()
    waiting = [(str(folder), True)]
    while waiting:
        path, is_folder = waiting.pop()
        if not is_folder:
            yield Source.of_file(path, named_by_user=False)
            continue
        try:
            with os.scandir(path) as entries:
                kept = (entry for entry in entries if _is_to_read(entry, top, on_error))
                found = [(entry.path.removeprefix("./"), entry.is_dir()) for entry in kept]
            waiting += sorted(found, reverse=True)
        except OSError as fault:
            on_error(_unreadable(_shown(path), fault))


def _is_to_read(entry: os.DirEntry[str], top: Path, on_error: OnError) -> bool:
    if _CLUTTER.match(entry.name):
        return False
    if not entry.is_symlink():
        return entry.is_file() or entry.is_dir()
    target = Path(os.path.realpath(entry.path))
    if not target.is_relative_to(top):
        reason = "is a link that leaves the folder: name it to read it"
    elif not target.exists():
        reason = "is a link to nothing"
    elif target.is_dir() and _CLUTTER.search(f"{target.relative_to(top).as_posix()}/"):
        reason = "is a link to a hidden folder: name it to read it"
    else:
        return target.is_file()  # A folder is walked under its own name.
    on_error(InputError(_shown(entry.path), reason))
    return False


def _open_archive(source: Source) -> Archive:
    return open_archive(source.name, source.opener())


def _unpack(source: Source, opened: Callable[[Source], Archive]) -> Iterator[Source]:
    """Members may be read long after the walk. `opened` keeps only a few archives open for that."""
    if not is_archive(source.name):
        yield source
        return

    def open_member(member: Any) -> IO[bytes]:
        try:
            return opened(source).open(member)
        except _HEADER_FAULTS:
            raise EOFError from None

    left_out = ""
    try:
        with source.opener() as stream:
            allowance = Allowance(source.name, stream)
        for name, member in opened(source).members(allowance):
            if _CLUTTER.search(name):
                continue
            if member is None or is_archive(name):
                left_out = left_out or _shown(name)
            else:
                shown = f"{source.name}/{_shown(name)}"
                yield Source(shown, partial(open_member, member), allowance=allowance)
    except (*_READ_FAULTS, *_HEADER_FAULTS) as fault:
        raise _unreadable(source.name, fault) from None
    if left_out:
        raise InputError(
            source.name,
            f"holds links or archives, such as {left_out[:100]}, which are not opened: unpack it",
        )


def _shown(path: str) -> str:
    """A file's name need not be valid text."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def _unreadable(name: str, fault: Exception) -> InputError:
    cause = getattr(fault, "strerror", None) or "it is damaged or cut short"
    return InputError(name, f"cannot be read: {cause}")
