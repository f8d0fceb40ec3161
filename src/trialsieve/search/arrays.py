"""Named arrays in one memory-mapped file, so that a large index holds few files open."""

import mmap
import os
from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_ALIGNMENT = 64
_FOOTER_BYTES = 8


class _Entry(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    offset: int


def save_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """The arrays' bytes, then a JSON table of contents, then where that table starts."""
    contents = {}
    with path.open("wb") as stream:
        for name, array in arrays.items():
            stream.write(bytes(-stream.tell() % _ALIGNMENT))
            contents[name] = _Entry(array.dtype.str, array.shape, stream.tell())
            stream.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        start = stream.tell()
        stream.write(msgspec.json.encode(contents) + start.to_bytes(_FOOTER_BYTES, "little"))
        stream.flush()
        os.fsync(stream.fileno())


def load_arrays(path: Path) -> dict[str, Array]:
    """Raises ValueError if the file is not whole."""
    with path.open("rb") as stream:
        data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    start = int.from_bytes(data[-_FOOTER_BYTES:], "little")
    contents = msgspec.json.decode(data[start:-_FOOTER_BYTES], type=dict[str, _Entry])
    return {
        name: np.frombuffer(data, entry.dtype, prod(entry.shape), entry.offset).reshape(entry.shape)
        for name, entry in contents.items()
    }
