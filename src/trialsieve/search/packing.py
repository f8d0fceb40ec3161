"""Blobs with a checksum, so that damage to the disk cannot pass for content."""

from typing import TypeVar

import msgspec
import zstandard
from xxhash import xxh32_digest

Record = TypeVar("Record", bound=msgspec.Struct)

_SEAL_BYTES = 4


def seal(content: bytes) -> bytes:
    """For what is read too often to be compressed."""
    return content + xxh32_digest(content)


def unseal(sealed: bytes) -> bytes:
    """Raises ValueError if the bytes are damaged."""
    content = sealed[:-_SEAL_BYTES]
    if xxh32_digest(content) != sealed[-_SEAL_BYTES:]:
        raise ValueError("the checksum differs")
    return content


def pack(record: msgspec.Struct) -> bytes:
    packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
    return packer.compress(msgspec.msgpack.encode(record))


def unpack(packed: bytes, kind: type[Record]) -> Record:
    """Raises ValueError if the bytes are damaged."""
    try:
        return msgspec.msgpack.decode(zstandard.decompress(packed), type=kind)
    except zstandard.ZstdError as fault:
        raise ValueError(str(fault)) from None
