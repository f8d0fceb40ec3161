"""One trial before the model: which criteria it is asked about, and how far it is believed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from trialsieve.common.text import one_line
from trialsieve.eligibility.results import (
    Assessment,
    CriterionResult,
    Decider,
    Outcome,
    Side,
    Verdict,
    conclude,
)
from trialsieve.matching.reader.excerpts import Excerpt
from trialsieve.matching.reader.replies import TOP_SCORE, Judgement, TrialAnswer
from trialsieve.matching.reader.report import Disagreement, Fault
from trialsieve.matching.reader.wording import as_data
from trialsieve.trials.model import Trial

_CLEAR = frozenset({Outcome.PASS, Outcome.PRESUMED, Outcome.NOT_APPLICABLE})


@dataclass
class Reading:
    trial: Trial
    by_rules: Assessment
    opinions: dict[int, CriterionResult] = field(default_factory=dict)
    """The model's own result for each criterion, by its place, where the record backs it."""
    faults: list[Fault] = field(default_factory=list)
    _scores: list[int] = field(default_factory=list)

    @property
    def is_closed(self) -> bool:
        """No answer of the model's could change the verdict."""
        return self.by_rules.verdict is Verdict.RULED_OUT

    def places_to_ask(self, all_criteria: bool) -> list[int]:
        """Open criteria are the unknown ones, in any cohort that has not failed already."""
        criteria = self.by_rules.criteria if self.trial.criteria.strip() else ()
        if all_criteria:
            return list(range(len(criteria)))
        closed = {name for c in criteria if _own_outcome(c) is Outcome.FAIL for name in c.cohorts}
        return [
            place
            for place, result in enumerate(criteria)
            if _own_outcome(result) is Outcome.UNKNOWN
            and not (result.cohorts and closed.issuperset(result.cohorts))
        ]

    def take(self, places: Sequence[int], answer: TrialAnswer | Fault, shown: Excerpt) -> None:
        if isinstance(answer, Fault):
            self.faults.append(answer)
            return
        if answer.score is not None:
            self._scores.append(answer.score)
        for place, judgement in zip(places, answer.judgements, strict=True):
            if opinion := _opinion(self.by_rules.criteria[place], judgement, shown):
                self.opinions[place] = opinion
            else:
                self.faults.append(Fault.UNSUPPORTED)

    @property
    def score(self) -> float | None:
        """None where it would rest on an invented quote, or on only some of the questions."""
        return min(self._scores) / TOP_SCORE if self._scores and not self.faults else None

    @property
    def assessment(self) -> Assessment:
        if not self.opinions:
            return self.by_rules
        return conclude(
            _merged(result, self.opinions[place]) if place in self.opinions else result
            for place, result in enumerate(self.by_rules.criteria)
        )

    @property
    def disagreements(self) -> list[Disagreement]:
        pairs = ((self.by_rules.criteria[at], opinion) for at, opinion in self.opinions.items())
        return [
            Disagreement(self.trial.id, rule.text, _own_outcome(rule), opinion.outcome)
            for rule, opinion in pairs
            if _disagrees(rule, opinion)
        ]


def _opinion(rule: CriterionResult, judged: Judgement, excerpt: Excerpt) -> CriterionResult | None:
    """None for a `fail` whose quote is not in the record, or a citation of what was not sent."""
    outcome = Outcome(judged.outcome)
    evidence = excerpt.cited(judged.sentences)
    if outcome is Outcome.FAIL:
        evidence = excerpt.quoted(judged.quote, judged.sentences)
        if not evidence:
            return None
    elif outcome is not Outcome.UNKNOWN and len(evidence) < len(judged.sentences):
        return None
    elif outcome is Outcome.PASS and not evidence and rule.side is Side.EXCLUSION:
        outcome = Outcome.PRESUMED
    # Silence can clear an exclusion, but only the silence of the whole record.
    if outcome is Outcome.PRESUMED and not (rule.side is Side.EXCLUSION and excerpt.whole):
        outcome = Outcome.UNKNOWN
    return rule.overruled(outcome, Decider.MODEL, dict.fromkeys(evidence), as_data(judged.reason))


def _merged(rule: CriterionResult, opinion: CriterionResult) -> CriterionResult:
    if _settles(rule, opinion):
        return opinion
    if not _disagrees(rule, opinion):
        return rule
    quotes = "".join(f' "{one_line(found.quote)}"' for found in opinion.evidence)
    dissent = f"The model disagrees and says {opinion.outcome}: {opinion.working}{quotes}"
    return replace(rule, working=". ".join(filter(None, (rule.working, dissent))))


def _settles(rule: CriterionResult, opinion: CriterionResult) -> bool:
    """The model decides only what the rules left open or merely presumed."""
    if _own_outcome(rule) is Outcome.PRESUMED:
        return opinion.outcome is Outcome.FAIL
    if _own_outcome(rule) is not Outcome.UNKNOWN or opinion.outcome is Outcome.UNKNOWN:
        return False
    # A fact that the rules found to be needed cannot be presumed.
    return not rule.missing if opinion.outcome is Outcome.PRESUMED else bool(opinion.evidence)


def _disagrees(rule: CriterionResult, opinion: CriterionResult) -> bool:
    computed = _own_outcome(rule) not in (Outcome.UNKNOWN, Outcome.PRESUMED)
    outcomes = {_own_outcome(rule), opinion.outcome}
    return computed and len(outcomes) > 1 and not outcomes <= _CLEAR


def _own_outcome(result: CriterionResult) -> Outcome:
    return result.set_aside or result.outcome
