"""Pairs measures with their values or bounds: `AST and ALT ≤ 2.5 × ULN`, `Hb fell to 8`."""

from math import isfinite

from msgspec.structs import replace

from trialsieve.clinical.amounts import LIMIT_UNITS, Amount
from trialsieve.clinical.measures import by_loinc, by_name, measure, measure_key
from trialsieve.clinical.quantities import Quantity, find_quantities
from trialsieve.clinical.reading_groups import Group, find_groups
from trialsieve.clinical.reading_model import Reading
from trialsieve.clinical.reading_search import Search
from trialsieve.clinical.tokens import Tokens, once_for_a_text
from trialsieve.clinical.units import unit_key
from trialsieve.clinical.unnamed import coma_scores, read_unnamed
from trialsieve.clinical.wording import phrases
from trialsieve.clinical.wrapping import across_lines

_GROUPS_AHEAD = 5


@once_for_a_text
@across_lines
def find_readings(tokens: Tokens) -> list[Reading]:
    quantities = find_quantities(tokens)
    groups = find_groups(tokens)
    found = _named(tokens, groups, quantities) if groups else []
    if quantities:
        found = _with_unnamed(tokens, found, quantities)
    if coma := coma_scores(tokens):
        found = sorted(found + coma, key=lambda reading: reading.first)
    return _settle_units(found) if len(found) > 1 else found


def _named(tokens: Tokens, groups: list[Group], quantities: list[Quantity]) -> list[Reading]:
    units = {quantity.amount.unit for quantity in quantities}
    has_values = bool(quantities) or not phrases("level").telling.isdisjoint(tokens.words)
    found: list[Reading] = []
    for index, group in enumerate(groups, 1):
        free_from, head, tail = found[-1].last if found else 0, group[0], group[-1]
        if head.first < free_from or not tail.may_have_value(units):
            continue
        if has_values or head.scale or tail.scale:
            later = (other[0] for other in groups[index : index + _GROUPS_AHEAD])
            limit = next((named.first for named in later if not named.is_host), len(tokens.words))
            found += Search(tokens, group, free_from, limit).readings()
    return found


@once_for_a_text
def measured_tokens(tokens: Tokens) -> frozenset[int]:
    """The tokens that belong to a reading of a known measure, and so to no stage."""
    spans = {(reading.first, reading.last) for reading in find_readings(tokens) if reading.known}
    return frozenset(index for span in spans for index in range(*span))


def _with_unnamed(
    tokens: Tokens, named: list[Reading], quantities: list[Quantity]
) -> list[Reading]:
    found: list[Reading] = []
    index = free_from = 0
    for quantity in quantities:
        while index < len(named) and named[index].first < quantity.last:
            found.append(named[index])
            free_from, index = max(free_from, named[index].last), index + 1
        if quantity.first >= free_from and (more := read_unnamed(tokens, quantity, free_from)):
            found += more
            free_from = more[-1].last
    return found + named[index:]


def _settle_units(readings: list[Reading]) -> list[Reading]:
    """`bilirubin 11` is in µmol/L where the other results are in SI units, and none is not."""
    systems, open_ones = set(), []
    for index, reading in enumerate(readings):
        found = measure(reading.measure)
        if found and found.kind == "lab" and len(found.ranges) == 2 and found.unit.endswith("/dL"):
            options = found.possible(reading.amount)
            if len(options) == 2:
                open_ones.append((index, options))
            elif options and options[0].unit not in LIMIT_UNITS and found.key != "hemoglobin":
                systems.add(options[0].unit != found.unit)
    if len(systems) == 1:
        is_si = systems.pop()
        for index, options in open_ones:
            readings[index] = replace(readings[index], amount=options[is_si])
    return readings


def reading_of(
    name: str,
    value: float | str,
    unit: str = "",
    loinc: str = "",
    low: float | None = None,
    high: float | None = None,
) -> tuple[str, Amount, Amount | None] | None:
    """The measure, amount and reference range of a result in a structured record."""
    key = unit_key(unit)
    found = by_loinc(loinc) or by_name(name)
    if isinstance(value, str):
        told = find_readings(Tokens(f"{found.name if found else name}: {value}"))
        plain = find_quantities(Tokens(value))
        if not told and (len(plain) != 1 or plain[0].start or (found and found.kind == "score")):
            return None
        amount = told[0].amount if told else plain[0].amount
        amount = amount.in_unit(amount.unit or key)
    elif isfinite(value):
        amount = Amount.exactly(value, key)
    else:
        return None
    found = by_loinc(loinc) or by_name(name, amount)
    if found and not found.unit and amount.unit not in LIMIT_UNITS:
        amount = amount.in_unit("")
    normal = None if low is None and high is None else Amount(low, high, key)
    result = found.key if found else measure_key(name)
    return (result, amount, normal) if result else None
