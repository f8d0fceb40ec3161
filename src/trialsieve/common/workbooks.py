"""The cells of an XLSX workbook, as text."""

import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime, time
from functools import partial

from openpyxl import load_workbook
from openpyxl.utils.exceptions import InvalidFileException

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.common.office import open_office_file

MAX_SHEET_ROWS = 2**20
"""Excel's own. Rows up to the number that a file states are filled in, however few it has."""

_FAULTS = (
    InvalidFileException,
    zipfile.BadZipFile,
    LookupError,
    OSError,
    SyntaxError,
    TypeError,
    ValueError,
)


def read_sheets(source: Source) -> list[Callable[[], Iterator[tuple[int, list[str]]]]]:
    """For each visible sheet, a function that gives its rows with their numbers."""
    unreadable = InputError(source.name, "is not an XLSX workbook, or it is damaged")
    try:
        book = load_workbook(open_office_file(source), read_only=True, data_only=True)
    except _FAULTS:
        raise unreadable from None

    def cells(index: int) -> Iterator[tuple[int, list[str]]]:
        sheet = book.worksheets[index]
        sheet.reset_dimensions()  # Some programs state them wrongly.
        try:
            for number, row in enumerate(sheet.iter_rows(), 1):
                if number > MAX_SHEET_ROWS:
                    raise InputError(source.name, f"passes the limit of {MAX_SHEET_ROWS:,} rows")
                yield number, [_shown(cell.value, cell.number_format or "") for cell in row]
        except _FAULTS:
            raise unreadable from None

    visible = (i for i, sheet in enumerate(book.worksheets) if sheet.sheet_state == "visible")
    return [partial(cells, index) for index in visible]


def _shown(value: object, number_format: str) -> str:
    """What the spreadsheet shows, in a form that cannot be misread."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, int | float):
        if number_format.endswith("%"):
            return f"{value * 100:.12g}%"
        return f"{value:.15g}".zfill(len(number_format) if set(number_format) == {"0"} else 0)
    return "" if value is None else str(value)
