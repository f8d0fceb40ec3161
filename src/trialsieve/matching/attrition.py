"""What each criterion of a trial costs in patients."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.eligibility.results import (
    Assessment,
    CriterionResult,
    Outcome,
    Side,
    Verdict,
    conclude,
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
    """Takes one trial's assessments as they come, and keeps only counts."""

    def __init__(self) -> None:
        self._criteria: Sequence[CriterionResult] = ()
        self._patients = 0
        self._counts: Counter[tuple[int, str]] = Counter()

    def add(self, assessment: Assessment) -> None:
        self._criteria = assessment.criteria
        self._patients += 1
        self._counts.update((at, result.outcome) for at, result in enumerate(self._criteria))
        self._counts.update(_effects(assessment))

    def steps(self) -> tuple[Step, ...]:
        steps, remaining = [], self._patients
        for at, criterion in enumerate(self._criteria):
            remaining -= self._counts[at, "lost"]
            steps.append(
                Step(
                    criterion.text,
                    criterion.side,
                    criterion.cohorts,
                    rules_out=self._counts[at, Outcome.FAIL],
                    leaves_open=self._counts[at, Outcome.UNKNOWN],
                    remaining=remaining,
                    gained_without=self._counts[at, "gained"],
                    settled_without=self._counts[at, "settled"],
                )
            )
        return tuple(steps)


def _effects(assessment: Assessment) -> Iterator[tuple[int, str]]:
    """Where the patient is lost, and the criteria without which they would fare better."""
    if assessment.verdict is Verdict.LIKELY_ELIGIBLE:
        return
    criteria = assessment.criteria

    def verdict_without(dropped: Container[int]) -> Verdict:
        return conclude(
            replace(c, outcome=Outcome.PASS, set_aside=None) if at in dropped else c
            for at, c in enumerate(criteria)
        ).verdict

    is_out = assessment.verdict is Verdict.RULED_OUT
    barring = (Outcome.FAIL,) if is_out else (Outcome.FAIL, Outcome.UNKNOWN)
    obstacles = {
        at: c.cohorts for at, c in enumerate(criteria) if (c.set_aside or c.outcome) in barring
    }
    if is_out:
        so_far = ((at, verdict_without(range(at + 1, len(criteria)))) for at in obstacles)
        yield next(at for at, verdict in so_far if verdict is Verdict.RULED_OUT), "lost"

    # Dropping a criterion helps only where it is the one obstacle of some cohort.
    names = {"", *(name for cohorts in obstacles.values() for name in cohorts)}
    in_each = ([at for at, own in obstacles.items() if not own or name in own] for name in names)
    for at in {found[0] for found in in_each if len(found) == 1}:
        eased = verdict_without([at])
        if is_out and eased is not Verdict.RULED_OUT:
            yield at, "gained"
        if eased is Verdict.LIKELY_ELIGIBLE:
            yield at, "settled"
