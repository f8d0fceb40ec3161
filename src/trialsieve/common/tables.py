"""Rows of CSV, TSV and XLSX files, as spreadsheets and people save them.

table = read_table(source, expected=["id", "title"])
for row in table.rows():
    row["title"], row.date("start_date"), row.number("size"), row.place
"""

import csv
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from datetime import date
from functools import cached_property, partial
from itertools import islice
from math import isfinite

from trialsieve.common.dates import parse_date, shows_day_first
from trialsieve.common.errors import InputError
from trialsieve.common.files import MAX_DOCUMENT_BYTES, Source, text_lines

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
MAX_ROW_CELLS = 1_000_000

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_MISSING = frozenset(["", "null", "na", "n/a", "nan", "\\n", "#n/a", "none", "-"])
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

Cells = Iterator[tuple[int, list[str]]]


def column_key(name: str) -> str:
    """`patient_id` for "Patient ID"."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


class Table:
    def __init__(
        self, name: str, header: list[str], cells: Callable[[], Cells], separator: str = ""
    ) -> None:
        self.name = name
        self.separator = separator
        self.header = [" ".join(cell.split()) for cell in header]
        self.keys = [column_key(cell) for cell in header]
        self.columns = {key: index for index, key in reversed(list(enumerate(self.keys)))}
        self._cells = cells

    def rows(self) -> Iterator["Row"]:
        """Those below the header that are not empty. Each call reads the file again."""
        for line, cells in self._cells():
            if any(map(str.strip, cells)):
                yield Row(self, line, cells)

    @cached_property
    def day_first(self) -> bool | None:
        return shows_day_first(self._every_cell())

    @cached_property
    def decimal_comma(self) -> bool | None:
        """What numbers such as 12,5 show; None if there are none, or both kinds."""
        numbers = (cell for cell in self._every_cell() if _NUMBER.fullmatch(cell))
        shown = {_decimal_mark(cell) for cell in numbers if not _GROUPED.fullmatch(cell)} - {""}
        return shown.pop() == "," if len(shown) == 1 else None

    def _every_cell(self) -> Iterator[str]:
        return (cell.strip() for _, cells in self._cells() for cell in cells)


class Row:
    """A cell is named by its column's key, or by its position."""

    __slots__ = ("cells", "line", "table")

    def __init__(self, table: Table, line: int, cells: list[str]) -> None:
        self.table, self.line, self.cells = table, line, cells

    @property
    def place(self) -> str:
        return f"{self.table.name}, row {self.line}"

    @property
    def overflows(self) -> bool:
        """It has more values than the header has names: a separator was left unquoted."""
        return any(map(str.strip, self.cells[len(self.table.header) :]))

    def __getitem__(self, column: str | int) -> str:
        """Empty where the table lacks the column."""
        index = self.table.columns.get(column) if isinstance(column, str) else column
        return self.cells[index].strip() if index is not None and index < len(self.cells) else ""

    def number(self, column: str | int) -> float | None:
        """None for a cell that is not a number."""
        text = "".join(unicodedata.normalize("NFKC", self[column]).split())
        if not _NUMBER.fullmatch(text):
            return None
        mark = _decimal_mark(text)
        if _GROUPED.fullmatch(text):
            comma = self.table.decimal_comma
            if comma is None and mark == ",":
                raise self._fault(
                    column,
                    "has a comma that may mark thousands or decimals; write it without",
                )
            mark = "," if comma else "."
        whole, _, fraction = text.rpartition(mark) if mark and mark in text else (text, "", "")
        groups = re.split("[.,]", whole)
        if any(len(group) != 3 for group in groups[1:]):
            return None
        value = float("".join(groups) + (f".{fraction}" if fraction else ""))
        return value if isfinite(value) else None

    def date(self, column: str | int) -> date | None:
        """None for an empty cell. What is not a date, or could be two, is an error."""
        text = self[column]
        try:
            return (
                None if text.lower() in _MISSING else parse_date(text, lambda: self.table.day_first)
            )
        except ValueError as fault:
            raise self._fault(column, str(fault)) from None

    def _fault(self, column: str | int, reason: str) -> InputError:
        name = self.table.header[self.table.columns[column] if isinstance(column, str) else column]
        return InputError(self.place, f"column '{name}' {reason}")


def read_table(source: Source, expected: Collection[str], *, quoted: bool = True) -> Table:
    """The header is the row with most of the expected names, on any sheet and under any title."""
    wanted = set(map(column_key, expected))
    best: tuple[int, int] = (0, 0)
    table = None
    for separator, glance, reader in _readings(source, quoted):
        for index, (_, cells) in enumerate(islice(glance(), _ROWS_ABOVE_HEADER)):
            score = len(wanted.intersection(map(column_key, cells))), sum(map(bool, cells))
            if score[0] and score > best and (score[0] > best[0] or best[1] == 1):
                best = score
                table = Table(source.name, cells, partial(_below, reader, index), separator)
    if table is None:
        names = ", ".join(list(expected)[:6])
        raise InputError(source.name, f"has no header row that names a column such as: {names}")
    return table


def _readings(
    source: Source, quoted: bool
) -> Iterator[tuple[str, Callable[[], Cells], Callable[[], Cells]]]:
    """Each sheet or separator, with a forgiving reader to look for the header, and a strict one."""
    if source.suffix in (".xlsx", ".xlsm"):
        from trialsieve.common.workbooks import read_sheets

        yield from (("", sheet, sheet) for sheet in read_sheets(source))
        return
    for separator in _SEPARATORS:
        read = partial(_text_cells, source, separator, quoted=quoted)
        yield separator, partial(read, strict=False), partial(read, strict=True)


def _below(reader: Callable[[], Cells], header_index: int) -> Cells:
    return islice(reader(), header_index + 1, None)


def _text_cells(source: Source, separator: str, *, quoted: bool, strict: bool) -> Cells:
    csv.field_size_limit(MAX_DOCUMENT_BYTES)

    def lines() -> Iterator[str]:
        for line in text_lines(source):
            if len(line) > MAX_ROW_CELLS and line.count(separator) > MAX_ROW_CELLS:
                raise InputError(source.name, f"passes the limit of {MAX_ROW_CELLS:,} cells a row")
            if not line.startswith("```"):
                yield line

    # An unclosed quote would swallow the rows below it, and mix patients up.
    reader = csv.reader(
        lines(),
        delimiter=separator,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=strict,
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error:
        raise InputError(
            f"{source.name}, row {number + 1}",
            "has a quotation mark that is not closed or not doubled",
        ) from None


def _decimal_mark(number: str) -> str:
    """The last comma or point, unless it is repeated and so marks thousands."""
    mark = number[max(number.rfind(","), number.rfind("."))]
    return mark if mark in ",." and number.count(mark) == 1 else ""
