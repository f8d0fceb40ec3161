"""One FHIR resource as entries of a record."""

import binascii
from base64 import b64decode
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

from msgspec.structs import replace

from trialsieve.clinical.times import Interval, shift
from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.patients.formats.builder import RecordBuilder
from trialsieve.patients.formats.documents import read_document
from trialsieve.patients.formats.fhir_types import (
    KINDS,
    Attachment,
    Concept,
    Contact,
    Dosage,
    Extension,
    Identifier,
    Name,
    Period,
    Person,
    Quantity,
    Resource,
    Result,
)
from trialsieve.patients.formats.fields import daily_dose, day_of, minute_of
from trialsieve.patients.model import Address
from trialsieve.patients.record import Code, Entry, EntryKind, State
from trialsieve.patients.terms import answer_in_words, variant_in_words

Item = TypeVar("Item")
Resolve = Callable[[str], Resource | None]
"""Gives the Medication or the Binary that a reference points at."""

_VOID = frozenset(
    ["entered-in-error", "cancelled", "revoked", "not-done", "superseded", "registered", "refuted"]
)
_CLINICAL_STATES = {
    "active": State.ACTIVE, "recurrence": State.ACTIVE, "relapse": State.ACTIVE,
    "remission": State.REMISSION, "resolved": State.RESOLVED, "inactive": State.RESOLVED,
}  # fmt: skip
_UNCONFIRMED = frozenset(["unconfirmed", "provisional", "differential"])
_STATUSES = _VOID.union(_UNCONFIRMED, _CLINICAL_STATES)
_TREATMENT_STATES = {
    "active": State.ACTIVE, "in-progress": State.ACTIVE, "completed": State.ENDED,
    "stopped": State.ENDED, "on-hold": State.ENDED, "intended": State.PLANNED,
    "draft": State.PLANNED, "preparation": State.PLANNED, "not-taken": State.ABSENT,
}  # fmt: skip
_SUFFIXES = {
    "text/plain": ".txt", "": ".txt", "text/markdown": ".md", "text/html": ".html",
    "application/xhtml+xml": ".html", "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
}  # fmt: skip
_GENE, _VARIANT_NAME = "48018-6", "81252-9"
# Amino acid change, DNA change, variant name, type of change, origin, clinical significance.
_VARIANT_PARTS = ("48005-3", "48004-6", _VARIANT_NAME, "48019-4", "48002-0", "53037-8")
_PER_DAY = {"h": 24, "d": 1, "wk": 1 / 7}
_INTERPRETATIONS = {
    "pos": "positive", "neg": "negative", "det": "detected", "nd": "not detected", "n": "normal",
    "h": "elevated", "l": "low",
}  # fmt: skip


def describe_person(builder: RecordBuilder, person: Person) -> None:
    try:
        builder.born = day_of(person.birth_date)
    except ValueError as fault:
        builder.warnings.append(f"{builder.source}: birthDate {fault}")
    at_birth = _extension(person.extension, "birthsex")
    builder.sex = (
        at_birth.value_code if at_birth and at_birth.value_code in ("F", "M") else person.gender
    )
    builder.deceased = person.deceased_boolean or bool(person.deceased_date_time)
    builder.identifiers += spellings(person.name)
    contacts: list[Contact | str] = _listed(person.contact)
    for contact in contacts:
        builder.identifiers += spellings(contact if isinstance(contact, str) else contact.name)
    telecoms: list[Identifier | str] = _listed(person.telecom)
    items = (*person.identifier, *telecoms)
    numbers = (item if isinstance(item, str) else str(item.value) for item in items)
    builder.identifiers += [number for number in numbers if any(map(str.isdigit, number))]
    if place := next((place for place in person.address if place.use != "old"), None):
        point = _extension(place.extension, "geolocation")
        degrees = {part.url: part.value_decimal for part in point.extension} if point else {}
        builder.address = Address(
            place.city, place.state, place.postal_code, place.country,
            degrees.get("latitude"), degrees.get("longitude"),
        )  # fmt: skip


def spellings(names: list[Name] | Name | str) -> list[str]:
    if isinstance(names, str):
        return [names]
    parts = ((name.text, *_listed(name.family), *_listed(name.given)) for name in _listed(names))
    return list(chain.from_iterable(parts))


def add_resource(
    builder: RecordBuilder, type: str, resource: Resource, source: str, resolve: Resolve
) -> None:
    verification = _status(resource.verification_status)
    statuses = map(
        _status, (resource.status, resource.doc_status, resource.clinical_status, verification)
    )
    void = next((status for status in statuses if status in _VOID), None)
    if void or resource.do_not_perform:
        builder.skip(type, f"marked {void or 'do not perform'}", source)
        return
    kind = KINDS[type]
    entry = _dated(resource, Entry("", source, kind), builder.born)
    if kind is EntryKind.NOTE:
        _add_documents(builder, type, resource, entry, resolve)
        return
    if kind is EntryKind.OBSERVATION:
        entries = list(_observations(resource, entry))
    elif kind is EntryKind.FAMILY:
        relative = resource.relationship.label if resource.relationship else ""
        entries = [
            replace(_named(entry, item.code), detail=relative) for item in resource.condition
        ]
    elif kind in (EntryKind.DRUG, EntryKind.PROCEDURE):
        entries = [_treatment(type, resource, entry, resolve)]
    else:
        entries = [_condition(resource, entry, verification)]
    for found in entries:
        builder.add(found)
    if not entries:
        builder.skip(type, "no result, or only a code that is not known", source)


def _listed(value: list[Item] | Item) -> list[Item]:
    return value if isinstance(value, list) else [value]


def _status(status: Concept | str | None) -> str:
    """FHIR's own word for it, which may stand after another system's code, or only in the text."""
    if not isinstance(status, Concept):
        return "-".join(status.lower().replace("_", " ").split()) if status else ""
    words = [*(_status(str(coding.code)) for coding in status.coding), _status(status.label)]
    return next((word for word in words if word in _STATUSES), words[0])


def _extension(extensions: list[Extension], name: str) -> Extension | None:
    return next((found for found in extensions if found.url.endswith(name)), None)


def _named(entry: Entry, concept: Concept | None) -> Entry:
    if concept is None:
        return entry
    codes = tuple(Code(c.system, str(c.code)) for c in concept.coding if c.code != "")
    return replace(entry, text=concept.label or entry.text, codes=entry.codes + codes)


def _words(concept: Concept | None) -> str:
    if concept is None:
        return ""
    codes = [str(coding.code) for coding in concept.coding]
    # Staging systems use the stage itself as its code.
    plain = (code for code in codes if len(code) <= 6 and not (code.isdecimal() and len(code) > 1))
    known = next(filter(None, map(answer_in_words, codes)), "")
    return known or concept.label or next(plain, "")


def _dated(resource: Resource, entry: Entry, born: Interval | None) -> Entry:
    period = (
        resource.effective_period or resource.performed_period or resource.onset_period or Period()
    )
    instant = (
        resource.effective_date_time or resource.performed_date_time or resource.onset_date_time
        or resource.occurrence_date_time or resource.effective_instant
    )  # fmt: skip
    began = day_of(instant or period.start)
    age = resource.onset_age
    if born and age and age.value is not None and age.code in ("a", "") and 0 <= age.value < 150:
        began = Interval(
            shift(born.earliest, age.value, "year"), shift(born.latest, age.value + 1, "year")
        )
    abated = resource.abatement_date_time or (resource.abatement_period or Period()).end
    recorded = (
        resource.recorded_date or resource.date_asserted or resource.authored_on
        or resource.date_written or resource.date or resource.issued
    )  # fmt: skip
    ended = day_of(abated if resource.onset_period else abated or period.end)
    minute = minute_of(instant or period.start or recorded)
    return replace(entry, began=began, ended=ended, recorded=day_of(recorded), minute=minute)


def _condition(resource: Resource, entry: Entry, verification: str) -> Entry:
    status = _status(resource.clinical_status)
    has_abated = (
        resource.abatement_string or resource.abatement_age or resource.abatement_range
        or resource.abatement_boolean
    )  # fmt: skip
    state = _CLINICAL_STATES.get(status, State.RESOLVED if has_abated else State.UNSTATED)
    if verification in _UNCONFIRMED:
        state = State.SUSPECTED
    histology = _extension(resource.extension, "histology-morphology-behavior")
    stages = [_words(stage.summary) for stage in _listed(resource.stage)]
    details = [
        _words(resource.severity),
        _words(histology.value_codeable_concept) if histology else "",
        "relapsed" if status in ("recurrence", "relapse") else "",
        *(stage if "stage" in stage.lower() else f"stage {stage}" for stage in stages if stage),
    ]
    return replace(
        _named(entry, resource.code), state=state, detail=", ".join(filter(None, details))
    )


def _treatment(type: str, resource: Resource, entry: Entry, resolve: Resolve) -> Entry:
    state = _TREATMENT_STATES.get(_status(resource.status), State.UNSTATED)
    is_request = type == "ServiceRequest" or resource.intent in ("plan", "proposal")
    if is_request and state is not State.ENDED:
        state = State.PLANNED
    entry = _named(
        entry, resource.medication_codeable_concept or resource.vaccine_code or resource.code
    )
    if type == "Immunization" and entry.text and "vaccine" not in entry.text.lower():
        entry = replace(entry, text=f"{entry.text} vaccine")
    if reference := resource.medication_reference:
        drug = resolve(reference.reference) or Resource()
        parts = (part.item_codeable_concept for part in drug.ingredient)
        label = reference.display or " / ".join(part.label for part in parts if part)
        entry = _named(replace(entry, text=label), drug.code)
        if not (entry.text or entry.codes):
            raise InputError(entry.source, "points at a Medication that is missing or has no name")
    dosage = next(iter(resource.dosage_instruction or _listed(resource.dosage)), None)
    bounds = (dosage.timing.repeat.bounds_period if dosage else None) or Period()
    began, ended = entry.began or day_of(bounds.start), entry.ended or day_of(bounds.end)
    if type in ("MedicationRequest", "MedicationOrder") and state is not State.PLANNED:
        began = began or entry.recorded
    is_event = type in ("MedicationAdministration", "Immunization", "Procedure")
    if is_event and state in (State.ENDED, State.UNSTATED):
        state, ended = State.ENDED, ended or began
    return replace(
        entry, state=state, began=began, ended=ended, detail=_dose(dosage) if dosage else ""
    )


def _dose(dosage: Dosage) -> str:
    amount = dosage.dose or next((part.dose_quantity for part in dosage.dose_and_rate), None)
    repeat, dose = dosage.timing.repeat, dosage.text
    if amount and amount.value and (unit := amount.unit or amount.code) and "g" in unit:
        periods_a_day = _PER_DAY.get(repeat.period_unit, 0) / repeat.period if repeat.period else 0
        times = repeat.frequency * periods_a_day
        dose = daily_dose(amount.value, unit, times) if times or not dose else dose
    return " ".join(
        filter(None, [dose, _words(dosage.route), "as needed" * dosage.as_needed_boolean])
    )


def _observations(resource: Resource, entry: Entry) -> Iterator[Entry]:
    entry = replace(entry, began=entry.began or entry.recorded, ended=None)
    parts = {
        str(c.code): part for part in resource.component if part.code for c in part.code.coding
    }
    if _GENE in parts or _VARIANT_NAME in parts:
        gene = parts.get(_GENE, Result())
        concept = gene.value_codeable_concept or Concept(text=gene.value_string)
        changes = [_change(parts[code]) for code in _VARIANT_PARTS if code in parts]
        codes = [str(coding.code) for coding in concept.coding]
        outcome = "unknown" if resource.data_absent_reason else _value_in_words(resource)
        detail = variant_in_words(concept.label, codes, changes, outcome)
        yield replace(entry, text="Variant", detail=detail)
        return
    for result in (resource, *resource.component):
        quantity = result.value_quantity or Quantity(result.value_integer)
        normal = next(iter(result.reference_range), None)
        found = replace(
            _named(entry, result.code),
            value=quantity.value,
            unit=quantity.code or quantity.unit,
            detail=quantity.comparator if quantity.value is not None else _value_in_words(result),
            low=normal.low.value if normal and normal.low else None,
            high=normal.high.value if normal and normal.high else None,
        )
        if found.value is not None or found.detail:
            yield found


def _change(part: Result) -> str:
    concept = part.value_codeable_concept
    code = str(concept.coding[0].code) if concept and concept.coding else ""
    return _value_in_words(part) or (code if "." in code else "")


def _value_in_words(result: Result) -> str:
    if result.value_boolean is not None:
        return "yes" if result.value_boolean else "no"
    if (span := result.value_range) and span.low and span.high:
        return f"{span.low.value} to {span.high.value} {span.high.unit}"
    flags = (
        _INTERPRETATIONS.get(_status(flag)) or _words(flag)
        for flag in _listed(result.interpretation)
    )
    return _words(result.value_codeable_concept) or result.value_string or next(flags, "")


def _add_documents(
    builder: RecordBuilder, type: str, resource: Resource, entry: Entry, resolve: Resolve
) -> None:
    attachments = [part.attachment for part in resource.content if part.attachment]
    texts = [resource.conclusion] if resource.conclusion else []
    faults = []
    for attachment in attachments + resource.presented_form:
        try:
            content = attachment if attachment.data else resolve(attachment.url) or attachment
            text, warnings = _attached_text(content, entry.source)
        except InputError as error:
            faults.append(InputError(entry.source, error.reason))
        else:
            texts.append(text)
            builder.warnings += warnings
    for fault in faults:
        if texts:  # It may be the same document in another format.
            builder.skip(f"{type} attachment", fault.reason, fault.source)
        else:
            builder.refuse(f"{type} attachment", fault)
    written = entry.began or entry.recorded or next((day_of(a.creation) for a in attachments), None)
    for text in dict.fromkeys(texts):
        builder.add(Entry(text, entry.source, recorded=written))
    if not (texts or attachments or resource.presented_form):
        builder.skip(type, "no text of its own", entry.source.partition("#")[0])


def _attached_text(attachment: Attachment | Resource, source: str) -> tuple[str, tuple[str, ...]]:
    suffix = _SUFFIXES.get(attachment.content_type.partition(";")[0].strip().lower())
    if not attachment.data:
        raise InputError(source, "is only a link, and links are not followed")
    if suffix is None:
        raise InputError(source, "is not text, HTML, PDF or DOCX")
    try:
        return read_document(Source.of_bytes(source + suffix, b64decode(attachment.data)))
    except (binascii.Error, ValueError):
        raise InputError(source, "is not valid base64") from None
