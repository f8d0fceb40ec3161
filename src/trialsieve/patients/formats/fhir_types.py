"""The parts of FHIR R4 resources that are read. One struct serves every clinical resource."""

from functools import lru_cache
from unicodedata import normalize

from msgspec import Raw, Struct, field

from trialsieve.patients.record import EntryKind

KINDS = {
    "Condition": EntryKind.CONDITION,
    "Observation": EntryKind.OBSERVATION,
    "MedicationRequest": EntryKind.DRUG,
    "MedicationOrder": EntryKind.DRUG,
    "MedicationStatement": EntryKind.DRUG,
    "MedicationAdministration": EntryKind.DRUG,
    "Immunization": EntryKind.DRUG,
    "Procedure": EntryKind.PROCEDURE,
    "ServiceRequest": EntryKind.PROCEDURE,
    "AllergyIntolerance": EntryKind.ALLERGY,
    "FamilyMemberHistory": EntryKind.FAMILY,
    "DocumentReference": EntryKind.NOTE,
    "DiagnosticReport": EntryKind.NOTE,
}
_TYPES = {name.lower(): name for name in (*KINDS, "Binary", "Bundle", "Medication", "Patient")}


@lru_cache(maxsize=256)
def _spelled(type: str) -> str:
    written = normalize("NFKC", type).strip().rstrip(".")
    return _TYPES.get(written.lower(), written)


class Part(Struct, rename="camel", gc=False):
    pass


class Coding(Part):
    system: str = ""
    code: str | int = ""
    display: str = ""


class Concept(Part):
    coding: list[Coding] = []
    text: str = ""
    # Files that were made by hand may put the label here.
    display: str = ""

    @property
    def label(self) -> str:
        return self.text or next((c.display for c in self.coding if c.display), self.display)


class Identifier(Part):
    system: str = ""
    value: str | int = ""


class Reference(Part):
    reference: str = ""
    display: str = ""
    identifier: Identifier | None = None


class Quantity(Part):
    value: float | None = None
    comparator: str = ""
    unit: str = ""
    code: str = ""


class Range(Part):
    low: Quantity | None = None
    high: Quantity | None = None


class Period(Part):
    start: str = ""
    end: str = ""


class Repeat(Part):
    frequency: float = 1
    period: float = 0
    period_unit: str = ""
    bounds_period: Period | None = None


class Timing(Part):
    repeat: Repeat = field(default_factory=Repeat)


class DoseAndRate(Part):
    dose_quantity: Quantity | None = None


class Dosage(Part):
    text: str = ""
    timing: Timing = field(default_factory=Timing)
    route: Concept | None = None
    as_needed_boolean: bool = False
    dose: Quantity | None = None
    dose_and_rate: list[DoseAndRate] = []


class Attachment(Part):
    content_type: str = ""
    data: str = ""
    url: str = ""
    creation: str = ""


class Content(Part):
    attachment: Attachment | None = None


class Stage(Part):
    summary: Concept | None = None


class Ingredient(Part):
    item_codeable_concept: Concept | None = None


class Extension(Part):
    url: str = ""
    value_code: str = ""
    value_decimal: float | None = None
    value_codeable_concept: Concept | None = None
    extension: list["Extension"] = []


class Result(Part):
    """An observation, or one of its components."""

    code: Concept | None = None
    value_quantity: Quantity | None = None
    value_codeable_concept: Concept | None = None
    value_range: Range | None = None
    value_string: str = ""
    value_integer: float | None = None
    value_boolean: bool | None = None
    reference_range: list[Range] = []
    interpretation: list[Concept] | Concept = []


class Resource(Result):
    id: str | int = ""
    status: str = ""
    doc_status: str = ""
    intent: str = ""
    do_not_perform: bool = False
    clinical_status: Concept | str | None = None
    verification_status: Concept | str | None = None
    severity: Concept | None = None
    stage: list[Stage] | Stage = []
    extension: list[Extension] = []
    contained: list[Raw] = []
    component: list[Result] = []
    condition: list[Result] = []
    relationship: Concept | None = None
    medication_codeable_concept: Concept | None = None
    medication_reference: Reference | None = None
    vaccine_code: Concept | None = None
    ingredient: list[Ingredient] = []
    dosage: list[Dosage] | Dosage = []
    dosage_instruction: list[Dosage] = []
    content: list[Content] = []
    presented_form: list[Attachment] = []
    conclusion: str = ""
    content_type: str = ""
    data: str = ""
    data_absent_reason: Concept | None = None
    onset_date_time: str = ""
    onset_period: Period | None = None
    onset_age: Quantity | None = None
    abatement_date_time: str = ""
    abatement_period: Period | None = None
    abatement_age: Quantity | None = None
    abatement_range: Raw = Raw()
    abatement_boolean: bool = False
    focus: list[Reference] = []
    abatement_string: str = ""
    effective_date_time: str = ""
    effective_instant: str = ""
    effective_period: Period | None = None
    performed_date_time: str = ""
    performed_period: Period | None = None
    occurrence_date_time: str = ""
    authored_on: str = ""
    date_written: str = ""
    recorded_date: str = ""
    date_asserted: str = ""
    issued: str = ""
    date: str = ""


class Name(Part):
    text: str = ""
    family: str | list[str] = ""
    given: list[str] | str = []


class Place(Part):
    use: str = ""
    city: str = ""
    state: str = ""
    postal_code: str = ""
    country: str = ""
    extension: list[Extension] = []


class Contact(Part):
    name: list[Name] | Name | str = ""


class Person(Part):
    id: str | int = ""
    identifier: list[Identifier] = []
    name: list[Name] = []
    # These two are only masked, so an odd shape must not cost the patient.
    contact: list[Contact | str] | Contact | str = []
    telecom: list[Identifier | str] | Identifier | str = []
    gender: str = ""
    birth_date: str = ""
    deceased_boolean: bool = False
    deceased_date_time: str = ""
    address: list[Place] = []
    extension: list[Extension] = []


class Head(Part):
    """Enough to tell what a resource is and whose it is."""

    resource_type: str = ""
    id: str | int = ""
    subject: Reference | list[Reference] | None = None
    patient: Reference | None = None

    def __post_init__(self) -> None:
        self.resource_type = _spelled(self.resource_type)


class Item(Part):
    """A bundle's entry."""

    full_url: str = ""
    resource: Raw = field(default_factory=Raw)


class Bundle(Part):
    entry: list[Item] = []
