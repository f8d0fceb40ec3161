"""A disk that fills up part of the way through."""

import resource
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

from benchmarks.faults.clinic import Clinic
from benchmarks.faults.jobs import JOBS
from benchmarks.faults.processes import complete, require, run, serving
from benchmarks.faults.reviewer import Reviewer

_NO_LIMIT = resource.getrlimit(resource.RLIMIT_FSIZE)
_MOST_DECISIONS = 200


class Disk:
    """A small tmpfs if it may be mounted, and otherwise a limit on the size of a file."""

    def __init__(self, folder: Path, mount: bool) -> None:
        self.folder = folder
        command = ["mount", "-t", "tmpfs", "-o", "size=4m", "drill", folder]
        self.is_mounted = mount and not subprocess.run(command, capture_output=True).returncode

    def __enter__(self) -> "Disk":
        return self

    def __exit__(self, *_: object) -> None:
        if self.is_mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)

    def __str__(self) -> str:
        return "tmpfs" if self.is_mounted else "RLIMIT_FSIZE"

    @contextmanager
    def nearly_full(self, room: int) -> Iterator[None]:
        ballast = self.folder / "ballast"
        if self.is_mounted:
            ballast.write_bytes(bytes(max(0, shutil.disk_usage(self.folder).free - room)))
        else:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, _NO_LIMIT[1]))
        try:
            yield
        finally:
            ballast.unlink(missing_ok=True)
            resource.setrlimit(resource.RLIMIT_FSIZE, _NO_LIMIT)


def _size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


def fill_during_command(name: str, mount: bool, clinic: Clinic, random: Random) -> Iterator[str]:
    with Disk(clinic.new_folder(), mount) as disk:
        job = JOBS[name](clinic, disk.folder / "job")
        needed = _size_of(job.folder)
        while True:
            job.reset()
            with disk.nearly_full(random.randrange(2 * needed)):
                ended = run(*job.words())
            if ended.status == 0:
                require(job.state() == job.after, "it claimed success, but the result differs")
                continue
            _require_one_line(ended.errors)
            require(not job.litter(), f"it left {job.litter()}")
            stage = job.stage()
            job.finish()
            yield f"{stage} ({disk})"


def fill_during_review(mount: bool, clinic: Clinic, random: Random) -> Iterator[str]:
    with Disk(clinic.new_folder(), mount) as disk:
        reviewer = Reviewer(clinic.index, workspace := disk.folder / "workspace")
        while True:
            room = random.randrange(24_000) + (0 if disk.is_mounted else _size_of(workspace))
            with disk.nearly_full(room), serving(*reviewer.folders) as (server, client):
                replies = (reviewer.decide(client, 1900) for _ in range(_MOST_DECISIONS))
                refusal = next(reply for reply in replies if not reply.is_success)
                require(refusal.status_code == 507, f"it gave HTTP {refusal.status_code}")
                require("disk" in refusal.text, "the refusal does not name the disk")
                require(len(list(workspace.iterdir())) == 1, "it left a file in the workspace")
                reviewer.check(client)

                (disk.folder / "ballast").unlink(missing_ok=True)
                resource.prlimit(server.pid, resource.RLIMIT_FSIZE, _NO_LIMIT)
                require(reviewer.decide(client).is_success, "it did not recover with the disk")
                reviewer.check(client)
            yield f"HTTP 507 ({disk})"


def fill_during_output(mount: bool, clinic: Clinic, random: Random) -> Iterator[str]:
    """Each format has a writer of its own."""
    formats = ["xlsx", "html", "csv", "table", "fhir", "trec"]
    with Disk(clinic.new_folder(), mount) as disk:
        output = disk.folder / "result"
        options = "--index", clinic.index, "--output", output, "--format"
        while True:
            formats.append(format := formats.pop(0))
            words = "match", clinic.notes / "bed-000.txt", *options, format
            notices = complete(*words).errors
            earlier = output.read_bytes()
            with disk.nearly_full(random.randrange(len(earlier) - 100)):
                errors = run(*words).errors.removeprefix(notices)
            _require_one_line(errors, f"{output}: cannot be written")
            require(output.read_bytes() == earlier, "the earlier result was lost")
            require(list(disk.folder.iterdir()) == [output], "it left a file beside the output")
            yield f"earlier file kept ({disk})"


def _require_one_line(errors: str, about: str = "") -> None:
    require(errors.startswith(f"error: {about}") and errors.count("\n") == 1, f"it said {errors!r}")
