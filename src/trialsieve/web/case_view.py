"""One patient's page: the match, with the user's decisions laid over it."""

from contextlib import suppress
from dataclasses import dataclass

from fastapi import Response
from msgspec.structs import replace

from trialsieve.matching.results import Match
from trialsieve.patients.model import Patient
from trialsieve.reports.shapes import MatchReport, Review, TrialMatch, report_of
from trialsieve.web.desk import Desk
from trialsieve.web.pages import page
from trialsieve.workspace.database import WorkspaceError
from trialsieve.workspace.model import Case, Decision, criteria_version, criterion_key
from trialsieve.workspace.news import news_of
from trialsieve.workspace.review import Standing, changed_since, reviewed, standings

_NOT_FOUND = "You decided on it earlier; this search did not bring it up"


@dataclass(frozen=True)
class TrialState:
    """What the app knows of a trial beyond the report."""

    standing: Standing
    criteria_version: str
    flags: dict[str, str]
    """For the overrides that need another look, by criterion."""


@dataclass(frozen=True)
class CaseView:
    case: Case
    patient: Patient
    report: MatchReport
    found: int
    """The first this many trials come from the search, and the rest from earlier decisions."""
    trials: dict[str, TrialState]

    @property
    def record_text(self) -> str:
        """An HTML parser drops these characters, which would shift the evidence's offsets."""
        return self.patient.text.replace("\r", " ").replace("\0", " ")


def view_of(desk: Desk, key: str) -> CaseView:
    with desk.holding(key) as workspace:
        case, decided = workspace.case(key), standings(workspace.history(key))
    index, found = desk.match(case)
    matches = reviewed(index, case, found, decided)
    invented = index.store.folder is None
    if workspace is desk.saved and not invented and (newsroom := desk.newsroom()):
        with suppress(WorkspaceError):  # A full disk must not hide the page; the next look retries.
            newsroom.check(key, found)
            newsroom.watch(key, matches)

    report, version = report_of(matches), case.version
    trials = {m.id: _state(m, decided.get(m.id, Standing()), version) for m in matches}
    shown: list[TrialMatch] = []
    for row, match in zip(report.matches, matches, strict=True):
        review = _review(trials[row.id].standing.mark, match, version)
        shown.append(
            replace(row, review=review, why=_NOT_FOUND if row.rank > len(found) else row.why)
        )
    notices = (*report.notices, *found.patient.warnings)
    if invented:
        notices += ("These are the demo's invented trials. None of them exists.",)
    report = replace(report, matches=tuple(shown), notices=notices)
    return CaseView(case, found.patient, report, len(found), trials)


def case_page(desk: Desk, key: str, message: str = "") -> Response:
    return page(
        "case.html",
        view=view_of(desk, key),
        saved=key in desk.saved,
        news=news_of(desk.saved, key),
        message=message,
    )


def _review(decision: Decision | None, match: Match, version: str) -> Review | None:
    if decision is None or decision.mark is None:
        return None
    changed = changed_since(decision, version, match.trial)
    return Review(
        decision.label, decision.mark.chosen, decision.reason, decision.made.date(), changed
    )


def _state(match: Match, standing: Standing, version: str) -> TrialState:
    present = set(map(criterion_key, match.criteria)) if standing.overrides else set()
    flags = {}
    for key, decision in standing.overrides.items():
        subject = f"Your override of “{decision.criterion_text}”"
        if key not in present:
            flags[key] = f"{subject} no longer applies: that criterion has changed or gone."
        elif changed := changed_since(decision, version, match.trial):
            flags[key] = f"{subject} still applies. {changed}"
    return TrialState(standing, criteria_version(match.trial), flags)
