"""The ranking measures under each convention. ir_measures computes those that it has."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby, islice
from typing import Any

from msgspec import Struct

from trialsieve.common.errors import require_extra
from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.judgments import ELIGIBLE, RELEVANT, Grades
from trialsieve.evaluation.runs import Ranking, in_trec_order, scored_by_place

CUTOFFS = (5, 10, 20)
RECALL_CUTOFFS = (10, 50, *range(100, 1001, 100))
RECALL_LEVELS = (ELIGIBLE, RELEVANT)


class Figure(Struct, frozen=True):
    """One measure's value for each topic, and what it means."""

    name: str
    convention: Convention
    level: int | None
    """The lowest grade that is relevant; None where the measure does not ask."""
    values: Mapping[str, float | None]


def at_level(name: str, level: int, cutoff: int | None = None) -> str:
    return f"{name}(rel={level})" + (f"@{cutoff}" if cutoff else "")


def ranking_figures(
    rankings: Mapping[str, Ranking],
    judged: Mapping[str, Grades],
    convention: Convention,
    level: int,
) -> Iterator[Figure]:
    """`rankings` has every judged topic.

    A measure that the convention does not define comes under the nearest one that does.
    """
    require_extra("eval", "ir_measures")
    from ir_measures import RR, Judged, P, R, Rprec, nDCG

    ordered = {topic: in_trec_order(ranking) for topic, ranking in rankings.items()}
    returned = _Lists(Convention.OFFICIAL, ordered, judged)
    lists = returned if convention is Convention.OFFICIAL else returned.condensed()
    ndcg = {f"nDCG@{k}": nDCG @ k for k in CUTOFFS}
    if convention is Convention.PAPER:
        paper = _Lists(convention, rankings, judged).condensed()
        yield from paper.standard(ndcg)
        yield from paper.own("P", _paper_precision)
    else:
        yield from lists.standard(ndcg | {f"P@{k}": P(rel=level) @ k for k in CUTOFFS})
    yield from lists.standard({"R-precision": Rprec(rel=level), "MRR": RR(rel=level)})
    yield from lists.own("graded-P", _graded_precision)
    yield from lists.own("tie-aware-nDCG", _tie_aware_ndcg)
    recalls = {
        at_level("Recall", rel, k): R(rel=rel) @ k for rel in RECALL_LEVELS for k in RECALL_CUTOFFS
    }
    yield from returned.standard({"Judged@10": Judged @ 10} | recalls)


def discount(rank: int) -> float:
    return 1 / math.log2(rank + 1)


class _Lists(Struct, frozen=True):
    """Rankings in their final order, and the judgments that they are held against."""

    convention: Convention
    rankings: Mapping[str, Ranking]
    judged: Mapping[str, Grades]

    def condensed(self) -> "_Lists":
        kept = {
            topic: {name: score for name, score in ranking.items() if name in self.judged[topic]}
            for topic, ranking in self.rankings.items()
        }
        if self.convention is not Convention.PAPER:
            return _Lists(Convention.CONDENSED, kept, self.judged)
        grades = {topic: {name: self.judged[topic][name] for name in kept[topic]} for topic in kept}
        return _Lists(self.convention, kept, grades)

    def standard(self, measures: Mapping[str, Any]) -> Iterator[Figure]:
        import ir_measures

        run = {
            topic: scored_by_place(ranking) for topic, ranking in self.rankings.items() if ranking
        }
        values = {measure: dict.fromkeys(self.judged, 0.0) for measure in measures.values()}
        if run:
            for found in ir_measures.iter_calc(list(values), {t: self.judged[t] for t in run}, run):
                values[found.measure][found.query_id] = found.value
        for name, measure in measures.items():
            yield Figure(name, self.convention, measure.params.get("rel"), values[measure])

    def own(self, name: str, measure: Callable[[Ranking, Grades, int], float]) -> Iterator[Figure]:
        for k in CUTOFFS:
            values = {t: measure(self.rankings[t], grades, k) for t, grades in self.judged.items()}
            yield Figure(f"{name}@{k}", self.convention, None, values)


def _top_grades(ranking: Ranking, grades: Grades, k: int) -> list[int]:
    return [grades.get(document, 0) for document in islice(ranking, k)]


def _graded_precision(ranking: Ranking, grades: Grades, k: int) -> float:
    return sum(_top_grades(ranking, grades, k)) / (ELIGIBLE * k)


def _paper_precision(ranking: Ranking, grades: Grades, k: int) -> float:
    top = _top_grades(ranking, grades, k)
    return sum(top) / (k * max(top)) if any(top) else 0.0


def _tie_aware_ndcg(ranking: Ranking, grades: Grades, k: int) -> float:
    """Tied documents share their ranks' mean discount; ranks past the cutoff have none."""
    gain, done = 0.0, 0
    for _, tie in groupby(ranking, ranking.__getitem__):
        tied = [grades.get(document, 0) for document in tie]
        ranks = range(done + 1, min(done + len(tied), k) + 1)
        gain += sum(tied) * sum(map(discount, ranks)) / len(tied)
        done += len(tied)
        if done >= k:
            break
    best = sorted(grades.values(), reverse=True)[:k]
    ideal = sum(grade * discount(rank) for rank, grade in enumerate(best, 1))
    return gain / ideal if ideal else 0.0
