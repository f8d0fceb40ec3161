"""Patients from users' files, whatever their format."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from trialsieve.common.errors import InputError, OnError, stop
from trialsieve.common.files import Source, find_sources, unpack
from trialsieve.patients.formats.detection import Job, plan_reading
from trialsieve.patients.model import Patient
from trialsieve.patients.record import AboutNobody, Record

Paths = Path | str | Iterable[Path | str]


def read_patients(
    path: Paths,
    *,
    as_of: date | None = None,
    on_error: OnError = stop,
    field: str = "description",
    one_patient: bool = False,
) -> Iterator[Patient]:
    """Every patient in the files, folders or archives, each with an ID of its own.

    `field` picks the text of a TREC CDS topic. `one_patient` says that all the files are about the
    same person; without it, nothing is ever merged.
    """
    for record in find_records(path, on_error, field=field, one_patient=one_patient):
        try:
            yield record.read(as_of)
        except InputError as error:
            on_error(error)


def find_records(
    paths: Paths, on_error: OnError = stop, *, field: str = "description", one_patient: bool = False
) -> Iterator[Record]:
    """The cheap half of `read_patients`: `Record.read` does the rest, in any process."""
    sources: dict[tuple[Path, int], Source] = {}
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        faults: list[InputError] = []
        found = list(find_sources([path], faults.append))
        for fault in faults or ([] if found else [InputError(str(path), "has no files in it")]):
            on_error(fault)
        # A file that is named twice is still one file, but an archive may hold two of one name.
        copies: Counter[str] = Counter()
        for source in found:
            copies[source.name] += 1
            sources.setdefault((Path(source.name).absolute(), copies[source.name]), source)
    yield from _records(list(sources.values()), on_error, field, one_patient)


def records_in(
    sources: Iterable[Source],
    on_error: OnError = stop,
    *,
    field: str = "description",
    one_patient: bool = False,
) -> Iterator[Record]:
    """As `find_records`, for files in memory, such as uploads. Archives are opened."""
    members: list[Source] = []
    for source in sources:
        try:
            members += unpack(source)
        except InputError as error:
            on_error(error)
    yield from _records(members, on_error, field, one_patient)


def _records(
    sources: Sequence[Source], on_error: OnError, field: str, one_patient: bool
) -> Iterator[Record]:
    jobs = plan_reading(sources, field, on_error)
    records = _with_distinct_ids(jobs, on_error)
    if not one_patient:
        yield from records
    elif parts := list(records):
        from trialsieve.patients.merging import merge_records

        try:
            yield merge_records(parts)
        except InputError as error:
            on_error(error)


def _with_distinct_ids(jobs: Sequence[Job], on_error: OnError) -> Iterator[Record]:
    labels = _file_labels([source for source, _ in jobs])
    taken: Counter[str] = Counter()
    for (source, read), label in zip(jobs, labels, strict=True):
        own: set[str] = set()
        try:
            for record in read():
                id = " ".join(record.id.split())
                if id == source.path.stem:
                    id = label
                elif id in taken and id not in own:
                    id = f"{label}/{id}"
                while taken[id]:
                    taken[id] += 1
                    id = f"{id}#{taken[id]}"
                taken[id] += 1
                own.add(id)
                yield replace(record, id=id)
        except InputError as error:
            if source.named_by_user or len(jobs) == 1 or not isinstance(error, AboutNobody):
                on_error(error)


def _file_labels(sources: Sequence[Source]) -> list[str]:
    """Each file's stem, with as many folders before it as tell it from the others."""
    paths = [source.path for source in sources]
    labels = [path.stem for path in paths]
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        counts = Counter(labels)
        for index, path in enumerate(paths):
            if counts[labels[index]] > 1:
                folders = [part for part in path.parts[:-1] if part != "/"][-depth:]
                labels[index] = "/".join([*folders, path.stem])
    stems = Counter((path.parent, path.stem) for path in paths)
    return [
        label if stems[path.parent, path.stem] == 1 else path.name
        for label, path in zip(labels, paths, strict=True)
    ]
