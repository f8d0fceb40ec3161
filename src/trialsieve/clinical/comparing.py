"""A patient's value against a bound, across units and normal limits, with the working."""

from functools import cache

from msgspec import Struct

from trialsieve.clinical.amounts import (
    ADULT_YEARS,
    LIMIT_UNITS,
    Amount,
    Comparison,
    Truth,
    agreed,
    show_number,
)
from trialsieve.clinical.measures import Measure, measure
from trialsieve.clinical.units import convert
from trialsieve.clinical.wording import DATA
from trialsieve.common.knowledge import load_table

# Laboratories differ, so a default limit must give the same answer if it is this much wider.
_DEFAULT_SLACK = 0.1


def compare(
    key: str,
    have: Amount,
    asked: Amount,
    *,
    normal: Amount | None = None,
    sex: str | None = None,
    age_years: float | None = None,
) -> Comparison:
    """Whether `have` lies within `asked`. `normal` is the patient's own reference range."""
    found = measure(key)
    name = found.name if found else key
    haves, bounds = _options(found, have), _options(found, asked)
    if not have.unit and not asked.unit and len(haves) > 1 and len(bounds) > 1:
        haves, bounds = haves[:1], bounds[:1]
    usual = _default_ranges(found, sex, age_years)
    results = [_compare(found, one, bound, normal, usual) for one in haves for bound in bounds]
    holds = agreed(result.holds for result in results)
    if len(haves) > 1 or len(bounds) > 1:
        remark = "" if holds is not None else " and it depends on the unit, which is not given"
        return Comparison(holds, f"{name} is {have}{remark}; the criterion says {asked}")
    taken = " (unit inferred)" if haves[0].unit != have.unit else ""
    verb = " " if haves[0].value is not None else " is "
    stated = f"{name}{verb}{haves[0]}{taken}{results[0].working}"
    return Comparison(holds, f"{stated}; the criterion says {bounds[0]}")


def _options(found: Measure | None, amount: Amount) -> list[Amount]:
    return (found and found.possible(amount)) or [amount]


def _convert(found: Measure | None, amount: Amount, unit: str) -> Amount | None:
    return found.converted(amount, unit) if found else convert(amount, unit)


def _compare(
    found: Measure | None, have: Amount, asked: Amount, normal: Amount | None, usual: list[Amount]
) -> Comparison:
    if have.unit == asked.unit:
        return Comparison(have.within(asked))
    if have.unit in LIMIT_UNITS and asked.unit in LIMIT_UNITS:
        # Any normal range would do, so two that are far apart must agree.
        ranges = (Amount(1, 1.05), Amount(1, 100))
        pairs = ((_absolute(have, each), _absolute(asked, each)) for each in ranges)
        return Comparison(agreed(a.within(b) if a and b else None for a, b in pairs))
    if have.unit in LIMIT_UNITS or asked.unit in LIMIT_UNITS:
        return _against_limits(found, have, asked, normal, usual)
    converted = _convert(found, have, asked.unit)
    if converted is None:
        return Comparison(None, ", in a unit that cannot be converted")
    if found and found.molar_mass and ("mol" in have.unit) != ("mol" in asked.unit):
        # Protocols round too: 133 umol/L stands for 1.5 mg/dL, not for 1.505.
        converted = converted.mapped(lambda value: float(f"{value:.3g}"), asked.unit)
    same = converted.numbers == have.numbers
    return Comparison(converted.within(asked), "" if same else f", or {converted}")


def _absolute(relative: Amount, normal: Amount) -> Amount | None:
    if relative.unit == "normal":
        if normal.high is None:
            return None
        return Amount(normal.low or 0, normal.high, normal.unit, outside=relative.outside)
    limit = normal.high if relative.unit == "xULN" else normal.low
    if not limit:
        return None
    return relative.mapped(lambda times: float(f"{times * limit:.12g}"), normal.unit)


def _default_ranges(
    found: Measure | None, sex: str | None, age_years: float | None
) -> list[Amount]:
    if found is None or found.normal is None:
        return []
    if age_years is not None and age_years < (ADULT_YEARS if found.adults_only else 1 / 12):
        return []
    female = found.normal_female or found.normal
    return {"male": [found.normal], "female": [female]}.get(sex or "", [found.normal, female])


def _against_limits(
    found: Measure | None, have: Amount, asked: Amount, normal: Amount | None, usual: list[Amount]
) -> Comparison:
    is_told = have.unit in LIMIT_UNITS
    relative, number = (have, asked) if is_told else (asked, have)
    if normal and not normal.unit:
        normal = normal.in_unit(have.unit)
    own = normal if normal and _absolute(relative, normal) else None
    converted = (_convert(found, each, number.unit) for each in ([own] if own else usual))
    ranges = list(filter(None, converted))
    if not ranges:
        return Comparison(None, ", and its normal limit is not known")

    def holds(limits: Amount) -> Truth:
        absolute = _absolute(relative, limits)
        if absolute is None:
            return None
        return absolute.within(number) if is_told else number.within(absolute)

    wider = [] if own or is_told else [_widened(each) for each in ranges]
    truth = agreed(map(holds, ranges + wider))
    limits, default = ranges[0], "" if own else "default "
    limit = limits.high if relative.unit == "xULN" else limits.low
    if relative.unit == "normal" or is_told or not limit or number.value is None:
        return Comparison(truth, f" ({default}normal range {limits})")
    working = f" is {number.value / limit:.1f} × the {default}limit of {show_number(limit)}"
    return Comparison(truth, working + (", too close to call" if truth is None else ""))


def _widened(normal: Amount) -> Amount:
    low, high = normal.numbers
    slack = (high - low) * _DEFAULT_SLACK
    return Amount(max(low - slack, low * (1 - _DEFAULT_SLACK)), high + slack, normal.unit)


class _Finding(Struct):
    measure: str
    finding: str
    when: str
    when_female: str = ""
    adults_only: bool = False


@cache
def _findings() -> dict[str, list[_Finding]]:
    table: dict[str, list[_Finding]] = {}
    for row in load_table(DATA / "findings.tsv", _Finding):
        table.setdefault(row.measure, []).append(row)
    return table


def implied_finding(
    key: str,
    have: Amount,
    *,
    normal: Amount | None = None,
    sex: str | None = None,
    age_years: float | None = None,
) -> str | None:
    """The name of the condition that the value shows, such as `anemia`."""
    found = measure(key)
    value = found.in_own_unit(have) if found else None
    if value is None or (normal and normal.unit == have.unit and have.within(normal)):
        return None
    for row in _findings().get(key, ()):
        if row.adults_only and age_years is not None and age_years < ADULT_YEARS:
            continue
        female = row.when_female or row.when
        bounds = {"male": [row.when], "female": [female]}.get(sex or "", [row.when, female])
        if all(value.within(Amount.bound(sign, float(n))) for sign, n in map(str.split, bounds)):
            return row.finding
    return None
