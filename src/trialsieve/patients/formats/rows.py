"""A patient to a row: spreadsheets and JSON objects. Named columns become the lines of a form."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Literal
from unicodedata import normalize

from msgspec import Struct

from trialsieve.common.dates import looks_like_date
from trialsieve.common.errors import InputError, OnError
from trialsieve.common.files import Source
from trialsieve.common.knowledge import load_table
from trialsieve.common.tables import Row, column_key, read_table
from trialsieve.patients.model import Address
from trialsieve.patients.notes.cues import DATA
from trialsieve.patients.record import Entry, Record, as_seen

Role = Literal[
    "id", "note", "field", "private", "someone else", "birth", "date", "death", "city", "state",
    "postcode", "country",
]  # fmt: skip
_UNIT_IN_HEADER = re.compile(r"(.+?) ?[(\[]([^()\[\]]{1,20})[)\]]")
_AGE_WITH_UNIT = re.compile(r"(?i)(age) (?:in )?((?:year|yr|month|mo|week|wk|day|hour)s?)")
_ALLERGEN = re.compile(r"(?i)allerg\w+ (?:drug|medication|substance|agent|name)s?")
_ASPECTS = ("unit", "units", "status", "date")
"""A column such as "Hb unit" says more about the column "Hb"."""
_LEADING_NUMBER = re.compile(r"[<>≤≥]? ?[\d.]+")
_TRIAL_FIELDS = frozenset(
    ["inclusion", "exclusion", "criteria", "inclusion_criteria", "exclusion_criteria",
     "eligibility_criteria"]
)  # fmt: skip
_PERSONS_FIELD = re.compile(
    r"age(?:_(?:in_)?(?:year|yr|month)s?|_at_\w+)?|sex|gender|mrn|patient(?:_?id)?|(?:clinical_)?note"
)
_ADDRESS: tuple[Role, ...] = ("city", "state", "postcode", "country")
_SUMMARY_ROWS = frozenset(["total", "totals", "sum", "mean", "average", "grand_total"])
_NO_VALUE = frozenset(
    ["", "nan", "null", "n/a", "na", "#n/a", "#div/0!", "#value!", "#ref!", "-", "inf", "infinity"]
)
_ALIVE = re.compile(r"(?:no|n|false|f|0|none|not|alive|living|unknown|lost)\b")
_DEAD = re.compile(r"\b(?:dead|deceased|died|death|expired)\b")
_YES = re.compile(r"(?:yes|y|true|t|x|1)\b")
_WRAPPERS = frozenset(
    ["patient", "person", "subject", "participant", "demographic", "demographics", "address",
     "clinical", "record", "data", "info", "information", "details", "profile", "attributes"]
)  # fmt: skip
"""What stands inside an object with such a name is the patient's own."""


class _Column(Struct):
    role: Role
    names: tuple[str, ...]


@cache
def _columns() -> dict[str, Role]:
    columns = load_table(DATA / "columns.tsv", _Column)
    return {column_key(name): column.role for column in columns for name in column.names}


@cache
def _roles() -> dict[str, Role]:
    """In the table's order, which is the order of preference among ID columns."""
    return {key: role for key, role in _columns().items() if role != "someone else"}


@lru_cache(maxsize=1024)
def _role(key: str) -> Role:
    """By the whole name or, as for "Home phone 2" and "Donor sex", by its last word."""
    if key in _roles():
        return _roles()[key]
    *before, last = key.rstrip("_0123456789").removesuffix("_number").split("_")
    before = [word for word in before if word != "s"]  # Of "Mother's".
    if last in ("sex", "gender") and "someone else" in map(_columns().get, before):
        return "someone else"
    is_vague = last in ("name", "patient", "first", "last")  # "Drug name", "Seen last"
    identifies = _roles().get(last) == "private" and not is_vague
    is_persons = before and _columns().get(before[-1]) in ("someone else", "private")
    return "private" if identifies or (is_persons and last == "name") else "field"


def read_spreadsheet(source: Source, on_error: OnError) -> Iterator[Record]:
    table = read_table(source, _roles())
    labels = [_label(name) for name in table.header]
    id_column = _id_column(list(map(column_key, labels)))
    units = [""] * len(labels)
    found = False
    for position, row in enumerate(table.rows()):
        id = "" if id_column is None else row[id_column]
        if position == 0 and _is_units_row(row, id_column):
            units = [row[index].strip("()[]-") for index in range(len(labels))]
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


def _flattened(fields: Mapping[str, object], within: str = "") -> Iterator[tuple[str, str]]:
    """A nested field keeps its path, so that a mother's age does not become the patient's."""
    for name, value in fields.items():
        key = column_key(_label(name))
        path = f"{within} {name}".strip()
        if isinstance(value, dict) and "value" not in value:
            is_wrapper = _WRAPPERS.issuperset(key.split("_"))
            yield from _flattened(value, within if is_wrapper else path)
        elif key in ("name", "text") and _roles().get(column_key(within)) in ("field", "note"):
            yield within, _in_words(value)
        elif within and _role(key) == "private":
            yield name, _in_words(value)
        elif not within or _role(key) in ("field", "note", "date", "death"):
            yield path, _in_words(value)


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        parts = (
            f"{'not ' * (not part)}{_label(name)}" if isinstance(part, bool) else _in_words(part)
            for name, part in value.items()
        )
        return " ".join(filter(None, parts))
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
    is_summary = column_key(id or row[0]) in _SUMMARY_ROWS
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
    role = _role(key)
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
    fields = {_measured(label) for label, _ in cells if _role(column_key(label)) == "field"}
    by_role: dict[Role, list[str]] = {}
    lines = []
    for key, (label, text) in zip(keys, cells, strict=True):
        role = _role(key)
        by_role.setdefault(role, []).append(text)
        described, _, aspect = key.rpartition("_")
        if role == "field" and not (aspect in _ASPECTS and described in fields):
            lines.append(_form_line(label, text, values))
    is_person = "birth" in by_role or any(map(_PERSONS_FIELD.fullmatch, keys))
    if not (is_person or _TRIAL_FIELDS.isdisjoint(keys)):
        raise InputError(place, "has criteria and no age or sex, so it looks like a trial")
    if not lines and not by_role.keys() & {"note", "birth"}:
        raise InputError(place, "has no note and no clinical field")
    heading = [f"Date: {day}" for day in by_role.get("date", [])[:1]]
    heading += [f"Date of birth: {day}" for day in by_role.get("birth", [])[:1]]
    text = "\n\n".join(filter(None, ["\n".join([*heading, *lines]), *by_role.get("note", [])]))
    id_column = _id_column(keys)
    if any(map(str.isdigit, values.get("patient", ""))):  # Without a digit, it may be a name.
        fallback_id = values["patient"]
    city, state, postcode, country = (by_role.get(role, [""])[0] for role in _ADDRESS)
    deaths = {
        label: _has_died(key, text.lower())
        for key, (label, text) in zip(keys, cells, strict=True)
        if _roles().get(key) == "death"
    }
    return Record(
        id=fallback_id if id_column is None else cells[id_column][1],
        source=place,
        entries=(Entry(as_seen(text), place),),
        deceased=any(deaths.values()),
        warnings=tuple(
            f"{place}: column '{label}' does not say 'alive' or 'dead'; the patient counts as alive"
            for label, died in deaths.items()
            if died is None
        ),
        address=Address(city, state, postcode, country) if city or postcode else None,
        identifiers=(
            *by_role.get("private", []),
            *(id for id in by_role.get("id", []) if not id.isalpha()),
        ),
    )


def _has_died(column: str, answer: str) -> bool | None:
    """None where it is not plain: registries code a vital status of 1 both ways."""
    if _ALIVE.match(answer):
        return False
    is_date = looks_like_date(answer) or re.fullmatch(r"(?:19|20)\d\d(?:-?\d\d){0,2}|\d{5}", answer)
    says_yes = _YES.match(answer) and "status" not in column
    return True if is_date or says_yes or _DEAD.search(answer) else None


def _measured(label: str) -> str:
    """The column's key without its unit."""
    header = _UNIT_IN_HEADER.fullmatch(label)
    return column_key(header[1] if header else label)


def _form_line(label: str, text: str, values: Mapping[str, str]) -> str:
    """ "Hb (g/dL)" and "Hb date" give "Hb: 12.1 g/dL on 2026-12-01"."""
    key = _measured(label)
    unit, units, status, day = (values.get(f"{key}_{aspect}", "") for aspect in _ASPECTS)
    header = _UNIT_IN_HEADER.fullmatch(label) or _AGE_WITH_UNIT.fullmatch(label)
    if value := _LEADING_NUMBER.match(text):
        label, unit = (header[1], unit or units or header[2]) if header else (label, unit or units)
        text = f"{text} {unit}".strip() if value[0] == text else text
    label = "Allergies" if _ALLERGEN.fullmatch(label) else label
    line = f"{label}: {text}" if label else text
    return " ".join(filter(None, (line, status and f"({status})", day and f"on {day}")))
