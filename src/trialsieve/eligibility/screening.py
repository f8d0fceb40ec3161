"""One patient against compiled trials: quickly for a verdict, or in full with the evidence."""

from trialsieve.eligibility import compiler
from trialsieve.eligibility.compiled import Criterion, decode_compiled, decode_rule
from trialsieve.eligibility.describing import missing_fact
from trialsieve.eligibility.examiner import Examiner
from trialsieve.eligibility.logic import NO, NO_SCOPE, YES, Logic, Reason, Scope
from trialsieve.eligibility.results import (
    Assessment,
    CriterionResult,
    Outcome,
    Screening,
    Side,
    conclude,
)
from trialsieve.eligibility.tally import (
    SILENT,
    Tally,
    in_best_cohort,
    outcome_of,
    screening_of,
    tally,
)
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
        speaks_of, whole_trial = self._examiner.speaks_of, Scope(trial.studied[""])
        shared, by_cohort = 0, []
        for criterion in trial.criteria:
            if criterion.about_someone_else:
                continue
            for subject in criterion.subjects:
                if speaks_of(subject):
                    scope = trial.scope(criterion) if criterion.cohorts else whole_trial
                    counts = self._tally(criterion, scope if criterion.scoped else NO_SCOPE)
                    break
            else:
                counts = SILENT[criterion.wanted][criterion.silent]
            if criterion.cohorts:
                by_cohort.append((criterion.cohorts, counts))
            else:
                shared += counts
        return screening_of(in_best_cohort(shared, by_cohort) if by_cohort else shared)

    def _tally(self, criterion: Criterion, scope: Scope) -> Tally:
        key = criterion.rule, criterion.wanted, scope
        counts = self._tallies.get(key)
        if counts is None:
            self._examiner.signs = 0
            level = self._logic.level(decode_rule(criterion.rule), criterion.wanted, scope)
            counts = self._tallies[key] = tally(level, criterion.wanted, self._examiner.signs)
        return counts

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
    steps = [step for reason in reasons if (step := reason.finding.explain())]
    if outcome is Outcome.UNKNOWN:
        unread = (" ".join(getattr(reason.leaf, "unread", ())) for reason in reasons)
        if words := "; ".join(dict.fromkeys(filter(None, unread))):
            steps.append(f"Not understood: {words}")
    return ". ".join(map(_as_sentence, dict.fromkeys(steps)))


def _as_sentence(step: str) -> str:
    """A name such as eGFR or pH keeps its case."""
    return step[0].upper() + step[1:] if step.partition(" ")[0].islower() else step
