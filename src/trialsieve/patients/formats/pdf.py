"""The text of a PDF, taken by a process of its own.

A small file can make PDFium take any amount of memory, and PDFium cannot be shared by threads.
"""

import json
import re
import subprocess
import sys

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.patients.formats import pdf_worker
from trialsieve.patients.record import MAX_NOTE_CHARACTERS, check_length

_RAISED = re.compile(r"\s?([x×*] ?10)\n(\d\d?)\s?/")
"""PDFium gives the exponent of a cell count a line of its own."""


def pdf_text(source: Source) -> tuple[str, tuple[str, ...]]:
    """The text, and a warning if a page has none."""
    pages = _pages(source)
    check_length(source.name, sum(map(len, pages)))
    blank = [str(number) for number, page in enumerate(pages, 1) if not page.strip()]
    if len(blank) == len(pages):
        raise InputError(source.name, "has no text: it looks like a scan, so run OCR on it first")
    warning = f"{source.name}: no text on page {', '.join(blank[:20])}; if it is a scan, run OCR"
    text = "\n".join(pages).replace("\r\n", "\n").replace("\x02", "-")  # PDFium's line-end hyphen.
    text = _RAISED.sub(r" \1^\2/", text)
    return text, (warning,) if blank else ()


def _pages(source: Source) -> list[str]:
    # -P keeps the worker's folder, and so the modules beside it, off its path.
    command = [sys.executable, "-P", pdf_worker.__file__, str(MAX_NOTE_CHARACTERS)]
    worker = subprocess.run(command, input=source.read_bytes(), capture_output=True, check=False)
    if worker.returncode:
        limits = f"{pdf_worker.MAX_MEMORY // 2**30} GB and {pdf_worker.MAX_SECONDS} seconds"
        raise InputError(source.name, f"could not be read within the limits of {limits}")
    answer: list[str] | str = json.loads(worker.stdout)
    if isinstance(answer, str):
        raise InputError(source.name, answer)
    return answer
