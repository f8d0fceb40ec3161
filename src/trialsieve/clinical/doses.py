"""Amounts of a drug or of radiation, with how often they are given."""

from functools import lru_cache

from trialsieve.clinical.amounts import LIMIT_UNITS, TIME_UNITS, Amount, Truth
from trialsieve.clinical.quantities import Quantity, find_quantities
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import convert, dimensions
from trialsieve.clinical.wording import ends_sentence, phrases, place
from trialsieve.clinical.wrapping import across_lines

_WORDS_TO_FREQUENCY = 5


@across_lines
def find_doses(tokens: Tokens) -> list[Quantity]:
    """With a frequency, `10 mg twice daily` is 20 mg/day."""
    return [_with_frequency(tokens, q) for q in find_quantities(tokens) if is_dose(q.amount.unit)]


@lru_cache(maxsize=1024)
def is_dose(unit: str) -> bool:
    if not unit or unit in LIMIT_UNITS or unit.startswith(("kg", "lb")):
        return False
    top, *divisors = dimensions(unit) or ("",)
    per_patient = all(part in ("kg", "m2") or part in TIME_UNITS for part in unit.split("/")[1:])
    return top in ("mass", "activity", "radiation") and (per_patient or not divisors)


def _with_frequency(tokens: Tokens, dose: Quantity) -> Quantity:
    if "time" in dimensions(dose.amount.unit):
        return dose
    words = tokens.words
    for at in range(dose.last, dose.last + _WORDS_TO_FREQUENCY):
        if found := phrases("frequency").at(words, at):
            count, period = found[0].split("/")
            times = float(count)
            amount = dose.amount.mapped(times.__mul__, f"{dose.amount.unit}/{period}")
            # Words in between, such as the drug's name, stay outside the span.
            last = found[1] if at == dose.last else dose.last
            return Quantity(amount, **place(tokens, dose.first, last))
        if ends_sentence(tokens, at) or words[at] in (",", "and", "plus") or words[at].isdecimal():
            break
    return dose


def compare_doses(have: Amount, asked: Amount) -> Truth:
    """A bound that names no period is compared with the dose of a day."""
    if have.unit == f"{asked.unit}/day" or (have.unit.endswith("g/day") and "/" not in asked.unit):
        asked = asked.in_unit(f"{asked.unit}/day")
    converted = convert(have, asked.unit)
    if converted is None and asked.unit.endswith("/day"):
        # With no frequency, the day's dose may be any multiple; up to four covers real use.
        single = convert(have, asked.unit.removesuffix("/day"))
        if single is not None and single.value is not None:
            converted = Amount(single.value, single.value * 4)
    return None if converted is None else converted.within(asked)
