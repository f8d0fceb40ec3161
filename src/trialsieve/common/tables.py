"""Rows of CSV, TSV and XLSX files, as spreadsheets and people save them.

table = read_table(source, expected=["id", "title"])
for row in table.rows():
    row["title"], row.date("start_date"), row.number("size"), row.place
"""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from functools import cached_property, partial
from itertools import islice
from math import isfinite

from trialsieve.common.errors import InputError
from trialsieve.common.files import MAX_DOCUMENT_BYTES, Source, decode_text

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
LARGEST_NON_UTF8 = 32 * 2**20
"""A larger file is streamed, so its encoding cannot be worked out from the whole."""
MAX_SHEET_ROWS = 2**20
"""Excel's own."""
MAX_ROW_CELLS = 1_000_000

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_WORKBOOK_FAULTS = (zipfile.BadZipFile, LookupError, TypeError, ValueError, SyntaxError, OSError)
_MISSING = frozenset(["", "null", "na", "n/a", "nan", "\\n", "#n/a", "none", "-"])
_EXCEL_EPOCH = date(1899, 12, 30)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]?)(\d\d?)\2(\d\d?)(?:[T ].*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?: .*)?")
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WITH_MONTH_NAME = re.compile(
    rf"(?i)(?:{_DAY}[-. ]+[a-z]{{3,9}}|[a-z]{{3,9}}\.? {_DAY})[-., ]+\d{{2,4}}(?: .*)?"
)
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
        """What dates such as 31/01/2024 show; None if there are none, or both kinds."""
        dates = (found for cell in self._every_cell() if (found := _YEAR_LAST.fullmatch(cell)))
        shown = {int(d[1]) > 12 for d in dates if max(int(d[1]), int(d[3])) > 12}
        return shown.pop() if len(shown) == 1 else None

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


def parse_date(text: str, day_first: Callable[[], bool | None] = lambda: None) -> date:
    """`day_first` is asked only about a date such as 01/02/2024. The ValueError quotes nothing."""
    try:
        if (found := _YEAR_FIRST.fullmatch(text)) and (found[2] or len(text) >= 8):
            return date(int(found[1]), int(found[3]), int(found[4]))
        if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
            return _EXCEL_EPOCH + timedelta(int(text[:5]))
        if _WITH_MONTH_NAME.fullmatch(text):
            return _with_month_name(text)
        if found := _YEAR_LAST.fullmatch(text):
            first, second = int(found[1]), int(found[3])
            is_plain = max(first, second) > 12 or first == second or found[2] == "."
            order = second <= 12 if is_plain else day_first()
            if order is not None:
                day, month = (first, second) if order else (second, first)
                return date(_full_year(int(found[4])), month, day)
    except (ValueError, OverflowError):
        found = None
    cause = "has a date that may be day or month first" if found else "is not a date"
    raise ValueError(f"{cause}; write it as YYYY-MM-DD")


def looks_like_date(text: str) -> bool:
    found = _YEAR_FIRST.fullmatch(text)
    is_date = (found and found[2]) or _YEAR_LAST.fullmatch(text) or _WITH_MONTH_NAME.fullmatch(text)
    return bool(is_date) and len(text) <= 32


def read_table(source: Source, expected: Collection[str], *, quoted: bool = True) -> Table:
    """The header is the row with most of the expected names, on any sheet and under any title."""
    wanted = set(map(column_key, expected))
    if source.suffix in (".xlsx", ".xlsm"):
        readers = [("", sheet) for sheet in _sheets(source)]
    else:
        readers = [
            (mark, partial(_text_cells, source, mark, quoted=quoted)) for mark in _SEPARATORS
        ]
    best: tuple[int, int] = (0, 0)
    table = None
    for separator, reader in readers:
        for index, cells in enumerate(_top_rows(reader)):
            score = len(wanted.intersection(map(column_key, cells))), sum(map(bool, cells))
            if score[0] and score > best and (score[0] > best[0] or best[1] == 1):
                best, table = (
                    score,
                    Table(source.name, cells, partial(_below, reader, index), separator),
                )
    if table is None:
        names = ", ".join(list(expected)[:6])
        raise InputError(source.name, f"has no header row that names a column such as: {names}")
    return table


def text_lines(source: Source) -> Iterator[str]:
    """A text file's lines with their ends, streamed if the file is large."""
    with source.open() as stream:
        head = stream.read(LARGEST_NON_UTF8 + 1)
    if len(head) <= LARGEST_NON_UTF8:
        yield from io.StringIO(decode_text(head, source.name) if head else "")
        return
    del head
    with source.open() as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8-sig")
        try:
            for line in iter(partial(text.readline, MAX_DOCUMENT_BYTES), ""):
                if len(line) == MAX_DOCUMENT_BYTES:
                    raise InputError(
                        source.name, f"has a line longer than {MAX_DOCUMENT_BYTES // 2**20} MB"
                    )
                yield line
        except UnicodeDecodeError:
            raise InputError(
                source.name, f"must be saved as UTF-8, as it is over {LARGEST_NON_UTF8 // 2**20} MB"
            ) from None


def _top_rows(reader: Callable[..., Cells]) -> Iterable[list[str]]:
    return [cells for _, cells in islice(reader(strict=False), _ROWS_ABOVE_HEADER)]


def _below(reader: Callable[..., Cells], header_index: int) -> Cells:
    return islice(reader(strict=True), header_index + 1, None)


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


def _sheets(source: Source) -> list[Callable[..., Cells]]:
    from openpyxl import load_workbook
    from openpyxl.utils.exceptions import InvalidFileException

    from trialsieve.common.office import open_office_file

    content = open_office_file(source)
    faults = (InvalidFileException, *_WORKBOOK_FAULTS)
    unreadable = InputError(source.name, "is not an XLSX workbook, or it is damaged")
    try:
        book = load_workbook(content, read_only=True, data_only=True)
    except faults:
        raise unreadable from None

    def cells(index: int, *, strict: bool) -> Cells:
        sheet = book.worksheets[index]
        sheet.reset_dimensions()  # Some programs state them wrongly.
        try:
            for number, row in enumerate(sheet.iter_rows(), 1):
                if number > MAX_SHEET_ROWS:  # Every row up to a stated number would be filled in.
                    raise InputError(source.name, f"passes the limit of {MAX_SHEET_ROWS:,} rows")
                yield number, [_shown(cell.value, cell.number_format or "") for cell in row]
        except faults:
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


def _decimal_mark(number: str) -> str:
    """The last comma or point, unless it is repeated and so marks thousands."""
    mark = number[max(number.rfind(","), number.rfind("."))]
    return mark if mark in ",." and number.count(mark) == 1 else ""


def _full_year(year: int) -> int:
    if year >= 100:
        return year
    return 2000 + year if 2000 + year <= date.today().year + 1 else 1900 + year


def _with_month_name(text: str) -> date:
    from dateutil.parser import parse

    day = parse(text, dayfirst=True, ignoretz=True).date()
    return day if re.search(r"\d{4}", text) else day.replace(year=_full_year(day.year % 100))
