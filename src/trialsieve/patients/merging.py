"""Several documents as one patient, when the user says that they are."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import PurePosixPath

from msgspec.structs import replace

from trialsieve.clinical.times import Interval
from trialsieve.common.errors import InputError
from trialsieve.patients.notes.header import birth_interval, read_header
from trialsieve.patients.record import Entry, EntryKind, Record, check_length

_AGE_SLACK = timedelta(5 * 365)
"""The age in an undated note may be out of date."""
_PLACE_IN_FILE = re.compile(r"(?:, (?:row|line|item|topic) \w+)?(?:#[\w/\[\].-]*)?$")
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)(?!\d)")


def merge_records(records: Sequence[Record]) -> Record:
    """The newest document leads. Records that cannot be of one person are refused."""
    _check_same_person(records)
    entries = [_dated(entry) for record in records for entry in record.entries]
    entries.sort(key=_day_written, reverse=True)
    return replace(
        records[0],
        entries=tuple(entries),
        deceased=any(record.deceased for record in records),
        address=next((record.address for record in records if record.address), None),
        identifiers=tuple(item for record in records for item in record.identifiers),
        unused=tuple(item for record in records for item in record.unused),
        warnings=tuple(item for record in records for item in record.warnings),
    )


def _day_written(entry: Entry) -> date:
    return entry.recorded.latest if entry.recorded and entry.kind is EntryKind.NOTE else date.max


def _dated(entry: Entry) -> Entry:
    """By the date in its heading or, failing that, in its file's name."""
    if entry.recorded or entry.kind is not EntryKind.NOTE:
        return entry
    named = _DATE_IN_NAME.search(PurePosixPath(entry.source).name)
    written = read_header(entry.text, date.today()).recorded
    return replace(
        entry, recorded=written or (Interval.of(*map(int, named.groups())) if named else None)
    )


def _check_same_person(records: Sequence[Record]) -> None:
    earliest, latest = date.min, date.max  # Of the birth date that fits all so far.
    today = date.today()
    sexes: set[str] = set()
    numbers: set[str] = set()
    ids_by_file: dict[str, str] = {}
    for record in records:
        id, file = record.id.partition("#")[0], _PLACE_IN_FILE.sub("", record.source)
        first = next((entry for entry in record.entries if entry.is_prose), Entry(""))
        check_length(record.source, len(first.text))
        header = read_header(first.text, today, _dated(first).recorded)
        if header.age:
            born = birth_interval(header.age.value, today)
            roughly = Interval(born.earliest - _AGE_SLACK, born.latest + _AGE_SLACK)
            born = header.born.value if header.born else roughly
            earliest, latest = max(earliest, born.earliest), min(latest, born.latest)
        sexes |= {header.sex.value} if header.sex else set()
        own = {
            first.text[span.start : span.end] for span in header.private if span.kind == "number"
        }
        clashes = {
            "ID": ids_by_file.setdefault(file, id) != id,
            "age": earliest > latest,
            "sex": len(sexes) > 1,
            "record number": bool(own and numbers and own.isdisjoint(numbers)),
        }
        numbers |= own
        if clash := next((what for what, differs in clashes.items() if differs), None):
            reason = f"gives another {clash} than those before it, so none was merged"
            raise InputError(record.source, reason)
