"""Which reader a file needs, and which files belong together."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import msgspec
from msgspec import Raw

from trialsieve.common.errors import InputError, OnError
from trialsieve.common.files import Source
from trialsieve.common.tables import TABLE_SUFFIXES, text_lines
from trialsieve.patients.formats.documents import read_document
from trialsieve.patients.record import Entry, Record

Job = tuple[Source, Callable[[], Iterator[Record]]]
"""The first file of a group, and what reads the group."""

_DOCUMENTS = (".txt", ".text", ".md", ".markdown", ".html", ".htm", ".pdf", ".docx", ".note", "")
_LINES = (".ndjson", ".jsonl")
_UNREAD = {".doc": "DOCX", ".rtf": "DOCX", ".odt": "DOCX", ".xls": "XLSX", ".ods": "XLSX"}
_IMAGES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".heic")
_ABOUT_THE_FOLDER = frozenset(["readme", "license", "licence", "notice", "manifest", "log"])
_FENCE = re.compile(r"\A\s*```\w*\n|\n```\s*\Z")


class _Typed(msgspec.Struct, rename="camel"):
    resource_type: str = ""
    resource: Raw = Raw()


def plan_reading(sources: Sequence[Source], field: str, on_error: OnError) -> list[Job]:
    """In the order of the files. The tables of an export make one job."""
    from trialsieve.patients.formats import omop

    sources = [
        s for s in sources if s.named_by_user or s.path.stem.lower() not in _ABOUT_THE_FOLDER
    ]
    databases = {omop.folder_of(source) for source in sources if omop.is_person_table(source)}
    jobs: list[Job] = []
    groups: dict[tuple[str, str], list[Source]] = {}
    for source in sources:
        if omop.table_name(source) and omop.folder_of(source) in databases:
            key, read = ("omop", omop.folder_of(source)), omop.read_omop
        elif _is_part_of_export(source):
            from trialsieve.patients.formats.fhir import read_export

            key, read = ("fhir", source.path.parent.as_posix()), read_export
        else:
            jobs.append((source, partial(_read_file, source, field, on_error)))
            continue
        if key not in groups:
            jobs.append((source, partial(read, groups.setdefault(key, []), on_error)))
        groups[key].append(source)
    return jobs


def _is_part_of_export(source: Source) -> bool:
    """FHIR with a resource to a line, or a single resource that is not a bundle."""
    if source.suffix not in (*_LINES, ".json"):
        return False
    try:
        with source.open() as stream:
            head = stream.read(4096).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    except InputError:
        return False  # Reading it names the fault.
    if source.suffix == ".json":
        found = re.search(rb'\A\{[^{\[]*"resourceType"\s*:\s*"(\w+)"', head)
        return bool(found and found[1].lower() != b"bundle")
    return b'"resourceType"' in head or (not head and not source.named_by_user)


def _read_file(source: Source, field: str, on_error: OnError) -> Iterator[Record]:
    from trialsieve.patients.formats import omop, rows

    suffix = source.suffix
    if suffix == ".parquet" or (omop.is_cdm_table(source) and suffix in TABLE_SUFFIXES):
        raise InputError(
            source.name,
            "looks like one table of an OMOP export; pass the folder that has its person table",
        )
    if suffix in TABLE_SUFFIXES:
        return rows.read_spreadsheet(source, on_error)
    if suffix in _LINES:
        return _read_json_lines(source, on_error)
    if suffix == ".json":
        return _read_json(_text(source), source, on_error)
    if suffix in (".yaml", ".yml"):
        return _read_yaml(source, on_error)
    if suffix in (".xml", ".cda", ".ccda", ".ccd"):
        return _read_xml(source.read_bytes(), source, field, on_error)
    if suffix in _UNREAD:
        raise InputError(
            source.name, f"is in a format that is not read; save it as {_UNREAD[suffix]}"
        )
    if suffix in _IMAGES:
        raise InputError(source.name, "is a picture with no text; run OCR on it first")
    if suffix not in (*_DOCUMENTS, ".topics") and suffix[1:].isalpha() and not source.named_by_user:
        raise InputError(
            source.name, "is not in a known format; name it on its own to read it as a note"
        )
    return _read_note(source, field, on_error)


def _read_note(source: Source, field: str, on_error: OnError) -> Iterator[Record]:
    """Or what a text file turns out to hold, whatever its name."""
    from trialsieve.patients.formats.topics import read_sigir_topics

    text, warnings = read_document(source)
    start = text.lstrip()[:2000]
    if re.match(r'\[?\s*\{\s*"', start):
        return _read_json(text, source, on_error)
    if re.match(r"(?i)<TOP>", start):
        return read_sigir_topics(text, source.name)
    if re.match(r"<(?:\?xml|topics|ClinicalDocument)", start):
        return _read_xml(re.sub(r"\A\s*<\?xml[^>]*>", "", text).encode(), source, field, on_error)
    entry = Entry(text, source.name)
    return iter(
        [Record(id=source.path.stem, entries=(entry,), source=source.name, warnings=warnings)]
    )


def _read_xml(content: bytes, source: Source, field: str, on_error: OnError) -> Iterator[Record]:
    from trialsieve.common.xml import parse_xml
    from trialsieve.patients.formats.ccda import read_ccda
    from trialsieve.patients.formats.topics import read_trec_topics

    root = parse_xml(content, source.name)
    if root.tag == "{urn:hl7-org:v3}ClinicalDocument":
        return iter([read_ccda(root, source.name, source.path.stem)])
    if root.tag in ("topics", "topic"):
        return read_trec_topics(root, source.name, field, on_error)
    if "hl7.org/fhir" in str(root.tag):
        raise InputError(source.name, "is FHIR in XML; export it as JSON")
    raise InputError(source.name, "is XML, but not a C-CDA document or a file of TREC topics")


def _text(source: Source) -> str:
    text = _FENCE.sub("", source.read_text())
    if not text.strip():
        raise InputError(source.name, "is empty")
    return text


def _read_json(text: str, source: Source, on_error: OnError) -> Iterator[Record]:
    try:
        items: Sequence[Raw] = (
            msgspec.json.decode(text, type=list[Raw])
            if text.lstrip().startswith("[")
            else [msgspec.json.decode(text, type=Raw)]
        )
    except msgspec.DecodeError as fault:
        if "trailing characters" in str(fault) and source.suffix == ".json":
            return _read_json_lines(source, on_error)
        raise InputError(source.name, f"is not valid JSON: {fault}") from None
    if items and _is_fhir(items[0]):
        from trialsieve.patients.formats.fhir import read_fhir

        return read_fhir(items, source.name, on_error)
    return _read_objects(
        [(f"item {n}" if len(items) > 1 else "", item) for n, item in enumerate(items, 1)],
        source,
        on_error,
    )


def _is_fhir(item: Raw | str) -> bool:
    try:
        typed = msgspec.json.decode(item, type=_Typed)
    except msgspec.DecodeError:
        return False
    return bool(typed.resource_type or typed.resource)


def _read_json_lines(source: Source, on_error: OnError) -> Iterator[Record]:
    def lines() -> Iterator[tuple[str, str]]:
        numbered = enumerate(text_lines(source), 1)
        return (
            (f"line {n}", line)
            for n, line in numbered
            if line.strip() and not line.startswith("```")
        )

    _, first = next(lines(), ("", ""))
    if first.lstrip().startswith("[") and source.suffix in _LINES:
        return _read_json(_text(source), source, on_error)
    if _is_fhir(first):
        from trialsieve.patients.formats.fhir import read_export

        return read_export([source], on_error)
    return _read_objects(lines(), source, on_error)


def _read_objects(
    items: Iterable[tuple[str, Raw | str]], source: Source, on_error: OnError
) -> Iterator[Record]:
    found = False
    for place, item in items:
        found = True
        try:
            yield from _read_object(item, source, place, on_error)
        except InputError as error:
            on_error(error)
    if not found:
        raise InputError(source.name, "is empty")


def _read_object(
    item: Raw | str, source: Source, place: str, on_error: OnError
) -> Iterator[Record]:
    from trialsieve.patients.formats.phenopackets import is_phenopacket, read_phenopackets
    from trialsieve.patients.formats.rows import read_object

    name = f"{source.name}, {place}" if place else source.name
    id = f"{source.path.stem}-{place.split()[-1]}" if place else source.path.stem
    try:  # Unlike msgspec, this takes the NaN that data frames write for an empty cell.
        fields = json.loads(item if isinstance(item, str) else bytes(item))
        # Text that was cut in the middle of an emoji could not be written out again.
        fields = json.loads(json.dumps(fields, ensure_ascii=False).encode(errors="replace"))
    except ValueError:
        raise InputError(name, "is not valid JSON") from None
    if not isinstance(fields, dict):
        raise InputError(name, "is not an object with named fields")
    if is_phenopacket(fields):
        return read_phenopackets(fields, name, id, on_error)
    lists = [
        value
        for value in fields.values()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if any(
        key.lower() in ("patients", "records", "rows", "data") and value in lists
        for key, value in fields.items()
    ):
        raise InputError(name, "wraps a list of patients in an object; save the list itself")
    return iter([read_object(fields, id, name)])


def _read_yaml(source: Source, on_error: OnError) -> Iterator[Record]:
    from trialsieve.common.plain_yaml import load_documents

    documents = load_documents(_text(source), source.name)
    items = [
        item
        for document in documents
        for item in (document if isinstance(document, list) else [document])
    ]
    return _read_json(msgspec.json.encode(items).decode(), source, on_error)
