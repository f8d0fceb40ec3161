"""Runs against a baseline, topic by topic."""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from msgspec import Struct, structs

from trialsieve.common.errors import TrialsieveError, require_extra
from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.judgments import Judgments
from trialsieve.evaluation.published import standing
from trialsieve.evaluation.runs import Run
from trialsieve.evaluation.scoring import Evaluation, confidence_interval, evaluate

RANKING_MEASURES = ("nDCG@10", "P@10", "R-precision", "MRR")
INFERRED_MEASURES = ("infNDCG", "infAP", "R-precision", "P@10")

_DECIMALS = 10
"""Differences that are smaller than this come from rounding, and are ties."""


class Difference(Struct, frozen=True, kw_only=True):
    """One run against the baseline, on one measure."""

    run: str
    measure: str
    convention: Convention
    level: int | None
    baseline_mean: float
    mean: float
    delta: float
    ci95: tuple[float, float] | None
    wins: int
    losses: int
    ties: int
    by_topic: dict[str, float]
    p: float | None
    """Of a two-sided paired t-test; None with fewer than two topics."""
    p_holm: float | None = None
    """Corrected for all the runs that were compared on this measure."""


class Comparison(Struct, frozen=True):
    baseline: Evaluation
    runs: list[Evaluation]
    differences: list[Difference]
    notes: list[str]


def significance_mark(p: float | None) -> str:
    """`*` at 95% and `**` at 98%."""
    return "" if p is None or p >= 0.05 else "*" if p >= 0.02 else "**"


def compare(
    baseline: Run,
    runs: Sequence[Run],
    judgments: Judgments,
    convention: Convention = Convention.OFFICIAL,
    level: int | None = None,
    measures: Sequence[str] = (),
) -> Comparison:
    every_run = _briefly_named([baseline, *runs])
    base, *others = scored = [evaluate(run, judgments, convention, level) for run in every_run]
    usual = INFERRED_MEASURES if judgments.strata else RANKING_MEASURES
    differences = [
        difference
        for measure in dict.fromkeys(_known(name, scored) for name in measures or usual)
        for difference in _corrected([_difference(base, other, measure) for other in others])
    ]
    notes = [f"{one.run}: {note}" for one in scored for note in one.notes]
    return Comparison(base, others, differences, [*notes, *standing(every_run, judgments)])


def _briefly_named(runs: Sequence[Run]) -> list[Run]:
    """Without their folders, unless those are needed to tell them apart."""
    names = [PurePath(run.name).name for run in runs]
    if len(set(names)) < len(runs) or not all(names):
        return list(runs)
    return [structs.replace(run, name=name) for run, name in zip(runs, names, strict=True)]


def _known(name: str, evaluations: Sequence[Evaluation]) -> str:
    shared = [m for m in evaluations[0].mean if all(e.mean.get(m) is not None for e in evaluations)]
    for measure in shared:
        if measure.casefold() == name.casefold():
            return measure
    raise TrialsieveError(
        f"{name} is not a measure of all these runs; 'trialsieve eval' lists them"
    )


def _difference(baseline: Evaluation, other: Evaluation, measure: str) -> Difference:
    before, after = baseline.values(measure), other.values(measure)
    by_topic = {t: round(after[t] - before[t], _DECIMALS) for t in before if t in after}
    if not by_topic:
        raise TrialsieveError(f"no topic has {measure} in both {baseline.run} and {other.run}")
    deltas = list(by_topic.values())
    return Difference(
        run=other.run,
        measure=measure,
        convention=baseline.measures[measure].convention,
        level=baseline.measures[measure].level,
        baseline_mean=statistics.fmean(before[topic] for topic in by_topic),
        mean=statistics.fmean(after[topic] for topic in by_topic),
        delta=statistics.fmean(deltas),
        ci95=confidence_interval(deltas),
        wins=sum(delta > 0 for delta in deltas),
        losses=sum(delta < 0 for delta in deltas),
        ties=deltas.count(0),
        by_topic=by_topic,
        p=_paired_t_test(deltas),
    )


def _paired_t_test(deltas: Sequence[float]) -> float | None:
    if len(deltas) < 2:
        return None
    if len(set(deltas)) == 1:  # Without variance, t is undefined.
        return 0.0 if deltas[0] else 1.0
    require_extra("eval", "scipy")
    from scipy.stats import ttest_1samp

    return float(ttest_1samp(deltas, 0).pvalue)


def _corrected(family: Sequence[Difference]) -> Iterator[Difference]:
    """Holm's step-down correction."""
    ascending = sorted(difference.p for difference in family if difference.p is not None)
    corrected: dict[float | None, float] = {}
    floor = 0.0
    for place, p in enumerate(ascending):
        corrected[p] = floor = max(floor, min(1.0, p * (len(ascending) - place)))
    for difference in family:
        yield structs.replace(difference, p_holm=corrected.get(difference.p))
