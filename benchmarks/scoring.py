"""How long a cold `eval` takes on a run of 75 topics and 1,000 rows each, beside ir_measures."""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.data import TREC
from benchmarks.timing import TRIALSIEVE, median_run
from trialsieve.evaluation.judgments import read_judgments
from trialsieve.evaluation.runs import RUN_DEPTH, Answer, scored_by_place, trec_lines

QRELS = TREC / "ct" / "qrels2021.txt"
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


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder) / "run"
        run.write_text(random_run())
        ours = median_run(REPEATS, *TRIALSIEVE, "eval", run, QRELS)
        print(f"eval, 39 measures: {ours}")
        command = sys.executable, "-m", "ir_measures", QRELS, run, "nDCG@10", "P(rel=2)@10"
        print(f"ir_measures, 2 measures: {median_run(REPEATS, *command)}")


if __name__ == "__main__":
    main()
