"""Patients for a trial as plain data: the JSON of `screen` and the API, and what views render."""

from datetime import date

from msgspec import Struct

from trialsieve.common.notice import SCREENING_ONLY
from trialsieve.common.text import counted, some_of
from trialsieve.eligibility.results import CriterionResult, Outcome, Verdict
from trialsieve.matching.attrition import Step
from trialsieve.matching.cohort import Candidate, Cohort, Standing
from trialsieve.matching.results import Origin
from trialsieve.reports.wording import reason, status_warning
from trialsieve.trials.model import Status

_DECEASED_NAMED = 20


class TrialSummary(Struct, frozen=True):
    id: str
    title: str
    url: str | None
    status: Status

    @property
    def warning(self) -> str:
        return status_warning(self.status, bool(self.url))


class RankedPatient(Struct, frozen=True):
    rank: int
    id: str
    summary: str
    score: float
    verdict: Verdict
    cohort: str
    related: bool
    """The record bears on what the trial is about, or meets all its criteria."""
    problem: str
    reason: str
    """Why they are ruled out; empty if they are not."""
    missing: tuple[str, ...]
    """What to find out; empty if they are ruled out."""
    criteria: tuple[CriterionResult, ...]


class CohortReport(Struct, frozen=True):
    trial: TrialSummary
    as_of: date
    screened: int
    """The living patients. `patients` may list fewer."""
    verdicts: dict[Verdict, int]
    patients: tuple[RankedPatient, ...]
    attrition: tuple[Step, ...]
    deceased: tuple[str, ...]
    notices: tuple[str, ...]
    caution: str

    @property
    def scope(self) -> str:
        listed = len(self.patients)
        return f"Screened {counted(self.screened, 'patient')} as of {self.as_of}." + (
            f" The best {listed:,} are listed." if listed < self.screened else ""
        )

    @property
    def groups(self) -> list[tuple[str, list[RankedPatient]]]:
        """The list under its headings."""
        groups: dict[str, list[RankedPatient]] = {}
        for patient in self.patients:
            title = "Ruled out" if patient.verdict is Verdict.RULED_OUT else "Candidates"
            title = title if patient.related else "No sign of the trial's problem"
            groups.setdefault(title, []).append(patient)
        return list(groups.items())


def cohort_report(cohort: Cohort) -> CohortReport:
    trial = TrialSummary(cohort.trial.id, cohort.trial.title, cohort.trial.url, cohort.trial.status)
    return CohortReport(
        trial=trial,
        as_of=cohort.as_of,
        screened=sum(cohort.verdicts.values()),
        verdicts=cohort.verdicts,
        patients=tuple(_ranked(rank, c) for rank, c in enumerate(cohort.candidates, 1)),
        attrition=cohort.attrition,
        deceased=cohort.deceased,
        notices=tuple(filter(None, (trial.warning, *_notices(cohort)))),
        caution=SCREENING_ONLY,
    )


def _ranked(rank: int, candidate: Candidate) -> RankedPatient:
    assessment, problem = candidate.assessment, candidate.problem
    is_open = assessment.verdict is Verdict.NEEDS_INFORMATION
    unknown = (c for c in assessment.criteria if is_open and c.outcome is Outcome.UNKNOWN)
    inferred = " (inferred)" if problem and problem.origin is Origin.INFERRED else ""
    return RankedPatient(
        rank=rank,
        id=candidate.id,
        summary=f"{candidate.age or 'age not known'}, {candidate.sex or 'sex not known'}",
        score=round(candidate.score, 4),
        verdict=assessment.verdict,
        cohort=assessment.cohort,
        related=candidate.standing <= Standing.RULED_OUT,
        problem=problem.name + inferred if problem else "",
        reason=reason(assessment),
        missing=tuple(dict.fromkeys(fact for result in unknown for fact in result.missing)),
        criteria=assessment.criteria,
    )


def _notices(cohort: Cohort) -> list[str]:
    notices = []
    if not cohort.trial.criteria.strip():
        notices.append("The trial has no criteria text, so little could be checked.")
    if cohort.candidates and cohort.candidates[0].standing > Standing.RULED_OUT:
        notices.append("No record shows the problem that this trial is about.")
    if cohort.deceased:
        names = some_of(cohort.deceased, _DECEASED_NAMED)
        notices.append(f"Not offered, since the record says that the patient has died: {names}.")
    return notices
