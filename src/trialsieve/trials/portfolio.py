"""A site's portfolio: the IDs of the trials that it runs."""

import re

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.common.tables import read_table
from trialsieve.trials.protocols import FIELD_NAMES, ID_FIELDS, field_named

_ID_COLUMNS = [name for name, field in FIELD_NAMES.items() if field in ID_FIELDS]
_STUDY_PAGE = re.compile(r"(?i)clinicaltrials\.gov/\S{0,20}(NCT\d{8})")


def read_portfolio(source: Source) -> frozenset[str]:
    """From a spreadsheet's ID columns, or from a list with commas or line breaks between IDs."""
    try:
        table = read_table(source, _ID_COLUMNS)
    except InputError:
        if source.suffix.startswith(".xls"):
            raise
        cells = re.split(r"[,;\t\n]", re.sub(r"(?m)(?:^|\s)#.*", "", source.read_text()))
    else:
        columns = [at for at, name in enumerate(table.header) if field_named(name) in ID_FIELDS]
        cells = [row[at] for row in table.rows() for at in columns]
    ids = frozenset(name for cell in cells for name in _ids(cell.strip(" \"'[]-*\xa0")))
    if not ids:
        raise InputError(source.name, "lists no trial IDs")
    return ids


def _ids(cell: str) -> list[str]:
    """A local ID may have spaces in it; registry IDs may stand several to a line, or in links."""
    words = [found[1] if (found := _STUDY_PAGE.search(word)) else word for word in cell.split()]
    registered = [word.upper() for word in words if re.fullmatch(r"(?i)NCT\d{8}", word)]
    return registered or ([" ".join(words)] if words else [])
