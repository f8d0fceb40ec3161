"""The three commands that are interrupted, and what each may leave in its folder."""

import shutil
from abc import ABC, abstractmethod
from pathlib import Path

from benchmarks.faults.clinic import AS_OF, MARKER, Clinic, ranking
from benchmarks.faults.processes import Ended, complete, require
from trialsieve import Index
from trialsieve.search.store import MANIFEST

BEFORE, BETWEEN, AFTER = "old state", "part done", "new state"


class Job(ABC):
    def __init__(self, clinic: Clinic, folder: Path) -> None:
        self.clinic, self.folder = clinic, folder
        self.reset()
        self.before = self.state()
        self.seconds = complete(*self.words()).seconds
        self.after = self.state()
        require(self.before != self.after, "the job changes nothing")

    @abstractmethod
    def words(self) -> list[object]: ...

    @abstractmethod
    def state(self) -> object: ...

    @abstractmethod
    def litter(self) -> list[str]: ...

    def reset(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def stage(self) -> str:
        """What an interrupted run has left, which must be a whole state."""
        state = self.state()
        require(state in (self.before, self.after), "it left neither the old state nor the new")
        return BEFORE if state == self.before else AFTER

    def finish(self) -> Ended:
        ended = complete(*self.words())
        require(self.state() == self.after, "the next run gave another result")
        require(not self.litter(), f"the next run left {self.litter()}")
        return ended


class Indexing(Job):
    """It replaces half of the trials, so the old segment is merged away."""

    def words(self) -> list[object]:
        return ["index", self.clinic.changes, "--index", self.folder, "--workers", 1]

    def reset(self) -> None:
        super().reset()
        shutil.copytree(self.clinic.index, self.folder)

    def state(self) -> dict[str, object]:
        index = Index.open(self.folder)
        store = index.store
        trials = map(store.trial, store.collection.live.nonzero()[0].tolist())
        return {"trials": set(trials), "date": store.registry_date, "ranking": ranking(index)}

    def litter(self) -> list[str]:
        manifest = (self.folder / MANIFEST).read_text()
        names = (file.name for file in self.folder.iterdir() if file.suffix != ".lock")
        return [name for name in names if name != MANIFEST and name not in manifest]


class Syncing(Indexing):
    """Three pages, each of which is stored in a step of its own."""

    def words(self) -> list[object]:
        address = "--base-url", self.clinic.registry
        return ["sync", "--index", self.folder, *address, "--pace", 0, "--workers", 1]

    def stage(self) -> str:
        state, before, after = self.state(), self.before, self.after
        if state in (before, after):
            return super().stage()
        ids_now, ids_before = ({trial.id for trial in s["trials"]} for s in (state, before))
        require(ids_before <= ids_now, "a trial was lost")
        require(state["trials"] <= before["trials"] | after["trials"], "a trial was garbled")
        require(state["date"] == before["date"], "the date moved before the sync was done")
        return BETWEEN


class Matching(Job):
    """Twelve notes, into a file that holds an earlier result."""

    def words(self) -> list[object]:
        options = "--as-of", AS_OF, "--top", 3, "--format", "json", "--workers", 1
        files = "--index", self.clinic.index, "--output", self.folder / "out.json"
        return ["match", self.clinic.notes, *options, *files]

    def reset(self) -> None:
        super().reset()
        self.folder.mkdir()
        (self.folder / "out.json").write_text("an earlier result")

    def state(self) -> bytes:
        return (self.folder / "out.json").read_bytes()

    def litter(self) -> list[str]:
        return [file.name for file in self.folder.iterdir() if file.name != "out.json"]

    def stage(self) -> str:
        require(MARKER.encode() in self.after, "the result does not quote the marker")
        for name in self.litter():
            content = (self.folder / name).read_bytes()
            # The finished result has a name of its own for the instant before it is renamed.
            require(content == self.after or MARKER.encode() not in content, f"{name} has text")
            require(not (self.folder / name).stat().st_mode & 0o077, f"{name} is not private")
        stage = super().stage()
        return BETWEEN if stage == BEFORE and self.litter() else stage


JOBS = {"index": Indexing, "sync": Syncing, "match": Matching}
