"""One patient against compiled trials: quickly for a verdict, or in full with the evidence."""

from collections import Counter
from typing import NamedTuple

from trialsieve.eligibility import compiler
from trialsieve.eligibility.compiler import Compiled, Criterion, decode_compiled, decode_rule
from trialsieve.eligibility.describing import missing_fact
from trialsieve.eligibility.examiner import Examiner
from trialsieve.eligibility.logic import NO, UNKNOWN, YES, Logic, Reason, Scope
from trialsieve.eligibility.results import (
    Assessment,
    CriterionResult,
    Outcome,
    Screening,
    Side,
    best_cohort,
    conclude,
)
from trialsieve.eligibility.tree import AgeIs, HasCondition, SexIs, leaves
from trialsieve.patients.model import Patient
from trialsieve.trials.model import Trial

_OUTCOMES = (Outcome.FAIL, Outcome.UNKNOWN, Outcome.UNKNOWN, Outcome.PRESUMED, Outcome.PASS)
"""By how far the patient meets the criterion."""


class _Tally(NamedTuple):
    outcome: Outcome
    counts: tuple[str, ...]
    """The fields of `Screening` that it adds one to."""


def check(patient: Patient, trial: Trial) -> Assessment:
    """Every criterion of one trial against one patient."""
    return Screener(patient).assess(trial, compiler.compile_trial(trial))


class Screener:
    def __init__(self, patient: Patient) -> None:
        self._examiner = Examiner(patient)
        self._logic = Logic(self._examiner)
        self._tallies: dict[tuple[bytes, int, Scope | None], _Tally] = {}
        self._silent: dict[tuple[int, int], _Tally] = {}

    def screen(self, compiled: bytes) -> Screening:
        trial = decode_compiled(compiled)
        spoken = self._examiner.spoken.__getitem__
        tallies = []
        for criterion in trial.criteria:
            if any(map(spoken, criterion.subjects)):
                tallies.append(self._tally(trial, criterion))
            else:
                key = criterion.flags, criterion.silent
                tallies.append(self._silent.get(key) or self._silent.setdefault(key, _count(*key)))
        pairs = list(zip(trial.criteria, tallies, strict=True))
        verdict, cohort = best_cohort([(c.cohorts, tally.outcome) for c, tally in pairs])
        counts = Counter(
            [
                name
                for c, tally in pairs
                if not c.cohorts or cohort in c.cohorts
                for name in tally.counts
            ]
        )
        flags = {
            name: counts.pop(name, 0) > 0
            for name in ("disease_met", "disease_failed", "age_or_sex_failed")
        }
        return Screening(verdict, **counts, **flags)  # type: ignore[arg-type]

    def _tally(self, trial: Compiled, criterion: Criterion) -> _Tally:
        scope = trial.scope(criterion)
        key = (
            bytes(criterion.rule),
            criterion.flags,
            scope if criterion.flags & compiler.SCOPED else None,
        )
        tally = self._tallies.get(key)
        if tally is None:
            rule, wanted = decode_rule(criterion.rule), not criterion.flags & compiler.EXCLUDES
            level = self._logic.level(rule, wanted, scope)
            signs = set()
            for leaf, helps in leaves(rule, wanted) if wanted or level != criterion.silent else ():
                finding = self._examiner(leaf, helps, scope)
                if not finding.evidence or (finding.inapplicable and not helps):
                    continue
                met = finding.level if helps else YES - finding.level
                is_disease = helps and type(leaf) is HasCondition
                if type(leaf) in (AgeIs, SexIs):
                    signs.add("personal" if met == NO else "")
                elif met < UNKNOWN or (met == UNKNOWN and not helps):
                    signs.add("against_disease" if is_disease and met == NO else "against")
                elif helps:
                    has_it = is_disease and leaf.concept in self._examiner.chart.conditions.kinds  # type: ignore[union-attr]
                    signs.add("disease" if has_it else "for")
            tally = self._tallies[key] = _count(criterion.flags, level, frozenset(signs))
        return tally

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
        wanted = not criterion.flags & compiler.EXCLUDES
        side = Side.INCLUSION if wanted else Side.EXCLUSION
        if criterion.flags & compiler.SOMEONE_ELSES:
            working = "It concerns someone other than the patient"
            return CriterionResult(text, Outcome.NOT_APPLICABLE, side, working=working)
        rule = decode_rule(criterion.rule)
        level = self._logic.level(rule, wanted, scope)
        outcome = _OUTCOMES[level if wanted else YES - level]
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
    return ". ".join(step[0].upper() + step[1:] for step in dict.fromkeys(steps))


def _count(flags: int, level: int, signs: frozenset[str] = frozenset()) -> _Tally:
    if flags & compiler.SOMEONE_ELSES:
        return _Tally(Outcome.NOT_APPLICABLE, ())
    excludes = bool(flags & compiler.EXCLUDES)
    outcome = _OUTCOMES[YES - level if excludes else level]
    passed, failed, unknown = (outcome is o for o in (Outcome.PASS, Outcome.FAIL, Outcome.UNKNOWN))
    against = "against" in signs or "against_disease" in signs
    counts = {
        "criteria": True,
        "inclusions_met": not excludes and passed,
        "inclusions_unknown": not excludes and unknown,
        "inclusions_failed": not excludes and failed,
        "specific_met": not excludes and passed and bool(signs & {"for", "disease"}),
        "disease_met": not excludes and "disease" in signs,
        "disease_failed": not excludes and failed and "against_disease" in signs,
        "exclusions_hit": excludes and failed,
        "exclusions_passed": excludes and passed,
        "exclusions_unknown": excludes and unknown,
        "age_or_sex_failed": failed and "personal" in signs,
        "exclusions_suspected": excludes and unknown and against,
        "inclusions_doubted": not excludes and unknown and against,
        "inclusions_partly_met": not excludes and unknown and bool(signs & {"for", "disease"}),
    }
    return _Tally(outcome, tuple(name for name, counted in counts.items() if counted))
