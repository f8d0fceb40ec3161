"""The peer that stands beside our figures: bm25s, on a trial's whole text and the whole note."""

from collections.abc import Sequence
from functools import partial

import bm25s
import Stemmer

from trialsieve.evaluation.runs import RUN_DEPTH, Ranking
from trialsieve.trials.model import Trial

_tokenize = partial(bm25s.tokenize, stemmer=Stemmer.Stemmer("porter"), show_progress=False)


class Peer:
    def __init__(self, trials: Sequence[Trial]) -> None:
        self._ids = [trial.id for trial in trials]
        self._index = bm25s.BM25()
        self._index.index(_tokenize(list(map(_whole_text, trials))), show_progress=False)

    def __len__(self) -> int:
        return len(self._ids)

    def search(self, note: str) -> Ranking:
        rows, scores = self._index.retrieve(_tokenize([note]), k=RUN_DEPTH, show_progress=False)
        return {self._ids[row]: float(score) for row, score in zip(*rows, *scores, strict=True)}


def _whole_text(trial: Trial) -> str:
    parts = (trial.title, trial.official_title, trial.summary, trial.description, trial.criteria)
    return " ".join((*parts, *trial.conditions))
