"""Which reader a file needs, and which files belong together.

A reader is imported when it is needed, so that a command that is given a note starts fast.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from trialsieve.common.errors import InputError, OnError
from trialsieve.common.files import Source
from trialsieve.common.tables import TABLE_SUFFIXES
from trialsieve.patients.formats.documents import read_document
from trialsieve.patients.formats.omop_files import (
    folder_of,
    is_omop_table,
    is_person_table,
    table_name,
)
from trialsieve.patients.record import Record

Job = tuple[Source, Callable[[], Iterator[Record]]]
"""The first file of a group, and what reads the group."""

_DOCUMENTS = (".txt", ".text", ".md", ".markdown", ".html", ".htm", ".pdf", ".docx", ".note", "")
_LINES = (".ndjson", ".jsonl")
_YAML = (".yaml", ".yml")
_XML = (".xml", ".cda", ".ccda", ".ccd")
_UNREAD = {".doc": "DOCX", ".rtf": "DOCX", ".odt": "DOCX", ".xls": "XLSX", ".ods": "XLSX"}
_IMAGES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".heic")
_ABOUT_THE_FOLDER = frozenset(["readme", "license", "licence", "notice", "manifest", "log"])


def plan_reading(sources: Sequence[Source], field: str, on_error: OnError) -> list[Job]:
    """In the order of the files. The tables of an export make one job."""
    sources = [
        s for s in sources if s.named_by_user or s.path.stem.lower() not in _ABOUT_THE_FOLDER
    ]
    databases = {folder_of(source) for source in sources if is_person_table(source)}
    jobs: list[Job] = []
    groups: dict[tuple[str, str], list[Source]] = {}
    for source in sources:
        if table_name(source) and folder_of(source) in databases:
            from trialsieve.patients.formats.omop import read_omop

            key, read = ("omop", folder_of(source)), read_omop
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
    if not head:
        return not source.named_by_user
    return b'"resourceType"' in head and not head.startswith(b"[")


def _read_file(source: Source, field: str, on_error: OnError) -> Iterator[Record]:
    suffix = source.suffix
    if reason := _why_unread(source):
        raise InputError(source.name, reason)
    if suffix in TABLE_SUFFIXES:
        from trialsieve.patients.formats.rows import read_spreadsheet

        return read_spreadsheet(source, on_error)
    if suffix in _XML:
        return _read_xml(source.read_bytes(), source, field, on_error)
    if suffix not in (".json", *_LINES, *_YAML):
        return _read_note(source, field, on_error)

    from trialsieve.patients.formats.json_text import whole_text
    from trialsieve.patients.formats.objects import read_json, read_json_lines, read_yaml

    if suffix == ".json":
        return read_json(whole_text(source), source, on_error)
    return (read_yaml if suffix in _YAML else read_json_lines)(source, on_error)


def _why_unread(source: Source) -> str:
    suffix = source.suffix
    if is_omop_table(source):
        return "looks like one table of an OMOP export; pass the folder that has its person table"
    if suffix in _UNREAD:
        return f"is in a format that is not read; save it as {_UNREAD[suffix]}"
    if suffix in _IMAGES:
        return "is a picture with no text; run OCR on it first"
    known = (*_DOCUMENTS, *TABLE_SUFFIXES, *_LINES, *_YAML, *_XML, ".json", ".topics")
    if suffix not in known and suffix[1:].isalpha() and not source.named_by_user:
        return "is not in a known format; name it on its own to read it as a note"
    return ""


def _read_note(source: Source, field: str, on_error: OnError) -> Iterator[Record]:
    """Or what a text file turns out to hold, whatever its name."""
    text, warnings = read_document(source)
    if re.match(r'\s*+\[?\s*+\{\s*"', text):
        from trialsieve.patients.formats.objects import read_json

        return read_json(text, source, on_error)
    if re.match(r"(?i)\s*<TOP>", text):
        from trialsieve.patients.formats.topics import read_sigir_topics

        return read_sigir_topics(text, source.name)
    if re.match(r"\s*<(?:\?xml|topics|ClinicalDocument)", text):
        return _read_xml(re.sub(r"\A\s*<\?xml[^>]*>", "", text).encode(), source, field, on_error)
    return iter([replace(Record.of_note(source.path.stem, text, source.name), warnings=warnings)])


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
