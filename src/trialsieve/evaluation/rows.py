"""The rows of run and judgment files."""

import math
import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source, find_sources

Row = tuple[int, list[str]]
"""A line's number and its cells."""

_SPREADSHEET_SEPARATOR = re.compile("[,;]")


def one_file(path: Path) -> Source:
    sources = [] if path.is_dir() else list(find_sources([path]))
    if len(sources) != 1:
        raise InputError(str(path), "should be one file")
    return sources[0]


def read_rows(source: Source) -> Iterator[Row]:
    """The rows of data, without comments, blank lines, or the title and header above them."""
    rows = (
        (number, cells)
        for number, line in enumerate(source.read_text().split("\n"), 1)
        if (cells := _cells(line)) and not cells[0].startswith("#")
    )
    return dropwhile(lambda row: all(number_in(cell) is None for cell in row[1]), rows)


def number_in(cell: str) -> float | None:
    try:
        value = float(cell)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def bad_line(source: Source, number: int, reason: str) -> InputError:
    return InputError(f"{source.name}, line {number}", reason)


def _cells(line: str) -> list[str]:
    cells = line.split()
    if len(cells) == 1:
        return [
            name for cell in _SPREADSHEET_SEPARATOR.split(cells[0]) if (name := cell.strip('"'))
        ]
    return cells
