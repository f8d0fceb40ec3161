"""SIGKILL at random moments. Each drill yields what every kill left."""

import signal
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

import httpx

from benchmarks.faults.clinic import DAYS, Clinic, registry, studies, write_notes, write_studies
from benchmarks.faults.jobs import JOBS
from benchmarks.faults.processes import complete, require, serving, start
from benchmarks.faults.reviewer import Reviewer

_USERS = 2
_DECISIONS_PER_KILL = 3
_WORKER_SECONDS = 30
"""To start, or to notice that the parent has gone, on a busy machine."""


def kill_command(name: str, clinic: Clinic, random: Random) -> Iterator[str]:
    """The moment is a seeded share of the usual running time. A run that ends first is redone."""
    job = JOBS[name](clinic, clinic.new_folder())
    durations = [job.seconds]
    while True:
        job.reset()
        with start(*job.words()) as command:
            time.sleep(random.uniform(0, 1.2) * statistics.median(durations))
            command.kill()
            ended = command.wait()
        if ended.status != -signal.SIGKILL:
            require(ended.status == 0, ended.errors)
            durations.append(statistics.median(durations) / 2)
            continue
        stage = job.stage()
        rerun = job.finish()
        if "Resumed" not in rerun.errors and stage != "part done":
            durations = [*durations[-4:], rerun.seconds]
        yield f"{stage}, resumed" if "Resumed" in rerun.errors else stage


def kill_server(clinic: Clinic, random: Random) -> Iterator[str]:
    """One workspace lives through all the kills, and a new server opens it after each."""
    workspace = clinic.new_folder()
    reviewer, outcome = Reviewer(clinic.index, workspace), ""

    def decide_until_killed(client: httpx.Client) -> None:
        with suppress(httpx.TransportError):
            while True:
                require(reviewer.decide(client).is_success, "a decision was refused")

    while True:
        with serving(*reviewer.folders) as (server, client):
            reviewer.check(client)
            began = time.monotonic()
            require(reviewer.decide(client).is_success, "the new server refused a decision")
            seconds = time.monotonic() - began
            if outcome:
                yield outcome
            with ThreadPoolExecutor(_USERS) as pool:
                users = [pool.submit(decide_until_killed, client) for _ in range(_USERS)]
                time.sleep(random.uniform(0, _DECISIONS_PER_KILL) * seconds)
                server.kill()
            for user in users:
                user.result()
        outcome = "inside a write" if any(workspace.glob("*-journal")) else "between writes"


def kill_with_workers(name: str, clinic: Clinic, random: Random) -> Iterator[str]:
    """No worker may outlive the command, or keep the index locked."""
    folder, records = clinic.new_folder(), studies(range(100, 1100), DAYS[1])
    with registry(records, DAYS[1], page_limit=1000) as address:
        words = {
            "index": [write_studies(folder / "trials", records)],
            "sync": ["--base-url", address, "--pace", 0, "--refetch"],
            "match": [write_notes(folder / "notes", 200), "--output", folder / "out"],
        }[name]
        while True:
            index = clinic.copy_of_index()
            with start(name, *words, "--index", index, "--workers", 2) as command:
                deadline = time.monotonic() + _WORKER_SECONDS
                while len(command.workers()) < 2:
                    require(time.monotonic() < deadline, "it started no workers")
                    time.sleep(0.02)
                time.sleep(random.uniform(0, 0.5))
                command.kill()
                if command.wait(_WORKER_SECONDS).status != -signal.SIGKILL:
                    continue
            complete("index", clinic.changes, "--index", index)
            yield "no worker left"
