"""infNDCG and infAP: estimates from a stratified sample, as NIST's sample_eval makes them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.judgments import Grades, Judgments
from trialsieve.evaluation.measures import Figure, discount
from trialsieve.evaluation.runs import Ranking

INFERRED_DEPTH = 100

_SMOOTHING = 0.00001
"""With it, a stratum with nothing judged yet is taken to be one-third relevant."""


def inferred_figures(
    rankings: Mapping[str, Ranking], judgments: Judgments, level: int, depth: int
) -> Iterator[Figure]:
    ndcg, precision = {}, {}
    for topic, grades in judgments.grades.items():
        pairs = sorted(((score, name) for name, score in rankings[topic].items()), reverse=True)
        top = [name for _, name in pairs[:depth]]
        sample = _Sample(grades, judgments.strata[topic])
        ndcg[topic] = sample.ndcg(top, depth)
        precision[topic] = sample.average_precision(top, level)
    yield Figure("infNDCG", Convention.OFFICIAL, None, ndcg)
    yield Figure("infAP", Convention.OFFICIAL, level, precision)


class _Sample:
    """One topic's pool, and the part of it that was judged."""

    def __init__(self, grades: Grades, strata: Mapping[str, str]) -> None:
        self.grades = grades
        self.strata = strata
        self.pooled = Counter(strata.values())
        self.judged = Counter(strata[document] for document in grades)

    def ndcg(self, top: list[str], depth: int) -> float:
        pooled = Counter(self.strata[document] for document in top if document in self.strata)
        gains = defaultdict(list)
        for rank, document in enumerate(top, 1):
            if document in self.grades:
                gains[self.strata[document]].append(self.grades[document] * discount(rank))
        gain = sum(sum(found) * pooled[stratum] / len(found) for stratum, found in gains.items())
        ideal = self._ideal_gain(depth)
        return gain / ideal if ideal else 0.0

    def average_precision(self, top: list[str], level: int) -> float:
        pooled: Counter[str] = Counter()
        judged: Counter[str] = Counter()
        relevant: Counter[str] = Counter()
        total = 0.0
        for rank, document in enumerate(top, 1):
            if (stratum := self.strata.get(document)) is None:
                continue
            if self.grades.get(document, 0) >= level:
                above = sum(
                    size * (relevant[name] + _SMOOTHING) / (judged[name] + 3 * _SMOOTHING)
                    for name, size in pooled.items()
                )
                # A stratum's mean precision times its estimated relevant comes to this weight.
                total += (1 + above) / rank * self.pooled[stratum] / self.judged[stratum]
                relevant[stratum] += 1
            pooled[stratum] += 1
            judged[stratum] += document in self.grades
        estimated = sum(size for grade, size in self._estimated().items() if grade >= level)
        return total / estimated if estimated else 0.0

    def _estimated(self) -> dict[int, float]:
        """How many documents of each grade the whole pool has."""
        counts = Counter((grade, self.strata[name]) for name, grade in self.grades.items())
        sizes: dict[int, float] = defaultdict(float)
        for (grade, stratum), found in counts.items():
            sizes[grade] += found * self.pooled[stratum] / self.judged[stratum]
        return sizes

    def _ideal_gain(self, depth: int) -> float:
        gain, start = 0.0, 1
        for grade, estimate in sorted(self._estimated().items(), reverse=True):
            size = int(estimate + 0.5)
            # NIST tests the depth after adding a term, so a grade that starts past it adds one.
            ranks = range(start, min(start + size, max(start, depth) + 1))
            gain += grade * sum(map(discount, ranks))
            start += size
        return gain
