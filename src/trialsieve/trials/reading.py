"""Finding trial records in users' files. Finding is cheap, so that workers can do the parsing."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import msgspec

from trialsieve.common.errors import InputError, OnError, stop
from trialsieve.common.files import Source, decode_json, decode_text, find_sources, json_lines
from trialsieve.common.tables import TABLE_SUFFIXES
from trialsieve.common.xml import parse_xml, without_element
from trialsieve.trials.documents import (
    clean_study,
    is_other_data,
    json_entries,
    read_entry,
    yaml_entries,
)
from trialsieve.trials.legacy_xml import read_legacy_study
from trialsieve.trials.model import Trial
from trialsieve.trials.protocol_files import Entry, looks_like_protocol, sheet_entries, text_fields

_JSON_LINES = (".jsonl", ".ndjson")
_YAML = (".yaml", ".yml")
_TEXT = (".txt", ".md", ".text", "")
_SUFFIXES = (".xml", ".json", *_YAML, *_TEXT, *TABLE_SUFFIXES)
_LARGE_PAGE_BYTES = 2**20
_RECORDS_SAMPLED = 20


class Record(msgspec.Struct, frozen=True):
    name: str
    suffix: str
    content: bytes | str
    named_by_user: bool = True
    """A file that was only found in a folder is passed over if it holds something else."""


def read_trials(
    paths: Path | str | Iterable[Path | str], on_error: OnError = stop
) -> Iterator[Trial]:
    for record in find_records([paths] if isinstance(paths, Path | str) else paths, on_error):
        yield from parse_record(record, on_error)


def read_one_trial(file: Path | Source) -> Trial:
    """The only trial in a file, which may be nothing but criteria."""
    sources = [file] if isinstance(file, Source) else find_sources([file])
    records = (record for source in sources for record in records_of(source))
    trials = list(islice((trial for record in records for trial in _any_trials(record)), 2))
    if len(trials) != 1:
        advice = "more than one trial: index it, and give an ID" if trials else "no trial"
        raise InputError(file.name if isinstance(file, Source) else str(file), f"holds {advice}")
    return trials[0]


def find_records(paths: Iterable[Path | str], on_error: OnError = stop) -> Iterator[Record]:
    text_ids: dict[str, str] = {}
    for source in find_sources(paths, on_error):
        for record in records_of(source, on_error):
            if record.suffix not in _TEXT or _is_new_text(record, text_ids, on_error):
                yield record


def records_of(source: Source, on_error: OnError = stop) -> Iterator[Record]:
    suffix = source.suffix
    try:
        if suffix in _JSON_LINES:
            lines = (Record(place, ".json", line) for place, line in json_lines(source))
            yield from _unless_other_data(lines, source)
        elif suffix in _SUFFIXES:
            record = Record(source.plain_name, suffix, source.read_bytes(), source.named_by_user)
            is_large = suffix == ".json" and len(record.content) > _LARGE_PAGE_BYTES
            yield from _unless_other_data(_studies(record), source) if is_large else [record]
        elif source.named_by_user:
            kinds = "XML, JSON, JSON Lines, YAML, text, CSV or XLSX"
            raise InputError(source.name, f"is not a kind of file that holds trials: use {kinds}")
    except InputError as error:
        on_error(error)


def parse_record(record: Record, on_error: OnError = stop) -> Iterator[Trial]:
    try:
        if record.suffix == ".xml":
            yield from _legacy_studies(record)
        else:
            entries = list(_entries(record, on_error))
            sample = (entry for _, entry in entries[:_RECORDS_SAMPLED])
            if record.named_by_user or not all(map(is_other_data, sample)):
                yield from _read_entries(entries, on_error)
    except InputError as error:
        on_error(error)


def _unless_other_data(records: Iterator[Record], source: Source) -> Iterator[Record]:
    """A file's first records show if it holds trials. If it does, no record goes unreported."""
    first = list(islice(records, _RECORDS_SAMPLED))
    entries = (entry for record in first for _, entry in json_entries(_text(record), record.name))
    if not all(map(is_other_data, entries)):
        yield from chain(first, records)
    elif source.named_by_user:
        raise InputError(source.name, "holds no trials")


def _studies(page: Record) -> Iterator[Record]:
    """A large page in pieces, to share among the workers."""
    for place, study in json_entries(_text(page), page.name):
        yield Record(place, ".json", study)


def _text(record: Record) -> str:
    content, decode = record.content, decode_json if record.suffix == ".json" else decode_text
    return content if isinstance(content, str) else decode(content, record.name)


def _bytes(record: Record) -> bytes:
    return record.content.encode() if isinstance(record.content, str) else record.content


def _legacy_studies(record: Record) -> Iterator[Trial]:
    root = parse_xml(without_element(_bytes(record), "clinical_results"), record.name)
    if root.tag != "clinical_study" and not record.named_by_user:
        return
    try:
        yield read_legacy_study(root)
    except ValueError as fault:
        raise InputError(record.name, str(fault)) from None


def _entries(record: Record, on_error: OnError) -> Iterable[Entry]:
    if record.suffix == ".json":
        study = clean_study(record.content)
        return [(record.name, study)] if study else json_entries(_text(record), record.name)
    if record.suffix in _YAML:
        return yaml_entries(_text(record), record.name)
    if record.suffix in TABLE_SUFFIXES:
        source = Source.of_bytes(record.name, _bytes(record), named_by_user=record.named_by_user)
        return sheet_entries(source, on_error)
    text = _text(record)
    if not looks_like_protocol(text):
        raise InputError(record.name, "is not a protocol: it has no 'Inclusion criteria' heading")
    return [(record.name, text_fields(text, record.name))]


def _read_entries(entries: Iterable[Entry], on_error: OnError) -> Iterator[Trial]:
    local_ids: set[str] = set()
    for place, entry in entries:
        try:
            trial = read_entry(entry)
            if trial.id in local_ids:
                raise ValueError(f"repeats the ID {trial.id}")
        except ValueError as fault:
            on_error(InputError(place, str(fault)))
            continue
        if trial.local:
            local_ids.add(trial.id)
        yield trial


def _any_trials(record: Record) -> Iterator[Trial]:
    if record.suffix not in _TEXT:
        return parse_record(record)
    return _read_entries([(record.name, text_fields(_text(record), record.name))], stop)


def _is_new_text(record: Record, ids: dict[str, str], on_error: OnError) -> bool:
    """Two files called protocol.txt would take one ID, and the second would replace the first."""
    try:
        text = _text(record)
    except InputError:
        return record.named_by_user
    if not looks_like_protocol(text):
        return record.named_by_user
    try:
        trial_id = text_fields(text, record.name)["id"]
        if ids.setdefault(trial_id, record.name) != record.name:
            raise InputError(record.name, f"has the same ID as {ids[trial_id]}: add an 'ID:' line")
    except InputError as error:
        on_error(error)
        return False
    return True
