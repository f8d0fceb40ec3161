"""Replies kept under a digest of all that they depend on. They quote the record, so are private."""

import hashlib
from pathlib import Path

import msgspec

from trialsieve.common.replacing import write_atomically

_FORMAT = "v1"


def digest_of(*content: object) -> str:
    return hashlib.sha256(msgspec.json.encode(content)).hexdigest()


class ReplyCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / _FORMAT
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)

    def get(self, key: str) -> bytes | None:
        try:
            return self._path(key).read_bytes()
        except FileNotFoundError:
            return None

    def put(self, key: str, reply: bytes) -> None:
        write_atomically(self._path(key), reply)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"
