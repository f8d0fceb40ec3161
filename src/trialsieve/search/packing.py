"""A record as a document's blob: compressed, with a checksum."""

from typing import TypeVar

import msgspec
import zstandard

Record = TypeVar("Record", bound=msgspec.Struct)


def pack(record: msgspec.Struct) -> bytes:
    packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
    return packer.compress(msgspec.msgpack.encode(record))


def unpack(packed: bytes, kind: type[Record]) -> Record:
    """Raises ValueError if the bytes are damaged."""
    try:
        return msgspec.msgpack.decode(zstandard.decompress(packed), type=kind)
    except zstandard.ZstdError as fault:
        raise ValueError(str(fault)) from None
