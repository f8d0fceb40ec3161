"""A real Dask scheduler and two workers, on loopback."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import pytest

from tests.cohort.ward import AS_OF, DIABETES, many_notes, records
from trialsieve import TrialsieveError
from trialsieve.matching.batch import pools
from trialsieve.matching.batch.runner import Batch
from trialsieve.matching.cohort import screen_cohort

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, *LOOPBACK, "--scheduler-file", file]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", tmp_path]
        workers = [start("worker", *options) for _ in range(2)]
        address = None
        while not address and scheduler.poll() is None:
            time.sleep(0.05)
            with suppress(OSError, ValueError):
                address = json.loads(file.read_text())["address"]
        assert address
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, scheduler, workers


def killing(process, after):
    done = []

    def advance(steps):
        done.append(steps)
        if len(done) == after:
            process.kill()

    return advance


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(
    cluster, run, ward, monkeypatch
):
    address, scheduler, workers = cluster
    monkeypatch.setattr("trialsieve.matching.cohort._PAIRS_PER_TASK", 3)
    notes = records(many_notes(100))
    batch = Batch(scheduler=address, advance=killing(workers[0], after=20))
    assert screen_cohort([DIABETES], notes, AS_OF, batch=batch) == screen_cohort(
        [DIABETES], notes, AS_OF
    )
    assert workers[0].wait(timeout=10) < 0

    (ward / "old.txt").write_text("")
    for command in (["match"], ["screen", "DM-1"]):
        here = run(*command, ward, "--format", "json")
        there = run(*command, ward, "--format", "json", "--scheduler", address)
        assert (there.stdout, there.stderr, there.exit_code) == (here.stdout, here.stderr, 1)

    monkeypatch.setattr(pools, "_CONNECT_SECONDS", 1)
    batch = Batch(scheduler=address, advance=killing(scheduler, after=1))
    with pytest.raises(TrialsieveError, match="stopped before the end"):
        screen_cohort([DIABETES], notes, AS_OF, batch=batch)


def test_a_scheduler_that_does_not_answer_is_named(run, ward, monkeypatch):
    monkeypatch.setattr(pools, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(TrialsieveError, match="no Dask scheduler answers"):
            run("match", ward, "--scheduler", address)
