"""Numbers, ranges and bounds with their units: `≥ 18 and < 65 years`, `2.5 × ULN or less`."""

import re
from functools import cache

from msgspec.structs import replace

from trialsieve.clinical.amounts import LIMIT_UNITS, NORMAL, TIME_UNITS, Amount, Span
from trialsieve.clinical.numerals import read_number
from trialsieve.clinical.tokens import Tokens, once_for_a_text
from trialsieve.clinical.units import convert, read_limit, read_unit
from trialsieve.clinical.wording import (
    DASHES,
    meanings,
    phrases,
    place,
    touches,
    word_at,
)
from trialsieve.clinical.wrapping import across_lines
from trialsieve.clinical.written_dates import read_date

RANGE_WORDS = DASHES | {"to", "through", "thru", "~", "～", "∼"}
_BETWEEN_BOUNDS = RANGE_WORDS | {"and", "but", "or", ",", "&"}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_BY = ("x", "×", "by")
_DIGIT = re.compile("[0-9]")
_MOST_IN_A_ROW = 5
_WORDS_BEFORE_RANGE = 10


class Quantity(Span, frozen=True):
    amount: Amount


def comparator_at(words: list[str], at: int) -> tuple[str, int]:
    """The comparator that starts at this token, and the token after it; else ("", at)."""
    return phrases("comparator").at(words, at) or ("", at)


def comparator_before(words: list[str], at: int) -> tuple[str, int]:
    """The comparator that ends before this token, and its first token; else ("", at)."""
    table = phrases("comparator", True)
    found = table.at(words, at)
    if found is None:
        # `greater than or equal to (>=) 18`
        inner = table.at(words, at - 1) if at and words[at - 1] in ")]" else None
        if inner is None or word_at(words, inner[1] - 1) not in ("(", "["):
            return "", at
        found = table.at(words, inner[1] - 1) or (inner[0], inner[1] - 1)
    comparator, first = found
    if words[first].isalpha() and (denial := phrases("denial", True).at(words, first)):
        return _OPPOSITE.get(comparator, comparator), denial[1]
    return comparator, first


def comparator_after(tokens: Tokens, at: int, *, graded: bool = False) -> tuple[str, int]:
    """`or older`, `and above`; else ("", at)."""
    found = phrases("grade after").at(tokens.words, at) if graded else None
    found = found or phrases("comparator after").at(tokens.words, at)
    if found is None or word_at(tokens.words, found[1]) == "than":
        return "", at
    # In `2 or over 5`, the comparator belongs to the next number.
    if tokens.words[found[1] - 1] in meanings("comparator") and read_number(tokens, found[1]):
        return "", at
    return found


def _read_term(tokens: Tokens, at: int) -> tuple[float, str, int] | None:
    """A number and its unit. A normal limit on its own counts as once that limit."""
    words = tokens.words
    sign = 1
    if word_at(words, at) in DASHES and touches(tokens, at + 1):
        sign, at = -1, at + 1
    number = read_number(tokens, at) or _part_of_a_pack(words, at)
    if number is None:
        limit = read_limit(words, at) if word_at(words, at) in meanings("limit word") else None
        return (1, *limit) if limit else None
    value, after = number
    unit, last = read_unit(tokens, after, value)
    if not unit and words[at] == "twice":
        unit, last = read_limit(["x", *words[after : after + 12]], 0) or ("", 1)
        last += after - 1
    following = word_at(words, last)
    if (unit == "ft" or following in ("'", "’")) and (height := _inches(words, value, after + 1)):
        return height
    if not unit and following in _BY:
        return _longest_side(tokens, sign * value, last) or (sign * value, "", last)
    if unit.startswith("10^") and " " in unit:
        power, unit = unit.split(" ", 1)
        value *= 10 ** int(power[3:])
    elif unit == "/uL" and words[at][-4:-3] == "." and value >= 1:
        value *= 1000  # 100.000/mm3: nobody counts thousandths of a cell.
    elif unit in TIME_UNITS and (age := phrases("of age").at(words, last)):
        last = age[1]
    return sign * value, unit, last


def _part_of_a_pack(words: list[str], at: int) -> tuple[float, int] | None:
    if words[at : at + 2] == ["a", "pack"]:
        return 1, at + 1
    return (0.5, at + 2) if words[at : at + 3] == ["half", "a", "pack"] else None


def _inches(words: list[str], feet: float, at: int) -> tuple[float, str, int] | None:
    """A height such as `5'10"` or `5 ft 10 in`."""
    inches = word_at(words, at)
    if not 2 <= feet <= 7 or not inches.isdecimal() or len(inches) > 2 or int(inches) > 11:
        return None
    marked = word_at(words, at + 1) in ('"', "”", "in", "inch", "inches")
    return feet * 12 + int(inches), "in", at + 1 + marked


def _longest_side(tokens: Tokens, side: float, at: int) -> tuple[float, str, int] | None:
    """`6.4 x 5.1 cm` measures 6.4 cm."""
    for _ in range(2):
        number = read_number(tokens, at + 1) if word_at(tokens.words, at) in _BY else None
        if number is None:
            break
        side, (unit, at) = max(side, number[0]), read_unit(tokens, number[1])
        if unit:
            return (side, unit, at) if unit in ("cm", "mm") else None
    return None


def _read_bound(tokens: Tokens, at: int, comparator: str) -> tuple[Amount, int] | None:
    term = _read_term(tokens, at)
    if term is None:
        return None
    value, unit, last = term
    if not comparator and unit in LIMIT_UNITS and _states_the_limit(tokens.words, at, last):
        return Amount.exactly(value), at + 1
    if comparator in ("", "="):
        comparator, after = comparator_after(tokens, last)
        if not comparator and _is_and_over(tokens, last, value, unit):
            comparator, after = ">=", last + 1
        last = after
        if comparator and not unit:
            unit, last = read_unit(tokens, last, value)
        if comparator and (age := phrases("of age").at(tokens.words, last)):
            last = age[1]
    elif (again := comparator_after(tokens, last))[0][:1] == comparator[0]:
        last = again[1]  # `at least 6 or more weeks`
        if not unit:
            unit, last = read_unit(tokens, last, value)
    return Amount.bound(comparator or "=", value, unit), last


def _states_the_limit(words: list[str], at: int, last: int) -> bool:
    """In `ALT 22 ULN 40`, the limit is given, not multiplied."""
    is_multiple = any(word[0] in "x×*" or word in ("times", "fold") for word in words[at:last])
    following = word_at(words, last + (word_at(words, last) in (":", "=")))
    return words[at][0].isdecimal() and not is_multiple and following[:1].isdecimal()


def _is_and_over(tokens: Tokens, at: int, value: float, unit: str) -> bool:
    """`65+` and `2+ years`, but not the `2+` of a dipstick or the `38+2` of a pregnancy."""
    words = tokens.words
    if word_at(words, at) != "+" or not touches(tokens, at) or read_number(tokens, at + 1):
        return False
    return value >= 10 or unit in TIME_UNITS or read_unit(tokens, at + 1)[0] in TIME_UNITS


def _read_from_number(tokens: Tokens, at: int) -> Quantity | None:
    words = tokens.words
    if words[at - 1] in DASHES and _is_minus(tokens, at - 1):
        at -= 1
    comparator, first = comparator_before(words, at)
    found = _read_bound(tokens, at, comparator)
    if found is None:
        return None
    amount, last = found
    link = word_at(words, last)
    if link in _BETWEEN_BOUNDS and (other := _read_other_end(tokens, last)):
        opener = word_at(words, first - 1)
        is_range = link in RANGE_WORDS or (link in ("and", "&") and opener == "between")
        joined = _join(amount, other[0], link, is_range, words[first] in ("within", "="))
        if joined:
            amount, last = joined, other[1]
            first -= opener in ("between", "from")
            if inclusive := phrases("inclusive").at(words, last):
                last = inclusive[1]
            if is_range and (turned := _turned(words, at, amount)):
                amount, first = turned
    return Quantity(amount, **place(tokens, first, last))


def _turned(words: list[str], at: int, span: Amount) -> tuple[Amount, int] | None:
    """`outside the range of`, `not between`: the range as it is meant, and its first token."""
    roles, turns = meanings("before range"), []
    for index in range(at - 1, max(at - _WORDS_BEFORE_RANGE, -1), -1):
        role = roles.get(words[index])
        if role is None or (words[index] == "within" and span.unit in TIME_UNITS):
            break
        if role == "turn" and (words[index] != "out" or words[index + 1] == "of"):
            turns.append(index)
    if not turns:
        return None
    return Amount(span.low, span.high, span.unit, outside=len(turns) % 2 == 1), turns[-1]


def _is_minus(tokens: Tokens, at: int) -> bool:
    """A dash is a sign only where it could not be a bullet, a hyphen or a range."""
    if not touches(tokens, at + 1):
        return False
    before = word_at(tokens.words, at - 1)
    if before in ("<", ">", "≤", "≥", "=", "("):
        return True
    return not touches(tokens, at) and (before.isalpha() or before == ":")


def _read_other_end(tokens: Tokens, link: int) -> tuple[Amount, int] | None:
    words = tokens.words
    if word_at(words, link + 1) == ">" and words[link] == "-" and touches(tokens, link + 1):
        return None  # An arrow.
    at = link + 1 + (word_at(words, link + 1) in ("and", "but", "or"))
    denial = phrases("denial").at(words, at)
    comparator, after = phrases("comparator").at(words, denial[1] if denial else at) or ("", at)
    if comparator and denial:
        comparator = _OPPOSITE.get(comparator, comparator)
    after += word_at(words, after) == "+"
    return None if read_date(tokens, after) else _read_bound(tokens, after, comparator)


def _join(one: Amount, other: Amount, link: str, is_range: bool, loose: bool) -> Amount | None:
    """Two ends as one range, if they make one. A `loose` comparator gives way to the range."""
    if not one.unit or not other.unit:
        one, other = one.in_unit(one.unit or other.unit), other.in_unit(one.unit or other.unit)
    if is_range:
        if one.low is None and other.value is not None and one.unit == other.unit and not loose:
            return replace(one, high=max(one.numbers + other.numbers))
        one = Amount(one.numbers[0], None, one.unit, one.low_open)
        other = Amount(None, other.numbers[0], other.unit, False, other.high_open)
    elif not one.is_one_sided or not other.is_one_sided:
        return None
    lower, upper = (one, other) if one.high is None else (other, one)
    if lower.low is None or upper.high is None:
        return None
    if lower.unit == "xLLN" and upper.unit == "xULN" and lower.low == upper.high == 1:
        return NORMAL
    converted = convert(upper, lower.unit)
    if converted is None or converted.high is None:
        return None
    low, high = lower.low, converted.high
    if low <= high:
        return Amount(low, high, lower.unit, lower.low_open, upper.high_open)
    if is_range:
        # Negative ranges and scores that fall run either way: `-1 to -2.5`, `100-70%`.
        falls = high < 0 or (lower.unit == "%" and low == 100)
        return Amount(high, low, lower.unit) if falls else None
    if link in ("or", "and", ","):
        return Amount(high, low, lower.unit, not upper.high_open, not lower.low_open, True)
    return None


@cache
def _openers() -> frozenset[str]:
    limits = ("xULN", "xLLN", "upper", "lower")
    words = (word for word, role in meanings("limit word").items() if role in limits)
    return frozenset((*meanings("number"), *words, "pack"))


@once_for_a_text
@across_lines
def find_quantities(tokens: Tokens) -> list[Quantity]:
    """Every quantity but those that are part of a date."""
    words, openers, months = tokens.words, _openers(), meanings("month")
    found: list[Quantity] = []
    if not _DIGIT.search(tokens.text) and openers.isdisjoint(words):
        return found
    done = 0
    for at, word in enumerate(words):
        if not (word[0] in "0123456789" or word in openers) or at < done:
            continue
        if word in openers:
            at = _first_word(words, at, done)
        elif date := read_date(tokens, at - (at > 0 and words[at - 1] in months)):
            done = max(date.last, done)
        if at >= done and (quantity := _read_from_number(tokens, at)):
            if quantity.first < done:
                quantity = replace(quantity, first=done, start=tokens.starts[done])
            found.append(quantity)
            done = quantity.last
    return found


def _first_word(words: list[str], at: int, free_from: int) -> int:
    """Where a quantity with no number starts: `the local upper limit`, `half a pack`."""
    if words[at] == "pack":
        return max(at - 1 - (word_at(words, at - 2) == "half"), 0)
    if words[at] not in meanings("number"):
        while at > free_from and meanings("limit word").get(words[at - 1]) == "whose":
            at -= 1
    return at


def read_quantity(tokens: Tokens, at: int) -> Quantity | None:
    """The quantity that starts at this token, comparator included."""
    return quantities_by_first(tokens).get(at)


@once_for_a_text
def quantities_by_first(tokens: Tokens) -> dict[int, Quantity]:
    return {quantity.first: quantity for quantity in find_quantities(tokens)}


def read_pair(tokens: Tokens, quantity: Quantity) -> tuple[list[Amount], int]:
    """The values of `45/60`, `120 over 80` or `> 160/100 mmHg`, and the token after them."""
    words, amounts, last = tokens.words, [quantity.amount], quantity.last
    while word_at(words, last) in ("/", "over") and len(amounts) < _MOST_IN_A_ROW:
        is_spoken = words[last] == "over"
        following = read_quantity(tokens, last + (not is_spoken))
        if following is None:
            break
        amount, last = following.amount, following.last
        amounts.append(Amount.exactly(amount.numbers[0], amount.unit) if is_spoken else amount)
    if len(amounts) == 1:
        return amounts, last
    bound = next((amount for amount in amounts if amount.is_one_sided), None)
    unit = next((amount.unit for amount in amounts if amount.unit), "")
    return [
        bound.moved_to(amount.value, amount.unit or unit)
        if bound and amount.value is not None
        else amount.in_unit(amount.unit or unit)
        for amount in amounts
    ], last
