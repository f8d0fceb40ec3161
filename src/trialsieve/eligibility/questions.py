"""The missing facts that would settle the most trials."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from msgspec import Struct

from trialsieve.eligibility.results import Assessment, Outcome, Verdict


class Question(Struct, frozen=True):
    fact: str
    trials: tuple[str, ...]
    """The trials that wait on it."""
    settles: int
    """How many of them wait on nothing else."""


def what_to_find_out(assessments: Mapping[str, Assessment], limit: int = 5) -> list[Question]:
    """The keys are trial IDs. A fact counts for more in a trial that lacks little else."""
    waiting: dict[str, list[str]] = defaultdict(list)
    worth: dict[str, float] = defaultdict(float)
    settles: Counter[str] = Counter()
    for trial_id, assessment in assessments.items():
        if assessment.verdict is not Verdict.NEEDS_INFORMATION:
            continue
        unknown = [result for result in assessment.criteria if result.outcome is Outcome.UNKNOWN]
        facts = dict.fromkeys(fact for result in unknown for fact in result.missing)
        obstacles = len(facts) + sum(not result.missing for result in unknown)
        for fact in facts:
            waiting[fact].append(trial_id)
            worth[fact] += 1 + 1 / obstacles
            settles[fact] += obstacles == 1
    best = sorted(worth, key=lambda fact: -worth[fact])[:limit]
    return [Question(fact, tuple(waiting[fact]), settles[fact]) for fact in best]
