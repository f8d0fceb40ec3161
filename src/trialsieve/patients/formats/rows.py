"""A patient to a row: spreadsheets and JSON objects. Named columns become the lines of a form."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Literal
from unicodedata import normalize

from msgspec import Struct

from trialsieve.common.errors import InputError, OnError
from trialsieve.common.files import Source
from trialsieve.common.knowledge import load_table
from trialsieve.common.tables import Row, column_key, looks_like_date, read_table
from trialsieve.patients.model import Address
from trialsieve.patients.notes.cues import DATA
from trialsieve.patients.record import Entry, Record

Role = Literal[
    "id",
    "note",
    "private",
    "birth",
    "date",
    "death",
    "city",
    "state",
    "postcode",
    "country",
    "field",
]
_UNIT_IN_HEADER = re.compile(r"(.+?) ?[(\[]([^()\[\]]{1,20})[)\]]")
_LEADING_NUMBER = re.compile(r"[<>≤≥]? ?[\d.]+")
_SUMMARY_ROWS = frozenset(["total", "totals", "sum", "mean", "average", "grand_total"])
_NO_VALUE = frozenset(
    ["", "nan", "null", "n/a", "na", "#n/a", "#div/0!", "#value!", "#ref!", "-", "inf", "infinity"]
)
_ALIVE = frozenset(["no", "false", "0", "n", "alive", "living", "unknown"])


class _Column(Struct):
    role: Role
    names: tuple[str, ...]


@cache
def _roles() -> dict[str, Role]:
    """In the table's order, which is the order of preference among ID columns."""
    columns = load_table(DATA / "columns.tsv", _Column)
    return {column_key(name): column.role for column in columns for name in column.names}


def read_spreadsheet(source: Source, on_error: OnError) -> Iterator[Record]:
    table = read_table(source, _roles())
    labels = [_label(name) for name in table.header]
    id_column = _id_column(list(map(column_key, labels)))
    units = [""] * len(labels)
    found = False
    for position, row in enumerate(table.rows()):
        id = "" if id_column is None else row[id_column]
        if position == 0 and _is_units_row(row, id_column):
            units = [row[index].strip("()[]") for index in range(len(labels))]
        elif not _is_filler(row, id):
            found = True
            try:
                if row.overflows:
                    raise InputError(row.place, "has more values than the header has columns")
                cells = [
                    (label, _cell(row, index, label, units[index]))
                    for index, label in enumerate(labels)
                ]
                yield _record(cells, f"{source.path.stem}-{row.line}", row.place)
            except InputError as error:
                on_error(error)
    if not found:
        raise InputError(source.name, "has no rows below its header")


def read_object(fields: Mapping[str, object], fallback_id: str, place: str) -> Record:
    """One line of JSON Lines, or one item of a JSON array."""
    cells = [(_label(name), text) for name, text in _flattened(fields)]
    if not any(column_key(label) in _roles() for label, _ in cells):
        raise InputError(
            place,
            "is not FHIR or a Phenopacket, and has no field such as id, note, age or diagnosis",
        )
    return _record(cells, fallback_id, place)


def _flattened(fields: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value)
        else:
            yield str(name), _in_words(value)


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return " ".join(filter(None, map(_in_words, value.values())))
    if isinstance(value, list):
        return "; ".join(map(_in_words, value))
    return (
        "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value).strip()
    )


def _label(name: str) -> str:
    """ "birth date" for `birth_date` and `birthDate`; `eGFR` stays whole."""
    return " ".join(re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z])|_", " ", normalize("NFKC", name)).split())


def _id_column(keys: list[str]) -> int | None:
    ranked = (key for key, role in _roles().items() if role == "id" and key in keys)
    return next(map(keys.index, ranked), None)


def _is_filler(row: Row, id: str) -> bool:
    is_summary = not _SUMMARY_ROWS.isdisjoint((column_key(id), column_key(row[0])))
    return is_summary or all(cell.strip().lower() in _NO_VALUE for cell in row.cells)


def _is_units_row(row: Row, id_column: int | None) -> bool:
    if id_column is not None and row[id_column] and not re.fullmatch(r"[(\[].*|-", row[id_column]):
        return False
    cells = [cell.strip() for cell in row.cells if cell.strip()]
    has_units = any(re.search(r"[/%(\[]|^(?:years|kg|cm|mmHg)$", cell) for cell in cells)
    return has_units and all(
        len(cell) <= 14 and not cell.replace(".", "").isdecimal() for cell in cells
    )


def _cell(row: Row, index: int, label: str, unit: str) -> str:
    """Dates and numbers in the one spelling that the note reader cannot mistake."""
    text, key = row[index], column_key(label)
    role = _roles().get(key, "field")
    if not text or role not in ("field", "birth", "date"):
        return text
    holds_dates = role != "field" or "date" in key.split("_")
    if looks_like_date(text) or (holds_dates and re.fullmatch(r"\d{5}(?:\.\d+)?|\d{8}", text)):
        return str(row.date(index))
    number = row.number(index) if re.match(r"[-+.\d]", text) else None
    return text if number is None else f"{number:.12g} {unit}".strip()


def _record(cells: list[tuple[str, str]], fallback_id: str, place: str) -> Record:
    cells = [(label, text) for label, text in cells if text.lower() not in _NO_VALUE]
    keys = [column_key(label) for label, _ in cells]
    values = {key: text for key, (_, text) in zip(keys, cells, strict=True)}
    by_role: dict[Role, list[str]] = {}
    lines = []
    for key, (label, text) in zip(keys, cells, strict=True):
        role = _roles().get(key, "field")
        by_role.setdefault(role, []).append(text)
        if role == "field" and not (key.endswith("_date") and key.removesuffix("_date") in values):
            lines.append(_form_line(label, text, values))
    if not lines and not by_role.keys() & {"note", "birth"}:
        raise InputError(place, "has no note and no clinical field")
    heading = [f"Date: {day}" for day in by_role.get("date", [])[:1]]
    heading += [f"Date of birth: {day}" for day in by_role.get("birth", [])[:1]]
    text = "\n\n".join(filter(None, ["\n".join([*heading, *lines]), *by_role.get("note", [])]))
    id_column = _id_column(keys)
    if any(map(str.isdigit, values.get("patient", ""))):  # Without a digit, it may be a name.
        fallback_id = values["patient"]
    city, state, postcode, country = (by_role.get(role, [""])[0] for role in _ADDRESS)
    return Record(
        id=fallback_id if id_column is None else cells[id_column][1],
        source=place,
        entries=(Entry(text, place),),
        deceased=any(answer.lower() not in _ALIVE for answer in by_role.get("death", [])),
        address=Address(city, state, postcode, country) if city or postcode else None,
        identifiers=(
            *by_role.get("private", []),
            *(id for id in by_role.get("id", []) if not id.isalpha()),
        ),
    )


_ADDRESS: tuple[Role, ...] = ("city", "state", "postcode", "country")


def _form_line(label: str, text: str, values: Mapping[str, str]) -> str:
    """ "Hb (g/dL)" and "Hb date" give "Hb: 12.1 g/dL on 2026-12-01"."""
    if (header := _UNIT_IN_HEADER.fullmatch(label)) and (value := _LEADING_NUMBER.match(text)):
        label, text = header[1], f"{text} {header[2]}" if value[0] == text else text
    day = values.get(f"{column_key(label)}_date")
    line = f"{label}: {text}" if label else text
    return f"{line} on {day}" if day else line
