"""DOCX and XLSX files are zips of XML, and are held to the limits of both."""

import io
import zipfile

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source, check_size, unpack
from trialsieve.common.xml import check_marks, count_marks


def open_office_file(source: Source) -> io.BytesIO:
    """Its content, once it is safe to hand to a library that unpacks it whole."""
    content = source.read_bytes()
    if not zipfile.is_zipfile(io.BytesIO(content)):
        kind = source.suffix[1:].upper()
        raise InputError(source.name, f"is not a real {kind} file, or it has a password")
    size = marks = 0
    try:
        for member in unpack(Source.of_bytes(f"{source.name}.zip", content)):
            part = member.read_bytes()
            check_size(source.name, size := size + len(part))
            is_streamed = source.suffix != ".docx" and ".zip/xl/worksheets/" in member.name
            if not is_streamed:
                check_marks(source.name, marks := marks + count_marks(part))
    except InputError as error:
        raise InputError(source.name, error.reason) from None
    return io.BytesIO(content)
