"""`match` as a job for a batch."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from trialsieve.matching.api import Index
from trialsieve.matching.batch.pools import OutOfStepError
from trialsieve.matching.filters import Filters
from trialsieve.matching.ranker import LOCAL_FILE
from trialsieve.matching.results import Matches
from trialsieve.matching.shortlist import Policy
from trialsieve.patients.model import Patient
from trialsieve.reports.shapes import MatchReport, report_of
from trialsieve.search.store import MANIFEST

if TYPE_CHECKING:
    from trialsieve.matching.reader.api import SecondReader


class IndexState(Struct, frozen=True):
    """Lets every process make sure that it searches the same trials."""

    folder: str
    digest: bytes

    @classmethod
    def of(cls, folder: Path) -> "IndexState":
        files = (folder / name for name in (MANIFEST, LOCAL_FILE))
        content = b"".join(file.read_bytes() for file in files if file.is_file())
        return cls(str(folder.absolute()), blake2b(content).digest())


def pin(folder: Path) -> tuple[IndexState, Index]:
    """The index as it is now. This process goes on searching it, whatever is updated later."""
    while True:
        state = IndexState.of(folder)
        with suppress(OutOfStepError):  # An update ended while it was being opened.
            return state, _open(state)


@lru_cache(maxsize=1)
def _open(state: IndexState) -> Index:
    index = Index.open(state.folder)
    if IndexState.of(Path(state.folder)) != state:
        raise OutOfStepError(
            f"the index in {state.folder} changed during the run, or differs between the machines"
        )
    return index


class Ranking(Struct, frozen=True):
    patient: str
    scores: dict[str, float]
    notices: list[str]


@dataclass(frozen=True)
class Search:
    index: IndexState
    top: int
    any_status: bool
    filters: Filters
    problems: tuple[str, ...]
    reader: "SecondReader | None" = None
    policy: Policy | None = None

    @property
    def patients_per_task(self) -> int:
        return 1 if self.reader else 4

    @property
    def identity(self) -> bytes:
        options = self.top, self.any_status, self.filters, self.problems
        parts = type(self).__name__, self.index.digest, options
        return msgspec.msgpack.encode(parts, order="deterministic")

    def find(self, patient: Patient, whole_ranking: bool | None = None) -> Matches:
        index = _open(self.index)
        search = (
            partial(self.reader.match, index, policy=self.policy) if self.reader else index.match
        )
        return search(
            patient,
            self.top,
            self.any_status,
            filters=self.filters,
            problems=self.problems,
            whole_ranking=whole_ranking,
        )


class ReportJob(Search):
    result_type = MatchReport

    def __call__(self, patient: Patient) -> MatchReport:
        return report_of(self.find(patient))


class RankingJob(Search):
    """The whole ranking. It builds no evidence."""

    result_type = Ranking

    def __call__(self, patient: Patient) -> Ranking:
        matches = self.find(patient, whole_ranking=True)
        return Ranking(patient.id, {match.id: match.score for match in matches}, matches.notices)
