"""Negation, time and experiencer on the NegEx sentences: `python -m benchmarks.negation`.

Cues were tuned on the odd-numbered sentences only. `--errors` lists the mistakes on those.
"""

import argparse
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from benchmarks.data import DATA
from trialsieve.clinical.context import Context, read_contexts
from trialsieve.clinical.tokens import Tokens


class Case(NamedTuple):
    number: int
    target: str
    sentence: str
    negated: bool
    past: bool
    other_person: bool


def read_cases() -> list[Case]:
    cases = []
    for line in (DATA / "criteria" / "negex-sentences.txt").read_text("utf-8").splitlines():
        number, _, target, sentence, negation, time, who = line.split("\t")
        labels = negation == "Negated", time == "Historical", who.strip() != "Patient"
        cases.append(
            Case(int(number), " ".join(target.split()), " ".join(sentence.split()), *labels)
        )
    return cases


def context_of(case: Case) -> Context:
    """The capitals only locate the target, and the reader sees lower case."""
    start = case.sentence.find(case.target.upper())
    if start < 0:
        start = case.sentence.lower().find(case.target.lower())
    if start < 0:
        return Context()
    tokens = Tokens(case.sentence.lower())
    span = bisect_right(tokens.ends, start), bisect_left(tokens.starts, start + len(case.target))
    return read_contexts(tokens, [span])[0]


def scores(results: list[tuple[Case, Context]], flag: str) -> str:
    pairs = [(getattr(case, flag), getattr(context, flag)) for case, context in results]
    right = sum(wanted and found for wanted, found in pairs)
    wanted, found = (sum(column) for column in zip(*pairs, strict=True))
    return (
        f"precision {right / max(found, 1):.3f}  recall {right / wanted:.3f}  "
        f"F1 {2 * right / (wanted + found):.3f}  ({wanted} of {len(pairs)})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true")
    results = [(case, context_of(case)) for case in read_cases()]
    halves = {
        "tuning": [r for r in results if r[0].number % 2],
        "held out": [r for r in results if not r[0].number % 2],
        "all": results,
    }
    if parser.parse_args().errors:
        for case, context in halves["tuning"]:
            if case.negated != context.negated:
                print(f"{case.number} want {case.negated} [{context.cue}] {case.sentence}")
    for flag in ("negated", "past", "other_person"):
        for name, half in halves.items():
            print(f"{flag:13}{name:9}{scores(half, flag)}")


if __name__ == "__main__":
    main()
