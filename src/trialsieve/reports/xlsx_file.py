"""Streams plain sheets into an XLSX file.

openpyxl and XlsxWriter stream only by way of temporary files, where patient text must not go.
Text is written as inline strings, which a spreadsheet never takes for a formula.
"""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from itertools import chain, count, islice
from string import ascii_uppercase
from typing import IO

from trialsieve.reports.rows import Cell, Row

MAX_ROWS = 1_048_576
_MAX_CHARACTERS = 32_767
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SAMPLE = 50

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MEDIA = "application/vnd.openxmlformats-"
_STYLES = (
    f"<styleSheet {_MAIN}><fonts>"
    '<font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>'
    '<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf xfId="0"/>'
    '<xf xfId="0" fontId="1" applyFont="1"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews>"
)


class Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._sheets: list[tuple[str, int]] = []

    def add_sheet(
        self, name: str, header: Sequence[str], rows: Iterable[Row], first: bool = False
    ) -> None:
        """Rows beyond a spreadsheet's limit go on to `name 2`, and so on. At most 26 columns."""
        rest = iter(rows)
        for part in count(1):
            page = islice(rest, MAX_ROWS - 1)
            sample = list(islice(page, _SAMPLE))
            if part > 1 and not sample:
                return
            number = len(self._sheets) + 1
            place = part - 1 if first else len(self._sheets)
            self._sheets.insert(place, (name if part == 1 else f"{name} {part}", number))
            with self._archive.open(f"xl/worksheets/sheet{number}.xml", "w") as member:
                for piece in _sheet(header, sample, page):
                    member.write(piece.encode())

    def finish(self) -> None:
        parts = [("worksheet", f"worksheets/sheet{n + 1}.xml") for n in range(len(self._sheets))]
        parts.append(("styles", "styles.xml"))
        types = "".join(
            f'<Override PartName="/xl/{path}" '
            f'ContentType="{_MEDIA}officedocument.spreadsheetml.{kind}+xml"/>'
            for kind, path in (*parts, ("sheet.main", "workbook.xml"))
        )
        sheets = "".join(
            f'<sheet name="{name}" sheetId="{n}" r:id="rId{n}"/>' for name, n in self._sheets
        )
        write = self._archive.writestr
        write(
            "[Content_Types].xml",
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            f'<Default Extension="rels" ContentType="{_MEDIA}package.relationships+xml"/>'
            f"{types}</Types>",
        )
        write("_rels/.rels", _relationships([("officeDocument", "xl/workbook.xml")]))
        write("xl/_rels/workbook.xml.rels", _relationships(parts))
        write("xl/styles.xml", _STYLES)
        write(
            "xl/workbook.xml",
            f'<workbook {_MAIN} xmlns:r="{_RELATION}"><bookViews><workbookView/></bookViews>'
            f"<sheets>{sheets}</sheets></workbook>",
        )


@contextmanager
def workbook(stream: IO[bytes]) -> Iterator[Workbook]:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        book = Workbook(archive)
        yield book
        book.finish()


def _sheet(header: Sequence[str], sample: list[Row], rest: Iterable[Row]) -> Iterator[str]:
    yield f"<worksheet {_MAIN}>{_FROZEN_HEADER}<cols>"
    for place, cells in enumerate(zip(header, *sample, strict=True), 1):
        width = min(60, 4 + max(len(str(cell)) for cell in cells))
        yield f'<col min="{place}" max="{place}" width="{width}" customWidth="1"/>'
    yield "</cols><sheetData>"
    number = 0
    for number, row in enumerate(chain([header], sample, rest), 1):
        named = zip(ascii_uppercase[: len(row)], row, strict=True)
        written = (_cell(f"{column}{number}", cell, number == 1) for column, cell in named)
        yield f'<row r="{number}">{"".join(written)}</row>'
    corner = f"{ascii_uppercase[len(header) - 1]}{number}"
    yield f'</sheetData><autoFilter ref="A1:{corner}"/></worksheet>'


def _cell(place: str, cell: Cell, bold: bool) -> str:
    if isinstance(cell, int | float):
        return f'<c r="{place}"><v>{cell}</v></c>'
    text = _NOT_IN_XML.sub(" ", cell or "")
    if len(text) > _MAX_CHARACTERS:
        text = f"{text[: _MAX_CHARACTERS - 1]}…"
    content = f'<is><t xml:space="preserve">{escape(text, quote=False)}</t></is>'
    return f'<c r="{place}" s="{bold:d}" t="inlineStr">{content}</c>' if text else ""


def _relationships(parts: list[tuple[str, str]]) -> str:
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{path}"/>'
        for number, (kind, path) in enumerate(parts, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'
