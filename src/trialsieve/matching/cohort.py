"""Patients for a trial: `match`, seen from the other side."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum, auto
from functools import lru_cache
from itertools import accumulate

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from trialsieve.eligibility.results import Assessment, CriterionResult, Verdict
from trialsieve.index.analysis import analysis_version
from trialsieve.matching.api import Index
from trialsieve.matching.attrition import Attrition, Step
from trialsieve.matching.batch.runner import Batch, run_batch
from trialsieve.matching.ordering import RELATED_SCORE
from trialsieve.matching.results import Match, Origin, Problem
from trialsieve.patients.age import Age
from trialsieve.patients.model import Patient, Sex
from trialsieve.patients.record import Record
from trialsieve.trials.model import Trial

_PAIRS_PER_TASK = 64
_LIKELY_INFERENCE = 0.25
_IN_THIS_PROCESS = Batch()


class Standing(IntEnum):
    """The order of the list. Within each of these, the score decides."""

    ELIGIBLE = auto()
    """They have the trial's problem, and no criterion is open."""
    FITS = auto()
    RULED_OUT = auto()
    UNRELATED = auto()
    """Nothing rules them out, but nothing shows that they have the trial's problem."""
    UNRELATED_AND_RULED_OUT = auto()


class Candidate(Struct, frozen=True):
    """One patient, for one trial."""

    id: str
    age: Age | None
    sex: Sex | None
    standing: Standing
    score: float
    problem: Problem | None
    """The problem of theirs that the trial is about."""
    assessment: Assessment


class Cohort(Struct, frozen=True):
    trial: Trial
    as_of: date
    candidates: tuple[Candidate, ...]
    """Best first. No score is above the one before it."""
    verdicts: dict[Verdict, int]
    """Of all the living patients, listed or not."""
    attrition: tuple[Step, ...]
    deceased: tuple[str, ...]


class _Screened(Struct):
    id: str
    by_trial: dict[str, Candidate]
    """Empty for a patient who has died."""


@dataclass(frozen=True)
class _ScreeningJob:
    packed_trials: bytes
    patients_per_task: int
    result_type = _Screened

    @property
    def identity(self) -> bytes:
        return analysis_version().encode() + self.packed_trials

    def __call__(self, patient: Patient) -> _Screened:
        index = _index_of(self.packed_trials)
        matches = index.match(patient, len(index), any_status=True, whole_ranking=True)
        return _Screened(patient.id, {match.id: _candidate(patient, match) for match in matches})


def _candidate(patient: Patient, match: Match) -> Candidate:
    problem, verdict = match.problem, match.verdict
    if problem and problem.origin is Origin.INFERRED and problem.weight < _LIKELY_INFERENCE:
        problem = None  # Among many patients, someone always has it as a remote guess.
    related = problem or match.score >= RELATED_SCORE or verdict is Verdict.LIKELY_ELIGIBLE
    if verdict is Verdict.RULED_OUT:
        standing = Standing.RULED_OUT if related else Standing.UNRELATED_AND_RULED_OUT
    elif problem and verdict is Verdict.LIKELY_ELIGIBLE:
        standing = Standing.ELIGIBLE
    else:
        standing = Standing.FITS if related else Standing.UNRELATED
    return Candidate(
        patient.id, patient.age, patient.sex, standing, match.score, problem, match.assessment
    )


@lru_cache(maxsize=4)
def _index_of(packed_trials: bytes) -> Index:
    return Index.of_trials(msgspec.msgpack.decode(packed_trials, type=list[Trial]))


class _Roll:
    """One trial's patients so far."""

    def __init__(self, top: int | None) -> None:
        self.attrition = Attrition()
        self.verdicts = Counter(dict.fromkeys(Verdict, 0))
        self._top = top
        self._candidates: list[Candidate] = []
        self._shared: dict[CriterionResult, CriterionResult] = {}
        self._texts: dict[str, str] = {}

    def add(self, candidate: Candidate) -> None:
        assessment = candidate.assessment
        self.attrition.add(assessment)
        self.verdicts[assessment.verdict] += 1
        lean = replace(assessment, criteria=tuple(map(self._share, assessment.criteria)))
        self._candidates.append(replace(candidate, assessment=lean))
        if self._top and len(self._candidates) > 2 * self._top:
            self._candidates = self._best()

    def ranked(self) -> tuple[Candidate, ...]:
        best = self._best()
        scores = accumulate((candidate.score for candidate in best), min)
        return tuple(replace(c, score=score) for c, score in zip(best, scores, strict=True))

    def _best(self) -> list[Candidate]:
        return sorted(self._candidates, key=lambda c: (c.standing, -c.score, c.id))[: self._top]

    def _share(self, result: CriterionResult) -> CriterionResult:
        """Thousands of patients hold the same criteria, and mostly with the same outcome."""
        if result.evidence:
            return replace(result, text=self._texts.setdefault(result.text, result.text))
        return self._shared.setdefault(result, result)


def screen_cohort(
    trials: Sequence[Trial],
    records: Iterable[Record],
    as_of: date | None = None,
    *,
    top: int | None = None,
    batch: Batch = _IN_THIS_PROCESS,
) -> list[Cohort]:
    """The patients for each trial, open or not. `top` shortens the lists, but not the counts."""
    as_of = as_of or date.today()
    distinct = {trial.id: trial for trial in trials}
    job = _ScreeningJob(
        msgspec.msgpack.encode(list(distinct.values())), 1 + _PAIRS_PER_TASK // (len(distinct) or 1)
    )
    rolls = {trial_id: _Roll(top) for trial_id in distinct}
    deceased = []
    for screened in run_batch(job, records, as_of, batch):
        if not screened.by_trial:
            deceased.append(screened.id)
        for trial_id, candidate in screened.by_trial.items():
            rolls[trial_id].add(candidate)
    return [
        Cohort(
            trial,
            as_of,
            roll.ranked(),
            dict(roll.verdicts),
            roll.attrition.steps(),
            tuple(deceased),
        )
        for trial, roll in zip(distinct.values(), rolls.values(), strict=True)
    ]
