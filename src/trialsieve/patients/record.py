"""A patient's record as it was filed, before any fact is drawn from it.

Making one is cheap and `read` is costly, so a batch can hand records to worker processes.
"""

import re
from datetime import date
from enum import StrEnum
from unicodedata import normalize

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.times import Interval
from trialsieve.common.errors import InputError
from trialsieve.patients.facts import ENTERED_BY_USER, Fact
from trialsieve.patients.model import Address, Patient, Unused

MAX_NOTE_CHARACTERS = 2_000_000
"""Of one document: about 650 pages. Reading it takes memory in proportion."""
MAX_TEXT_CHARACTERS = 10_000_000
"""Of a whole record."""


class AboutNobody(InputError):
    """A file with nothing clinical, such as a list of hospitals. In a folder it is no fault."""


def as_seen(text: str) -> str:
    """Accents joined to their letters, and no soft hyphens or other unseen marks inside words."""
    return (
        text if text.isascii() else normalize("NFC", re.sub("[\xad\u200b\u2060\ufeff]", "", text))
    )


def check_length(source: str, length: int, limit: int = MAX_NOTE_CHARACTERS) -> None:
    if length > limit:
        raise InputError(source or "the note", f"is longer than the limit of {limit:,} characters")


class EntryKind(StrEnum):
    NOTE = "note"
    PERSON = "person"
    """Birth date and sex, as the lines of a form."""
    CONDITION = "condition"
    FAMILY = "family"
    DRUG = "drug"
    PROCEDURE = "procedure"
    ALLERGY = "allergy"
    OBSERVATION = "observation"


class State(StrEnum):
    UNSTATED = ""
    ACTIVE = "active"
    REMISSION = "in remission"
    RESOLVED = "resolved"
    ABSENT = "absent"
    SUSPECTED = "suspected"
    ENDED = "ended"
    PLANNED = "planned"


class Code(Struct, frozen=True, array_like=True, gc=False):
    system: str
    """A short name such as `LOINC` or `ICD-10`, a CURIE prefix, or a FHIR system's URI."""
    code: str


class Entry(Struct, frozen=True, omit_defaults=True, gc=False):
    """A document, or one coded line of a structured record."""

    text: str
    """The whole document, or the entry's label, which may be empty where it has a code."""
    source: str = ""
    kind: EntryKind = EntryKind.NOTE
    codes: tuple[Code, ...] = ()
    state: State = State.UNSTATED
    recorded: Interval | None = None
    began: Interval | None = None
    ended: Interval | None = None
    detail: str = ""
    """A result as text, a dose, a stage or a severity."""
    value: float | None = None
    unit: str = ""
    low: float | None = None
    high: float | None = None
    minute: int = 0
    """Of the day, which tells the later of two results with one date."""

    @property
    def is_prose(self) -> bool:
        return self.kind in (EntryKind.NOTE, EntryKind.PERSON)


class Strike(Struct, frozen=True):
    """A fact that the user says was misread."""

    kind: str
    start: int
    end: int

    @classmethod
    def of(cls, fact: Fact) -> "Strike":
        return cls(type(fact).__name__, fact.start, fact.end)


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Field names are part of what a workspace stores."""

    id: str
    entries: tuple[Entry, ...]
    source: str = ""
    deceased: bool = False
    address: Address | None = None
    question: str = ""
    identifiers: tuple[str, ...] = ()
    """Names and numbers from the record's own fields, to be masked wherever its notes use them."""
    unused: tuple[Unused, ...] = ()
    warnings: tuple[str, ...] = ()
    struck: tuple[Strike, ...] = ()

    @classmethod
    def of_note(cls, id: str, text: str, source: str = "") -> "Record":
        return cls(id=id, entries=(Entry(text, source),), source=source)

    def __repr__(self) -> str:
        # Keeps the record out of logs and tracebacks.
        return f"<Record of {len(self.entries)} entries>"

    def read(self, as_of: date | None = None) -> Patient:
        from trialsieve.patients.assembly import assemble

        return assemble(self, as_of or date.today())

    def with_entry(self, line: str) -> "Record":
        """Add what the user knows, such as `ECOG: 1`. It outranks the rest of the record."""
        return replace(self, entries=(*self.entries, Entry(line.strip(), ENTERED_BY_USER)))

    def without(self, fact: Fact) -> "Record":
        """Strike out a fact of the patient that this record gives."""
        return replace(self, struck=(*self.struck, Strike.of(fact)))
