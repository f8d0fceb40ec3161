"""Readings with no name from the table: told by their unit, or named by the words before."""

import re
from bisect import bisect_left

from trialsieve.clinical.amounts import LIMIT_UNITS, TIME_UNITS, Amount
from trialsieve.clinical.doses import is_dose
from trialsieve.clinical.grades import is_class
from trialsieve.clinical.markers import gene_symbol
from trialsieve.clinical.measures import is_telling, measure, plain_name
from trialsieve.clinical.quantities import Quantity, read_pair, read_quantity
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
_NO_WEIGHT = frozenset({"lift", "lifting", "losing", "by"})
_ENDS_A_LINK = frozenset({",", "(", ")", "]", ";", "\n", ".", "to", "in"})
_MOST_WORDS_IN_LINK = 5
_ADULT_KG = Amount(30, 300)
_COMA_PARTS = re.compile(r"E(?<!\wE)([1-4]) ?V([1-5]) ?M([1-6])\b")
_STANDING_CM = Amount(120, 230)
_WEEKS_AND_DAYS = re.compile(r"w[0-6]d")


def read_unnamed(tokens: Tokens, quantity: Quantity, free_from: int) -> list[Reading]:
    """Tokens before `free_from` belong to another reading."""
    amount, words = quantity.amount, tokens.words
    if amount.unit in TIME_UNITS:
        return []
    key = _BY_UNIT.get(amount.unit)
    if key is None:
        found = _by_form(tokens, quantity) or _pressure(tokens, quantity)
        return found or _unlisted(tokens, quantity, free_from)
    if key == "weight" and not _is_body_weight(words, quantity):
        return []
    is_bare = words[quantity.first].isdecimal() and words[quantity.last - 1] in ("c", "f")
    if key == "temperature" and is_bare:
        return []  # `98 F` may be a woman.
    span = place(tokens, quantity.first, quantity.last)
    found = [Reading(key, amount, **span)]
    if key == "cigarettes":
        found += _pack_years(tokens, quantity)
    return found


def _is_body_weight(words: list[str], quantity: Quantity) -> bool:
    near = words[max(quantity.first - 4, 0) : quantity.last + 3]
    if "change" in map(meanings("other quantity").get, near) or not _NO_WEIGHT.isdisjoint(near):
        return False
    kilograms = convert(quantity.amount, "kg")
    return bool(kilograms and Amount.exactly(kilograms.numbers[0]).within(_ADULT_KG))


def _by_form(tokens: Tokens, quantity: Quantity) -> list[Reading]:
    """A pregnancy of `27w3d`, or the height in `175 cm, 112 kg`."""
    words, amount, last = tokens.words, quantity.amount, quantity.last
    if amount.value is None:
        return []
    if _WEEKS_AND_DAYS.fullmatch(word_at(words, last)):
        weeks = Amount.exactly(amount.value, "week")
        return [Reading("gestational_age", weeks, **place(tokens, quantity.first, last + 1))]
    near = words[max(quantity.first - 2, 0) : last + 3]
    if amount.unit in ("cm", "m", "in") and not {"kg", "lb", "lbs"}.isdisjoint(near):
        centimetres = convert(amount, "cm")
        if centimetres and centimetres.within(_STANDING_CM):
            return [Reading("height", amount, **place(tokens, quantity.first, last))]
    return []


def coma_scores(tokens: Tokens) -> list[Reading]:
    """`E1V2M3` is a Glasgow Coma Scale of 6."""
    found = []
    for parts in _COMA_PARTS.finditer(tokens.text) if "V" in tokens.text else ():
        first, last = (bisect_left(tokens.starts, edge) for edge in parts.span())
        total = Amount.exactly(sum(map(int, parts.groups())))
        found.append(Reading("gcs", total, **place(tokens, first, last)))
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


def _pressure(tokens: Tokens, quantity: Quantity) -> list[Reading]:
    """`172/96 mmHg`, or `hypertension (> 160/100)`."""
    if word_at(tokens.words, quantity.last) != "/":
        return []
    amounts, last = read_pair(tokens, quantity)
    before = tokens.words[max(quantity.first - 8, 0) : quantity.first]
    cued = any(word.startswith(("hypertens", "hypotens", "htn", "vital", "bp")) for word in before)
    if len(amounts) != 2 or not (amounts[0].unit == "mmHg" or cued):
        return []
    systolic, diastolic = (amount.numbers[-1] for amount in amounts)
    if not 25 <= diastolic < systolic <= 300 or systolic < 60:
        return []
    span = place(tokens, quantity.first, last)
    return [Reading("sbp", amounts[0], **span), Reading("dbp", amounts[1], joined="slash", **span)]


def _unlisted(tokens: Tokens, quantity: Quantity, free_from: int) -> list[Reading]:
    """A measure that the table lacks: a name, perhaps its `(acronym)`, a link, and the value."""
    words, amount = tokens.words, quantity.amount
    if quantity.first <= free_from or word_at(words, quantity.last) in meanings("counted"):
        return []
    if is_dose(amount.unit) or (amount.unit in LIMIT_UNITS and amount.value == 1):
        return []
    end = link = _link_start(words, quantity.first, free_from)
    acronym = ""
    if end - 3 >= free_from and words[end - 1] == ")" and words[end - 3] == "(":
        acronym, end = words[end - 2], end - 3
    first = _name_start(words, end, free_from)
    name = plain_name(words[first:end])
    if not name[:1].isalpha() or words[end - 1] in meanings("other quantity"):
        return []
    if measure(name) or gene_symbol("".join(words[first:end])):
        return []
    if not amount.unit:
        around = words[first:end] + words[link : quantity.first]
        is_score = not meanings("name sign").keys().isdisjoint(around)
        is_short = (
            end - first <= 3 and len(words[end - 1]) > 2 and tokens.written[end - 1].isupper()
        )
        is_label = 1900 <= amount.numbers[0] <= 2100 or words[quantity.first - 1] in DASHES
        if is_label or not (is_score or acronym or is_short):
            return []
    while not words[first][0].isalpha():
        first += 1
    return [Reading(acronym or name, amount, known=False, **place(tokens, first, quantity.last))]


def _link_start(words: list[str], value: int, free_from: int) -> int:
    """Where words such as `score of` start, which lead from a name to its value."""
    at = value
    while at > free_from and value - at < _MOST_WORDS_IN_LINK:
        word = words[at - 1]
        if is_telling(word) or word in _ENDS_A_LINK or is_class(word):
            break
        at -= 1
    return at


def _name_start(words: list[str], end: int, free_from: int) -> int:
    first = end
    while first > free_from and end - first < _MOST_WORDS_IN_NAME:
        word = words[first - 1]
        is_numbered = word.isdecimal() and word_at(words, first - 2) in DASHES
        if not (word[0].isalpha() or word in DASHES or is_numbered):
            break
        if word in meanings("name break"):
            break
        first -= 1
    return first
