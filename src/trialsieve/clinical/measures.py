"""The table of labs, vital signs, tests and scores."""

from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import LIMIT_UNITS, Amount
from trialsieve.clinical.tokens import words_of
from trialsieve.clinical.units import convert
from trialsieve.clinical.wording import DATA, Phrases, meanings
from trialsieve.common.errors import InputError
from trialsieve.common.knowledge import load_table

MeasureKind = Literal["lab", "vital", "test", "score"]
_KINDS: tuple[MeasureKind, ...] = ("lab", "vital", "test", "score")
# `platelets 100,000 mm3`, `74 G/L`, `100K`: a count with a part of its unit missing or misread.
_SLIPS_IN_COUNTS = frozenset({"g/L", "uL", "cells", "10^3", "10^9", "10^6", "L", "/mm", "/mm2"})
_FAR_OUT = 3
_LONGEST_SCALE = 6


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

    @property
    def is_graded(self) -> bool:
        """Its values are the few steps of a short scale."""
        if self.kind != "score" or self.unit:
            return False
        least, most = self.ranges[0].low or 0, self.ranges[0].high or 0
        return bool(self.grades) or (least >= 0 and most <= _LONGEST_SCALE)

    def converted(self, amount: Amount, unit: str) -> Amount | None:
        if self.key == "hba1c" and (amount.unit, unit) == ("mmol/mol", "%"):
            return amount.mapped(lambda value: round(value / 10.929 + 2.15, 1), unit)
        if self.key == "hba1c" and (amount.unit, unit) == ("%", "mmol/mol"):
            return amount.mapped(lambda value: round((value - 2.15) * 10.929, 0), unit)
        return convert(amount, unit, self.molar_mass, self.valence)

    def possible(self, amount: Amount) -> list[Amount]:
        """What the amount may mean for this measure, each with a unit; nothing if it cannot fit."""
        unit, numbers = amount.unit, amount.numbers
        if unit in LIMIT_UNITS:
            return [] if self.kind == "score" or self.key == "lesion_size" else [amount]
        is_count = self.unit.startswith("10^") or self.unit == "/uL"
        unsaid = not unit or (is_count and unit in _SLIPS_IN_COUNTS)
        unsaid |= not self.unit and unit == "%" and self.ranges[0].high == 100
        unsaid |= self.key == "bmi" and unit in ("kg", "kg/m")
        if not unsaid:
            own = self.converted(amount, self.unit)
            if own is None:
                return []
            least, most = _plausible(self)
            if least <= max(own.numbers) <= most or own.numbers == [0]:
                return [amount]
            if self.kind != "lab":
                return []
            # `hemoglobin 9 mg/dL`: no such value exists, so the unit is a slip of the pen.
        return [
            amount.in_unit(option.unit)
            for option in self.ranges
            if (option.low or 0) <= numbers[-1] <= (option.high or 0)
            and (len(numbers) == 1 or self.kind != "score" or (option.low or 0) - 10 <= numbers[0])
        ]

    def in_own_unit(self, amount: Amount) -> Amount | None:
        options = self.possible(amount)
        return self.converted(options[0], self.unit) if len(options) == 1 else None


@cache
def _plausible(found: Measure) -> tuple[float, float]:
    ranges = (found.converted(option, found.unit) for option in found.ranges)
    numbers = [number for option in ranges if option for number in option.numbers]
    if not numbers:
        return float("-inf"), float("inf")
    least = min(numbers)
    return least / _FAR_OUT if least > 0 else least * _FAR_OUT, max(numbers) * _FAR_OUT


class Name(Struct, frozen=True, gc=False):
    """One meaning of a name in a text."""

    subject: Measure
    measures: tuple[Measure, ...]
    """Several for a panel."""
    scale: Measure | None
    """The subject, if it is graded."""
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
        plain = Name(found, (found,), found if found.is_graded else None)
        entries += [(text, plain) for text in row.names]
        entries += [(text, replace(plain, written=text)) for text in row.short]
        entries += [(text, replace(plain, is_host=True)) for text in row.hosts]
    for panel in load_table(DATA / "panels.tsv", _PanelRow):
        bounded, normal = (tuple(known[k] for k in keys) for keys in (panel.bounded, panel.normal))
        name = Name((bounded or normal)[0], bounded, None, when_normal=normal)
        entries += [(text, name) for text in panel.names]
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
    if not meanings("specimen").keys().isdisjoint(words_of(" ".join(rest))):
        return None
    for words in (words_of(text.replace("_", " ")), words_of(head.replace("_", " "))):
        found = names().scan(words)
        named = {at for _, first, last in found for at in range(first, last)}
        if not found or any(is_telling(word) for at, word in enumerate(words) if at not in named):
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
    return found.key if found else plain_name(words_of(name)) or name.strip().lower()
