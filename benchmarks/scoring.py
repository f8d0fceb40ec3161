"""How long a cold `eval` takes on a run of 75 topics and 1,000 rows each, beside ir_measures."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.data import DATA
from trialsieve.evaluation.judgments import read_judgments
from trialsieve.evaluation.runs import RUN_DEPTH, Answer, scored_by_place, trec_lines

QRELS = DATA / "trec" / "ct" / "qrels2021.txt"
REPEATS = 5


def random_run() -> str:
    """Each topic's judged trials, shuffled among others."""
    judgments, chance = read_judgments(QRELS), random.Random(0)
    trials = sorted(judgments.documents)
    answers = {}
    for topic, grades in judgments.grades.items():
        ids = list(dict.fromkeys([*grades, *chance.sample(trials, RUN_DEPTH)]))[:RUN_DEPTH]
        chance.shuffle(ids)
        answers[topic] = Answer(scored_by_place(ids))
    return "".join(trec_lines(answers, "random"))


def report(name: str, *command: str | Path) -> None:
    walls, before = [], os.times()
    for _ in range(REPEATS):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.DEVNULL)
        walls.append(time.perf_counter() - start)
    after = os.times()
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    print(f"{name}: median {statistics.median(walls):.2f} s; mean CPU {cpu / REPEATS:.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder) / "run"
        run.write_text(random_run())
        for convention in ("official", "paper"):
            options = ("--convention", convention)
            report(f"eval, {convention}, 39 measures", "trialsieve", "eval", run, QRELS, *options)
        report("ir_measures, 2 measures", "ir_measures", QRELS, run, "nDCG@10", "P(rel=2)@10")


if __name__ == "__main__":
    main()
