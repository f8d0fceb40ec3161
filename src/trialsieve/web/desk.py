"""All that a running server holds."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Annotated, Generic, NamedTuple, TypeVar

from fastapi import Depends, Request

from trialsieve.common.errors import TrialsieveError
from trialsieve.matching.api import Index
from trialsieve.matching.results import Matches
from trialsieve.reports.cohort_shapes import CohortReport
from trialsieve.web.library import Library
from trialsieve.workspace.model import Case
from trialsieve.workspace.news import Newsroom
from trialsieve.workspace.review import match_case
from trialsieve.workspace.store import Workspace

MAX_UNSAVED = 200
_REMEMBERED_MATCHES = 16
_REMEMBERED_SCREENINGS = 8

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """The last few values, by key, in memory."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = threading.Lock()
        self._values: dict[str, Value] = {}

    def get(self, key: str) -> Value | None:
        return self._values.get(key)

    def put(self, key: str, value: Value) -> None:
        with self._lock:
            self._values.pop(key, None)
            self._values[key] = value
            if len(self._values) > self._size:
                del self._values[next(iter(self._values))]

    def drop(self, key: str) -> None:
        with self._lock:
            self._values.pop(key, None)

    def clear(self) -> None:
        with self._lock:
            self._values.clear()


class Screening(NamedTuple):
    reports: list[CohortReport]
    faults: list[str]


class Searched(NamedTuple):
    trials: Index
    matches: Matches


class Desk:
    def __init__(self, index_folder: Path, saved: Workspace) -> None:
        self.library = Library(index_folder)
        self.saved = saved
        self.unsaved = Workspace.in_memory()
        self.screenings: Recent[Screening] = Recent(_REMEMBERED_SCREENINGS)
        self._lock = threading.RLock()
        self._matches: Recent[tuple[object, Matches]] = Recent(_REMEMBERED_MATCHES)
        self._newsroom: tuple[Index, Newsroom] | None = None

    @contextmanager
    def holding(self, key: str) -> Iterator[Workspace]:
        """The workspace that has this case, which cannot be saved or deleted meanwhile."""
        with self._lock:
            yield self.unsaved if key in self.unsaved else self.saved

    def case(self, key: str) -> Case:
        with self.holding(key) as workspace:
            return workspace.case(key)

    def open(self, cases: Sequence[Case]) -> None:
        """The oldest unsaved cases make room, but never one on which a user has worked."""
        with self._lock:
            listed = self.unsaved.listed()
            if (excess := len(listed) + len(cases) - MAX_UNSAVED) > 0:
                spare = [item.key for item in reversed(listed) if self._is_untouched(item.key)]
                if len(spare) < excess:
                    raise TrialsieveError(
                        f"at most {MAX_UNSAVED} unsaved patients can be open: save or close some, "
                        "or screen a large cohort under 'Patients for a trial'"
                    )
                for key in spare[:excess]:
                    self.delete(key)
            for case in reversed(cases):
                self.unsaved.put(case)

    def change(self, key: str, edit: Callable[[Case], Case]) -> None:
        """A change that cannot be matched, such as an unknown place, is refused and not kept."""
        while True:
            before = self.case(key)
            after = edit(before)
            self.match(after)
            with self.holding(key) as workspace:
                if workspace.swap(before, after):
                    return

    def save(self, key: str) -> None:
        with self.holding(key) as workspace:
            if workspace is self.unsaved:
                workspace.move(key, self.saved)

    def delete(self, key: str) -> None:
        with self.holding(key) as workspace:
            self._matches.drop(key)
            if workspace is self.saved:  # Any of them may quote this patient.
                self.screenings.clear()
            workspace.delete(key)

    def match(self, case: Case) -> Searched:
        """Remembered until the case, the index or the day changes, so that deciding is quick."""
        index = self.library.demo if case.demo else self.library.index_or_demo()
        inputs = case, index, date.today()
        known = self._matches.get(case.key)
        if known is None or known[0] != inputs:
            known = inputs, match_case(index, case, case.patient())
            self._matches.put(case.key, known)
        return Searched(index, known[1])

    def newsroom(self) -> Newsroom | None:
        if self.library.is_empty:
            return None
        index, known = self.library.index(), self._newsroom
        if known is None or known[0] is not index:
            known = self._newsroom = index, Newsroom(self.saved, index)
        return known[1]

    def gather_news(self) -> list[TrialsieveError]:
        """Check every saved patient that is due. One that fails does not stop the rest."""
        errors: list[TrialsieveError] = []
        if newsroom := self.newsroom():
            newsroom.check_all(errors.append)
        return errors

    def _is_untouched(self, key: str) -> bool:
        case = self.unsaved.case(key)
        return not (case.answers or case.struck or self.unsaved.history(key))


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


TheDesk = Annotated[Desk, Depends(_desk)]
