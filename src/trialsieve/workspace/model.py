"""A patient under review. Field names and enum values are part of what a workspace stores."""

import hashlib
import secrets
from datetime import date, datetime
from enum import StrEnum

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from trialsieve.clinical.times import Interval
from trialsieve.eligibility.results import CriterionResult, Outcome
from trialsieve.matching.filter_text import parse_filters
from trialsieve.matching.filters import Filters
from trialsieve.patients.facts import ENTERED_BY_USER
from trialsieve.patients.model import Patient
from trialsieve.patients.notes.header import read_header
from trialsieve.patients.record import Entry, EntryKind, Record, Strike
from trialsieve.trials.model import Trial


class Search(Struct, frozen=True, kw_only=True):
    """What the user chose to search for, as they typed it."""

    problems: tuple[str, ...] = ()
    near: str = ""
    within: str = ""
    phases: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    any_status: bool = False
    top: int = 20

    def filters(self) -> Filters:
        return parse_filters(
            near=self.near, within=self.within, phases=self.phases, statuses=self.statuses
        )


class Answer(Struct, frozen=True):
    """A fact that the user entered."""

    text: str
    day: date


class Struck(Struct, frozen=True):
    """A fact that the user says was misread."""

    strikes: tuple[Strike, ...]
    """One for each place that states it."""
    description: str


class Case(Struct, frozen=True, kw_only=True):
    key: str = field(default_factory=lambda: secrets.token_hex(8))
    """Random, so that it can stand in a URL."""
    name: str
    record: Record
    filed: date = field(default_factory=date.today)
    as_of: date | None = None
    """None: the day on which it is matched."""
    answers: tuple[Answer, ...] = ()
    struck: tuple[Struck, ...] = ()
    search: Search = Search()
    demo: bool = False
    """An invented patient, who is matched against the invented trials."""

    def __repr__(self) -> str:
        # Keeps the record out of logs and tracebacks.
        return f"<Case {self.key}>"

    @property
    def version(self) -> str:
        """Changes whenever what is known of the patient does."""
        return digest(self._entries(), self.struck)

    @property
    def strikes(self) -> tuple[Strike, ...]:
        return tuple(strike for struck in self.struck for strike in struck.strikes)

    @property
    def note(self) -> str:
        """The record as text that can be edited; empty if it is more than one plain note."""
        record = self.record
        if len(record.entries) != 1 or record.deceased or record.address or record.identifiers:
            return ""
        (entry,) = record.entries
        return entry.text if entry.kind is EntryKind.NOTE and not entry.recorded else ""

    def with_record(self, record: Record, as_of: date | None, *, keep_answers: bool) -> "Case":
        """Strikes and the chosen problem came from the old text, so they go with it."""
        case = replace(self, as_of=as_of, answers=self.answers if keep_answers else ())
        if [entry.text for entry in record.entries] == [self.note]:
            return case
        search = replace(self.search, problems=())
        return replace(case, record=record, filed=date.today(), struck=(), search=search)

    def patient(self) -> Patient:
        as_of = self.as_of or date.today()
        return self.corrected_record(as_of).read(as_of)

    def corrected_record(self, as_of: date) -> Record:
        """With the user's corrections, ready to be read as of that day."""
        days = [self.filed] * len(self.record.entries) + [answer.day for answer in self.answers]
        entries = (
            _dated(entry, written) if (written := self.as_of or day) < as_of else entry
            for entry, day in zip(self._entries(), days, strict=True)
        )
        return replace(self.record, id=self.name, entries=tuple(entries), struck=self.strikes)

    def _entries(self) -> list[Entry]:
        return [*self.record.entries, *(Entry(a.text, ENTERED_BY_USER) for a in self.answers)]


class Mark(StrEnum):
    CANDIDATE = "candidate"
    REFERRED = "referred"
    REJECTED_ON_CRITERION = "rejected_on_criterion"
    REJECTED_NOT_RELEVANT = "rejected_not_relevant"
    REJECTED_OTHERWISE = "rejected_otherwise"

    @property
    def chosen(self) -> bool:
        return self in (Mark.CANDIDATE, Mark.REFERRED)

    @property
    def label(self) -> str:
        return _REJECTIONS.get(self, self.capitalize())


_REJECTIONS = {
    Mark.REJECTED_ON_CRITERION: "Rejected on a criterion",
    Mark.REJECTED_NOT_RELEVANT: "Rejected as not relevant",
    Mark.REJECTED_OTHERWISE: "Rejected for another reason",
}


class Decision(Struct, frozen=True, kw_only=True):
    """A mark on a trial, or an outcome for one criterion. With neither, it withdraws the last."""

    trial_id: str
    trial_title: str
    mark: Mark | None = None
    criterion: str = ""
    """Its `criterion_key`; empty for a mark."""
    criterion_text: str = ""
    outcome: Outcome | None = None
    reason: str = ""
    record_version: str
    criteria_version: str
    made: datetime = field(default_factory=lambda: datetime.now().astimezone())

    @property
    def label(self) -> str:
        if not self.criterion:
            return self.mark.label if self.mark else "Decision withdrawn"
        return f"Set to {self.outcome.replace('_', ' ')}" if self.outcome else "Override withdrawn"


class News(Struct, frozen=True):
    trial_id: str
    title: str
    opened: bool
    """False: it has closed."""
    detail: str
    day: date

    @property
    def label(self) -> str:
        return "Newly open" if self.opened else "Newly closed"


def criteria_version(trial: Trial) -> str:
    return digest(trial.criteria.split(), trial.minimum_age, trial.maximum_age, trial.sex)


def criterion_key(criterion: CriterionResult) -> str:
    """Stays the same when other criteria are added or reordered."""
    return digest(criterion.side, criterion.cohorts, criterion.text.split())


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:20]


def _dated(entry: Entry, day: date) -> Entry:
    """Without this, "last week" in an undated note would stay last week for ever."""
    undated = entry.kind is EntryKind.NOTE and not entry.recorded
    if undated and not read_header(entry.text, day).recorded:
        return replace(entry, recorded=Interval.on(day))
    return entry
