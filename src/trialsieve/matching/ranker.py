"""The learned ranker, run with NumPy."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from trialsieve.common.errors import InputError
from trialsieve.common.replacing import write_atomically
from trialsieve.index.columns import WORD_SLOTS
from trialsieve.search.arrays import Array
from trialsieve.search.terms import Floats

SHIPPED_FILE = Path(__file__).parent / "data" / "ranker.json"
LOCAL_FILE = "ranker.json"
"""In an index's folder, where `trialsieve train` puts it."""


WORDS = "words"
"""The one feature that is a list: the trial's common words."""


class Ranker(msgspec.Struct, frozen=True, dict=True):
    """A logistic model. A feature that it has no weight for counts for nothing."""

    bias: float
    weights: dict[str, float]
    words: dict[Annotated[int, msgspec.Meta(gt=0, lt=WORD_SLOTS)], float] = {}
    ceiling: float = 1.0
    """Even the best-looking trials often turn out to exclude the patient."""

    def chances(self, features: Mapping[str, Array]) -> Floats:
        return chance_of(self.log_odds(features), self.ceiling).astype(np.float32)

    def log_odds(self, features: Mapping[str, Array]) -> Array:
        words = features[WORDS]
        odds: Array = self.bias + self.word_weights[words].sum(1) * word_scales(words)
        for name in sorted(features.keys() & self.weights.keys()):
            odds += self.weights[name] * features[name].astype(np.float64)
        return odds

    @cached_property
    def word_weights(self) -> Array:
        weights = np.zeros(WORD_SLOTS)
        weights[list(self.words)] = list(self.words.values())
        return weights


def chance_of(log_odds: Array, ceiling: float) -> Array:
    """The second, slower curve keeps the very best trials from tying at the ceiling."""
    chance: Array = ceiling / (1 + np.exp(-log_odds)) * (0.9 + 0.1 / (1 + np.exp(-log_odds / 5)))
    return chance


def word_scales(words: Array) -> Array:
    """Keeps a long text from counting for more than a short one."""
    scales: Array = 1 / np.sqrt(np.count_nonzero(words, axis=1) + 5)
    return scales


def ranker_for(folder: Path | None) -> Ranker:
    """The one trained for an index, or else the shipped one."""
    path = folder / LOCAL_FILE if folder and (folder / LOCAL_FILE).exists() else SHIPPED_FILE
    return _load(path, path.stat().st_mtime_ns)


def save_ranker(ranker: Ranker, path: Path) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(ranker), indent=1) + b"\n")


@lru_cache(maxsize=4)
def _load(path: Path, _modified: int) -> Ranker:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Ranker)
    except ValueError:
        raise InputError(str(path), "is not a ranker: delete it, or train it again") from None
