"""The table of labs, vital signs, tests and scores."""

from functools import cache
from typing import Literal

from msgspec import Struct

from trialsieve.clinical.amounts import LIMIT_UNITS, Amount
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import convert
from trialsieve.clinical.wording import DATA, Phrases, meanings
from trialsieve.common.errors import InputError
from trialsieve.common.knowledge import load_table

MeasureKind = Literal["lab", "vital", "test", "score"]
_KINDS: tuple[MeasureKind, ...] = ("lab", "vital", "test", "score")
# `platelets 100,000 mm3`, `74 G/L`, `100K`: a count with a part of its unit missing or misread.
_SLIPS_IN_COUNTS = frozenset({"g/L", "uL", "cells", "10^3", "10^9", "10^6", "L", "/mm", "/mm2"})
_FAR_OUT = 3


class _Row(Struct):
    key: str
    names: tuple[str, ...]
    units: tuple[str, ...]
    short: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    molar_mass: float | None = None
    valence: int = 1
    normal: str = ""
    normal_female: str = ""
    adults_only: bool = False
    loinc: tuple[str, ...] = ()
    grades: tuple[str, ...] = ()


class _PanelRow(Struct):
    names: tuple[str, ...]
    normal: tuple[str, ...]
    bounded: tuple[str, ...] = ()


class Measure(Struct, frozen=True, eq=False):
    key: str
    name: str
    kind: MeasureKind
    unit: str
    ranges: tuple[Amount, ...]
    """The numbers that are plausible in each unit that people leave unsaid."""
    molar_mass: float | None
    valence: int
    normal: Amount | None
    normal_female: Amount | None
    adults_only: bool
    loinc: tuple[str, ...]
    grades: dict[str, Amount]

    def converted(self, amount: Amount, unit: str) -> Amount | None:
        if self.key == "hba1c" and (amount.unit, unit) == ("mmol/mol", "%"):
            return amount.mapped(lambda value: round(value / 10.929 + 2.15, 1), unit)
        if self.key == "hba1c" and (amount.unit, unit) == ("%", "mmol/mol"):
            return amount.mapped(lambda value: round((value - 2.15) * 10.929), unit)
        return convert(amount, unit, self.molar_mass, self.valence)

    def possible(self, amount: Amount) -> list[Amount]:
        """What the amount may mean for this measure, each with a unit; nothing if it cannot fit."""
        return _possible(self, amount)

    def in_own_unit(self, amount: Amount) -> Amount | None:
        options = self.possible(amount)
        return self.converted(options[0], self.unit) if len(options) == 1 else None


def _possible(found: Measure, amount: Amount) -> list[Amount]:
    unit, numbers = amount.unit, amount.numbers
    if unit in LIMIT_UNITS:
        return [] if found.kind == "score" or found.key == "lesion_size" else [amount]
    is_count = found.unit.startswith("10^") or found.unit == "/uL"
    unsaid = not unit or (is_count and unit in _SLIPS_IN_COUNTS)
    unsaid |= not found.unit and unit == "%" and found.ranges[0].high == 100
    unsaid |= found.key == "bmi" and unit in ("kg", "kg/m")
    if not unsaid:
        own = found.converted(amount, found.unit)
        if own is None:
            return []
        least, most = _plausible(found)
        if least <= max(own.numbers) <= most or own.numbers == [0]:
            return [amount]
        if found.kind != "lab":
            return []
        # `hemoglobin 9 mg/dL`: no such value exists, so the unit is a slip of the pen.
    return [
        amount.in_unit(option.unit)
        for option in found.ranges
        if (option.low or 0) <= numbers[-1] <= (option.high or 0)
        and (len(numbers) == 1 or found.kind != "score" or (option.low or 0) - 10 <= numbers[0])
    ]


@cache
def _plausible(found: Measure) -> tuple[float, float]:
    ranges = (found.converted(option, found.unit) for option in found.ranges)
    numbers = [number for option in ranges if option for number in option.numbers]
    if not numbers:
        return float("-inf"), float("inf")
    least = min(numbers)
    return least / _FAR_OUT if least > 0 else least * _FAR_OUT, max(numbers) * _FAR_OUT


class Name(Struct, frozen=True):
    """One meaning of a name in a text."""

    measures: tuple[Measure, ...]
    """Several for a panel."""
    written: str = ""
    """For a short name, the only spelling that counts."""
    is_host: bool = False
    when_normal: tuple[Measure, ...] = ()
    """For a panel, what a normal result covers."""


def _range(text: str, unit: str) -> Amount:
    low, _, high = text.partition("..")
    return Amount(float(low), float(high or low), unit)


def _from_row(row: _Row, kind: MeasureKind) -> Measure:
    pairs = [text.rpartition(" ")[::2] if ".." in text else (text, "") for text in row.units]
    unit = pairs[0][0]
    try:
        return Measure(
            row.key,
            row.names[0],
            kind,
            unit,
            tuple(_range(numbers, name) for name, numbers in pairs if numbers),
            row.molar_mass,
            row.valence,
            _range(row.normal, unit) if row.normal else None,
            _range(row.normal_female, unit) if row.normal_female else None,
            row.adults_only,
            row.loinc,
            {label: _range(numbers, "") for label, numbers in map(str.split, row.grades)},
        )
    except ValueError:
        raise InputError(f"measures-{kind}.tsv", f"{row.key} has a faulty range") from None


@cache
def _table() -> list[tuple[_Row, Measure]]:
    files = ((kind, load_table(DATA / f"measures-{kind}.tsv", _Row)) for kind in _KINDS)
    return [(row, _from_row(row, kind)) for kind, rows in files for row in rows]


@cache
def all_measures() -> dict[str, Measure]:
    return {found.key: found for _, found in _table()}


@cache
def names() -> Phrases[Name]:
    entries, known = [], all_measures()
    for row, found in _table():
        plain, host = Name((found,)), Name((found,), is_host=True)
        entries += [(text, plain) for text in row.names]
        entries += [(text, Name((found,), text)) for text in row.short]
        entries += [(text, host) for text in row.hosts]
    for panel in load_table(DATA / "panels.tsv", _PanelRow):
        bounded, normal = (tuple(known[k] for k in keys) for keys in (panel.bounded, panel.normal))
        entries += [(text, Name(bounded, when_normal=normal)) for text in panel.names]
    return Phrases(entries)


def measure(key: str) -> Measure | None:
    return all_measures().get(key)


@cache
def _by_loinc() -> dict[str, Measure]:
    return {code: found for found in all_measures().values() for code in found.loinc}


def by_loinc(code: str) -> Measure | None:
    return _by_loinc().get(code.strip())


def by_name(text: str, amount: Amount | None = None) -> Measure | None:
    """The measure of a field or a LOINC display name. `amount` decides between namesakes."""
    head, *rest = text.replace("[", " in ").replace(" by ", " in ").split(" in ")
    if not meanings("specimen").keys().isdisjoint(Tokens(" ".join(rest)).words):
        return None
    for words in (Tokens(text.replace("_", " ")).words, Tokens(head.replace("_", " ")).words):
        found = names().scan(words)
        others = [w for i, w in enumerate(words) if not any(a <= i < b for _, a, b in found)]
        if not found or any(map(is_telling, others)):
            continue
        options = [n.measures[0] for n in found[0][0] if not n.when_normal and not n.is_host]
        if options and all(options[0] in n[0].measures for n, _, _ in found[1:]):
            return next((m for m in options if amount and m.possible(amount)), options[0])
    return None


def is_telling(word: str) -> bool:
    """Whether the word says anything about which measure is meant."""
    return word.isalnum() and word not in meanings("filler") and word not in meanings("lead")


def plain_name(words: list[str]) -> str:
    return " ".join(filter(is_telling, words))


def measure_key(name: str) -> str:
    """The table's key, or else the name without its case, punctuation and filler words."""
    found = by_name(name)
    return found.key if found else plain_name(Tokens(name).words) or name.strip().lower()
