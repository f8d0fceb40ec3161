"""`screen`: where a trial's own patient ranks among the ideal candidates, and 10,000 notes timed.

Name one part to run only that: python -m benchmarks.cohort speed --notes 1000 --workers 1
"""

import argparse
import csv
import json
import random
import re
import tempfile
from collections import Counter
from datetime import date
from itertools import cycle, islice
from pathlib import Path

from benchmarks.data import IDEAL_CANDIDATES, ROOT, TREC, registry
from benchmarks.timing import TRIALSIEVE, run
from trialsieve import Trial, Verdict, read_patients
from trialsieve.common.files import Source, find_sources
from trialsieve.matching.cohort import screen_cohort
from trialsieve.patients.record import Record
from trialsieve.trials.reading import read_one_trial

AS_OF = date(2027, 1, 2)
CASES = {
    IDEAL_CANDIDATES: slice(None),
    ROOT / "benchmarks" / "candidates.jsonl": slice(40),
}


def ranks(cases: list[dict[str, str]], trials: list[Trial]) -> None:
    records = [Record.of_note(case["trial"], case["note"]) for case in cases]
    places, verdicts = [], Counter()
    for cohort in screen_cohort(trials, records, AS_OF):
        place = [candidate.id for candidate in cohort.candidates].index(cohort.trial.id)
        places.append(place + 1)
        verdicts[cohort.candidates[place].assessment.verdict] += 1
    print(f"A trial's own patient among {len(cases)} ideal candidates")
    for depth in (1, 2, 10):
        print(f"  in the top {depth}: {sum(place <= depth for place in places)} of {len(places)}")
    print(f"  worst rank: {max(places)}; ruled out: {verdicts[Verdict.RULED_OUT]}")


def speed(notes: list[str], trial: Source, count: int, workers: int | None) -> None:
    """Each copy of a note has its sentences in another order, so that no two are the same."""
    shuffler = random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        folder, output = Path(name, "notes"), Path(name, "out.csv")
        folder.mkdir()
        for number, note in enumerate(islice(cycle(notes), count)):
            first, *rest = re.split(r"(?<=\. )", f"{note} ")
            text = first + "".join(shuffler.sample(rest, len(rest)))
            (folder / f"{number}.txt").write_text(text, "utf-8")
        trial_file = Path(name, trial.path.name)
        trial_file.write_bytes(trial.read_bytes())
        options = ["--format", "csv", "--output", output, "--as-of", str(AS_OF)]
        options += ["--workers", str(workers)] if workers else []
        usage = run(*TRIALSIEVE, "screen", trial_file, folder, *options)
        with output.open(encoding="utf-8", newline="") as stream:
            rows = sum(1 for _ in csv.DictReader(stream))
    print(f"{rows:,} notes of {sum(map(len, notes)) // len(notes)} characters, {trial.path.stem}")
    print(f"  {usage}, start-up included")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["ranks", "speed"])
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--workers", type=int)
    chosen = parser.parse_args()
    files = (file.read_text("utf-8").splitlines()[part] for file, part in CASES.items())
    cases = [json.loads(line) for lines in files for line in lines]
    wanted = {case["trial"] for case in cases}
    sources = {s.path.stem: s for s in find_sources([registry("full")]) if s.path.stem in wanted}
    trials = sorted(map(read_one_trial, sources.values()), key=lambda trial: len(trial.criteria))
    if chosen.part != "speed":
        ranks(cases, trials)
    if chosen.part != "ranks":
        topics = read_patients(TREC / "ct" / "topics2021.xml")
        notes = [case["note"] for case in cases] + [topic.text for topic in topics]
        speed(notes, sources[trials[len(trials) // 2].id], chosen.notes, chosen.workers)


if __name__ == "__main__":
    main()
