"""What a match returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import overload

from msgspec import Struct

from trialsieve.eligibility.questions import Question, what_to_find_out
from trialsieve.eligibility.results import Assessment, CriterionResult, Verdict
from trialsieve.index.audience import StudyKind
from trialsieve.matching.reader.report import ReaderReport
from trialsieve.matching.sites import NearestSite
from trialsieve.patients.model import Evidence, Patient
from trialsieve.trials.model import Trial

_STALE_AFTER_DAYS = 30
_TRIALS_THAT_RAISE_QUESTIONS = 20


class Origin(StrEnum):
    STATED = "stated"
    INFERRED = "inferred"
    """Steers the search, but never passes or fails a criterion."""
    USER = "user"
    MODEL = "model"


class Problem(Struct, frozen=True):
    """Something that the patient may need a trial for."""

    name: str
    weight: float
    """From 0 to 1: how likely it is to be the reason for the search."""
    origin: Origin = Origin.STATED
    concept: str = ""
    evidence: tuple[Evidence, ...] = ()
    """Where it is stated, or the findings that it was inferred from."""


class Details(Struct, frozen=True):
    trial: Trial
    assessment: Assessment
    site: NearestSite | None = None


@dataclass(frozen=True)
class Match:
    """The trial and the evidence are fetched on first use, so a deep ranking stays cheap."""

    id: str
    score: float
    """From 0 to 1. It orders all results, and estimates the chance that the trial suits."""
    verdict: Verdict
    problem: Problem | None
    """The problem that the trial is about."""
    kinds: tuple[StudyKind, ...]
    fetch: Callable[[], Details] = field(repr=False, compare=False)

    @cached_property
    def details(self) -> Details:
        return self.fetch()

    @property
    def trial(self) -> Trial:
        return self.details.trial

    @property
    def assessment(self) -> Assessment:
        return self.details.assessment

    @property
    def criteria(self) -> tuple[CriterionResult, ...]:
        return self.assessment.criteria

    @property
    def site(self) -> NearestSite | None:
        return self.details.site


@dataclass(frozen=True)
class Matches(Sequence[Match]):
    """The matches, best first, and how they were come by."""

    patient: Patient
    matches: tuple[Match, ...] = ()
    problems: tuple[Problem, ...] = ()
    searched: int = 0
    """Trials in the index."""
    removed: Mapping[str, int] = field(default_factory=dict)
    """How many trials each filter removed, in the order that they were applied."""
    candidates: Mapping[str, float] = field(default_factory=dict)
    """The retrieval score of each trial that was screened, best first."""
    registry_date: date | None = None
    has_fit: bool = False
    """Whether any trial is about the patient's problem."""
    reader: ReaderReport | None = None
    """What the second reader did, if there was one."""

    def __len__(self) -> int:
        return len(self.matches)

    @overload
    def __getitem__(self, place: int) -> Match: ...
    @overload
    def __getitem__(self, place: slice) -> tuple[Match, ...]: ...
    def __getitem__(self, place: int | slice) -> Match | tuple[Match, ...]:
        return self.matches[place]

    @cached_property
    def questions(self) -> list[Question]:
        """What to find out next."""
        top = self.matches[:_TRIALS_THAT_RAISE_QUESTIONS]
        return what_to_find_out({match.id: match.assessment for match in top})

    @property
    def notices(self) -> list[str]:
        """What every view of the result must say."""
        if self.patient.deceased:
            return ["The record says that this patient has died, so no trials are offered."]
        notices = []
        if not self.has_fit:
            notices.append("No trial that was searched is about this patient's problem.")
        if self.registry_date and (date.today() - self.registry_date).days > _STALE_AFTER_DAYS:
            notices.append(
                f"The registry data is stale: it dates from {self.registry_date}. "
                "Run 'trialsieve sync' to bring it up to date."
            )
        return [*notices, *(self.reader.notices() if self.reader else ())]
