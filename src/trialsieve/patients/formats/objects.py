"""JSON, JSON Lines and YAML files, whose objects may be FHIR, Phenopackets or plain rows."""

import json
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec import Raw

from trialsieve.common.errors import InputError, OnError
from trialsieve.common.files import Source
from trialsieve.patients.formats.fhir import read_export, read_fhir
from trialsieve.patients.formats.json_text import check_json, numbered_lines, whole_text
from trialsieve.patients.record import Record

_LIST_NAMES = ("patients", "records", "rows", "data")
_MOST_FAULTS_AT_START = 100


class _Typed(msgspec.Struct, rename="camel"):
    resource_type: str = ""
    resource: Raw = Raw()


def read_json(text: str, source: Source, on_error: OnError) -> Iterator[Record]:
    check_json(source.name, text)
    try:
        items: Sequence[Raw] = (
            msgspec.json.decode(text, type=list[Raw])
            if text.lstrip().startswith("[")
            else [msgspec.json.decode(text, type=Raw)]
        )
    except msgspec.DecodeError as fault:
        if "trailing characters" in str(fault) and source.suffix == ".json":
            return read_json_lines(source, on_error)
        raise InputError(source.name, f"is not valid JSON: {fault}") from None
    if items and _is_fhir(items[0]):
        return read_fhir(items, source.name, on_error)
    placed = ((f"item {n}" if len(items) > 1 else "", item) for n, item in enumerate(items, 1))
    return _read_objects(placed, source, on_error)


def read_json_lines(source: Source, on_error: OnError) -> Iterator[Record]:
    place, first = next(numbered_lines(source), ("", ""))
    if first.lstrip().startswith("[") and source.suffix != ".json":
        return read_json(whole_text(source), source, on_error)
    check_json(f"{source.name}, {place}", first)
    if _is_fhir(first):
        return read_export([source], on_error)
    return _read_objects(numbered_lines(source), source, on_error)


def read_yaml(source: Source, on_error: OnError) -> Iterator[Record]:
    from trialsieve.common.plain_yaml import load_documents

    items = [
        item
        for document in load_documents(whole_text(source), source.name)
        for item in (document if isinstance(document, list) else [document])
    ]
    return read_json(msgspec.json.encode(items).decode(), source, on_error)


def _is_fhir(item: Raw | str) -> bool:
    try:
        typed = msgspec.json.decode(item, type=_Typed)
    except msgspec.DecodeError:
        return False
    return bool(typed.resource_type or typed.resource)


def _read_objects(
    items: Iterable[tuple[str, Raw | str]], source: Source, on_error: OnError
) -> Iterator[Record]:
    count = faults = 0
    for count, (place, item) in enumerate(items, 1):
        try:
            yield from _read_object(item, source, place, on_error)
        except InputError as error:
            on_error(error)
            faults += 1
        if faults == count == _MOST_FAULTS_AT_START:
            raise InputError(source.name, f"has no patient in its first {count} items; not read on")
    if not count:
        raise InputError(source.name, "is empty")


def _read_object(
    item: Raw | str, source: Source, place: str, on_error: OnError
) -> Iterator[Record]:
    from trialsieve.patients.formats.phenopackets import is_phenopacket, read_phenopackets
    from trialsieve.patients.formats.rows import read_object

    name = f"{source.name}, {place}" if place else source.name
    id = f"{source.path.stem}-{place.split()[-1]}" if place else source.path.stem
    text = item if isinstance(item, str) else bytes(item).decode()
    check_json(name, text)
    try:  # Unlike msgspec, this takes the NaN that data frames write for an empty cell.
        fields = json.loads(text)
        if "\\ud" in text.lower():  # Half an emoji could not be written out again.
            fields = json.loads(json.dumps(fields, ensure_ascii=False).encode(errors="replace"))
    except ValueError:
        raise InputError(name, "is not valid JSON") from None
    if not isinstance(fields, dict):
        raise InputError(name, "is not an object with named fields")
    if is_phenopacket(fields):
        return read_phenopackets(fields, name, id, on_error)
    lists = (value for key, value in fields.items() if key.lower() in _LIST_NAMES)
    if any(isinstance(value, list) and value and isinstance(value[0], dict) for value in lists):
        raise InputError(name, "wraps a list of patients in an object; save the list itself")
    return iter([read_object(fields, id, name)])
