"""A result as plain data: the JSON of the command line and the HTTP API, and what views render."""

from datetime import date

from msgspec import Struct

from trialsieve.common.notice import SCREENING_ONLY
from trialsieve.common.text import counted
from trialsieve.eligibility.questions import Question
from trialsieve.eligibility.results import CriterionResult, Verdict
from trialsieve.index.audience import StudyKind
from trialsieve.matching.reader.report import ReaderReport
from trialsieve.matching.results import Match, Matches, Origin, Problem
from trialsieve.matching.sites import NearestSite
from trialsieve.patients.facts import Condition
from trialsieve.patients.model import Evidence, Patient, Sex
from trialsieve.reports.patient_facts import FactLine, current_lines, summary
from trialsieve.reports.wording import reason
from trialsieve.trials.model import Contact, Phase, Status, StudyType

NOT_THE_PATIENTS = "Absent, or someone else's"


class PatientSummary(Struct, frozen=True):
    id: str
    as_of: date
    age_years: float | None
    sex: Sex | None
    summary: str

    @classmethod
    def of(cls, patient: Patient) -> "PatientSummary":
        return cls(patient.id, patient.as_of, patient.age_years, patient.sex, summary(patient))


class FactSummary(Struct, frozen=True):
    group: str
    name: str
    reading: str
    when: str
    evidence: Evidence

    @classmethod
    def of(cls, line: FactLine) -> "FactSummary":
        """What the patient does not have stands apart, so that a glance cannot mistake it."""
        context = line.fact.context
        apart = isinstance(line.fact, Condition) and (context.negated or context.other_person)
        group = NOT_THE_PATIENTS if apart else line.group
        return cls(group, line.name, line.reading, line.when, line.fact.evidence)


class Review(Struct, frozen=True):
    """What a user of the web app decided on a trial."""

    decision: str
    chosen: bool
    """It is a candidate, or the patient was referred."""
    reason: str
    day: date
    changed: str
    """What has changed since; empty if nothing has."""

    def __str__(self) -> str:
        reason = f": {self.reason.rstrip('.')}" if self.reason else ""
        return f"{self.decision} on {self.day}{reason}. {self.changed}".strip()


class TrialMatch(Struct, frozen=True, omit_defaults=True):
    rank: int
    id: str
    title: str
    url: str | None
    score: float
    verdict: Verdict
    cohort: str
    why: str
    reason: str
    """Why it is ruled out; empty if it is not."""
    status: Status
    phases: tuple[Phase, ...]
    study_type: StudyType | None
    kinds: tuple[StudyKind, ...]
    site: NearestSite | None
    criteria: tuple[CriterionResult, ...]
    contact: Contact | None
    """The site's, or else the trial's."""
    conditions: tuple[str, ...]
    interventions: tuple[str, ...]
    review: Review | None = None

    @property
    def phase(self) -> str:
        return "/".join(self.phases).replace("early", "early ")


class MatchReport(Struct, frozen=True):
    patient: PatientSummary
    facts: tuple[FactSummary, ...]
    problems: tuple[Problem, ...]
    matches: tuple[TrialMatch, ...]
    questions: tuple[Question, ...]
    searched: int
    removed: dict[str, int]
    registry_date: date | None
    notices: tuple[str, ...]
    caution: str
    reader: ReaderReport | None = None

    @property
    def scope(self) -> str:
        """What was searched, in a sentence or two."""
        removed = ", ".join(f"{count:,} by {name}" for name, count in self.removed.items())
        sentences = [
            f"Searched {counted(self.searched, 'trial')}"
            + (f"; filters removed {removed}." if removed else "."),
            f"Registry data of {self.registry_date}." if self.registry_date else "",
        ]
        return " ".join(filter(None, sentences))


def report_of(matches: Matches) -> MatchReport:
    return MatchReport(
        patient=PatientSummary.of(matches.patient),
        facts=tuple(map(FactSummary.of, current_lines(matches.patient))),
        problems=matches.problems,
        matches=tuple(trial_match(rank, match) for rank, match in enumerate(matches, 1)),
        questions=tuple(matches.questions),
        searched=matches.searched,
        removed=dict(matches.removed),
        registry_date=matches.registry_date,
        notices=tuple(matches.notices),
        caution=SCREENING_ONLY,
        reader=matches.reader,
    )


def trial_match(rank: int, match: Match) -> TrialMatch:
    trial = match.trial
    return TrialMatch(
        rank=rank,
        id=trial.id,
        title=trial.title,
        url=trial.url,
        score=round(match.score, 4),
        verdict=match.verdict,
        cohort=match.assessment.cohort,
        why=_why(match),
        reason=reason(match.assessment),
        status=trial.status,
        phases=trial.phases,
        study_type=trial.study_type,
        kinds=match.kinds,
        site=match.site,
        criteria=match.criteria,
        contact=(match.site and match.site.contact) or next(iter(trial.contacts), None),
        conditions=trial.conditions,
        interventions=tuple(dict.fromkeys(item.name for item in trial.interventions)),
    )


def _why(match: Match) -> str:
    if match.problem is None:
        about = "Not plainly about one of the patient's problems"
    else:
        inferred = match.problem.origin in (Origin.INFERRED, Origin.MODEL)
        about = f"For {match.problem.name}{' (inferred)' if inferred else ''}"
    kinds = ", ".join(kind.replace("_", " ") for kind in match.kinds)
    return f"{about}; {kinds} study" if kinds else about
