"""Replacing a file whole or not at all, with one that only its owner can read."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write(content)


@contextmanager
def replacing(path: Path, *, unless_empty: bool = False) -> Iterator[IO[bytes]]:
    """The new file has no name until it is whole, so a kill leaves no part of it behind."""
    staged = path.with_name(f".{path.name}.{os.urandom(4).hex()}.staged")
    with _unnamed_file(path.parent) as draft:
        yield draft
        draft.flush()
        if unless_empty and not os.fstat(draft.fileno()).st_size:
            return
        try:
            _give_name(draft, staged)  # A link cannot take the place of a file, as a rename can.
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)
    _sync_folder(path.parent)


def remove_staged(path: Path) -> None:
    """What is left if a process is killed in the instant between naming a file and renaming it."""
    for staged in path.parent.glob(f".{glob.escape(path.name)}.*.staged"):
        staged.unlink(missing_ok=True)


def _unnamed_file(folder: Path) -> IO[bytes]:
    try:
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600), "r+b")
    except (AttributeError, OSError):  # Only Linux has it, and not on every file system.
        return tempfile.TemporaryFile(dir=folder)


def _give_name(draft: IO[bytes], path: Path) -> None:
    descriptor = draft.fileno()
    os.fsync(descriptor)
    try:
        # Without src_dir_fd, Python does not ask the system to follow the link in /proc.
        os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
    except (NotImplementedError, OSError):
        draft.seek(0)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as copy:
            shutil.copyfileobj(draft, copy)
            copy.flush()
            os.fsync(copy.fileno())


def _sync_folder(folder: Path) -> None:
    """Makes a rename outlast a power cut. Windows and some file systems have no such call."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
