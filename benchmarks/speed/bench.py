"""What every part works with: a size, its index, and the table of results."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data import CACHE
from benchmarks.timing import TRIALSIEVE, median_run

HOME = CACHE / "speed"
SPAWN = multiprocessing.get_context("spawn")
"""Its processes inherit no memo and no open file."""


@dataclass
class Bench:
    size: int
    """In trials. 0 for a part that needs none."""
    most_notes: int | None
    repeats: int
    scratch: Path = HOME
    failed: bool = False

    @property
    def index_folder(self) -> Path:
        return HOME / f"index-{self.size}"

    def index(self) -> Path:
        if not self.index_folder.exists():
            sys.exit(f"There is no index of {self.size:,} trials: run the part `build` first.")
        return self.index_folder

    def index_to_change(self) -> Path:
        """A copy in hard links, which is safe because an index replaces files and edits none."""
        copy = Path(tempfile.mkdtemp(dir=self.scratch), "index")
        return shutil.copytree(self.index(), copy, copy_function=os.link)

    def row(self, job: str, result: object) -> None:
        print(f"| {job} | {f'{self.size:,}' if self.size else ''} | {result} |", flush=True)

    def command(self, job: str, *arguments: object, once: bool = False) -> None:
        """A row for the median run of a trialsieve command, or for its failure."""
        try:
            self.row(job, median_run(1 if once else self.repeats, *TRIALSIEVE, *arguments))
        except subprocess.CalledProcessError as failure:
            print(failure.stderr, file=sys.stderr)
            self.row(job, f"FAILED with status {failure.returncode}")
            self.failed = True


def run_part(part: Callable[[Bench], None], bench: Bench) -> None:
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=HOME) as scratch:
        bench.scratch = Path(scratch)
        try:
            part(bench)
        except subprocess.CalledProcessError as failure:
            sys.exit(f"{failure}\n{failure.stderr}")
    sys.exit(bench.failed)


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """An empty folder that takes the given one's place, if it is filled without a fault."""
    unfinished = folder.with_name(f"{folder.name}.unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    yield unfinished
    shutil.rmtree(folder, ignore_errors=True)
    unfinished.rename(folder)


def bytes_in(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())
