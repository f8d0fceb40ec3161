"""A patient, whichever format the record came in."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Literal

from msgspec import Struct

from trialsieve.patients.age import Age
from trialsieve.patients.facts import (
    ENTERED_BY_USER,
    Allergy,
    Blanket,
    Condition,
    Evidence,
    Fact,
    MarkerResult,
    Measurement,
    Section,
    Staging,
    Status,
    TherapyLines,
    Treatment,
)

__all__ = ["Address", "Age", "Evidence", "Passage", "Patient", "Private", "Sex", "Unused"]

Sex = Literal["female", "male"]
PrivateKind = Literal["name", "number", "birth_date", "address", "contact"]


class Address(Struct, frozen=True, omit_defaults=True):
    city: str = ""
    state: str = ""
    postcode: str = ""
    country: str = ""
    latitude: float | None = None
    longitude: float | None = None


class Private(Struct, frozen=True, gc=False):
    """A stretch of `patient.text` that identifies someone."""

    kind: PrivateKind
    start: int
    end: int


class Passage(Struct, frozen=True, gc=False):
    """A stretch of `patient.text` that is true of the patient."""

    text: str
    start: int
    end: int
    section: Section = Section.NARRATIVE
    past: bool = False
    uncertain: bool = False
    """A suspected diagnosis: worth searching for, but not established."""


class Unused(Struct, frozen=True):
    """Something in the record that gave no fact."""

    what: str
    reason: str
    source: str = ""
    count: int = 1


class Patient(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Measurements, markers, stages and statuses come oldest first; the rest in text order."""

    id: str
    as_of: date
    text: str
    """The note itself, or a structured record written out with a line to an entry."""
    source: str = ""
    age: Age | None = None
    age_evidence: Evidence | None = None
    sex: Sex | None = None
    """Sex at birth."""
    sex_evidence: Evidence | None = None
    deceased: bool = False
    address: Address | None = None
    question: str = ""
    """What a TREC topic asks for: `diagnosis`, `test` or `treatment`."""
    conditions: tuple[Condition, ...] = ()
    treatments: tuple[Treatment, ...] = ()
    allergies: tuple[Allergy, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    markers: tuple[MarkerResult, ...] = ()
    stages: tuple[Staging, ...] = ()
    statuses: tuple[Status, ...] = ()
    blankets: tuple[Blanket, ...] = ()
    therapy_lines: TherapyLines | None = None
    passages: tuple[Passage, ...] = ()
    private: tuple[Private, ...] = ()
    unused: tuple[Unused, ...] = ()
    entered_from: int | None = None
    """Where in `text` the lines that the user added begin."""
    warnings: tuple[str, ...] = ()
    """Faults of the file that the user should hear of. They quote nothing from it."""

    @classmethod
    def from_note(cls, text: str, as_of: date | None = None, id: str = "patient") -> "Patient":
        from trialsieve.patients.record import Record

        return Record.of_note(id, text).read(as_of)

    def __repr__(self) -> str:
        # Keeps the record out of logs and tracebacks.
        return f"<Patient as of {self.as_of}>"

    @property
    def age_years(self) -> float | None:
        return self.age.years if self.age else None

    @property
    def facts(self) -> Iterator[Fact]:
        yield from self.conditions
        yield from self.treatments
        yield from self.allergies
        yield from self.measurements
        yield from self.markers
        yield from self.stages
        yield from self.statuses
        yield from self.blankets
        if self.therapy_lines:
            yield self.therapy_lines

    def latest(self, measure: str) -> Measurement | None:
        return next((m for m in reversed(self.measurements) if m.measure == measure), None)

    def source_at(self, offset: int) -> str:
        is_entered = self.entered_from is not None and offset >= self.entered_from
        return ENTERED_BY_USER if is_entered else self.source

    def affirmed_text(self) -> str:
        """For a query: nothing negated, hypothetical, about someone else or private."""
        return "\n".join(passage.text for passage in self.passages)

    def redacted_text(self) -> str:
        """`text` with what identifies anyone masked. Offsets stay the same."""
        return blank(self.text, ((span.start, span.end) for span in self.private), "*")


def blank(text: str, spans: Iterable[tuple[int, int]], filler: str = " ") -> str:
    """The same offsets, with the spans filled over. They must be in order."""
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], filler * (end - max(start, done))]
        done = max(done, end)
    return "".join(pieces) + text[done:]
