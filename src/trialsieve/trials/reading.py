"""Finding trial records in users' files. Finding is cheap, so that workers can do the parsing."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from trialsieve.common.errors import InputError, OnError, stop
from trialsieve.common.files import find_sources
from trialsieve.common.xml import parse_xml
from trialsieve.trials.api_v2 import Study, read_study
from trialsieve.trials.legacy_xml import read_legacy_study
from trialsieve.trials.model import Trial


class Record(msgspec.Struct, frozen=True):
    name: str
    suffix: str
    content: bytes


def read_trials(
    paths: Path | str | Iterable[Path | str], on_error: OnError = stop
) -> Iterator[Trial]:
    for record in find_records([paths] if isinstance(paths, Path | str) else paths, on_error):
        yield from parse_record(record, on_error)


def find_records(paths: Iterable[Path | str], on_error: OnError = stop) -> Iterator[Record]:
    for source in find_sources(paths, on_error):
        try:
            if source.suffix in (".jsonl", ".ndjson"):
                for number, line in source.lines():
                    yield Record(f"{source.name}, line {number}", ".json", line)
            elif source.suffix in (".xml", ".json"):
                yield Record(source.name, source.suffix, source.read_bytes())
        except InputError as error:
            on_error(error)


def parse_record(record: Record, on_error: OnError = stop) -> Iterator[Trial]:
    try:
        if record.suffix == ".xml":
            yield read_legacy_study(parse_xml(record.content, record.name))
        else:
            yield read_study(msgspec.json.decode(record.content, type=Study))
    except InputError as error:
        on_error(error)
    except ValueError as fault:
        on_error(InputError(record.name, str(fault)))
