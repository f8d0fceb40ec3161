"""A static text encoder: one vector for each term, summed over a text's distinct terms."""

from pathlib import Path

import numpy as np

from trialsieve.search.arrays import Array, load_arrays
from trialsieve.search.segment import Rows
from trialsieve.search.terms import Floats, Terms, distinct


def locate(known: Terms, terms: Terms) -> tuple[Rows, Array]:
    """Where each term is in a sorted array, and whether it is there at all."""
    places = known[:-1].searchsorted(terms)
    return places, known[places] == terms


def unit_length(vectors: Floats) -> Floats:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    scaled: Floats = vectors / np.maximum(lengths, np.float32(1e-9))
    return scaled


class Encoder:
    """It also carries term statistics of the corpus that it was trained on.

    Scoring with those, not with the index's own, makes a score independent of what else is indexed.
    """

    def __init__(self, path: Path) -> None:
        self._arrays = load_arrays(path)
        self.version = f"{int(self._arrays['checksum'][0]):016x}"

    def encode(self, terms: Terms, weights: Floats | None = None) -> Floats:
        """A unit vector; all zeros if no term is known. With weights, terms must be distinct."""
        terms = distinct(terms) if weights is None else terms
        places, known = locate(self._arrays["terms"], terms)
        places = places[known]
        scales = self._arrays["scales"][places]
        if weights is not None:
            scales = scales * weights[known]
        return unit_length(scales @ self._arrays["vectors"].take(places, 0).astype(np.float32))

    def rarity(self, terms: Terms) -> Floats:
        """Inverse document frequency, from 0 to 1; 1 for a term that was not counted."""
        return self._statistic("rarity", terms, 1.0)

    def importance(self, terms: Terms) -> Floats:
        """From 0 to 1: rarity, weighed by how often a term is used to name a document's topic."""
        return self._statistic("importance", terms, 0.3)

    def demand(self, terms: Terms) -> Floats:
        """From 0 to 1: rarity, weighed by how often a title's term states a requirement."""
        return self._statistic("demand", terms, 0.02)

    def _statistic(self, name: str, terms: Terms, default: float) -> Floats:
        places, known = locate(self._arrays["counted"], terms)
        return np.where(known, self._arrays[name][places], np.float32(default))
