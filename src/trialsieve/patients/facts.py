"""What a record says of a patient. Every fact quotes the text that it came from."""

from enum import StrEnum

from msgspec import Struct

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.context import Context
from trialsieve.clinical.markers import Marker
from trialsieve.clinical.staging import Stage
from trialsieve.clinical.times import Interval
from trialsieve.clinical.vocabulary import Kind

ENTERED_BY_USER = "entered by user"


class Evidence(Struct, frozen=True, gc=False):
    """`quote` is `patient.text[start:end]`."""

    quote: str
    start: int
    end: int
    source: str = ""
    """The file, and the place in it where the record is structured."""


class Section(StrEnum):
    NARRATIVE = "narrative"
    COMPLAINT = "complaint"
    DIAGNOSIS = "diagnosis"
    PROBLEMS = "problems"
    HISTORY = "history"
    PROCEDURES = "procedures"
    MEDICATIONS = "medications"
    ALLERGIES = "allergies"
    FAMILY = "family"
    SOCIAL = "social"
    REVIEW = "review"
    EXAM = "exam"
    RESULTS = "results"
    ASSESSMENT = "assessment"
    PLAN = "plan"


class Severity(StrEnum):
    MILD = "mild"
    MODERATE = "moderate"
    SEVERE = "severe"


class Activity(StrEnum):
    ACTIVE = "active"
    UNCONTROLLED = "uncontrolled"
    CONTROLLED = "controlled"
    REMISSION = "remission"
    RESOLVED = "resolved"


class Use(StrEnum):
    CURRENT = "current"
    PRIOR = "prior"
    PLANNED = "planned"
    NOT_NOW = "not_now"
    """"Not on insulin" says nothing of the past."""
    NEVER = "never"
    MENTIONED = "mentioned"
    """Discussed, declined, uncertain or someone else's: it shows nothing either way."""


class Response(StrEnum):
    RESPONDED = "responded"
    FAILED = "failed"
    NOT_TOLERATED = "not_tolerated"


class Topic(StrEnum):
    SMOKING = "smoking"
    ALCOHOL = "alcohol"
    DRUG_USE = "drug_use"
    PREGNANCY = "pregnancy"
    BREASTFEEDING = "breastfeeding"
    MENOPAUSE = "menopause"
    STERILITY = "sterility"
    CONTRACEPTION = "contraception"


class Scope(StrEnum):
    CONDITIONS = "conditions"
    MEDICATIONS = "medications"
    """Nothing is being taken now."""
    TREATMENT = "treatment"
    """Treatment-naive: nothing has been given for the disease."""
    PROCEDURES = "procedures"
    ALLERGIES = "allergies"
    DRUG_ALLERGIES = "drug_allergies"


class Fact(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    evidence: Evidence
    """The clause that states it."""
    start: int
    end: int
    """Where its own words are in `patient.text`."""
    context: Context = Context()
    section: Section = Section.NARRATIVE
    began: Interval | None = None
    """The onset, the first dose, or the day of a test or an operation, if the record gives it."""
    ended: Interval | None = None
    """The last dose or the recovery. A single event has `began == ended`."""
    duration: Amount | None = None
    recorded: Interval | None = None
    """The date of the document or entry. None: it is undated, and speaks as of `patient.as_of`."""

    @property
    def entered(self) -> bool:
        """Typed in by the user, so it outranks the record."""
        return self.evidence.source == ENTERED_BY_USER


class Condition(Fact, frozen=True, kw_only=True):
    """A disease, a finding or an organism. Look at `context` before believing it."""

    concept: str
    name: str
    kind: Kind = Kind.CONDITION
    severity: Severity | None = None
    activity: Activity | None = None
    """None where the record does not say. On a negated fact it narrows: "no active infection"."""
    qualifiers: tuple[str, ...] = ()
    """Such as `acute`, `chronic`, `recurrent`, `treated`, `untreated`, `symptomatic`, `left`."""


class Treatment(Fact, frozen=True, kw_only=True):
    """A drug, class, regimen or procedure. `use` already takes the context into account."""

    concept: str
    name: str
    kind: Kind = Kind.DRUG
    use: Use = Use.CURRENT
    dose: Amount | None = None
    response: Response | None = None
    line: int | None = None
    """The line of therapy, where the record numbers it."""
    regimen: str = ""
    """The regimen's concept, where this drug is only named as a part of it."""
    qualifiers: tuple[str, ...] = ()
    """Such as `adjuvant`, `neoadjuvant`, `maintenance`, `topical`, `inhaled`, `oral`."""


class Allergy(Fact, frozen=True, kw_only=True):
    concept: str
    """Empty for a substance that the vocabulary lacks."""
    name: str


class Measurement(Fact, frozen=True, kw_only=True):
    measure: str
    amount: Amount
    normal: Amount | None = None
    """The record's own reference range."""
    earlier: bool = False
    """A baseline or a value that has since changed."""


class MarkerResult(Fact, frozen=True, kw_only=True):
    marker: Marker
    """Negation is already applied."""


class Staging(Fact, frozen=True, kw_only=True):
    stage: Stage
    """Negation is already applied."""
    disease: str = ""
    """The concept of the disease that it describes, where that is clear."""


class Status(Fact, frozen=True, kw_only=True):
    """A habit or a reproductive state. Pack-years and weeks of gestation are measurements.

    `use` is CURRENT, PRIOR (an ex-smoker), NOT_NOW, NEVER or PLANNED.
    For MENOPAUSE, CURRENT is postmenopausal and NOT_NOW is premenopausal.
    """

    topic: Topic
    use: Use
    heavy: bool | None = None
    """For alcohol and drugs: misuse (True), or light use (False)."""


class Blanket(Fact, frozen=True, kw_only=True):
    """The record has nothing of this scope beyond what it affirms: "no other cancers", "NKDA"."""

    scope: Scope
    concept: str = ""
    """Narrows the scope to this concept and its subtypes."""


class TherapyLines(Fact, frozen=True, kw_only=True):
    """How many lines of systemic cancer therapy were given; a range where it is not certain."""

    count: Amount
    stated: bool = True
    """False where the regimens were counted."""
