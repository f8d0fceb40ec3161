"""Choosing the candidates: the queries' lexical, dense and concept scores, fused with weights."""

from typing import NamedTuple

import numpy as np

from trialsieve.index.columns import VECTOR_STEP
from trialsieve.matching.overlap import Overlap
from trialsieve.matching.population import outside_bounds
from trialsieve.matching.queries import Queries, Query, fused
from trialsieve.matching.settings import Stage
from trialsieve.patients.model import Patient
from trialsieve.search.collection import Collection, Mask
from trialsieve.search.segment import Rows
from trialsieve.search.terms import Floats

_MEANING = 1.4
_RECORD_WORDS = 0.25
_HEADING = 0.2
_HEADING_DEMAND = 0.12
_CRITERIA = 3.0
_ANY_CONDITION = 0.25
_PROBLEM_WORDS = 0.15
_PROBLEM_CONCEPT = 0.25
_BROADER_CONCEPT = 0.15
_MARKER = 0.15
_TREATMENT = 0.15
_OUTSIDE_BOUNDS = 0.15


class Retrieved(NamedTuple):
    numbers: Rows
    """The best first."""
    scores: Floats
    overlap: Overlap
    """For the whole collection."""


def retrieve(
    trials: Collection,
    patient: Patient,
    queries: Queries,
    allowed: Mask,
    count: int,
    off: frozenset[Stage],
) -> Retrieved:
    scores = np.zeros(len(trials.live), np.float32)
    if Stage.DENSE not in off:
        scores += trials.dot("vector", _MEANING * VECTOR_STEP * queries.vector)
    if sparse := _sparse_queries(queries, off):
        scores += trials.score(*fused(sparse))
    overlap = Overlap.of(trials, queries)
    if Stage.LEXICAL in off:
        overlap.met[:] = overlap.criteria[:] = 0
    else:
        scores += _HEADING * overlap.heading_covered + _CRITERIA * overlap.criteria_addressed
        scores -= _HEADING_DEMAND * np.log1p(overlap.demand)
    if Stage.SCREENING not in off:
        # Not a filter: such trials stay visible as ruled out, but give way to those that may fit.
        scores -= _OUTSIDE_BOUNDS * outside_bounds(
            patient, trials.column("ages"), trials.column("sex")
        )
    numbers = trials.best(scores, allowed, count)
    return Retrieved(numbers, scores[numbers], overlap)


def _sparse_queries(queries: Queries, off: frozenset[Stage]) -> list[Query]:
    chosen = []
    if Stage.LEXICAL not in off:
        chosen.append(queries.words.scaled(_RECORD_WORDS))
        chosen += [q.words.scaled(_PROBLEM_WORDS * q.problem.weight) for q in queries.problems]
    if Stage.CONCEPTS not in off:
        chosen += [
            queries.markers.scaled(_MARKER),
            queries.altered_genes.scaled(_MARKER),
            queries.treatments.scaled(_TREATMENT),
        ]
        chosen.append(queries.conditions.scaled(_ANY_CONDITION))
        for query in queries.problems:
            chosen.append(query.narrower.scaled(_PROBLEM_CONCEPT * query.problem.weight))
            chosen.append(query.broader.scaled(_BROADER_CONCEPT * query.problem.weight))
    return chosen
