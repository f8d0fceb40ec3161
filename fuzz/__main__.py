"""python -m fuzz note|criteria|run [--linear] [--seconds N] [--seed N]"""

import argparse
import gc
import random
import sys
import tempfile
import time
from pathlib import Path

from fuzz.growth import growth, patterns
from fuzz.mutation import mutated

_MOST_SEEDS = 400
_SHARE_OF_BYTE_CHANGES = 0.2


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fuzz")
    parser.add_argument("name", choices=("note", "criteria", "run"))
    parser.add_argument("--linear", action="store_true", help="look for superlinear time instead")
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    search = find_slow_inputs if options.linear else find_crashes
    search(options.name, options.seconds, options.seed)


def find_crashes(name: str, seconds: int, seed: int) -> None:
    """libFuzzer ends the process: at the first fault, with the input saved, or when time is up."""
    import atheris

    with atheris.instrument_imports(include=["trialsieve"]):
        from fuzz.targets import TARGETS

        target = TARGETS[name]
        seeds, words = target.seeds(), target.words()
        target(seeds[0])  # Some modules are imported on first use.
    corpus = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
    for number, text in enumerate(random.Random(seed).sample(seeds, min(len(seeds), _MOST_SEEDS))):
        (corpus / str(number)).write_bytes(text.encode())

    def mutate(content: bytes, most: int, mutation_seed: int) -> bytes:
        chance = random.Random(mutation_seed)
        if chance.random() < _SHARE_OF_BYTE_CHANGES:
            return atheris.Mutate(content, most)
        return mutated(content.decode(errors="ignore"), seeds, words, chance).encode()[:most]

    flags = {
        "artifact_prefix": f"{corpus}/",
        "max_total_time": seconds,
        "seed": seed,
        "max_len": 600,
        "timeout": 20,
        "verbosity": 0,
        "print_final_stats": 1,
    }
    arguments = [sys.argv[0], str(corpus), *(f"-{flag}={value}" for flag, value in flags.items())]
    atheris.Setup(
        arguments, lambda content: target(content.decode(errors="ignore")), custom_mutator=mutate
    )
    atheris.Fuzz()


def find_slow_inputs(name: str, seconds: int, seed: int) -> None:
    from fuzz.targets import TARGETS

    target = TARGETS[name]
    gc.disable()  # A full collection would be charged to whichever input it fell on.
    tried = slow = 0
    for pattern in patterns(target.seeds(), target.words(), random.Random(seed)):
        if time.process_time() > seconds:
            break
        tried += 1
        if times := growth(target, pattern):
            slow += 1
            print(pattern, "took", ", ".join(f"{taken:.3f}" for taken in times), "s", flush=True)
        gc.collect(0)
    print(f"{tried} patterns, {slow} superlinear")
    sys.exit(bool(slow))


main()
