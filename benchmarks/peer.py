"""The peer that stands beside our figures: bm25s, on a trial's whole text and the whole note."""

from collections.abc import Iterable, Iterator
from functools import partial

import bm25s
import Stemmer

from trialsieve.evaluation.runs import RUN_DEPTH, Ranking
from trialsieve.trials.model import Trial

_tokenize = partial(bm25s.tokenize, stemmer=Stemmer.Stemmer("porter"), show_progress=False)


class Peer:
    def __init__(self, trials: Iterable[Trial]) -> None:
        self._ids: list[str] = []
        self._index = bm25s.BM25()
        self._index.index(_tokenize(self._texts(trials)), show_progress=False)

    def __len__(self) -> int:
        return len(self._ids)

    def search(self, note: str) -> Ranking:
        depth = min(RUN_DEPTH, len(self))
        rows, scores = self._index.retrieve(_tokenize([note]), k=depth, show_progress=False)
        return {self._ids[row]: float(score) for row, score in zip(*rows, *scores, strict=True)}

    def _texts(self, trials: Iterable[Trial]) -> Iterator[str]:
        """One at a time: a registry's trials do not fit in memory."""
        for trial in trials:
            self._ids.append(trial.id)
            texts = (trial.title, trial.official_title, trial.summary, trial.description)
            yield " ".join((*texts, trial.criteria, *trial.conditions))
