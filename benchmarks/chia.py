"""Thresholds, comparators and windows against the Chia corpus (Columbia University).

Chia marks where each value and time window is, and which measurement a value belongs to. It does
not normalise them, so their numbers and comparators are taken from the marked text with the plain
patterns below, which share nothing with the finders. Rules were developed on the even trial
numbers only.
"""

import argparse
import re
import tarfile
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.data import DATA
from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.quantities import Quantity, find_quantities
from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import convert, read_unit
from trialsieve.clinical.windows import find_windows

NUMBER = re.compile(r"(?<![\w.,^/])\d+(?:,\d{3})*(?:\.\d+)?(?![\d,.]\d)")
POWER = re.compile(r"[x×*] ?10.*|1\.73.*|/ ?24.*|\(.*", re.IGNORECASE)
COMPARATORS = {
    "<=": r"≤|<=|=<|</=|< ?or ?=|less than or equal|equal to or less|no more than|or less",
    ">=": r"≥|>=|=>|>/=|> ?or ?=|greater than or equal|equal to or greater|at least|or more",
    "<": r"<|less than|below|under|younger than",
    ">": r">|greater than|more than|above|older than",
}
# Chia's copy of the registry lost many ≤ and ≥ signs to "=", and these forms need judgment.
UNCLEAR = re.compile(r"\b(?:not?|equal|and|or|to)\b|=|-")


class Entity(NamedTuple):
    kind: str
    start: int
    end: int
    text: str


def corpus_files() -> dict[str, str]:
    with tarfile.open(DATA / "criteria" / "chia_with_scope.tar.gz") as archive:
        return {m.name: archive.extractfile(m).read().decode() for m in archive if m.isfile()}


def documents(half: int) -> Iterator[tuple[str, dict[str, Entity], list[tuple[str, str]]]]:
    files = corpus_files()
    for name, text in sorted(files.items()):
        trial = re.search(r"/NCT(\d+)_\w+\.txt$", name)
        if trial is None or int(trial[1]) % 2 != half:
            continue
        entities, links = {}, []
        for line in files.get(name[:-3] + "ann", "").splitlines():
            if entity := re.fullmatch(r"(T\d+)\t(\w+) (\d+) (\d+)\t(.*)", line):
                key, kind, start, end, marked = entity.groups()
                if text[int(start) : int(end)] == marked:
                    entities[key] = Entity(kind, int(start), int(end), marked)
            elif link := re.match(r"R\d+\tHas_value Arg1:(T\d+) Arg2:(T\d+)", line):
                links.append((link[1], link[2]))
        yield text, entities, links


def overlapping(found, entity: Entity) -> list:
    return [each for each in found if each.start < entity.end and entity.start < each.end]


def marked_comparator(text: str) -> str | None:
    for comparator, pattern in COMPARATORS.items():
        rest, count = re.subn(pattern, "", text, flags=re.IGNORECASE)
        if count:
            rest = re.sub(r"^\s*to\b", "", rest)
            others = any(re.search(other, rest) for other in COMPARATORS.values())
            return comparator if count == 1 and not others and not UNCLEAR.search(rest) else None
    return None


def bounds(amount: Amount) -> set[tuple[float, str]]:
    """Each number with its comparator. Chia marks the two bounds of `< 3.5 or > 5.5` apart."""
    low, high = ">" if amount.low_open else ">=", "<" if amount.high_open else "<="
    if amount.outside:
        low, high = "<=" if amount.low_open else "<", ">=" if amount.high_open else ">"
    return {pair for pair in ((amount.low, low), (amount.high, high)) if pair[0] is not None}


def numbers_of(quantity: Quantity, tokens: Tokens) -> set[float]:
    """In each unit that is written, as `6 months to 17 years` is read in months alone."""
    units = {read_unit(tokens, at)[0] for at in range(quantity.first, quantity.last)}
    amounts = [quantity.amount, *(convert(quantity.amount, unit) for unit in units)]
    return {round(abs(number), 6) for amount in amounts if amount for number in amount.numbers}


def checks(text: str, entities: dict[str, Entity], links: list[tuple[str, str]]):
    """Each thing measured, whether it was right, and the marked text."""
    tokens = Tokens(text)
    quantities, readings = find_quantities(tokens), find_readings(tokens)
    windows, stages = find_windows(tokens), find_stages(tokens)
    values = [entity for entity in entities.values() if entity.kind == "Value"]
    for value in values:
        numbers = [float(n.replace(",", "")) for n in NUMBER.findall(POWER.sub("", value.text))]
        found = overlapping(quantities, value)
        if numbers and not overlapping(stages, value):
            read = {number for each in found for number in numbers_of(each, tokens)}
            yield "Values: every number read", set(numbers) <= read, value
        if len(numbers) == 1 and found and (comparator := marked_comparator(value.text)):
            amount = found[0].amount
            is_right = amount.value is None and any(comparator in bound for bound in bounds(amount))
            yield "Values: comparator right", is_right, value
    for name, value in ((entities.get(one), entities.get(other)) for one, other in links):
        if name and value and name.kind == "Measurement" and NUMBER.search(value.text):
            paired = overlapping(readings, value)
            whole = name._replace(text=f"{name.text} | {value.text}")
            named = overlapping(paired, name) or [each for each in paired if each.repeated]
            yield "Measurements: paired with their value", bool(named), whole
    unmarked = [e for e in entities.values() if e.kind.startswith(("Non", "Pars", "Post", "Preg"))]
    for reading in {(each.start, each.end): each for each in readings if each.known}.values():
        span = Entity("", reading.start, reading.end, text[reading.start : reading.end])
        if NUMBER.search(span.text) and not overlapping(unmarked, span):
            yield "Readings found: on a marked value", bool(overlapping(values, span)), span
    for time in entities.values():
        if time.kind == "Temporal" and re.search(r"\d[ -]*(hour|day|week|month|year)", time.text):
            yield "Time spans: read as a window", bool(overlapping(windows, time)), time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="list those of the even half")
    show_misses = parser.parse_args().misses
    for half, title in enumerate(("Even trials (development)", "Odd trials (not looked at)")):
        right, total = Counter(), Counter()
        for document in documents(half):
            for measure, is_right, entity in checks(*document):
                total[measure] += 1
                right[measure] += is_right
                if show_misses and not half and not is_right:
                    print(f"{measure}: {entity.text}")
        print(title)
        for measure in sorted(total):
            share = right[measure] / total[measure]
            print(f"  {measure:<42}{share:7.1%}  {right[measure]}/{total[measure]}")


if __name__ == "__main__":
    main()
