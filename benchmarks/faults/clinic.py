"""The drill's small world: two days of a registry, an index of the first, and a ward of notes."""

import io
import json
import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from benchmarks.faults.processes import TOKEN, Fork, complete
from tests.registry.server import id_of, running, study
from trialsieve import Index, Patient, cli, demo
from trialsieve.registry.sync import BASE_URL_VARIABLE
from trialsieve.web.app import create_app
from trialsieve.web.guard import Keys
from trialsieve.web.server import warm_up
from trialsieve.workspace.store import Workspace

MARKER = "Zqxjmarker"
"""It is in every note's name line and in the sentences that results quote."""
AS_OF = demo.AS_OF
DAYS = "2026-12-01", "2026-12-05"
_CONDITIONS = "Asthma", "Gout", "Type 2 diabetes"
_CRITERIA = (
    "Inclusion Criteria:\n- {}\n- Hemoglobin at least {} g/dL\nExclusion Criteria:\n- Stroke"
)


def note(number: int = 0) -> str:
    return (
        f"Name: Ann {MARKER}\nA {30 + number % 50}-year-old woman of the {MARKER} family with "
        f"{_CONDITIONS[number % 3].lower()}. Hemoglobin {8 + number % 7} g/dL at {MARKER} clinic."
    )


def studies(numbers: range, day: str, closing: int = 0) -> list[dict]:
    """The first `closing` of them are closed."""
    records = []
    for place, (number, condition) in enumerate(zip(numbers, cycle(_CONDITIONS))):
        record = study(number, "COMPLETED" if place < closing else "RECRUITING", condition, day)
        criteria = _CRITERIA.format(condition, 8 + number % 5)
        record["protocolSection"]["eligibilityModule"]["eligibilityCriteria"] = criteria
        records.append(record)
    return records


FIRST_DAY = studies(range(18), DAYS[0])
CHANGES = studies(range(9, 27), DAYS[1], closing=4)


def write_studies(folder: Path, records: list[dict]) -> Path:
    folder.mkdir()
    for record in records:
        (folder / f"{id_of(record)}.json").write_text(json.dumps(record))
    return folder


def write_notes(folder: Path, count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        (folder / f"bed-{number:03}.txt").write_text(note(number))
    return folder


def ranking(index: Index) -> list[tuple[str, str]]:
    matches = index.match(Patient.from_note(note(), as_of=AS_OF))
    return [(match.trial.id, match.verdict) for match in matches]


@contextmanager
def registry(records: list[dict], day: str, page_limit: int) -> Iterator[str]:
    """Its address. It has a process of its own, since one with threads cannot safely fork."""

    def serve() -> None:
        with running() as server:
            server.publish(*records, date=day)
            server.page_limit = page_limit
            print(server.url, flush=True)
            signal.pause()

    with Fork(serve) as process:
        yield process.first_line()


@dataclass(frozen=True)
class Clinic:
    folder: Path
    index: Path
    """Synced on the first day. Copy it to change it."""
    changes: Path
    notes: Path
    registry: str
    """As it is on the second day."""

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def copy_of_index(self) -> Path:
        return shutil.copytree(self.index, self.new_folder() / "index")


@contextmanager
def open_clinic() -> Iterator[Clinic]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        address = stack.enter_context(registry([*FIRST_DAY, *CHANGES], DAYS[1], page_limit=6))
        os.environ.update(
            {BASE_URL_VARIABLE: address},
            TRIALSIEVE_HOME=str(folder / "data"),
            TRIALSIEVE_TOKEN=TOKEN,
            no_proxy="127.0.0.1",
        )
        clinic = Clinic(
            folder,
            folder / "index",
            write_studies(folder / "changes", CHANGES),
            write_notes(folder / "notes", 12),
            address,
        )
        with registry(FIRST_DAY, DAYS[0], page_limit=100) as first:
            complete("sync", "--index", clinic.index, "--base-url", first, "--pace", 0)
        _load_everything(clinic)
        yield clinic


def _load_everything(clinic: Clinic) -> None:
    """What is imported and cached here costs the forks nothing."""
    index = clinic.copy_of_index()
    options = ["--index", index, "--workers", 1]
    for words in (
        ["index", clinic.changes, *options],
        ["match", clinic.notes, *options, "--format", "json", "--output", index.parent / "out"],
    ):
        with redirect_stderr(io.StringIO()):
            cli.app(list(map(str, words)), standalone_mode=False)
    create_app(index, Workspace.in_memory(), Keys())
    warm_up(index)
