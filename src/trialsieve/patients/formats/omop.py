"""OMOP Common Data Model 5.3 and 5.4, as a folder of CSV or Parquet tables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.times import Interval
from trialsieve.common.errors import InputError, OnError
from trialsieve.common.files import Source
from trialsieve.common.tables import Row, Table
from trialsieve.patients.formats.builder import PAUSE_EVERY, RecordBuilder, gather
from trialsieve.patients.formats.fields import minute_of
from trialsieve.patients.formats.omop_files import folder_of, open_table, table_name
from trialsieve.patients.model import Address
from trialsieve.patients.record import Code, Entry, EntryKind, Record, State
from trialsieve.patients.terms import answer_in_words


class _Events(Struct, frozen=True):
    """A table of clinical events. `prefix` begins its columns' names."""

    kind: EntryKind
    prefix: str
    start: str
    end: str = ""


_EVENTS = {
    "condition_occurrence": _Events(
        EntryKind.CONDITION, "condition", "condition_start_date", "condition_end_date"
    ),
    "drug_exposure": _Events(
        EntryKind.DRUG, "drug", "drug_exposure_start_date", "drug_exposure_end_date"
    ),
    "procedure_occurrence": _Events(
        EntryKind.PROCEDURE, "procedure", "procedure_date", "procedure_end_date"
    ),
    "device_exposure": _Events(
        EntryKind.PROCEDURE, "device", "device_exposure_start_date", "device_exposure_end_date"
    ),
    "measurement": _Events(EntryKind.OBSERVATION, "measurement", "measurement_date"),
    "observation": _Events(EntryKind.OBSERVATION, "observation", "observation_date"),
    "note": _Events(EntryKind.NOTE, "note", "note_date"),
}
_SEXES = {"8507": "male", "8532": "female"}
_OPERATORS = {"4171756": "<", "4171754": "<=", "4172704": ">", "4171755": ">="}
# Preliminary diagnosis (in two vocabularies), and resolved condition.
_CONDITION_STATES = {"32899": State.SUSPECTED, "4033240": State.SUSPECTED, "32906": State.RESOLVED}
_SOURCE_CODES = {
    EntryKind.CONDITION: ("ICD-10", re.compile(r"[A-Z]\d\d(?:\.?\w{1,4})?")),
    EntryKind.OBSERVATION: ("LOINC", re.compile(r"\d{1,6}-\d")),
}


def read_omop(sources: Sequence[Source], on_error: OnError) -> Iterator[Record]:
    return _Database(sources, on_error).records()


def _id(row: Row, column: str) -> str:
    """A spreadsheet may have saved 8507 as 8507.0."""
    text = row[column]
    if text.isdecimal() or not text:
        return text
    number = row.number(column)
    is_whole = number is not None and number.is_integer() and abs(number) < 2**53
    return f"{number:.0f}" if is_whole else text


def _address(row: Row) -> Address:
    place = row["city"], row["state"], row["zip"], row["country_source_value"]
    return Address(*place, row.number("latitude"), row.number("longitude"))


def _birth(row: Row) -> Interval | None:
    parts = (_id(row, f"{part}_of_birth") for part in ("year", "month", "day"))
    year, month, day = (int(part) if part.isdecimal() and len(part) <= 4 else 0 for part in parts)
    born = Interval.of(year, month, day if month else 0)
    return born if year and month and day else _day(row, "birth_datetime") or born


class _Database:
    def __init__(self, sources: Sequence[Source], on_error: OnError) -> None:
        self.name, self.on_error = folder_of(sources[0]), on_error
        self.files: dict[str, list[Source]] = {}
        for source in sources:
            self.files.setdefault(table_name(source), []).append(source)
        self.builders: dict[str, RecordBuilder] = {}
        self.concepts: dict[str, tuple[str, Code]] = {}
        self.tables: dict[str, list[Table]] = {}

    def records(self) -> Iterator[Record]:
        self._read_people()
        self._read_concepts()
        return gather(self.builders, self._fill)

    def _rows(self, name: str, key: str = "person_id") -> Iterator[Row]:
        if name not in self.tables:
            files = (file for file in self.files.get(name, []) if not _is_empty(file))
            self.tables[name] = [open_table(file, key) for file in files]
        return chain.from_iterable(table.rows() for table in self.tables[name])

    def _read_people(self) -> None:
        locations = self._rows("location", "location_id")
        places = {_id(row, "location_id"): _address(row) for row in locations}
        repeated = set()
        for row in self._rows("person"):
            id = _id(row, "person_id")
            if not id or id.lower() == "total":
                continue
            if id in self.builders:
                repeated.add(id)
                reason = "repeats an earlier person_id, so neither person was read"
                self.on_error(InputError(row.place, reason))
            self.builders[id] = builder = RecordBuilder(id, row.place)
            builder.sex = _SEXES.get(_id(row, "gender_concept_id")) or row["gender_source_value"]
            builder.address = places.get(_id(row, "location_id"))
            builder.identifiers = [row["person_source_value"]]
            builder.deceased = bool(_day(row, "death_datetime"))
            try:
                builder.born = _birth(row)
            except InputError as error:
                builder.refuse("birth date", error)
        if not self.builders:
            raise InputError(self.name, "has nobody in its person table")
        for id in repeated:
            del self.builders[id]
        for row in self._rows("death"):
            if dead := self.builders.get(_id(row, "person_id")):
                dead.deceased = True

    def _read_concepts(self) -> None:
        """Only those in use: a whole vocabulary has millions."""
        wanted = set()
        for name, events in _EVENTS.items() if "concept" in self.files else ():
            columns = (
                f"{events.prefix}_concept_id",
                f"{events.prefix}_source_concept_id",
                "value_as_concept_id",
                "unit_concept_id",
            )
            for row in self._rows(name):
                wanted.update([_id(row, column) for column in columns])
        for row in self._rows("concept", "concept_id"):
            if (id := _id(row, "concept_id")) in wanted and id != "0":
                code = Code(row["vocabulary_id"], row["concept_code"])
                self.concepts[id] = row["concept_name"], code

    def _fill(self, builders: Mapping[str, RecordBuilder]) -> Iterator[None]:
        warnings = []
        if "concept" not in self.files:
            warnings.append(f"{self.name}: no concept table, so only source values were read")
        for name, events in _EVENTS.items():
            strays = 0
            for count, row in enumerate(self._rows(name), 1):
                if count % PAUSE_EVERY == 0:
                    yield
                person = _id(row, "person_id")
                strays += person not in self.builders
                if builder := builders.get(person):
                    self._add(builder, row, events)
            if strays:
                warnings.append(
                    f"{self.name}: {strays} rows of {name} are of an unknown person; not used"
                )
        for builder in builders.values():
            builder.warnings += warnings

    def _add(self, builder: RecordBuilder, row: Row, events: _Events) -> None:
        try:
            if row.overflows:
                raise InputError(row.place, "has more values than the header has columns")
            builder.add(self._entry(row, events))
        except InputError as error:
            builder.refuse(f"{events.prefix} row", error)

    def _entry(self, row: Row, events: _Events) -> Entry:
        began = _day(row, events.start) or _day(row, f"{events.start}time")
        if events.kind is EntryKind.NOTE:
            return Entry(row["note_text"], row.place, recorded=began)
        label, codes = self._named(row, events)
        entry = Entry(
            label, row.place, events.kind, codes, began=began, ended=_day(row, events.end)
        )
        if events.kind is EntryKind.OBSERVATION:
            minute = minute_of(row[f"{events.start}time"] or f" {row['measurement_time']}")
            return self._result(row, replace(entry, minute=minute))
        if events.kind is EntryKind.CONDITION:
            status = _id(row, "condition_status_concept_id")
            return replace(entry, state=_CONDITION_STATES.get(status, State.UNSTATED))
        if events.prefix == "procedure":
            return replace(entry, ended=entry.ended or began)
        return replace(
            entry, detail=row["sig"], state=State.UNSTATED if entry.ended else State.ACTIVE
        )

    def _named(self, row: Row, events: _Events) -> tuple[str, tuple[Code, ...]]:
        """By its concepts. The source value adds a code, or stands in for a missing name."""
        ids = (
            _id(row, f"{events.prefix}_{column}") for column in ("concept_id", "source_concept_id")
        )
        known = [self.concepts[id] for id in ids if id in self.concepts]
        codes = [code for _, code in known]
        written = row[f"{events.prefix}_source_value"]
        system, shape = _SOURCE_CODES.get(events.kind, ("", None))
        if shape and shape.fullmatch(written):
            codes.append(Code(system, written))
            written = ""
        return known[0][0] if known else written, tuple(dict.fromkeys(codes))

    def _result(self, row: Row, entry: Entry) -> Entry:
        value = row.number("value_as_number")
        if value is not None:
            unit = self.concepts.get(_id(row, "unit_concept_id"))
            return replace(
                entry, value=value, unit=unit[1].code if unit else row["unit_source_value"],
                detail=_OPERATORS.get(_id(row, "operator_concept_id"), ""),
                low=row.number("range_low"), high=row.number("range_high"),
            )  # fmt: skip
        name, code = self.concepts.get(_id(row, "value_as_concept_id"), ("", Code("", "")))
        written = row["value_as_string"] or row["value_source_value"]
        answer, question = answer_in_words(code.code) or name or written, entry.text.lower()
        # OMOP files allergies and family history as observations, with the thing as the value.
        if question.startswith("allerg") or question.endswith(" allergy"):
            return replace(entry, kind=EntryKind.ALLERGY, text=answer or entry.text, codes=())
        if answer and question.startswith("family history"):
            return Entry(answer, entry.source, EntryKind.FAMILY, recorded=entry.began)
        if answer and question.startswith("history of"):
            text = f"History of {answer}"
            return Entry(text, entry.source, EntryKind.CONDITION, recorded=entry.began)
        return replace(entry, detail=answer)


def _day(row: Row, column: str) -> Interval | None:
    day = row.date(column) if row[column] else None
    return Interval.on(day) if day else None


def _is_empty(source: Source) -> bool:
    with source.open() as stream:
        return not stream.read(64).strip()
