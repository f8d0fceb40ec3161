"""A static text encoder: one vector for each term, summed over a text's distinct terms."""

from pathlib import Path

import numpy as np

from trialsieve.search.arrays import Array, load_arrays
from trialsieve.search.segment import Rows
from trialsieve.search.terms import Floats, Terms


def locate(known: Terms, terms: Terms) -> tuple[Rows, Array]:
    """Where each term is in a sorted array, and whether it is there at all."""
    places = np.minimum(np.searchsorted(known, terms), len(known) - 1)
    return places, known[places] == terms


def unit_length(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.maximum(lengths, np.float32(1e-9))
    return scaled


class Encoder:
    def __init__(self, path: Path) -> None:
        self.arrays = load_arrays(path)

    def encode(self, terms: Terms, weights: Floats | None = None) -> Floats:
        """A unit vector; all zeros if no term is known. With weights, terms must be distinct."""
        places, known = locate(self.arrays["terms"], np.unique(terms) if weights is None else terms)
        places = places[known]
        scales = self.arrays["scales"][places]
        if weights is not None:
            scales = scales * weights[known]
        return unit_length(scales @ self.arrays["vectors"][places].astype(np.float32))
