"""The HTTP API. It stores nothing, and its JSON is written by the command line's own code."""

from datetime import date
from typing import Annotated

import msgspec
from fastapi import APIRouter, HTTPException, Response
from msgspec import Meta, Struct

from trialsieve.common.errors import TrialsieveError
from trialsieve.common.files import Source
from trialsieve.eligibility import screening
from trialsieve.eligibility.results import CriterionResult, Verdict
from trialsieve.eligibility.understanding import Understood
from trialsieve.matching.batch.runner import Batch
from trialsieve.matching.filter_text import parse_filters
from trialsieve.patients.model import Patient
from trialsieve.patients.reading import records_in
from trialsieve.patients.record import Record
from trialsieve.reports.cohort_rows import write_cohorts_json
from trialsieve.reports.cohort_shapes import CohortReport
from trialsieve.reports.criteria import write_checks_json
from trialsieve.reports.outline import write_trial_json
from trialsieve.reports.rows import write_json
from trialsieve.reports.shapes import MatchReport, report_of
from trialsieve.trials.model import Trial
from trialsieve.web.bodies import MAX_FILES, Body, bounded, pasted, read_json
from trialsieve.web.desk import Desk, TheDesk
from trialsieve.web.openapi import Shapes
from trialsieve.web.pages import written
from trialsieve.web.screening import screened

router = APIRouter(prefix="/api", generate_unique_id_function=lambda route: route.name)

MAX_PATIENTS = 100
Short = Annotated[str, Meta(max_length=500)]
Shorts = Annotated[tuple[Short, ...], Meta(max_length=100)]


class File(Struct, forbid_unknown_fields=True):
    """Any file that the command line reads. The name's suffix gives its format."""

    name: Short
    content: bytes


class PatientInput(Struct, kw_only=True, forbid_unknown_fields=True):
    """A note, a record in JSON (FHIR or a phenopacket), or files."""

    note: str | None = None
    record: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)
    files: Annotated[tuple[File, ...], Meta(max_length=MAX_FILES)] = ()
    one_patient: bool = False
    as_of: date | None = None

    def records(self) -> list[Record]:
        sources = [Source.of_bytes(file.name, file.content) for file in self.files]
        if self.note is not None:
            sources.append(pasted("patient.txt", self.note))
        if bytes(self.record) not in (b"", b"null"):
            sources.append(Source.of_bytes("patient.json", bytes(self.record)))
        if not sources:
            raise TrialsieveError("give a 'note', a 'record' or 'files'")
        return list(records_in(bounded(sources), one_patient=self.one_patient))

    def patients(self) -> list[Patient]:
        records = self.records()
        if not 0 < len(records) <= MAX_PATIENTS:
            raise TrialsieveError(f"this takes 1 to {MAX_PATIENTS} patients, not {len(records)}")
        return [record.read(self.as_of) for record in records]


class MatchRequest(PatientInput, kw_only=True):
    """The options are those of the match command."""

    top: Annotated[int, Meta(ge=1, le=1000)] = 20
    any_status: bool = False
    problems: Shorts = ()
    near: Short = ""
    within: Short = ""
    countries: Shorts = ()
    phases: Shorts = ()
    study_types: Shorts = ()
    statuses: Shorts = ()
    portfolio: frozenset[Short] | None = None


class CheckRequest(PatientInput, kw_only=True):
    """The trial is the ID of an indexed one, or the trial itself."""

    trial: Short | Trial


class ScreenRequest(PatientInput, kw_only=True):
    """Each trial is the ID of an indexed one, or the trial itself."""

    trials: Annotated[tuple[Short | Trial, ...], Meta(min_length=1, max_length=1000)]
    top: Annotated[int, Meta(ge=1)] | None = None


class CheckResult(Struct):
    patient: str
    trial: str
    as_of: date
    verdict: Verdict
    criteria: list[CriterionResult]
    cohort: str
    notices: list[str]
    caution: str


class TrialResult(Struct):
    trial: Trial
    criteria: list[Understood]


SHAPES = {
    "match": Shapes(MatchRequest, list[MatchReport]),
    "check": Shapes(CheckRequest, CheckResult | list[CheckResult]),
    "trial": Shapes(None, TrialResult),
    "screen": Shapes(ScreenRequest, list[CohortReport]),
}


@router.post("/match")
def match(desk: TheDesk, body: Body) -> Response:
    """Find the trials that fit a patient."""
    asked = read_json(body, MatchRequest)
    filters = parse_filters(
        near=asked.near,
        within=asked.within,
        countries=asked.countries,
        phases=asked.phases,
        study_types=asked.study_types,
        statuses=asked.statuses,
        ids=asked.portfolio,
    )
    index = desk.library.index()
    results = (
        index.match(patient, asked.top, asked.any_status, filters=filters, problems=asked.problems)
        for patient in asked.patients()
    )
    return written(lambda stream: write_json(map(report_of, results), stream))


@router.post("/check")
def check(desk: TheDesk, body: Body) -> Response:
    """Check a patient against each criterion of one trial."""
    asked = read_json(body, CheckRequest)
    found = _trial(desk, asked.trial)
    checks = [(patient, screening.check(patient, found)) for patient in asked.patients()]
    return written(lambda stream: write_checks_json(found, checks, stream))


@router.get("/trial/{trial_id:path}")
def trial(desk: TheDesk, trial_id: str) -> Response:
    """Show a trial, and how its criteria were understood."""
    return written(lambda stream: write_trial_json(_trial(desk, trial_id), stream))


@router.post("/screen")
def screen(desk: TheDesk, body: Body) -> Response:
    """Rank patients for each trial, and count what each criterion costs."""
    asked = read_json(body, ScreenRequest)
    trials = [_trial(desk, given) for given in asked.trials]
    reports = screened(trials, asked.records(), asked.as_of, Batch(workers=None), asked.top)
    return written(lambda stream: write_cohorts_json(reports, stream))


def _trial(desk: Desk, given: str | Trial) -> Trial:
    if isinstance(given, Trial):
        return given
    index = desk.library.index()
    if given not in index:
        raise HTTPException(404, "the index has no trial with that ID")
    return index.trial(given)
