"""FHIR R4: bundles, bare arrays, NDJSON and bulk exports.

A reference is resolved only within its own bundle, file or export, and only to one patient.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Raw

from trialsieve.common.errors import InputError, OnError
from trialsieve.common.files import Source
from trialsieve.common.tables import text_lines
from trialsieve.patients.formats.builder import PAUSE_EVERY, RecordBuilder, gather
from trialsieve.patients.formats.fhir_entries import KINDS, add_resource, describe_person
from trialsieve.patients.formats.fhir_types import Bundle, Head, Item, Person, Reference, Resource
from trialsieve.patients.record import Record

Decoded = TypeVar("Decoded")


class Found(NamedTuple):
    file: str
    place: str
    json: Raw | str
    url: str = ""


def read_fhir(items: Sequence[Raw | str], name: str, on_error: OnError) -> Iterator[Record]:
    """The top-level items of one document: a bundle, or resources, entries or bundles."""
    resources: list[Found] = []
    bundles = 0
    for number, item in enumerate(items, 1):
        found = Found(name, f"item {number}" if len(items) > 1 else "", item)
        type = _decode(found, Head).resource_type
        if type == "Bundle":
            bundles += 1
            yield from _read_bundle(found, on_error)
        elif not type and (entry := _decode(found, Item)).resource:
            resources.append(Found(name, found.place, entry.resource, entry.full_url))
        else:
            resources.append(found)
    if resources or not bundles:
        yield from _Scope(name, lambda: resources, on_error).records()


def read_export(sources: Sequence[Source], on_error: OnError) -> Iterator[Record]:
    """The files of one folder, each with a resource to a line or one resource in all.

    A file that mixes patients with other resources stands alone; the rest are one export.
    """
    parts = []
    for source in sources:
        try:
            if _stands_alone(source):
                yield from _Scope(source.name, partial(_resources_in, [source]), on_error).records()
            else:
                parts.append(source)
        except InputError as error:
            on_error(error)
    if parts:
        name = parts[0].name if len(parts) == 1 else parts[0].path.parent.as_posix()
        yield from _Scope(name, partial(_resources_in, parts), on_error).records()


def _read_bundle(bundle: Found, on_error: OnError) -> Iterator[Record]:
    name = ", ".join(filter(None, (bundle.file, bundle.place)))
    entries = [
        Found(name, f"entry {number}", entry.resource, entry.full_url)
        for number, entry in enumerate(_decode(bundle, Bundle).entry, 1)
        if entry.resource
    ]
    scope = _Scope(name, lambda: entries, on_error)
    for inner in scope.bundles:
        yield from _read_bundle(inner, on_error)
    yield from scope.records()


def _resources_in(sources: Sequence[Source]) -> Iterator[Found]:
    for source in sources:
        if source.suffix == ".json" and "\n{" not in (text := source.read_text()):
            yield Found(source.name, "", text)
            continue
        for number, line in enumerate(text_lines(source), 1):
            if line.strip() and not line.startswith("```"):
                yield Found(source.name, f"line {number}", line)


def _stands_alone(source: Source) -> bool:
    types = set()
    for found in _resources_in([source]):
        try:
            types.add(_decode(found, Head).resource_type)
        except InputError:
            continue  # It is reported when the file is read.
        if "Patient" in types and not types.isdisjoint(KINDS):
            return True
    return False


def _decode(found: Found, type: type[Decoded]) -> Decoded:
    where = ", ".join(filter(None, (found.file, found.place)))
    try:
        return msgspec.json.decode(found.json, type=type, strict=False)
    except msgspec.ValidationError as fault:
        raise InputError(where, f"is not valid FHIR: {fault}") from None
    except msgspec.DecodeError:
        raise InputError(where, "is not valid JSON") from None


class _Scope:
    """Resources that may refer to each other. They are scanned for patients, then for the rest."""

    def __init__(self, name: str, scan: Callable[[], Iterable[Found]], on_error: OnError) -> None:
        self.name, self.scan, self.on_error = name, scan, on_error
        self.builders: dict[int, RecordBuilder] = {}
        self.bundles: list[Found] = []
        self._patients: dict[str, int | None] = {}
        """By every way of referring to one. None where two patients answer to it."""
        self._drugs: dict[str, Resource] = {}
        self._people: set[int] = set()
        self._has_clinical = False
        for found in scan():
            try:
                self._index(found)
            except InputError as error:
                on_error(error)

    def records(self) -> Iterator[Record]:
        if not self.builders and (self._has_clinical or not self.bundles):
            raise NoPatient(self.name, self._has_clinical)
        return gather(self.builders, self._fill)

    def _index(self, found: Found) -> None:
        head = _decode(found, Head)
        type = head.resource_type
        self._has_clinical |= type in KINDS
        if type == "Bundle":
            self.bundles.append(found)
        elif type == "Medication":
            keys = (found.url, f"Medication/{head.id}", f"urn:uuid:{head.id}")
            self._drugs |= dict.fromkeys(keys, _decode(found, Resource))
        elif type == "Patient":
            self._add_patient(found, _decode(found, Person))

    def _add_patient(self, found: Found, person: Person) -> None:
        content = hash((found.url, msgspec.json.encode(person)))
        if content in self._people:  # Paged results repeat a resource.
            return
        self._people.add(content)
        number = len(self.builders)
        id = str(person.id) or PurePosixPath(self.name).name.partition(".")[0]
        self.builders[number] = builder = RecordBuilder(id, f"{found.file}#Patient/{person.id}")
        describe_person(builder, person)
        keys = {found.url, *(f"{i.system}|{i.value}" for i in person.identifier)}
        if person.id != "":
            keys |= {f"Patient/{person.id}", f"urn:uuid:{person.id}", str(person.id)}
            if not found.url.startswith("http"):
                keys.add(f"*/Patient/{person.id}")
        for key in keys - {""}:
            self._patients[key] = None if key in self._patients else number

    def _owner(self, subject: Reference | None, url: str) -> int | None:
        if subject is None or not (subject.reference or subject.identifier):
            return 0 if len(self.builders) == 1 else None
        if subject.identifier and not subject.reference:
            return self._patients.get(f"{subject.identifier.system}|{subject.identifier.value}")
        target = subject.reference.partition("/_history/")[0].removeprefix("Patient?identifier=")
        # A relative reference is to the server of the resource that makes it.
        server = url.rsplit("/", 2)[0] if url.startswith("http") else ""
        elsewhere = "/".join(["*", *target.split("/")[-2:]]) if "://" in target else ""
        keys = (key for key in (f"{server}/{target}", target, elsewhere) if key in self._patients)
        return self._patients.get(next(keys, ""))

    def _fill(self, builders: Mapping[int, RecordBuilder]) -> Iterator[None]:
        strays = 0
        for count, found in enumerate(self.scan(), 1):
            if count % PAUSE_EVERY == 0:
                yield
            try:
                head = _decode(found, Head)
            except InputError:
                continue  # The first scan reported it.
            subject = head.patient or (
                head.subject if isinstance(head.subject, Reference) else None
            )
            is_read = head.resource_type in KINDS
            if not (is_read or subject):
                continue
            owner = self._owner(subject, found.url)
            if owner is None:
                strays += is_read
            elif builder := builders.get(owner):
                self._add(builder, head, found)
        if strays:
            count_is = "1 resource points" if strays == 1 else f"{strays} resources point"
            warning = f"{self.name}: {count_is} at a patient who is missing or not unique; not used"
            for builder in builders.values():
                builder.warnings.append(warning)
                builder.skip(
                    "resources", "they point at a patient who is not in the file", self.name, strays
                )

    def _add(self, builder: RecordBuilder, head: Head, found: Found) -> None:
        type = head.resource_type
        if type not in KINDS:
            builder.skip(type, "this type of resource is not read", found.file)
            return
        source = f"{found.file}#{type}/{head.id}" if head.id else f"{found.file}#{found.place}"
        try:
            resource = _decode(found, Resource)
            add_resource(builder, type, resource, source, partial(self._drug, found, resource))
        except InputError as error:
            builder.skip(type, error.reason, source)
            builder.warnings.append(f"{error}; not used")

    def _drug(self, found: Found, resource: Resource, reference: str) -> Resource | None:
        if reference.startswith("#"):
            inner = (_decode(found._replace(json=raw), Resource) for raw in resource.contained)
            return next((drug for drug in inner if str(drug.id) == reference[1:]), None)
        return self._drugs.get(reference) or self._drugs.get("/".join(reference.split("/")[-2:]))


class NoPatient(InputError):
    """FHIR with no Patient resource. Synthea's files of hospitals are such, and do no harm."""

    def __init__(self, source: str, has_clinical: bool) -> None:
        reason = "has no Patient resource"
        super().__init__(
            source, f"{reason}, so its clinical resources were not used" if has_clinical else reason
        )
        self.is_harmless = not has_clinical
