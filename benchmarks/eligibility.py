"""How well and how fast criteria are screened: `python -m benchmarks.eligibility [PART...]`.

The physicians' labels have a half that the rules were tuned on and a half that was never read.
"""

import argparse
import gc
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache
from pathlib import Path

from benchmarks.data import DATA, IDEAL_CANDIDATES, ROOT, TREC, registry
from benchmarks.timing import cpu_seconds, spread
from trialsieve import Outcome, Patient, Trial, Verdict, check, read_patients, read_trials
from trialsieve.eligibility.compiler import compile_trial
from trialsieve.eligibility.results import Assessment, Side
from trialsieve.eligibility.screening import Screener
from trialsieve.eligibility.understanding import understand
from trialsieve.evaluation.criterion_labels import label_of

AS_OF = date(2027, 1, 2)
CASES = ROOT / "tests" / "eligibility" / "cases"


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / max(whole, 1):.1%})"


@cache
def whole_records() -> dict[str, Trial]:
    return {trial.id: trial for trial in read_trials(registry("full"))}


@cache
def all_records() -> dict[str, Trial]:
    partial = read_trials(registry("partial") / "partial-with-criteria.jsonl")
    return {trial.id: trial for trial in partial} | whole_records()


def sample(size: int) -> list[Trial]:
    with_criteria = [trial for _, trial in sorted(all_records().items()) if trial.criteria]
    return random.Random(0).sample(with_criteria, size)


def assess_case(case: dict) -> Assessment:
    return check(Patient.from_note(case["note"], AS_OF), Trial("case", criteria=case["criteria"]))


def is_right(case: dict, assessment: Assessment) -> bool:
    verdict = assessment.verdict
    if case["want"] == "open":  # Any verdict will do but the worst.
        return verdict is not Verdict.RULED_OUT
    if case["want"] == "unknown" and verdict is Verdict.LIKELY_ELIGIBLE:
        return any(result.outcome is Outcome.PRESUMED for result in assessment.criteria)
    wanted = {"pass": Verdict.LIKELY_ELIGIBLE, "fail": Verdict.RULED_OUT}
    return verdict is wanted.get(case["want"], Verdict.NEEDS_INFORMATION)


def cases() -> None:
    for path in sorted(CASES.glob("*.jsonl")):
        scored = [(case, assess_case(case)) for case in read_lines(path)]
        right = Counter(case["kind"] for case, found in scored if is_right(case, found))
        ineligible = [found.verdict for case, found in scored if case["want"] == "fail"]
        others = [found.verdict for case, found in scored if case["want"] != "fail"]
        print(
            f"{path.stem}: right {share(right.total(), len(scored))};",
            f"wrongly ruled out {share(others.count(Verdict.RULED_OUT), len(others))};",
            "ineligible called likely eligible",
            share(ineligible.count(Verdict.LIKELY_ELIGIBLE), len(ineligible)),
        )
        kinds = Counter(case["kind"] for case, _ in scored)
        print("  " + ", ".join(f"{kind} {right[kind]}/{count}" for kind, count in kinds.items()))


def candidate_pair(case: dict) -> tuple[Assessment, Assessment]:
    twin = case["note"].replace(case["twin_find"], case["twin_replace"])
    trial = all_records()[case["trial"]]
    own, edited = (check(Patient.from_note(note, AS_OF), trial) for note in (case["note"], twin))
    return own, edited


def candidates() -> None:
    for path in IDEAL_CANDIDATES, ROOT / "benchmarks" / "candidates.jsonl":
        pairs = [candidate_pair(case) for case in read_lines(path)]
        out = [sum(pair[at].verdict is Verdict.RULED_OUT for pair in pairs) for at in (0, 1)]
        print(
            f"{path.name}: ruled out {share(out[0], len(pairs))};",
            f"twins ruled out {share(out[1], len(pairs))}",
        )


def _has_rules(trial: Trial) -> bool:
    return bool(trial.criteria) or trial.id in whole_records()


def judged_pairs(trials: dict[str, Trial]) -> Iterator[tuple[Patient, list[tuple[Trial, int]]]]:
    grades = defaultdict(list)
    for line in (TREC / "ct" / "qrels2021.txt").read_text().splitlines():
        topic, _, trial_id, grade = line.split()
        if trial_id in trials and grade != "0" and _has_rules(trials[trial_id]):
            grades[topic].append((trials[trial_id], int(grade)))
    for patient in read_patients(TREC / "ct" / "topics2021.xml", as_of=AS_OF):
        yield patient, grades[patient.id]


def judgments() -> None:
    seen, out, by_age_or_sex, compiled = Counter(), Counter(), Counter(), cache(compile_trial)
    for patient, graded in judged_pairs(all_records()):
        screener = Screener(patient)
        half = "odd topics" if int(patient.id) % 2 else "even topics"
        for trial, grade in graded:
            found = screener.screen(compiled(trial))
            is_out = found.verdict is Verdict.RULED_OUT
            for part in ("whole records", half) if trial.id in whole_records() else ("partial",):
                seen[part, grade] += 1
                out[part, grade] += is_out
                by_age_or_sex[part, grade] += is_out and found.age_or_sex_failed > 0
    for key in sorted(seen, reverse=True):
        print(
            f"2021, {key[0]}, judged {'eligible' if key[1] == 2 else 'excluded'}:",
            f"ruled out {share(out[key], seen[key])},",
            f"by age or sex {share(by_age_or_sex[key], seen[key])}",
        )


def physician_labels() -> Iterator[tuple[dict, str, bool]]:
    """Each label, ours in the same words, and whether its patient was tuned on."""
    rows = json.loads((DATA / "criteria" / "trialgpt-criterion-labels.json").read_text("utf-8"))
    tuned = sorted({row["patient_id"] for row in rows})[::2]
    for row in rows:
        side = row["criterion_type"]
        note = " ".join(line.partition(". ")[2] for line in row["note"].splitlines())
        text = f"{side.capitalize()} Criteria:\n\n* {row['criterion_text']}"
        found = check(Patient.from_note(note, AS_OF), Trial("case", criteria=text))
        yield row, label_of(found, Side(side)), row["patient_id"] in tuned


def physicians() -> None:
    labelled = list(physician_labels())
    for half, is_tuned in ("tuned", True), ("unread", False):
        part = [(row, ours) for row, ours, tuned in labelled if tuned == is_tuned]
        seen = Counter(f"{row['criterion_type']} {row['expert_eligibility']}" for row, _ in part)
        right = Counter(
            f"{row['criterion_type']} {ours}"
            for row, ours in part
            if ours == row["expert_eligibility"]
        )
        print(f"physician labels, {half}: {share(right.total(), len(part))}")
        print("  " + ", ".join(f"{label} {right[label]}/{seen[label]}" for label in sorted(seen)))


def coverage() -> None:
    trials = [Trial(trial.id, criteria=trial.criteria) for trial in sample(2000)]
    criteria = [criterion for trial in trials for criterion in understand(trial)]
    clinical = [criterion.fully_read for criterion in criteria if not criterion.formality]
    print(
        f"fully compiled: {share(sum(c.fully_read for c in criteria), len(criteria))};",
        f"consent and the like {share(len(criteria) - len(clinical), len(criteria))};",
        f"fully compiled among the rest {share(sum(clinical), len(clinical))}",
    )


def screen_all(patient: Patient, compiled: list[bytes]) -> None:
    screener = Screener(patient)
    for rules in compiled:
        screener.screen(rules)


def speed() -> None:
    trials = sample(5000)
    gc.freeze()  # The records loaded here are not the collector's burden in real use.
    start = time.process_time()
    compiled = [compile_trial(trial) for trial in trials]
    print(f"compiling: {(time.process_time() - start) / len(trials) * 1000:.2f} ms of CPU a trial")
    times = []
    for patient, graded in list(judged_pairs(whole_records()))[:15]:
        related = [compile_trial(trial) for trial, _ in graded]
        times.append(cpu_seconds(screen_all, patient, (related + compiled)[:1000]))
    print(f"screening 1,000 trials: {spread(times)}")


PARTS = {
    part.__name__: part for part in (speed, cases, candidates, judgments, physicians, coverage)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for name in parser.parse_args().parts or PARTS:
        PARTS[name]()
