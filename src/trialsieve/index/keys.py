"""The exact search keys of a trial, beside its words."""

from collections.abc import Iterable, Mapping

import numpy as np

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.search.terms import Floats, Terms, terms_of_keys

HEADING = "heading"
"""The stems of the title and conditions, weighted by how surely each states a requirement."""
CRITERIA = "criteria"
"""The stems of all the criteria, weighted by their rarity."""


def target_keys(concepts: Iterable[str]) -> Terms:
    """The trial is about the concept. The weight is how surely."""
    return terms_of_keys(f"target:{concept}" for concept in concepts)


def subtype_keys(concepts: Iterable[str]) -> Terms:
    """The trial is about the concept or a subtype of it."""
    return terms_of_keys(f"under:{concept}" for concept in concepts)


def share_keys(concepts: Iterable[str]) -> Terms:
    """The concept's share among the conditions that the trial is about. The shares add up to 1."""
    return terms_of_keys(f"share:{concept}" for concept in concepts)


def marker_keys(genes: Iterable[str]) -> Terms:
    return terms_of_keys(f"marker:{gene}" for gene in genes)


def with_ancestors(certainties: Mapping[str, float]) -> dict[str, float]:
    spread: dict[str, float] = {}
    for concept in sorted(certainties, key=certainties.__getitem__):
        spread.update(dict.fromkeys(vocabulary().ancestors(concept), certainties[concept]))
        spread[concept] = certainties[concept]
    return spread


def floats(weights: Mapping[str, float]) -> Floats:
    return np.fromiter(weights.values(), np.float32, len(weights))
