"""JSON files of results."""

from pathlib import Path
from typing import Any

import msgspec

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.common.replacing import write_atomically


def read_json(source: Source, shape: Any) -> Any:
    try:
        return msgspec.json.decode(source.read_text(), type=shape, strict=False)
    except (msgspec.DecodeError, RecursionError) as fault:
        raise InputError(source.name, f"is not the JSON expected: {fault}") from None


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"


def write_json(path: Path, value: object) -> None:
    write_atomically(path, as_json(value).encode())
