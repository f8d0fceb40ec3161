"""The fault drill: python -m benchmarks.faults [DRILL...] [--rounds N] [--seed N] [--no-mount]

DRILL is the start of a drill's name, such as `kill` or `full disk`. The exit status is 1 if any
promise is broken. The seed fixes the inputs and the draws; timing moves a kill a little.
"""

import argparse
import os
import sys
from collections import Counter
from contextlib import closing
from functools import partial
from itertools import islice
from random import Random

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # A process with threads cannot safely fork.

from benchmarks.faults import disks, kills, leaks, oversize, updates
from benchmarks.faults.clinic import open_clinic
from benchmarks.faults.jobs import JOBS
from benchmarks.faults.processes import DrillError


def drills(mount: bool) -> list[tuple]:
    """Each one's name, rounds and steps. It yields a round's outcome, and raises at a fault."""
    return [
        *((f"kill {job}", 100, partial(kills.kill_command, job)) for job in JOBS),
        ("kill serve", 100, kills.kill_server),
        *((f"workers of {job}", 3, partial(kills.kill_with_workers, job)) for job in JOBS),
        *((f"full disk {job}", 12, partial(disks.fill_during_command, job, mount)) for job in JOBS),
        ("full disk serve", 12, partial(disks.fill_during_review, mount)),
        ("full disk --output", 12, partial(disks.fill_during_output, mount)),
        *(
            (f"update, {face}", rounds, partial(updates.match_during_updates, face))
            for face, rounds in zip(updates.FACES, (20, 2, 50, 50), strict=True)
        ),
        ("leaks from commands", None, leaks.search_after_commands),
        ("leaks from the server", None, leaks.search_after_requests),
        ("oversized requests", None, oversize.refuse_oversized),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drill", nargs="*", default=[""])
    parser.add_argument("--rounds", type=int, help="at most this many of each random drill")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-mount", action="store_true", help="limit file size; mount no tmpfs")
    chosen, failed = parser.parse_args(), False
    with open_clinic() as clinic:
        for name, rounds, drill in drills(not chosen.no_mount):
            if not name.startswith(tuple(chosen.drill)):
                continue
            rounds = rounds and min(rounds, chosen.rounds or rounds)
            try:
                with closing(drill(clinic, Random(f"{chosen.seed} {name}"))) as steps:
                    outcomes = Counter(islice(steps, rounds))
            except DrillError as fault:
                failed = True
                print(f"{name}: FAILED: {fault}")
            else:
                counts = "; ".join(f"{what}: {count}" for what, count in sorted(outcomes.items()))
                print(f"{name}: {outcomes.total()} passed ({counts})")
    sys.exit(failed)


if __name__ == "__main__":
    main()
