"""The records in a JSON or YAML document, and telling their formats apart."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

import msgspec

from trialsieve.common.files import check_json_values
from trialsieve.trials.api_v2 import Study, read_study
from trialsieve.trials.corpora import read_ir_datasets_record, read_trialgpt_record
from trialsieve.trials.model import Trial
from trialsieve.trials.protocol_files import Entry
from trialsieve.trials.protocols import field_named, has_criteria_field, read_protocol

Item = TypeVar("Item")
Read = TypeVar("Read")

_LIST_NAMES = ("studies", "protocols", "trials")
_STUDY_START = re.compile(r'\{\s*"protocolSection"\s*:')


class _NotATrialError(ValueError):
    """Well-formed, but about something else."""


class _Page(msgspec.Struct):
    studies: list[msgspec.Raw] | None = None
    protocols: list[msgspec.Raw] | None = None
    trials: list[msgspec.Raw] | None = None


_STUDY = msgspec.json.Decoder(Study)
_PAGE = msgspec.json.Decoder(_Page | list[msgspec.Raw])


def clean_study(content: bytes | str) -> Study | None:
    """Nearly every record is one study just as the registry wrote it."""
    try:
        return _STUDY.decode(content)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def json_entries(text: str, name: str) -> Iterator[tuple[str, str]]:
    """Each record's own JSON, unparsed, so that a broken one takes no other with it."""
    check_json_values(name, text)
    try:
        page = _PAGE.decode(text)
    except (msgspec.ValidationError, RecursionError):
        return iter([(name, text)])
    except msgspec.DecodeError:
        return _numbered(_leniently(text) or _salvage(text), name, str)
    lists = [page] if isinstance(page, list) else msgspec.structs.astuple(page)
    if all(items is None for items in lists):
        return iter([(name, text)])
    pieces = [item for items in lists for item in items or ()]
    return _numbered(pieces, name, lambda piece: bytes(piece).decode())


def yaml_entries(text: str, name: str) -> Iterator[Entry]:
    from trialsieve.common.plain_yaml import load_documents

    entries = [entry for document in load_documents(text, name) for entry in _listed(document)]
    return _numbered(entries or [{}], name, _as_fields)


def read_entry(entry: object) -> Trial:
    """From a study, JSON text or decoded fields. Raises ValueError."""
    try:
        if isinstance(entry, str):
            entry = clean_study(entry) or _decode(entry)
        if isinstance(entry, Study):
            return read_study(entry)
        return _read_fields(_as_fields(_cleaned(entry)))
    except RecursionError:
        raise ValueError("is nested too deeply") from None


def is_other_data(entry: object) -> bool:
    if isinstance(entry, Study) or (isinstance(entry, str) and _STUDY_START.match(entry)):
        return False
    try:
        read_entry(entry)
    except ValueError as fault:
        return isinstance(fault, _NotATrialError)
    return False


def _numbered(
    items: Sequence[Item], name: str, read: Callable[[Item], Read]
) -> Iterator[tuple[str, Read]]:
    for number, item in enumerate(items, 1):
        yield f"{name}, record {number}" if len(items) > 1 else name, read(item)


def _decode(text: str) -> object:
    try:
        # Numbers stay as written: the protocols 24.10 and 24.1 are not the same.
        return json.loads(text, parse_float=str, parse_constant=lambda _: None, strict=False)
    except json.JSONDecodeError as fault:
        where = f"line {fault.lineno}, column {fault.colno}"
        raise ValueError(f"is not valid JSON, or is cut short ({where})") from None


def _read_fields(entry: dict[str, object]) -> Trial:
    if entry.keys() & {"protocolSection", "derivedSection", "hasResults"}:
        return read_study(msgspec.convert(entry, Study, strict=False))
    if "_id" in entry and "metadata" in entry:
        return read_trialgpt_record(entry)
    if "doc_id" in entry and "eligibility" in entry:
        return read_ir_datasets_record(entry)
    if has_criteria_field(entry) or {"id", "title", "conditions"} <= set(map(field_named, entry)):
        return read_protocol(entry)
    raise _NotATrialError(
        "is not a trial: a registry study has 'protocolSection', "
        "and a local protocol has 'criteria' or 'inclusion'"
    )


def _as_fields(entry: object) -> dict[str, object]:
    return entry if isinstance(entry, dict) else {}


def _listed(document: object) -> list[object]:
    for name, value in _as_fields(document).items():
        if name.lower() in _LIST_NAMES and isinstance(value, list):
            return value
    return document if isinstance(document, list) else [document]


def _cleaned(value: object) -> object:
    """Data-frame libraries write null for a missing field, and a cut emoji cannot be stored."""
    if isinstance(value, dict):
        return {_cleaned(name): _cleaned(item) for name, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_cleaned(item) for item in value if item is not None]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _leniently(text: str) -> list[str]:
    """Some programs write NaN, or a raw line break in a string, which strict JSON forbids."""
    try:
        return list(map(json.dumps, _listed(_decode(text))))
    except (ValueError, RecursionError):
        return []


def _salvage(text: str) -> list[str]:
    """The studies of a page that is damaged or cut short, or JSON Lines under the name .json."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    if lines and lines[0].endswith("}") and _first_value(lines[0]) == lines[0]:
        return lines
    starts = [found.start() for found in _STUDY_START.finditer(text)]
    if not starts:
        return [text]
    pieces = [text[start:end] for start, end in pairwise([*starts, len(text)])]
    whole = list(map(_first_value, pieces))
    studies = [study or piece for study, piece in zip(whole, pieces, strict=True)]
    # If every study is whole, the fault lies outside them, and must still be reported.
    return [*studies, pieces[-1][len(studies[-1]) :]] if all(whole) else studies


def _first_value(text: str) -> str | None:
    try:
        return text[: json.JSONDecoder(strict=False).raw_decode(text)[1]]
    except (ValueError, RecursionError):
        return None
