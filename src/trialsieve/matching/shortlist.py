"""Which trials, and how many, the second reader gets."""

from bisect import bisect_right
from collections.abc import Mapping
from enum import StrEnum
from math import fsum
from operator import neg

from msgspec import Struct

from trialsieve.common.errors import TrialsieveError


class PolicyName(StrEnum):
    FIXED = "fixed"
    RELATIVE_TO_MAX = "relative_to_max"
    EXPECTED_YIELD = "expected_yield"


class Policy(Struct, frozen=True):
    name: PolicyName = PolicyName.EXPECTED_YIELD
    depth: int = 50
    """What `fixed` takes, and any other policy where there are no scores."""
    alpha: float = 0.25
    """`relative_to_max` keeps the trials that score at least this share of the best."""
    least_yield: float = 0.005
    """`expected_yield` stops where a trial adds less than this share of the eligible expected."""
    floor: int = 20
    """As many as `match` shows by default."""
    cap: int = 500
    """The most that the reader takes. It overrides the floor and the depth."""

    def __post_init__(self) -> None:
        if min(self.depth, self.floor, self.cap) < 1:
            raise TrialsieveError("a shortlist's depth, floor and cap must be at least 1")
        if not (0 <= self.alpha <= 1 and 0 <= self.least_yield <= 1):
            raise TrialsieveError("a shortlist's alpha and least yield must be from 0 to 1")

    def __str__(self) -> str:
        threshold = self.alpha if self.name is PolicyName.RELATIVE_TO_MAX else self.least_yield
        adaptive = f"{self.name} {threshold:g}, floor {self.floor}, else "
        return f"{adaptive * (self.name is not PolicyName.FIXED)}fixed {self.depth}, cap {self.cap}"


class Decision(Struct, frozen=True):
    policy: PolicyName
    """The one that decided: `fixed` where there were no scores."""
    depth: int
    fixed_depth: int
    """What `fixed` would have chosen."""
    candidates: int


def choose_shortlist(
    scores: Mapping[str, float | None], policy: Policy
) -> tuple[list[str], Decision]:
    """The best trials, and how their number was decided. Without scores, the order given counts."""
    known = {trial: score for trial, score in scores.items() if score is not None}
    complete = len(known) == len(scores)
    order = sorted(known, key=known.__getitem__, reverse=True) if complete else list(scores)
    ranked = sorted(known.values(), reverse=True)

    def bounded(depth: int) -> int:
        return min(max(depth, policy.floor), policy.cap, len(order))

    # A depth that is asked for outright is not raised to the floor.
    fixed = min(policy.depth, policy.cap, len(order))
    if policy.name is PolicyName.FIXED or not (complete and ranked and ranked[0] > 0):
        decision = Decision(PolicyName.FIXED, fixed, fixed, len(order))
    else:
        above = bisect_right(ranked, -_least_score(ranked, policy), key=neg)
        decision = Decision(policy.name, bounded(above), fixed, len(order))
    return order[: decision.depth], decision


def _least_score(ranked: list[float], policy: Policy) -> float:
    if policy.name is PolicyName.RELATIVE_TO_MAX:
        return policy.alpha * ranked[0]
    # Scores are chances, so their sum is the number of eligible trials expected. One threshold on
    # the share of that number spends a given total depth where it buys the most recall.
    return policy.least_yield * fsum(score for score in ranked if score > 0)
