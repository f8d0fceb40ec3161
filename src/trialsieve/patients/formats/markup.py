"""Markdown, HTML, a C-CDA narrative and DOCX as plain lines, without what is struck through."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source

if TYPE_CHECKING:
    from trialsieve.common.xml import Element

_EMPHASIS = re.compile(r"(?<![\w*])(\*\*|__|\*|`)(?=[^\s*])([^\n*`]{1,200}?)(?<=\S)\1(?![\w*])")
_STRUCK = re.compile(r"~~[^\s~][^\n~]{0,200}~~")
_ESCAPED = re.compile(r"\\([<>*_#+.\[\]()^~-])")
_TABLE = re.compile(r"(?m)(?:^[ \t]{0,3}\|.*\n?)+")
_BLOCK = re.compile(r"p|div|br|li|tr|h[1-6]|paragraph|item|caption|list|table")
_LONGEST_LABEL = 100
_STANDING_RUNS = (
    ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom"
    " or (w:rPr/w:strike | w:rPr/w:dstrike)[not(@w:val = '0' or @w:val = 'false')])]"
)
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def markup_text(root: "Element") -> str:
    """The text of HTML or of a C-CDA narrative, with a line to each paragraph, item and row."""
    from lxml import etree

    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        tag = str(element.tag).rpartition("}")[2]
        pieces.append("\n" if _BLOCK.fullmatch(tag) else " " if tag in ("td", "th") else "")
        text = element.text if event == "start" else element.tail if element is not root else ""
        if text:
            pieces.append(re.sub(r"\s+", " ", text))
    return "\n".join(filter(None, map(str.strip, "".join(pieces).split("\n"))))


def html_text(markup: str, name: str) -> str:
    from lxml import etree

    from trialsieve.common.xml import check_marks, count_marks

    content = markup.encode()
    check_marks(name, count_marks(content))
    # Without `huge_tree`, an inline picture of 10 MB would end the document.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(content, parser)
    if parser.error_log.filter_from_fatals():  # The parser has dropped the rest of the text.
        raise InputError(name, "is nested deeper than HTML's limit of 2,048 levels")
    if root is None:
        return ""
    etree.strip_elements(root, "script", "style", "s", "strike", "del", with_tail=False)
    return markup_text(root)


def without_markdown(text: str) -> str:
    def table(found: re.Match[str]) -> str:
        rows = [line.strip().strip("|").split("|") for line in found[0].splitlines()]
        return "\n".join(_table_lines([row for row in rows if "".join(row).strip(" :-")])) + "\n"

    plain = _EMPHASIS.sub(r"\2", _STRUCK.sub("", text))
    return _ESCAPED.sub(r"\1", _TABLE.sub(table, plain))


def _table_lines(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """As the lines of a form. Two wide rows are labels above their values."""
    if (
        len(rows) == 2
        and len(rows[0]) > 2
        and not re.search(r"(?i)\b(?:value|result|dose)", " ".join(rows[0]))
    ):
        rows = list(zip(*rows, strict=False))
    for row in rows:
        label, *rest = [cell.strip() for cell in row if cell.strip()] or [""]
        yield f"{label.rstrip(':')}: {' '.join(rest)}" if rest else label


def docx_text(source: Source) -> str:
    import docx
    from docx.opc.exceptions import OpcError

    from trialsieve.common.office import open_office_file

    content = open_office_file(source)
    try:
        document = docx.Document(content)
        headers = [
            header.part.element
            for section in document.sections[:1]
            for header in (section.first_page_header, section.header)
            if not header.is_linked_to_previous
        ]
        return "\n".join(
            line for part in (*headers, document.element) for line in _docx_lines(part)
        )
    except (OpcError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile):
        raise InputError(source.name, "is not a DOCX document, or it has a password") from None


def _docx_lines(parent: Any) -> Iterator[str]:
    """python-docx's own walk leaves out content controls, tracked insertions and inner tables."""
    for block in parent:
        if block.tag == f"{_WORD}p":
            yield "".join(run.text for run in block.xpath(_STANDING_RUNS))
        elif block.tag == f"{_WORD}tbl":
            yield from _table_lines(_docx_rows(block))
        else:
            yield from _docx_lines(block)


def _docx_rows(table: Any) -> list[list[str]]:
    rows: list[list[str]] = []
    for row in table.xpath("w:tr | w:sdt/w:sdtContent/w:tr"):
        cells = row.xpath("w:tc | w:sdt/w:sdtContent/w:tc")
        texts = ["\n".join(_docx_lines(cell)) for cell in cells]
        if rows and rows[-1] and cells and cells[0].vMerge == "continue":
            texts[0] = rows[-1][0][:_LONGEST_LABEL]  # One label beside several rows.
        rows.append(texts)
    return rows
