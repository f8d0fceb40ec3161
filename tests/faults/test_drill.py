"""A few seeded rounds of each drill. They fork, so they run in a process of their own."""

import subprocess
import sys
from pathlib import Path

import pytest

DRILLS = [
    *(f"{fault} {job}" for fault in ("kill", "full disk") for job in ("index", "sync", "match")),
    "kill serve",
    "full disk serve",
    "full disk --output",
    "workers of index",
    "update, one command",
    "update, Python",
    "update, server",
    "leaks from commands",
    "leaks from the server",
]


@pytest.mark.skipif(sys.platform != "linux", reason="the drill needs Linux")
def test_kills_full_disks_and_updates_lose_nothing_and_leak_nothing():
    command = [sys.executable, "-m", "benchmarks.faults", "--rounds", "2", "--no-mount", *DRILLS]
    drill = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    passed = [line.partition(": ")[0] for line in drill.stdout.splitlines() if " passed (" in line]
    assert sorted(passed) == sorted(DRILLS), drill.stdout + drill.stderr
