"""The trials that the server searches, kept up to date while it runs."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from trialsieve import demo
from trialsieve.common.errors import TrialsieveError
from trialsieve.matching.api import Index
from trialsieve.registry.scope import Scope
from trialsieve.registry.sync import Progress, Report, sync
from trialsieve.search.store import MANIFEST, has_store


@dataclass
class SyncJob:
    running: bool = True
    progress: Progress | None = None
    waiting: str = ""
    report: Report | None = None
    error: str = "it stopped unexpectedly; the terminal says where"
    """What to say if it ends without a report."""


class Library:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.job: SyncJob | None = None
        self._lock = threading.Lock()
        self._opened: tuple[bytes, Index] | None = None

    @property
    def is_empty(self) -> bool:
        return not has_store(self.folder)

    @cached_property
    def demo(self) -> Index:
        return Index.of_trials(demo.trials())

    def index(self) -> Index:
        """The same object until the index is updated, by this process or any other."""
        with self._lock:
            manifest = b"" if self.is_empty else (self.folder / MANIFEST).read_bytes()
            if self._opened is None or self._opened[0] != manifest:
                self._opened = manifest, Index.open(self.folder)
            return self._opened[1]

    def index_or_demo(self) -> Index:
        return self.demo if self.is_empty else self.index()

    def start_sync(self, scope: Scope | None, afterwards: Callable[[], object]) -> None:
        with self._lock:
            if self.job and self.job.running:
                return
            self.job = SyncJob()
            # A daemon: stopping the server stops the sync, and the next one resumes it.
            work = self.job, scope, afterwards
            threading.Thread(target=self._sync, args=work, daemon=True).start()

    def _sync(self, job: SyncJob, scope: Scope | None, afterwards: Callable[[], object]) -> None:
        def advance(progress: Progress) -> None:
            job.progress, job.waiting = progress, ""

        def wait(reason: str) -> None:
            job.waiting = reason

        try:
            # The report counts broken studies.
            report = sync(
                self.folder, scope, on_error=lambda _: None, on_progress=advance, on_wait=wait
            )
            advance(Progress("Checking saved patients", 0, None))
            afterwards()
            job.report = report
        except (TrialsieveError, OSError) as error:
            job.error = str(error)
        finally:
            job.running = False
