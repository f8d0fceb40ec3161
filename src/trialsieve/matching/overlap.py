"""The words that a record shares with a trial's heading and criteria.

These are the longest postings that a match reads, so retrieval and the ranker share one reading.
"""

from typing import NamedTuple

import numpy as np

from trialsieve.matching.queries import Queries
from trialsieve.search.collection import Collection
from trialsieve.search.segment import Rows
from trialsieve.search.terms import Floats

_ADDRESSED_BY_CHANCE = 0.14
_MOST_ADDRESSED = 0.25


class Overlap(NamedTuple):
    """A value for each trial."""

    demand: Floats
    """How much its heading asks for."""
    met: Floats
    """How much of that the record has."""
    criteria: Floats

    @classmethod
    def of(cls, trials: Collection, queries: Queries) -> "Overlap":
        met, criteria = trials.score(*queries.heading), trials.score(*queries.criteria)
        return cls(trials.column("demand"), met, criteria)

    def among(self, numbers: Rows) -> "Overlap":
        return Overlap(*(values[numbers] for values in self))

    @property
    def heading_covered(self) -> Floats:
        return self.met / (self.demand + np.float32(0.05))

    @property
    def criteria_addressed(self) -> Floats:
        """How far the record speaks to the criteria, beyond what any record does."""
        beyond: Floats = np.clip(self.criteria - _ADDRESSED_BY_CHANCE, 0, _MOST_ADDRESSED)
        return beyond
