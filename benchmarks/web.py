"""How long the web app takes to give a page of results, for one user and for eight at once.

Run `python -m benchmarks.web INDEX`, with an index of the full set. It starts a real server on
loopback, with a workspace of its own. Each note is new to the server, so no result is remembered.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.data import DATA
from trialsieve import read_patients

USERS = 8
TARGET_SECONDS = 0.5


@contextmanager
def serving(index: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as workspace:
        options = ["--index", str(index), "--workspace", workspace, "--port", "0", "--no-browser"]
        command = [sys.executable, "-m", "trialsieve", "serve", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()


def visit(address: str, note: str) -> dict[str, tuple[float, bool]]:
    """The seconds that each step of one review takes, and whether it succeeded."""
    base = address.partition("?")[0]
    with httpx.Client(base_url=base, follow_redirects=True, timeout=120, trust_env=False) as client:
        client.get(address)
        steps = {}

        def step(name: str, path: str, **fields: str) -> httpx.Response:
            start = time.perf_counter()
            response = client.post(path, data=fields)
            steps[name] = time.perf_counter() - start, response.status_code == httpx.codes.OK
            return response

        page = step("paste a note", "/patients", note=note).url.path
        step("take in closed trials", f"{page}/filters", status="any")
        step("add a fact", f"{page}/answer", answer="ECOG 1")
        step("save", f"{page}/save")
        return steps


def report(title: str, visits: list[dict[str, tuple[float, bool]]]) -> None:
    print(f"{title}, {len(visits)} notes")
    for name in visits[0]:
        seconds = sorted(steps[name][0] for steps in visits)
        errors = sum(not steps[name][1] for steps in visits)
        within = sum(second <= TARGET_SECONDS for second in seconds)
        print(
            f"  {name:22} median {statistics.median(seconds):.2f} s, slowest {seconds[-1]:.2f} s, "
            f"{within} within {TARGET_SECONDS} s, {errors} errors"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("--notes", type=int, default=24, help="for each of the two runs")
    arguments = parser.parse_args()
    notes = [patient.text for patient in read_patients(DATA / "trec" / "ct" / "topics2021.xml")]
    alone, together = notes[: arguments.notes], notes[-arguments.notes :]
    with serving(arguments.index) as address:
        report("One user", [visit(address, note) for note in alone])
        with ThreadPoolExecutor(USERS) as pool:
            report(f"{USERS} users", list(pool.map(lambda note: visit(address, note), together)))


if __name__ == "__main__":
    main()
