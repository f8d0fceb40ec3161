"""The learned ranker, run with NumPy."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from trialsieve.common.errors import InputError
from trialsieve.search.arrays import Array
from trialsieve.search.terms import Floats

SHIPPED_FILE = Path(__file__).parent / "data" / "ranker.json"
LOCAL_FILE = "ranker.json"
"""In an index's folder, where `trialsieve train` puts it."""


class Ranker(msgspec.Struct, frozen=True):
    bias: float
    weights: dict[str, float]

    def chances(self, features: Mapping[str, Array]) -> Floats:
        odds = self.bias + sum(weight * features[name] for name, weight in self.weights.items())
        return (1 / (1 + np.exp(-odds))).astype(np.float32)


def load_ranker(path: Path) -> Ranker:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Ranker)
    except ValueError:
        raise InputError(str(path), "is not a ranker: delete it, or train it again") from None


@cache
def shipped_ranker() -> Ranker:
    return load_ranker(SHIPPED_FILE)
