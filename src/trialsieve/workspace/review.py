"""A fresh match, with the user's decisions laid over it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from trialsieve.eligibility.results import Decider, conclude
from trialsieve.eligibility.screening import check
from trialsieve.matching.api import Index
from trialsieve.matching.results import Details, Match, Matches
from trialsieve.matching.sites import nearest_site
from trialsieve.patients.model import Patient
from trialsieve.trials.model import Trial
from trialsieve.workspace.model import Case, Decision, criteria_version, criterion_key


@dataclass
class Standing:
    """The decisions on one trial."""

    history: list[Decision] = field(default_factory=list)
    mark: Decision | None = None
    overrides: dict[str, Decision] = field(default_factory=dict)
    """By `criterion_key`."""

    def add(self, decision: Decision) -> None:
        self.history.append(decision)
        if not decision.criterion:
            self.mark = decision if decision.mark else None
        elif decision.outcome:
            self.overrides[decision.criterion] = decision
        else:
            self.overrides.pop(decision.criterion, None)


def standings(history: Iterable[Decision]) -> dict[str, Standing]:
    """By trial ID."""
    trials: dict[str, Standing] = defaultdict(Standing)
    for decision in history:
        trials[decision.trial_id].add(decision)
    return dict(trials)


def changed_since(decision: Decision, record_version: str, trial: Trial) -> str:
    """A sentence that says what has changed since the decision; empty if nothing has."""
    record = decision.record_version != record_version
    criteria = decision.criteria_version != criteria_version(trial)
    if record and criteria:
        return "The record and the criteria have changed since."
    if criteria:
        return "The criteria have changed since."
    return "The record has changed since." if record else ""


def match_case(index: Index, case: Case, patient: Patient) -> Matches:
    search = case.search
    return index.match(
        patient, search.top, search.any_status, filters=search.filters(), problems=search.problems
    )


def decided_trial(index: Index, decision: Decision) -> Trial:
    """A decision outlives its trial's removal from the index."""
    if decision.trial_id in index:
        return index.trial(decision.trial_id)
    return Trial(decision.trial_id, f"{decision.trial_title} (no longer in the index)")


def reviewed(index: Index, case: Case, matches: Matches, decided: dict[str, Standing]) -> Matches:
    """Overrides take effect, and decided trials that the search did not bring up come last."""
    patient, found = matches.patient, {match.id for match in matches}
    others = []
    for trial_id, standing in decided.items():
        if trial_id not in found and (standing.mark or standing.overrides):
            trial = decided_trial(index, standing.history[-1])
            site = nearest_site(trial, patient, case.search.filters())
            others.append(_fixed(Details(trial, check(patient, trial), site)))
    version = case.version
    return replace(
        matches,
        matches=tuple(
            _overridden(match, decided[match.id], version) if match.id in decided else match
            for match in (*matches, *others)
        ),
    )


def _overridden(match: Match, standing: Standing, record_version: str) -> Match:
    criteria = []
    for criterion in match.criteria:
        decision = standing.overrides.get(criterion_key(criterion))
        if decision and decision.outcome:
            was = (criterion.set_aside or criterion.outcome).replace("_", " ")
            working = f"{decision.reason.rstrip('.')}. The rules say: {was}."
            working = f"{working} {changed_since(decision, record_version, match.trial)}".strip()
            criterion = criterion.overruled(
                decision.outcome, Decider.USER, criterion.evidence, working
            )
        criteria.append(criterion)
    details = Details(match.trial, conclude(criteria), match.site)
    return replace(match, verdict=details.assessment.verdict, fetch=lambda: details)


def _fixed(details: Details) -> Match:
    return Match(details.trial.id, 0.0, details.assessment.verdict, None, (), lambda: details)
