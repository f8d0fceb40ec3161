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

_SEPARATOR = re.compile("[,;]")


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
    return dropwhile(_is_heading, rows)


def number_in(cell: str) -> float | None:
    try:
        value = float(cell)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def bad_line(source: Source, number: int, reason: str) -> InputError:
    return InputError(f"{source.name}, line {number}", reason)


def _cells(line: str) -> list[str]:
    """Split at spaces. Commas and semicolons count where there are none, or they end a cell."""
    unquoted = line.replace('"', "")
    cells = unquoted.split()
    separator = _SEPARATOR.search(cells[0]) if cells else None
    if separator and (len(cells) == 1 or separator.end() == len(cells[0])):
        return unquoted.replace(separator[0], " ").split()
    return cells


def _is_heading(row: Row) -> bool:
    """Any digit marks data, so that a first row with a bad value is refused, not skipped."""
    return not any(character.isdigit() for cell in row[1] if cell != "Q0" for character in cell)
