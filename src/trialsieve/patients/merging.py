"""Several documents as one patient, when the user says that they are."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import PurePosixPath

from msgspec.structs import replace

from trialsieve.clinical.times import Interval
from trialsieve.common.errors import InputError
from trialsieve.patients.notes.header import read_header
from trialsieve.patients.record import Entry, EntryKind, Record

_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)(?!\d)")


def merge_records(records: Sequence[Record]) -> Record:
    """The newest document leads. Records that cannot be of one person are refused."""
    _check_same_person(records)
    entries = [_dated(entry) for record in records for entry in record.entries]
    entries.sort(
        key=lambda entry: (
            -(
                entry.recorded.latest
                if entry.recorded and entry.kind is EntryKind.NOTE
                else date.max
            ).toordinal()
        )
    )
    return replace(
        records[0],
        entries=tuple(entries),
        deceased=any(record.deceased for record in records),
        address=next((record.address for record in records if record.address), None),
        identifiers=tuple(item for record in records for item in record.identifiers),
        unused=tuple(item for record in records for item in record.unused),
        warnings=tuple(item for record in records for item in record.warnings),
    )


def _dated(entry: Entry) -> Entry:
    """By the date in its heading or, failing that, in its file's name."""
    if entry.recorded or entry.kind is not EntryKind.NOTE:
        return entry
    named = _DATE_IN_NAME.search(PurePosixPath(entry.source).name)
    written = read_header(entry.text, date.max.replace(year=date.today().year + 1)).recorded
    return replace(
        entry, recorded=written or (Interval.of(*map(int, named.groups())) if named else None)
    )


def _check_same_person(records: Sequence[Record]) -> None:
    births: list[Interval] = []
    sexes: set[str] = set()
    numbers: set[str] = set()
    for record in records:
        first = next((entry for entry in record.entries if entry.kind is EntryKind.NOTE), Entry(""))
        header = read_header(first.text, date.today())
        births += [header.born.value] if header.born else []
        sexes |= {header.sex.value} if header.sex else set()
        own = {
            first.text[span.start : span.end] for span in header.private if span.kind == "number"
        }
        clashes = {
            "birth date": births
            and max(b.earliest for b in births) > min(b.latest for b in births),
            "sex": len(sexes) > 1,
            "record number": own and numbers and own.isdisjoint(numbers),
        }
        numbers |= own
        if clash := next((what for what, differs in clashes.items() if differs), None):
            raise InputError(
                record.source,
                f"gives another {clash} than the files before it, so none was merged",
            )
