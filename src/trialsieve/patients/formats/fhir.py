"""FHIR R4: bundles, bare arrays, NDJSON and bulk exports.

A reference is resolved only within its own bundle, file or export, and only to one patient.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Raw

from trialsieve.common.errors import InputError, OnError
from trialsieve.common.files import Source
from trialsieve.patients.formats.builder import PAUSE_EVERY, RecordBuilder, gather
from trialsieve.patients.formats.fhir_entries import add_resource, describe_person, spellings
from trialsieve.patients.formats.fhir_types import (
    KINDS,
    Bundle,
    Head,
    Item,
    Person,
    Reference,
    Resource,
)
from trialsieve.patients.formats.json_text import (
    check_json,
    numbered_lines,
    pruned_fields,
    whole_text,
)
from trialsieve.patients.record import AboutNobody, Record

Decoded = TypeVar("Decoded")
_PERSON = re.compile(r"\b(?:Patient|RelatedPerson)/")


class Found(NamedTuple):
    file: str
    place: str
    json: Raw | str
    url: str = ""

    @property
    def name(self) -> str:
        return f"{self.file}, {self.place}" if self.place else self.file


def read_fhir(items: Sequence[Raw], name: str, on_error: OnError) -> Iterator[Record]:
    """The top-level items of one document: a bundle, or resources, entries or bundles."""
    resources = []
    for number, item in enumerate(items, 1):
        found = Found(name, f"item {number}" if len(items) > 1 else "", item)
        entry = _decode(found, Item)
        resources.append(
            found._replace(json=entry.resource, url=entry.full_url) if entry.resource else found
        )
    if len(resources) == 1 and _head(resources[0]).resource_type == "Bundle":
        return _read_bundle(resources[0], on_error)
    return _Scope(name, lambda: resources, on_error).records()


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
    name = bundle.name
    entries = [
        Found(name, f"entry {number}", entry.resource, entry.full_url)
        for number, entry in enumerate(_decode(bundle, Bundle).entry, 1)
        if entry.resource
    ]
    return _Scope(name, lambda: entries, on_error).records()


def _resources_in(sources: Sequence[Source]) -> Iterator[Found]:
    for source in sources:
        if source.suffix == ".json" and "\n{" not in (text := whole_text(source)):
            yield Found(source.name, "", text)
        else:
            yield from (Found(source.name, place, line) for place, line in numbered_lines(source))


def _stands_alone(source: Source) -> bool:
    types = set()
    for found in _resources_in([source]):
        types.add(_type_of(found))
        if "Bundle" in types or ("Patient" in types and not types.isdisjoint(KINDS)):
            return True
    return False


def _head(found: Found) -> Head:
    if isinstance(found.json, str):  # What is Raw was checked with the document that holds it.
        check_json(found.name, found.json)
    return _decode(found, Head)


def _type_of(found: Found) -> str:
    try:
        return _head(found).resource_type
    except InputError:
        return ""  # A scope reports it, once, when it is indexed.


def _decode(found: Found, type: type[Decoded]) -> Decoded:
    try:
        try:
            return msgspec.json.decode(found.json, type=type, strict=False)
        except msgspec.ValidationError:  # FHIR forbids nulls, yet many programs write them.
            pruned = msgspec.json.encode(pruned_fields(msgspec.json.decode(found.json)))
            return msgspec.json.decode(pruned, type=type, strict=False)
    except msgspec.DecodeError as fault:
        is_json = isinstance(fault, msgspec.ValidationError)
        reason = f"is not valid FHIR: {fault}" if is_json else "is not valid JSON"
        raise InputError(found.name, reason) from None


def _name_parts(name: str) -> set[str]:
    return set(re.findall(r"\w\w+", name.lower())) - {"mr", "mrs", "ms", "miss", "dr", "patient"}


class _Scope:
    """Resources that may refer to each other. They are scanned for patients, then for the rest."""

    def __init__(self, name: str, scan: Callable[[], Iterable[Found]], on_error: OnError) -> None:
        self.name, self.scan, self.on_error = name, scan, on_error
        self.builders: dict[int, RecordBuilder] = {}
        self._has_bundles = False
        self._patients: dict[str, int | None] = {}
        """By every way of referring to one. None where two patients answer to it."""
        self._linked: dict[str, Found] = {}
        """Medications and Binaries. Where two answer to one reference, it gives an empty one."""
        self._people: set[int] = set()
        self._first_patients_name: set[str] = set()
        self._has_clinical = False
        for found in scan():
            try:
                self._index(found)
            except InputError as error:
                on_error(error)

    def records(self) -> Iterator[Record]:
        for found in self.scan() if self._has_bundles else ():
            if _type_of(found) == "Bundle":
                try:
                    yield from _read_bundle(found, self.on_error)
                except InputError as error:
                    self.on_error(error)
        if not self.builders and (self._has_clinical or not self._has_bundles):
            reason = "has no Patient resource"
            if self._has_clinical:
                raise InputError(self.name, f"{reason}, so its clinical resources were not used")
            raise AboutNobody(self.name, reason)
        yield from gather(self.builders, self._fill)

    def _index(self, found: Found) -> None:
        head = _head(found)
        type = head.resource_type
        self._has_clinical |= type in KINDS
        self._has_bundles |= type == "Bundle"
        # A bundle is in memory already; the documents of a whole export would not fit.
        if type == "Medication" or (type == "Binary" and isinstance(found.json, Raw)):
            keys = (found.url, f"{type}/{head.id}", f"urn:uuid:{head.id}")
            for key in set(keys) - {"", f"{type}/", "urn:uuid:"}:
                held = self._linked.get(key)
                is_taken = held and _decode(held, Resource) != _decode(found, Resource)
                self._linked[key] = found._replace(json="{}") if is_taken else found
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
        if not number:  # Not the builder's identifiers, which hold relatives' names too.
            own = (*spellings(person.name), *(str(item.value) for item in person.identifier))
            self._first_patients_name = _name_parts(" ".join(own))
        keys = {found.url, *(f"{i.system}|{i.value}" for i in person.identifier)}
        if person.id != "":
            keys |= {f"Patient/{person.id}", f"urn:uuid:{person.id}", str(person.id)}
            if not found.url.startswith("http"):
                keys.add(f"*/Patient/{person.id}")
        for key in keys - {""}:
            self._patients[key] = None if key in self._patients else number

    def _owner(self, subject: Reference | None, url: str) -> int | None:
        if subject is None or not (subject.reference or subject.identifier):
            if len(self.builders) != 1:
                return None
            named = _name_parts(subject.display if subject else "")
            return 0 if named <= self._first_patients_name else None
        if subject.identifier and not subject.reference:
            return self._patients.get(f"{subject.identifier.system}|{subject.identifier.value}")
        target = subject.reference.strip().partition("/_history/")[0]
        target = target.removeprefix("Patient?identifier=")
        if target[:8].lower() == "patient/":
            target = f"Patient/{target[8:]}"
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
                head = _head(found)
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
            if any(self._is_someone_else(focus, builder, found) for focus in resource.focus):
                builder.skip(type, "it is about someone else", source)
                return
            add_resource(builder, type, resource, source, partial(self._resolve, found, resource))
        except InputError as error:
            builder.refuse(type, error)
        except ValueError as fault:  # From one of its dates.
            builder.refuse(type, InputError(source, f"has a field that {fault}"))

    def _is_someone_else(self, focus: Reference, builder: RecordBuilder, found: Found) -> bool:
        """An observation may be of a fetus or a relative. In mCODE its focus is the tumour."""
        if (owner := self._owner(focus, found.url)) is not None:
            return self.builders[owner] is not builder
        return bool(_PERSON.search(focus.reference))

    def _resolve(self, found: Found, resource: Resource, reference: str) -> Resource | None:
        if reference.startswith("#"):
            inner = (_decode(found._replace(json=raw), Resource) for raw in resource.contained)
            return next((drug for drug in inner if str(drug.id) == reference[1:]), None)
        target = reference.partition("/_history/")[0]
        linked = self._linked.get(target) or self._linked.get("/".join(target.split("/")[-2:]))
        return _decode(linked, Resource) if linked else None
