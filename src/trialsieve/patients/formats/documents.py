"""The text of a note, from plain text, Markdown, HTML, PDF or DOCX."""

import re

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source, decode_text
from trialsieve.patients.formats.markup import docx_text, html_text, without_markdown
from trialsieve.patients.record import as_seen, check_length


def read_document(source: Source) -> tuple[str, tuple[str, ...]]:
    """The text, and warnings about any part that could not be read."""
    warnings: tuple[str, ...] = ()
    if source.suffix == ".pdf":
        from trialsieve.patients.formats.pdf import pdf_text

        text, warnings = pdf_text(source)
    elif source.suffix == ".docx":
        text = docx_text(source)
    else:
        content = source.read_bytes()
        text = decode_text(content, source.name) if content.strip() else ""
    if source.suffix in (".html", ".htm") and text:
        text = html_text(text, source.name)
    elif source.suffix in (".md", ".markdown"):
        check_length(source.name, len(text))
        text = without_markdown(text)
    if not re.search(r"[^\W_]", text):
        raise InputError(source.name, "is empty")
    return as_seen(text), warnings
