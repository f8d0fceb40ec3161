"""Rebuild the shipped models on a CPU: `python -m training [STEP...] [--seed N]`.

Each step reads what the one before it wrote, so each runs in a process of its own.
"""

import argparse
import subprocess
import sys

STEPS = ("vocabulary", "encoder", "ranker")


def train_encoder_and_diagnoses(seed: int) -> None:
    from training.conditions import load_conditions
    from training.corpus import read_corpus
    from training.diagnoses import compile_diagnoses
    from training.encoder import Recipe, train_encoder
    from trialsieve.index.encoding import ENCODER_FILE
    from trialsieve.matching.diagnoses import MODEL_FILE

    sample = list(read_corpus("partial"))
    trials = [*sample, *read_corpus("full")]
    conditions = load_conditions({trial.condition for trial in trials})
    train_encoder(trials, sample, conditions, ENCODER_FILE, seed, Recipe())
    compile_diagnoses(conditions, MODEL_FILE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"of {', '.join(STEPS)}")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    match arguments.steps:
        case ["vocabulary"]:
            subprocess.run([sys.executable, "-m", "training.vocabulary"], check=True)
        case ["encoder"]:
            train_encoder_and_diagnoses(arguments.seed)
        case ["ranker"]:
            from training.ranker import train_ranker

            train_ranker()
        case [unknown]:
            parser.error(f"there is no step {unknown}")
        case steps:
            for step in steps or STEPS:
                print(f"Training: {step}", file=sys.stderr)
                command = [sys.executable, "-m", "training", step, "--seed", str(arguments.seed)]
                subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
