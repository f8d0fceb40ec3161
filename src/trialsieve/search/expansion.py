"""Terms to add to a query: from its best documents, or from an encoder's vectors."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from trialsieve.search.encoder import Encoder, unit_length
from trialsieve.search.terms import Floats, Terms, sum_by_term


def heaviest(terms: Terms, weights: Floats, count: int) -> tuple[Terms, Floats]:
    best = np.argsort(-weights, kind="stable")[:count]
    best = best[weights[best] > 0]
    return terms[best], weights[best]


def relevance_model(documents: Sequence[Terms], scores: Floats) -> tuple[Terms, Floats]:
    """RM1: each term's share of each document, averaged with the scores as weights.

    Mixing it with the query that found the documents gives RM3.
    """
    lengths = np.array([len(terms) for terms in documents])
    shares = scores / scores.sum() / np.maximum(lengths, 1)
    return sum_by_term(np.concatenate(documents), np.repeat(shares, lengths))


class Neighbours(Encoder):
    """An encoder read backwards, from a vector to terms."""

    def nearest(self, vector: Floats, count: int) -> tuple[Terms, Floats]:
        """The closest terms, each with its cosine."""
        terms, cosines = self._arrays["terms"], self._directions @ vector
        close = np.argpartition(-cosines, min(count, len(terms) - 1))[:count]
        return heaviest(terms[close], cosines[close], count)

    @cached_property
    def _directions(self) -> Floats:
        return unit_length(self._arrays["vectors"].astype(np.float32))
