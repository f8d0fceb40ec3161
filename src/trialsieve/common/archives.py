"""Zip, tar and gzip, read in memory and within limits. A member's name is never used as a path."""

import gzip
import io
import stat
import tarfile
import weakref
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any, cast

from trialsieve.common.errors import InputError

MAX_EXPANSION = 300
"""Real records pack 5 to 50 times; a deflate bomb packs 1,000 times."""
FREE_BYTES = 16 * 2**20
"""So much is harmless, however well it packs."""
MAX_MEMBERS = 1_000_000
MAX_TAR_HEADER_BYTES = 2**16

_LOOK_BACK_BYTES = 32 * 2**20
_CHUNK = 2**18


class Allowance:
    """What one file may unpack to in all, with any gzipped files inside it."""

    def __init__(self, name: str, packed: IO[bytes]) -> None:
        self._name = name
        self._left = _most_from(packed.seek(0, io.SEEK_END))
        self._gunzipped: Counter[str] = Counter()
        packed.seek(0)

    def take(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise _too_dense(self._name)

    def reach(self, name: str, position: int) -> None:
        """A gzipped file counts once, however often it is read."""
        further = max(position - self._gunzipped[name], 0)
        self._gunzipped[name] += further
        self.take(further)


class Gunzipped(io.RawIOBase):
    def __init__(self, packed: IO[bytes], name: str, allowance: Allowance | None) -> None:
        self._name = name
        self._allowance = allowance or Allowance(name, packed)
        self._stream = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read1(min(len(buffer), _CHUNK))
        self._allowance.reach(self._name, self._stream.tell())
        buffer[: len(chunk)] = chunk
        return len(chunk)


class Zip:
    def __init__(self, name: str, stream: IO[bytes]) -> None:
        weakref.finalize(self, stream.close)
        self._name = name
        # ZipFile would list them all first, and has no public way to ask how many there are.
        end = zipfile._EndRecData(stream)  # type: ignore[attr-defined]
        _check_count(name, end[zipfile._ECD_ENTRIES_TOTAL] if end else 0)  # type: ignore[attr-defined]
        self._archive = zipfile.ZipFile(stream)

    def members(self, allowance: Allowance) -> Iterator[tuple[str, zipfile.ZipInfo | None]]:
        """The files, and None for each link."""
        members = self._archive.infolist()
        _check_count(self._name, len(members))
        allowance.take(sum(member.file_size for member in members))
        for member in members:
            if member.flag_bits & 1:
                raise InputError(self._name, "is protected by a password; unzip it first")
            # ZipFile unpacks the other methods without a bound, whatever size is stated.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(self._name, "is packed by a method other than Deflate; unzip it")
            if member.file_size > _most_from(member.compress_size):
                raise _too_dense(f"{self._name}/{member.filename}")
            name = member.filename.replace("\\", "/")  # As Windows PowerShell writes paths.
            if not name.endswith("/"):
                yield name, None if stat.S_ISLNK(member.external_attr >> 16) else member

    def open(self, member: zipfile.ZipInfo) -> IO[bytes]:
        return self._archive.open(member)


class Tar:
    def __init__(self, name: str, stream: IO[bytes]) -> None:
        weakref.finalize(self, stream.close)
        self._name = name
        self._archive = tarfile.open(fileobj=stream, tarinfo=_Header)  # noqa: SIM115
        self._unpacked = cast(IO[bytes], self._archive.fileobj)
        if self._unpacked is not stream:
            self._unpacked = cast(IO[bytes], _Rewindable(cast(gzip.GzipFile, self._unpacked)))
            self._archive.fileobj = self._unpacked

    def members(self, allowance: Allowance) -> Iterator[tuple[str, tarfile.TarInfo | None]]:
        """The files, and None for each link or device."""
        start = 0
        for count, member in enumerate(iter(self._archive.next, None), 1):
            self._archive.members.clear()  # type: ignore[attr-defined]
            _check_count(self._name, count)
            end = self._archive.offset
            allowance.take(max(abs(end - start), member.size))  # A sparse file's holes count.
            start = end
            if not member.isdir():
                yield member.name, member if member.isfile() else None
        # TarFile takes a damaged header for the end, and stops short of gzip's checksum.
        self._unpacked.seek(start)
        if not self._unpacked.read(_CHUNK).startswith(bytes(tarfile.BLOCKSIZE)):
            raise tarfile.ReadError

    def open(self, member: tarfile.TarInfo) -> IO[bytes]:
        return cast(IO[bytes], self._archive.extractfile(member))


Archive = Zip | Tar


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2"))


def open_archive(name: str, stream: IO[bytes]) -> Archive:
    """The stream is closed when the archive is dropped."""
    return Zip(name, stream) if name.lower().endswith(".zip") else Tar(name, stream)


class _Header(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """TarFile's hook for subclasses. It would read a long name whole, whatever its length."""
        if self.size < 0 or (self.size > MAX_TAR_HEADER_BYTES and not self.isfile()):
            raise tarfile.ReadError
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


class _Rewindable:
    """A decompressor goes back only by starting again, so its latest output is kept."""

    def __init__(self, stream: gzip.GzipFile) -> None:
        self._stream = stream
        self._kept = bytearray()
        self._position = self._end = stream.tell()

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        self._position = position

    def seekable(self) -> bool:
        return True

    def read(self, size: int) -> bytes:
        if self._position < self._end - len(self._kept):
            self._end = self._stream.seek(0)
            self._kept.clear()
        while self._end < self._position + size and (chunk := self._stream.read1(_CHUNK)):
            self._kept += chunk
            self._end += len(chunk)
            del self._kept[: -(_LOOK_BACK_BYTES + size)]
        start = len(self._kept) - (self._end - self._position)
        content = bytes(self._kept[start : start + size])
        self._position += len(content)
        return content


def _most_from(packed_size: int) -> int:
    return max(FREE_BYTES, MAX_EXPANSION * packed_size)


def _check_count(name: str, count: int) -> None:
    if count > MAX_MEMBERS:
        raise InputError(name, f"holds more than the limit of {MAX_MEMBERS:,} files")


def _too_dense(name: str) -> InputError:
    return InputError(name, f"expands more than the limit of {MAX_EXPANSION} times")
