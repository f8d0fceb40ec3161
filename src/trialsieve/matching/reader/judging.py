"""One trial before the model: which criteria it is asked about, and how far it is believed."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from trialsieve.eligibility.results import (
    Assessment,
    CriterionResult,
    Decider,
    Outcome,
    Side,
    Verdict,
    conclude,
)
from trialsieve.matching.reader.asking import Asker
from trialsieve.matching.reader.excerpts import Excerpt, Record
from trialsieve.matching.reader.prompts import in_batches, trial_prompt
from trialsieve.matching.reader.replies import TOP_SCORE, Judgement, criterion_label
from trialsieve.matching.reader.report import Disagreement, Fault, ReaderError
from trialsieve.matching.reader.settings import ReaderSettings, Task
from trialsieve.matching.reader.wording import as_data
from trialsieve.trials.model import Trial

_CLEAR = frozenset({Outcome.PASS, Outcome.PRESUMED, Outcome.NOT_APPLICABLE})


@dataclass
class Reading:
    trial: Trial
    by_rules: Assessment
    opinions: dict[int, CriterionResult] = field(default_factory=dict)
    """The model's own result for each criterion, by its place, where the record backs it."""
    score: float | None = None
    faults: list[Fault] = field(default_factory=list)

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


def read_trial(
    settings: ReaderSettings, asker: Asker, record: Record, trial: Trial, by_rules: Assessment
) -> Reading:
    reading, criteria = Reading(trial, by_rules), by_rules.criteria
    if by_rules.verdict is Verdict.RULED_OUT and not settings.all_criteria:
        return reading  # No answer could change the verdict.
    scored, scores = Task.SCORE in settings.tasks, []
    places = _to_ask(trial, by_rules, settings)
    if not (places or scored):
        return reading
    for batch in in_batches(criteria, places, settings.context):
        asked = [criteria[place] for place in batch]
        prompt = trial_prompt(record, trial, asked, scored, settings.context)
        try:
            reply = asker.ask(prompt, (trial.id, trial.criteria))
        except ReaderError as error:
            reading.faults.append(error.fault)
            continue
        scores.append(getattr(reply, "score", 0) / TOP_SCORE)
        for at, place in enumerate(batch):
            judgement = getattr(reply, criterion_label(at))
            if opinion := _opinion(criteria[place], judgement, prompt.excerpt):
                reading.opinions[place] = opinion
            else:
                reading.faults.append(Fault.UNSUPPORTED)
    # A score that rests on an invented quote, or on only some of the criteria, is not used.
    if scored and not reading.faults:
        reading.score = min(scores)
    return reading


def _to_ask(trial: Trial, assessment: Assessment, settings: ReaderSettings) -> list[int]:
    if Task.CRITERIA not in settings.tasks or not trial.criteria.strip():
        return []
    if settings.all_criteria:
        return list(range(len(assessment.criteria)))
    failed = (result for result in assessment.criteria if _own_outcome(result) is Outcome.FAIL)
    closed = {cohort for result in failed for cohort in result.cohorts}
    return [
        place
        for place, result in enumerate(assessment.criteria)
        if _own_outcome(result) is Outcome.UNKNOWN
        and not (result.cohorts and closed.issuperset(result.cohorts))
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
    quotes = "".join(f' "{" ".join(found.quote.split())}"' for found in opinion.evidence)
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
