"""The text of a note, from plain text, Markdown, HTML, PDF or DOCX."""

import re
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.common.office import open_office_file
from trialsieve.common.xml import Element

MAX_PDF_PAGES = 2000
_EMPHASIS = re.compile(r"(?<![\w*])(\*\*|__|\*|`)(?=[^\s*])([^\n*`]{1,200}?)(?<=\S)\1(?![\w*])")
_ESCAPED = re.compile(r"\\([<>*_#+.\[\]()^~-])")
_TABLE = re.compile(r"(?m)(?:^[ \t]{0,3}\|.*\n?)+")
_BLOCKS = frozenset(
    [
        "p",
        "div",
        "br",
        "li",
        "tr",
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
        "paragraph",
        "item",
        "caption",
        "list",
        "table",
    ]
)


def read_document(source: Source) -> tuple[str, tuple[str, ...]]:
    """The text, and warnings about any part that could not be read."""
    warnings: tuple[str, ...] = ()
    if source.suffix == ".pdf":
        text, warnings = _pdf_text(source)
    elif source.suffix == ".docx":
        text = "\n".join(_docx_lines(source))
    elif not (content := source.read_bytes()).strip():
        text = ""
    elif source.suffix in (".html", ".htm"):
        text = _html_text(source.read_text())
    else:
        text = Source.of_bytes(source.path.as_posix(), content).read_text()
        text = _without_markdown(text) if source.suffix in (".md", ".markdown") else text
    if not any(map(str.isalnum, text)):
        raise InputError(source.name, "is empty")
    return unicodedata.normalize("NFC", text), warnings


def markup_text(root: Element) -> str:
    """The text of HTML or of a C-CDA narrative, with a line to each paragraph, item and row."""
    from lxml import etree

    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        tag = str(element.tag).rpartition("}")[2]
        pieces.append("\n" if tag in _BLOCKS else " " if tag in ("td", "th") else "")
        text = element.text if event == "start" else element.tail if element is not root else ""
        if text and not (event == "start" and tag in ("script", "style")):
            pieces.append(re.sub(r"\s+", " ", text))
    return "\n".join(filter(None, map(str.strip, "".join(pieces).split("\n"))))


def _html_text(markup: str) -> str:
    from lxml import etree

    root = etree.fromstring(
        markup.encode(), etree.HTMLParser(encoding="utf-8", remove_comments=True)
    )
    return "" if root is None else markup_text(root)


def _without_markdown(text: str) -> str:
    def table(found: re.Match[str]) -> str:
        rows = [line.strip().strip("|").split("|") for line in found[0].splitlines()]
        return "\n".join(_table_lines([row for row in rows if "".join(row).strip(" :-")])) + "\n"

    return _ESCAPED.sub(r"\1", _TABLE.sub(table, _EMPHASIS.sub(r"\2", text)))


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


def _pdf_text(source: Source) -> tuple[str, tuple[str, ...]]:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(source.read_bytes()) as document:
            if len(document) > MAX_PDF_PAGES:
                raise InputError(source.name, f"has more than the limit of {MAX_PDF_PAGES:,} pages")
            pages = [page.get_textpage().get_text_bounded() for page in document]
    except pypdfium2.PdfiumError:
        raise InputError(source.name, "is not a readable PDF, or it has a password") from None
    blank = [str(number) for number, page in enumerate(pages, 1) if not page.strip()]
    if len(blank) == len(pages):
        raise InputError(source.name, "has no text: it looks like a scan, so run OCR on it first")
    warning = f"{source.name}: no text on page {', '.join(blank[:20])}; if it is a scan, run OCR"
    text = "\n".join(pages).replace("\r\n", "\n").replace("\x02", "-")  # PDFium's line-end hyphen.
    return text, (warning,) if blank else ()


def _docx_lines(source: Source) -> Iterator[str]:
    import docx
    from docx.opc.exceptions import OpcError
    from docx.table import Table

    content = open_office_file(source)
    unreadable = InputError(source.name, "is not a DOCX document, or it has a password")
    try:
        document = docx.Document(content)
        headers = [
            part
            for section in document.sections[:1]
            for part in (section.first_page_header, section.header)
            if not part.is_linked_to_previous
        ]
        for blocks in [*(h.iter_inner_content() for h in headers), document.iter_inner_content()]:
            for block in blocks:
                if isinstance(block, Table):  # A merged cell is given once for each column.
                    yield from _table_lines(
                        [
                            list({id(cell._tc): cell.text for cell in row.cells}.values())
                            for row in block.rows
                        ]
                    )
                else:  # Paragraph.text leaves out tracked insertions and form fields.
                    yield "".join(
                        run.text
                        for run in block._p.xpath(
                            ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"
                        )
                    )
    except (OpcError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile):
        raise unreadable from None
