"""What each criterion of a trial costs in patients."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from trialsieve.eligibility.results import (
    Assessment,
    CriterionResult,
    Outcome,
    Side,
    Verdict,
    best_cohort,
)


class Step(Struct, frozen=True):
    """One criterion, with counts of patients."""

    text: str
    side: Side
    cohorts: tuple[str, ...]
    rules_out: int
    leaves_open: int
    remaining: int
    """Not ruled out by this criterion and those before it."""
    gained_without: int
    """Ruled out, but not if this criterion were dropped."""
    settled_without: int
    """Not likely eligible, but they would be if this criterion were dropped."""


class Attrition:
    """Takes one trial's assessments as they come."""

    def __init__(self) -> None:
        self._criteria: Sequence[CriterionResult] = ()
        self._patterns: Counter[tuple[tuple[Outcome, Outcome], ...]] = Counter()

    def add(self, assessment: Assessment) -> None:
        self._criteria = assessment.criteria
        self._patterns[tuple((c.outcome, c.set_aside or c.outcome) for c in self._criteria)] += 1

    def steps(self) -> tuple[Step, ...]:
        counts: list[Counter[str]] = [Counter() for _ in self._criteria]
        for pattern, patients in self._patterns.items():
            for place, name in self._effects(pattern):
                counts[place][name] += patients
        steps, remaining = [], self._patterns.total()
        for criterion, count in zip(self._criteria, counts, strict=True):
            remaining -= count["lost"]
            steps.append(
                Step(
                    criterion.text,
                    criterion.side,
                    criterion.cohorts,
                    rules_out=count[Outcome.FAIL],
                    leaves_open=count[Outcome.UNKNOWN],
                    remaining=remaining,
                    gained_without=count["gained"],
                    settled_without=count["settled"],
                )
            )
        return tuple(steps)

    def _effects(self, pattern: Sequence[tuple[Outcome, Outcome]]) -> list[tuple[int, str]]:
        """A pattern holds each outcome as it is shown, and as it is within its own cohort."""
        own = [
            (c.cohorts, outcome) for c, (_, outcome) in zip(self._criteria, pattern, strict=True)
        ]

        def verdict_without(dropped: range) -> Verdict:
            kept = [(c, Outcome.PASS if at in dropped else o) for at, (c, o) in enumerate(own)]
            return best_cohort(kept)[0]

        effects: list[tuple[int, str]] = [(at, shown) for at, (shown, _) in enumerate(pattern)]
        verdict = best_cohort(own)[0]
        if verdict is Verdict.LIKELY_ELIGIBLE:
            return effects
        obstacle = Outcome.FAIL if verdict is Verdict.RULED_OUT else Outcome.UNKNOWN
        obstacles = [at for at, (_, o) in enumerate(own) if o in (Outcome.FAIL, obstacle)]
        if verdict is Verdict.RULED_OUT:
            last = (at for at in obstacles if verdict_without(range(at + 1, len(own))) is verdict)
            effects.append((next(last), "lost"))
        if sum(not own[at][0] for at in obstacles) > 1:  # Two stand in the way in every cohort.
            return effects
        for at in obstacles:
            eased = verdict_without(range(at, at + 1))
            if verdict is Verdict.RULED_OUT and eased is not verdict:
                effects.append((at, "gained"))
            if eased is Verdict.LIKELY_ELIGIBLE:
                effects.append((at, "settled"))
        return effects
