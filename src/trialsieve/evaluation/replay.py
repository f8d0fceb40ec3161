"""Shortlist policies run again on saved scores, each against a fixed depth of the same cost."""

from collections.abc import Sequence
from functools import cache
from math import sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from trialsieve.common.errors import InputError
from trialsieve.evaluation.funnel import recall
from trialsieve.evaluation.judgments import Judgments, relevant_in
from trialsieve.evaluation.reading import read_run
from trialsieve.evaluation.results_folder import RECIPE
from trialsieve.evaluation.scoring import judged_answers
from trialsieve.matching.shortlist import Policy, PolicyName, choose_shortlist

ADAPTIVE = (PolicyName.EXPECTED_YIELD, PolicyName.RELATIVE_TO_MAX)
FOLDS = 5

_THRESHOLDS = {PolicyName.EXPECTED_YIELD: "least_yield", PolicyName.RELATIVE_TO_MAX: "alpha"}
_SMALLEST_EXPONENT = -9.0
_BISECTIONS = 13

Values = NDArray[np.float64]


class Topic(NamedTuple):
    scores: dict[str, float | None]
    candidates: list[str]
    """In the order of retrieval."""
    relevant: set[str]


class Point(Struct, frozen=True):
    """Means over topics, for one policy tuned to one mean depth."""

    policy: PolicyName
    wanted_depth: int
    threshold: float
    """The alpha or least yield that gives this depth on all topics."""
    mean_depth: float
    recall: float
    fixed_recall: float
    """Of a fixed depth with the same mean."""
    gain: float
    """`recall` minus `fixed_recall`: what adapting buys."""
    gain_error: float
    """Its standard error over topics."""
    depth_gain: float
    """`fixed_recall` minus the recall at the baseline depth: what going deeper buys."""
    selection_delta: float
    """`recall` minus that of as many candidates in the order of retrieval."""


class Replay(Struct, frozen=True, kw_only=True):
    format: int = 1
    run: str
    topics: int
    unscored_topics: int
    """They fall back to the fixed depth."""
    level: int
    folds: int
    candidate_recall: float
    baseline_depth: int
    baseline_recall: float
    points: list[Point]
    winner: PolicyName
    """The policy with the highest mean gain; `fixed` if none gains."""


def read_topics(path: Path, judgments: Judgments, level: int) -> list[Topic]:
    """Our shortlist is cut from the ranking; TrialMatchAI's, from its first level's scores."""
    is_ours = (path / RECIPE).exists()
    topics = []
    for name, answer in judged_answers(read_run(path), judgments).items():
        if answer.reader:
            raise InputError(str(path), "has a model's scores in it: replay the run without --llm")
        ranking: dict[str, float | None] = {**answer.ranking}
        scores = ranking if is_ours or answer.candidates is None else answer.candidates
        relevant = relevant_in(judgments.grades[name], level)
        topics.append(Topic(scores, list(answer.candidates or scores), relevant))
    return topics


def replay(
    run: str,
    topics: Sequence[Topic],
    level: int,
    depths: Sequence[int],
    base: Policy,
    policies: Sequence[PolicyName] = ADAPTIVE,
) -> Replay:
    """`base` gives the floor, the cap and the baseline depth."""
    sweep = _Sweep(topics, base)
    points = [sweep.point(name, depth) for name in policies for depth in sorted(set(depths))]
    gains = {name: sum(p.gain for p in points if p.policy is name) for name in policies}
    best = max(gains, key=gains.__getitem__)
    return Replay(
        run=run,
        topics=len(topics),
        unscored_topics=sum(None in topic.scores.values() for topic in topics),
        level=level,
        folds=sweep.folds,
        candidate_recall=float(np.mean([recall(t.candidates, t.relevant) for t in topics])),
        baseline_depth=base.depth,
        baseline_recall=sweep.baseline_recall,
        points=points,
        winner=best if gains[best] > 1e-9 else PolicyName.FIXED,
    )


class _Sweep:
    def __init__(self, topics: Sequence[Topic], base: Policy) -> None:
        self._topics, self._base = topics, base
        self.folds = min(FOLDS, len(topics))
        self._depths = cache(self._depths_under)
        longest = max(1, *(len(topic.scores) for topic in topics))
        everything = replace(base, name=PolicyName.FIXED, depth=longest, cap=longest)
        curves = np.zeros((len(topics), longest + 1))
        for curve, topic in zip(curves, topics, strict=True):
            order, _ = choose_shortlist(topic.scores, everything)
            curve[1 : len(order) + 1] = [trial in topic.relevant for trial in order]
            curve /= max(1, len(topic.relevant))
        self._recall_at = curves.cumsum(axis=1)
        # A topic with few candidates costs less than the depth that was fixed.
        sizes = [len(topic.scores) for topic in topics]
        self._cost_at = np.minimum.outer(sizes, np.arange(longest + 1)).mean(axis=0)
        self.baseline_recall = float(self._recall_at[:, min(base.depth, longest)].mean())

    def point(self, name: PolicyName, wanted: int) -> Point:
        """Each topic is cut with a threshold that was tuned on the other folds' topics."""
        folds = np.arange(len(self._topics)) % self.folds
        shortlists = []
        for topic, fold in zip(self._topics, folds, strict=True):
            policy = self._tuned(name, wanted, (folds != fold) | (self.folds == 1))
            shortlists.append(choose_shortlist(topic.scores, policy)[0])
        pairs = list(zip(shortlists, self._topics, strict=True))
        recalls = np.array([recall(chosen, topic.relevant) for chosen, topic in pairs])
        retrieved = [recall(t.candidates[: len(chosen)], t.relevant) for chosen, t in pairs]
        depth = float(np.mean(list(map(len, shortlists))))
        fixed = np.array([np.interp(depth, self._cost_at, curve) for curve in self._recall_at])
        gains = recalls - fixed
        return Point(
            policy=name,
            wanted_depth=wanted,
            threshold=getattr(self._tuned(name, wanted, folds >= 0), _THRESHOLDS[name]),
            mean_depth=depth,
            recall=float(recalls.mean()),
            fixed_recall=float(fixed.mean()),
            gain=float(gains.mean()),
            gain_error=float(gains.std()) / sqrt(max(1, len(gains) - 1)),
            depth_gain=float(fixed.mean()) - self.baseline_recall,
            selection_delta=float((recalls - retrieved).mean()),
        )

    def _tuned(self, name: PolicyName, wanted: int, among: NDArray[np.bool_]) -> Policy:
        """The policy whose mean depth on these topics is nearest to the one wanted."""
        low, high, misses = _SMALLEST_EXPONENT, 0.0, {}
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            policy = replace(self._base, name=name, **{_THRESHOLDS[name]: 10**middle})
            excess = self._depths(policy)[among].mean() - wanted
            misses[policy] = abs(excess)
            low, high = (middle, high) if excess > 0 else (low, middle)
        return min(misses, key=misses.__getitem__)

    def _depths_under(self, policy: Policy) -> Values:
        return np.array([choose_shortlist(t.scores, policy)[1].depth for t in self._topics], float)
