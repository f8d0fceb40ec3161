"""What is stored of each trial for filtering and ranking, and how it is coded."""

from collections.abc import Iterable
from enum import StrEnum
from typing import TypeVar

import numpy as np

from trialsieve.search.arrays import Array
from trialsieve.search.terms import Floats, Terms

Member = TypeVar("Member", bound=StrEnum)

SEX_CODES = {None: 0, "female": 1, "male": 2}
WORD_SLOTS = 2**14
"""A trial's common words are stored as hashes below this; 0 is padding."""
VECTOR_STEP = np.float32(1 / 320)
"""A vector is stored in whole steps, a byte each. That moves a cosine by about 0.001."""


def in_steps(vector: Floats) -> Array:
    steps: Array = np.rint(vector / VECTOR_STEP).clip(-127, 127).astype(np.int8)
    return steps


def word_slots(stems: Terms) -> Array:
    return (stems % np.uint64(WORD_SLOTS)).astype(np.uint16)


def bits(members: Iterable[Member]) -> int:
    """A set of one enumeration's members as a bit mask. New members must be added last."""
    return sum(1 << list(type(member)).index(member) for member in set(members))


def members(kind: type[Member], mask: int) -> tuple[Member, ...]:
    return tuple(member for place, member in enumerate(kind) if mask >> place & 1)
