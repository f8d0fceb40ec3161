"""Readings with no name from the table: told by their unit, or named by the words before."""

from trialsieve.clinical.amounts import LIMIT_UNITS, TIME_UNITS, Amount
from trialsieve.clinical.measures import is_telling, plain_name
from trialsieve.clinical.quantities import Quantity, is_dose, read_quantity
from trialsieve.clinical.reading_model import Reading
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import convert
from trialsieve.clinical.wording import DASHES, ends_sentence, meanings, place, word_at

_BY_UNIT = {
    "pack-year": "pack_years",
    "cigarette/day": "cigarettes",
    "pack/day": "cigarettes",
    "drink/day": "alcohol_intake",
    "drink/week": "alcohol_intake",
    "kg/m2": "bmi",
    "kg": "weight",
    "lb": "weight",
    "°C": "temperature",
    "°F": "temperature",
}
_MOST_WORDS_IN_NAME = 6
_MOST_WORDS_TO_YEARS = 6
_ADULT_KG = Amount(30, 300)


def read_unnamed(tokens: Tokens, quantity: Quantity, free_from: int) -> list[Reading]:
    """Tokens before `free_from` belong to another reading."""
    amount, words = quantity.amount, tokens.words
    if amount.unit in TIME_UNITS:
        return []
    key = _BY_UNIT.get(amount.unit)
    if key is None:
        return _pressure(tokens, quantity) or _unlisted(tokens, quantity, free_from)
    near = words[max(quantity.first - 4, 0) : quantity.last + 3]
    if key == "weight":
        kilograms = convert(amount, "kg")
        changed = "change" in map(meanings("other quantity").get, near) or not {
            "lift",
            "lifting",
            "losing",
            "by",
        }.isdisjoint(near)
        if (
            changed
            or kilograms is None
            or not Amount.exactly(kilograms.numbers[0]).within(_ADULT_KG)
        ):
            return []
    if (
        key == "temperature"
        and words[quantity.last - 1] in ("c", "f")
        and words[quantity.first].isdecimal()
    ):
        return []  # `98 F` may be a woman.
    span = place(tokens, quantity.first, quantity.last)
    found = [Reading(key, amount, **span)]
    if key == "cigarettes":
        found += _pack_years(tokens, quantity)
    return found


def _pack_years(tokens: Tokens, rate: Quantity) -> list[Reading]:
    packs = convert(rate.amount, "pack/day")
    for at in range(rate.last, rate.last + _MOST_WORDS_TO_YEARS):
        if ends_sentence(tokens, at) or packs is None:
            break
        years = read_quantity(tokens, at)
        if years and years.amount.unit == "year" and tokens.words[at - 1] in ("for", "x", "×"):
            if packs.is_one_sided or years.amount.low is None:
                break
            most = years.amount.high and years.amount.high * packs.numbers[-1]
            total = Amount(years.amount.low * packs.numbers[0], most, "pack-year")
            return [Reading("pack_years", total, **place(tokens, rate.first, years.last))]
    return []


def read_pair(tokens: Tokens, quantity: Quantity) -> tuple[list[Amount], int]:
    """The values of `45/60` or `> 160/100 mmHg`, which share a comparator and a unit."""
    amounts, last = [quantity.amount], quantity.last
    while word_at(tokens.words, last) in ("/", "over") and len(amounts) < 5:
        following = read_quantity(tokens, last + 1) or (
            tokens.words[last] == "over" and read_quantity(tokens, last)
        )
        if not following:
            break
        amount = following.amount
        if tokens.words[last] == "over":
            amount = Amount.exactly(amount.numbers[0], amount.unit)
        amounts.append(amount)
        last = following.last
    model = next((amount for amount in amounts if amount.is_one_sided), None)
    unit = next((amount.unit for amount in amounts if amount.unit), "")
    for index, amount in enumerate(amounts):
        if model and amount.value is not None:
            amount = model.moved_to(amount.value, amount.unit)
        amounts[index] = amount.in_unit(amount.unit or unit)
    return amounts, last


def _pressure(tokens: Tokens, quantity: Quantity) -> list[Reading]:
    """`172/96 mmHg`, or `hypertension (> 160/100)`."""
    if word_at(tokens.words, quantity.last) != "/":
        return []
    amounts, last = read_pair(tokens, quantity)
    before = tokens.words[max(quantity.first - 8, 0) : quantity.first]
    cued = any(word.startswith(("hypertens", "hypotens", "htn", "vital")) for word in before)
    if len(amounts) != 2 or not (amounts[0].unit == "mmHg" or cued):
        return []
    systolic, diastolic = (amount.numbers[-1] for amount in amounts)
    if not 25 <= diastolic < systolic <= 300 or systolic < 60:
        return []
    span = place(tokens, quantity.first, last)
    return [Reading("sbp", amounts[0], **span), Reading("dbp", amounts[1], joined="slash", **span)]


def _unlisted(tokens: Tokens, quantity: Quantity, free_from: int) -> list[Reading]:
    words, amount = tokens.words, quantity.amount
    if is_dose(amount.unit) or word_at(words, quantity.last) in meanings("counted"):
        return []
    end, scored = quantity.first, False
    while end > free_from and quantity.first - end < 5 and not is_telling(words[end - 1]):
        if (
            words[end - 1] in (",", ")", "]", ";", "\n", ".")
            or meanings("filler").get(words[end - 1]) == "class"
        ):
            break
        scored |= words[end - 1] in meanings("name sign")
        end -= 1
    short = ""
    if end - 3 >= free_from and words[end - 1] == ")" and words[end - 3] == "(":
        short, end = words[end - 2], end - 3
    first = end
    while first > free_from and end - first < _MOST_WORDS_IN_NAME:
        word = words[first - 1]
        in_name = (
            word[0].isalpha()
            or word in DASHES
            or word_at(words, first - 2) in DASHES
            and word.isdecimal()
        )
        if not in_name or word in meanings("name break"):
            break
        first -= 1
    name = plain_name(words[first:end])
    if not name or not name[0].isalpha() or meanings("other quantity").get(words[end - 1]):
        return []
    if not amount.unit:
        scored |= not meanings("name sign").keys().isdisjoint(words[first:end])
        abbreviated = (
            len(words[end - 1]) > 2 and tokens.written[end - 1].isupper() and end - first <= 3
        )
        is_year = 1900 <= amount.numbers[0] <= 2100
        if (
            not (scored or short or abbreviated)
            or is_year
            or word_at(words, quantity.first - 1) in DASHES
        ):
            return []
    elif amount.unit in LIMIT_UNITS and amount.value == 1:
        return []
    while not words[first][0].isalpha():
        first += 1
    span = place(tokens, first, quantity.last)
    return [Reading(short or name, amount, known=False, alias=name if short else "", **span)]
