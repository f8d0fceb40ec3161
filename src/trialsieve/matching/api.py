"""The index as programs use it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from trialsieve.common.paths import index_folder
from trialsieve.index.reader import TrialStore
from trialsieve.matching.filters import Filters
from trialsieve.matching.pipeline import match
from trialsieve.matching.results import Matches, Problem
from trialsieve.matching.settings import Settings
from trialsieve.patients.model import Patient
from trialsieve.trials.model import Trial

DEEP = 500
_NO_FILTERS = Filters()
_DEFAULT_SETTINGS = Settings()


class Index:
    """A snapshot of the trials, which any number of threads may search at once."""

    def __init__(self, store: TrialStore) -> None:
        self.store = store

    @classmethod
    def open(cls, path: Path | str | None = None) -> "Index":
        """Without a path, the index in the user's data folder."""
        return cls(TrialStore.open(index_folder(path)))

    @classmethod
    def of_trials(cls, trials: Iterable[Trial]) -> "Index":
        """An index of a few trials that is held in memory alone."""
        return cls(TrialStore.in_memory(trials))

    def __len__(self) -> int:
        return len(self.store.collection)

    def __contains__(self, trial_id: str) -> bool:
        return self.store.find(trial_id) is not None

    def trial(self, trial_id: str) -> Trial:
        return self.store.trial(self.store.number_of(trial_id))

    def match(
        self,
        patient: Patient,
        top: int = 20,
        any_status: bool = False,
        *,
        filters: Filters = _NO_FILTERS,
        problems: Sequence[str | Problem] = (),
        whole_ranking: bool | None = None,
        settings: Settings = _DEFAULT_SETTINGS,
    ) -> Matches:
        """The best `top` trials, ruled-out ones included.

        Names in `problems` replace the problems found in the record; a `Problem` joins them.
        A list is not padded with unrelated trials. With `whole_ranking`, the default for a `top` of
        500 or more, nothing is left out: that deep, a weak match is still better than none.
        """
        if top < 0:
            raise ValueError("top cannot be negative")
        problems = [problems] if isinstance(problems, str) else problems
        whole_ranking = top >= DEEP if whole_ranking is None else whole_ranking
        return match(
            self.store, patient, top, any_status, filters, problems, whole_ranking, settings
        )
