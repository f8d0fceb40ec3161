"""Reading an index of trials."""

import logging
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path

import numpy as np

from trialsieve.common.errors import TrialsieveError
from trialsieve.index.analysis import analyse
from trialsieve.index.writer import KIND, analyse_again, is_outdated
from trialsieve.search.collection import Collection
from trialsieve.search.packing import unpack, unseal
from trialsieve.search.segment import Rows
from trialsieve.search.store import damaged, has_store, open_store
from trialsieve.trials.model import Trial

REGISTRY_DATE_NOTE = "registry_date"


class NoIndexError(TrialsieveError):
    pass


def spellings(trial_id: str) -> tuple[str, str]:
    """What a typed ID may be stored as. The exact form comes first."""
    return trial_id, trial_id.strip().upper()


class TrialStore:
    """A snapshot. An update does not disturb it; open the folder again to see the update."""

    def __init__(
        self, collection: Collection, notes: Mapping[str, str], folder: Path | None = None
    ) -> None:
        self.collection = collection
        self.notes = notes
        self.folder = folder

    @classmethod
    def open(cls, folder: Path) -> "TrialStore":
        if not has_store(folder):
            raise NoIndexError(
                f"there is no index in {folder}: run 'trialsieve sync' to fetch the open trials, "
                "or 'trialsieve index SOURCE' to add your own files"
            )
        manifest, collection = open_store(folder, KIND)
        if is_outdated(manifest):
            logging.getLogger(__name__).warning(
                "The index in %s was made by another release. Its %d trials are being analysed "
                "again, once; this takes about as long as indexing them did.",
                folder,
                len(collection),
            )
            analyse_again(folder)
            manifest, collection = open_store(folder, KIND)
        return cls(collection, manifest.notes, folder)

    @classmethod
    def in_memory(cls, trials: Iterable[Trial]) -> "TrialStore":
        distinct = {trial.id: trial for trial in trials}
        return cls(Collection.in_memory(list(map(analyse, distinct.values()))), {})

    def find(self, trial_id: str) -> int | None:
        numbers = map(self.collection.find, spellings(trial_id))
        return next((number for number in numbers if number is not None), None)

    def number_of(self, trial_id: str) -> int:
        if (number := self.find(trial_id)) is None:
            raise TrialsieveError(f"the index has no trial {trial_id}")
        return number

    def numbers_among(self, trial_ids: Iterable[str]) -> Rows:
        """In ascending order. IDs that the index lacks are passed over."""
        return np.flatnonzero(self.collection.has_id(trial_ids))

    def trial(self, number: int) -> Trial:
        try:
            return unpack(self.collection.blob("trial", number), Trial)
        except ValueError:
            raise damaged(self.folder or "memory") from None

    def rules(self, number: int) -> bytes:
        try:
            return unseal(self.collection.blob("rules", number))
        except ValueError:
            raise damaged(self.folder or "memory") from None

    @property
    def registry_date(self) -> date | None:
        """The date of the last sync's data, or else of the newest registry record."""
        if synced := self.notes.get(REGISTRY_DATE_NOTE):
            return date.fromisoformat(synced)
        registry = self.collection.live & (self.collection.column("local") == 0)
        newest = int(self.collection.column("updated")[registry].max(initial=0))
        return date.fromordinal(newest) if newest else None
