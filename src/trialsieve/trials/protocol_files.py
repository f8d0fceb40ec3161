"""Local protocols in text and spreadsheets. Each reader gives a place and a set of fields."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from trialsieve.common.errors import InputError, OnError
from trialsieve.common.files import Source
from trialsieve.common.tables import Row, Table, read_table
from trialsieve.trials import typed
from trialsieve.trials.protocols import (
    CRITERIA_FIELDS,
    DATE_FIELDS,
    FIELD_NAMES,
    ID_FIELDS,
    SITE_FIELDS,
    field_named,
    has_criteria_field,
    likely_meant,
)

Entry = tuple[str, object]
"""Where a record is, for error messages, and its fields."""

MAX_TEXT_CHARACTERS = 5_000_000

_LABELLED = re.compile(r"[#* \t]{0,9}(\w[^:：]{0,40})[:：][* \t]*(.*)")
_CRITERIA_HEADING = re.compile(
    r"(?im)^(?:[^\w\n]|\d){0,12}(?:(?:key|main|major) )?"
    r"(?:(?:in|ex)clusion criteria\b.{0,60}?|(?:in|ex)clusions?|eligibility(?: criteria)?|criteria)"
    r"[* \t]{0,9}(?:[:：]|$)"
)
_PROSE_FIELDS = ("summary", "description")


def looks_like_protocol(text: str) -> bool:
    """So that a read-me or a patient's note is never indexed as a trial."""
    return bool(_CRITERIA_HEADING.search(text, endpos=MAX_TEXT_CHARACTERS))


def text_fields(text: str, name: str) -> dict[str, str]:
    """Lines of `Field: value`, then the criteria. The file's name stands in for a missing ID."""
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(name, f"is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
    heading = _CRITERIA_HEADING.search(text)
    start = heading.start() if heading else len(text)
    found, loose = _header(text[:start], name)
    criteria = text[start:]
    if not heading or "exclusion" in heading[0].lower():
        criteria = "\n".join([*loose, criteria])  # What comes first is the inclusion criteria.
    elif loose:
        found.setdefault("title", loose[:1])
        found.setdefault("description", []).extend(loose)
    values = {field: "\n".join(line.strip("-#*• \t") for line in found[field]) for field in found}
    return {"id": values.get("nct_id") or PurePosixPath(name).stem, **values, "criteria": criteria}


def _header(text: str, name: str) -> tuple[dict[str, list[str]], list[str]]:
    """The lines of each field, and those that belong to none."""
    found: dict[str, list[str]] = {}
    loose: list[str] = []
    current = loose
    for line in text.splitlines():
        labelled = _LABELLED.fullmatch(line)
        if labelled and (field := field_named(labelled[1])):
            if field in found:
                raise InputError(name, f"has the field '{field}' twice")
            found[field] = [labelled[2]]
            wraps = field in _PROSE_FIELDS or not labelled[2].strip()
            current = found[field] if wraps else loose
        elif line.strip():
            (loose if labelled else current).append(line)
        else:
            current = loose
    return found, loose


def sheet_entries(source: Source, on_error: OnError) -> Iterator[Entry]:
    """A protocol to a row. Further rows with its ID add sites."""
    try:
        table = read_table(source, FIELD_NAMES)
        if not has_criteria_field(table.header):
            raise InputError(source.name, "has no column named criteria, inclusion or exclusion")
    except InputError:
        if source.named_by_user:
            raise
        return
    columns = _columns(table)
    groups: dict[str, list[Row]] = {}
    for row in table.rows():
        names = (row[columns[field]] for field in sorted(ID_FIELDS & columns.keys()))
        groups.setdefault(next(filter(None, names), row.place), []).append(row)
    if not groups and source.named_by_user:
        raise InputError(source.name, "has no rows below its header")
    for rows in groups.values():
        try:
            yield rows[0].place, _merged(rows, columns)
        except InputError as error:
            on_error(error)


def _columns(table: Table) -> dict[str, int]:
    """Other columns are the site's own business, unless one looks like a slip for a field."""
    columns: dict[str, int] = {}
    for index, name in enumerate(table.header):
        if (field := field_named(name)) and columns.setdefault(field, index) != index:
            raise InputError(table.name, f"has two columns for '{field}'")
    for name in table.header:
        meant = None if field_named(name) else likely_meant(name)
        if meant and (meant in CRITERIA_FIELDS or meant not in columns):
            raise InputError(
                table.name, f"column {name[:40]!r} is not known: put it under '{meant}'"
            )
    if not ID_FIELDS & columns.keys():
        raise InputError(table.name, "has no column named id")
    return columns


def _merged(rows: list[Row], columns: dict[str, int]) -> dict[str, object]:
    protocol: dict[str, object] = {}
    sites = []
    for row in rows:
        if row.overflows:
            raise InputError(row.place, "has more cells than the header; quote the long ones")
        cells = {f: row[at] for f, at in columns.items() if not typed.is_blank(row[at])}
        cells |= {f: str(row.date(columns[f])) for f in DATE_FIELDS & cells.keys()}
        site = {field: cells.pop(field) for field in SITE_FIELDS & cells.keys()}
        for field, value in cells.items():
            if protocol.setdefault(field, value) != value:
                raise InputError(row.place, f"has the ID of an earlier row, but another '{field}'")
        if site.keys() <= {"contact", "phone", "email"}:
            protocol |= site
        else:
            renamed = {"sites": "name", "site_status": "status"}
            sites.append({renamed.get(field, field): value for field, value in site.items()})
    return {"criteria": "", **protocol, "sites": sites}
