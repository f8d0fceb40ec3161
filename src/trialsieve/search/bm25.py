"""Field-weighted BM25. All but the IDF is worked out at index time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from trialsieve.search.terms import Floats, Terms, sum_by_term

_SATURATION = 1.2
_LENGTH_EFFECT = 0.75


class Field(NamedTuple):
    weight: float
    usual_length: int
    """Fixed, not the corpus mean, so that adding documents changes no other document's weights."""


def term_weights(fields: Iterable[tuple[Field, Terms]]) -> tuple[Terms, Floats]:
    """A document's distinct terms, each with its saturated frequency, from 0 to 1."""
    kinds, terms = zip(*fields, strict=True)
    lengths = [len(part) for part in terms]
    worth = [
        kind.weight / (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length / kind.usual_length)
        for kind, length in zip(kinds, lengths, strict=True)
    ]
    found, frequency = sum_by_term(
        np.concatenate(terms), np.repeat(np.array(worth, np.float32), lengths)
    )
    return found, frequency / (frequency + np.float32(_SATURATION))
