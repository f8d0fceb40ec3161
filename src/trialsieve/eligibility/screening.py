"""One patient against compiled trials: quickly for a verdict, or in full with the evidence."""

from trialsieve.eligibility import compiler
from trialsieve.eligibility.compiler import Compiled, Criterion, decode_compiled, decode_rule
from trialsieve.eligibility.describing import missing_fact
from trialsieve.eligibility.examiner import Examiner
from trialsieve.eligibility.logic import NO, NO_SCOPE, YES, Logic, Reason, Scope
from trialsieve.eligibility.results import (
    Assessment,
    CriterionResult,
    Outcome,
    Screening,
    Side,
    best_cohort,
    conclude,
)
from trialsieve.eligibility.tally import Tally, outcome_of, screening_of, signs_in, tally
from trialsieve.patients.model import Patient
from trialsieve.trials.model import Trial


def check(patient: Patient, trial: Trial) -> Assessment:
    """Every criterion of one trial against one patient."""
    return Screener(patient).assess(trial, compiler.compile_trial(trial))


class Screener:
    def __init__(self, patient: Patient) -> None:
        self._examiner = Examiner(patient)
        self._logic = Logic(self._examiner.ask)
        self._tallies: dict[tuple[bytes, bool, Scope], Tally] = {}

    def screen(self, compiled: bytes) -> Screening:
        """The same verdict as `assess` gives. Only rules that the record speaks to are decoded."""
        trial = decode_compiled(compiled)
        spoken = self._examiner.spoken.__getitem__
        own = [criterion for criterion in trial.criteria if not criterion.about_someone_else]
        tallies = [
            self._tally(trial, criterion)
            if any(map(spoken, criterion.subjects))
            else tally(criterion.silent, criterion.wanted, 0)
            for criterion in own
        ]
        if len(trial.studied) > 1:
            pairs = [
                (criterion.cohorts, found) for criterion, found in zip(own, tallies, strict=True)
            ]
            _, best = best_cohort([(cohorts, outcome) for cohorts, (outcome, _) in pairs])
            tallies = [found for cohorts, found in pairs if not cohorts or best in cohorts]
        return screening_of(sum([counts for _, counts in tallies]))

    def _tally(self, trial: Compiled, criterion: Criterion) -> Tally:
        scope = trial.scope(criterion) if criterion.scoped else NO_SCOPE
        key = criterion.rule, criterion.wanted, scope
        found = self._tallies.get(key)
        if found is None:
            evidenced = self._examiner.evidenced
            evidenced.clear()
            level = self._logic.level(decode_rule(criterion.rule), criterion.wanted, scope)
            found = self._tallies[key] = tally(level, criterion.wanted, signs_in(evidenced))
        return found

    def assess(self, trial: Trial, compiled: bytes) -> Assessment:
        rules = decode_compiled(compiled)
        texts = compiler.criteria_texts(trial)
        if len(texts) != len(rules.criteria):  # Stored by a release that outlined it otherwise.
            rules = decode_compiled(compiler.compile_trial(trial))
        return conclude(
            self._result(text, criterion, rules.scope(criterion))
            for text, criterion in zip(texts, rules.criteria, strict=True)
        )

    def _result(self, text: str, criterion: Criterion, scope: Scope) -> CriterionResult:
        wanted = criterion.wanted
        side = Side.INCLUSION if wanted else Side.EXCLUSION
        if criterion.about_someone_else:
            working = "It concerns someone other than the patient"
            return CriterionResult(text, Outcome.NOT_APPLICABLE, side, working=working)
        rule = decode_rule(criterion.rule)
        level = self._logic.level(rule, wanted, scope)
        outcome = outcome_of(level, wanted)
        reasons = list(self._logic.reasons(rule, wanted, scope))
        if outcome is Outcome.PASS and all(r.sets_aside or r.finding.inapplicable for r in reasons):
            outcome = Outcome.NOT_APPLICABLE
        evidence = tuple(dict.fromkeys(quote for r in reasons for quote in r.finding.evidence))
        open_leaves = [r.leaf for r in reasons if NO < r.finding.level < YES]
        missing = filter(None, map(missing_fact, open_leaves)) if outcome is Outcome.UNKNOWN else ()
        working = _working(reasons, outcome)
        return CriterionResult(
            text, outcome, side, criterion.cohorts, evidence, working, tuple(dict.fromkeys(missing))
        )


def _working(reasons: list[Reason], outcome: Outcome) -> str:
    steps = [reason.finding.working for reason in reasons if reason.finding.working]
    if outcome is Outcome.UNKNOWN:
        unread = (" ".join(getattr(reason.leaf, "unread", ())) for reason in reasons)
        if words := "; ".join(dict.fromkeys(filter(None, unread))):
            steps.append(f"Not understood: {words}")
    return ". ".join(map(_as_sentence, dict.fromkeys(steps)))


def _as_sentence(step: str) -> str:
    """A name such as eGFR or pH keeps its case."""
    return step[0].upper() + step[1:] if step.partition(" ")[0].islower() else step
