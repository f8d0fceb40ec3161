"""What may follow a measure's value: its reference range, a sex, further values and bounds."""

from msgspec.structs import replace

from trialsieve.clinical.amounts import LIMIT_UNITS, Amount
from trialsieve.clinical.measures import Measure
from trialsieve.clinical.quantities import Quantity, read_quantity
from trialsieve.clinical.reading_model import Joined, Reading, Sex
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import read_unit
from trialsieve.clinical.wording import ends_sentence, meanings, place, word_at

_MOST_WORDS_TO_REFERENCE = 7
_MOST_WORDS_TO_NEXT_VALUE = 30
_SAME_WITHIN = 0.12
_BEFORE_SEX = frozenset({"for", "in", "if", "(", "[", "adult", "among", ","})


def with_tail(
    tokens: Tokens, readings: list[Reading], measures: list[Measure], named: int, limit: int
) -> list[Reading]:
    """Complete readings that share a value. Their name ends at `named`, the next one is at `limit`."""
    words, head, measure = tokens.words, readings[-1], measures[-1]
    amount, normal, last = head.amount, None, head.last
    if amount.value is not None or measure.key == "egfr":
        amount, last = _unit_in_next_cell(tokens, amount, last, measure)
        normal, last = _reference(tokens, last, limit, amount, measure)
    last = _restated(tokens, last, amount, measure)
    sex, sex_first = _sex_within(words, max(head.first - 3, 0), head.last), True
    if sex is None or _sex_after(words, last)[0] and _sex_within(words, named, head.last) is None:
        (sex, last), sex_first = _sex_after(words, last), False
    if amount.value is not None:
        sex = None
    if (amount, last, sex) != (head.amount, head.last, None):
        span = {"last": last, "end": tokens.ends[last - 1]}
        readings = [replace(reading, sex=sex, **span) for reading in readings]
        readings[-1] = replace(readings[-1], amount=amount, normal=normal)
    if last < limit:
        _add_further(tokens, readings, measures, limit, sex_first)
    return readings


def _unit_in_next_cell(
    tokens: Tokens, amount: Amount, at: int, measure: Measure
) -> tuple[Amount, int]:
    if not amount.unit and word_at(tokens.words, at) in ("|", ",", "("):
        unit, last = read_unit(tokens, at + 1)
        if unit and measure.possible(amount.in_unit(unit)):
            return amount.in_unit(unit), last + (word_at(tokens.words, last) == ")")
    return amount, at


def _reference(
    tokens: Tokens, at: int, limit: int, value: Amount, measure: Measure
) -> tuple[Amount | None, int]:
    """`(ULN 40)`, `(ref 7-40)`, `[normal < 5]`, or a bare range in brackets or in a table."""
    if measure.kind == "score":
        return None, at
    words, cues, cued = tokens.words, meanings("reference"), False
    for index in range(at, min(at + _MOST_WORDS_TO_REFERENCE, limit)):
        found = read_quantity(tokens, index)
        if found is None:
            if (
                words[index] not in cues
                and words[index] != "|"
                or ends_sentence(tokens, index)
                and not cued
            ):
                break
            cued |= words[index].startswith(("ref", "n", "r"))
            continue
        normal = found.amount
        if normal.value == 1 and normal.unit in LIMIT_UNITS:
            step = word_at(words, found.last) in (":", "=", "of", "is", "(")
            found = read_quantity(tokens, found.last + step)
            if found is None or found.amount.value is None:
                break
            comparator = "<=" if normal.unit == "xULN" else ">="
            normal = Amount.bound(comparator, found.amount.value, found.amount.unit)
        elif normal.value is not None or (normal.is_one_sided and not cued):
            break
        elif not cued and word_at(words, index - 1) == ",":
            break
        normal = normal.in_unit(normal.unit or value.unit)
        if normal.unit in LIMIT_UNITS or normal.unit != value.unit and not measure.possible(normal):
            break
        return normal, found.last + (word_at(words, found.last) in (")", "]"))
    return None, at


def _restated(tokens: Tokens, at: int, amount: Amount, measure: Measure) -> int:
    """Pass over the same value in another unit: `9 g/dL (5.6 mmol/L)`."""
    opener = word_at(tokens.words, at)
    if opener not in ("(", "[", "or", "/", "="):
        return at
    found = read_quantity(tokens, at + 1 + (word_at(tokens.words, at + 1) == "or"))
    if found is None or found.amount.unit == amount.unit:
        return at
    one, other = measure.in_own_unit(amount), measure.in_own_unit(found.amount)
    if one is None or other is None:
        return at
    if abs(one.numbers[-1] - other.numbers[-1]) > _SAME_WITHIN * abs(one.numbers[-1]):
        return at
    return found.last + (opener in "([" and word_at(tokens.words, found.last) in (")", "]"))


def _sex_of(word: str) -> Sex | None:
    sex = meanings("sex").get(word)
    return None if sex is None else "female" if sex == "female" else "male"


def _sex_within(words: list[str], first: int, last: int) -> Sex | None:
    if meanings("sex").keys().isdisjoint(words[first:last]):
        return None
    named = {
        sex for word in words[max(first - 2, 0) : last] if len(word) > 1 and (sex := _sex_of(word))
    }
    return named.pop() if len(named) == 1 else None


def _sex_after(words: list[str], at: int) -> tuple[Sex | None, int]:
    index = at
    while word_at(words, index) in _BEFORE_SEX and index < at + 3 and words[index] != ",":
        index += 1
    word = word_at(words, index)
    sex = _sex_of(word) if len(word) > 1 or word_at(words, index - 1) == "(" else None
    if (
        sex is None
        or word_at(words, index + 1) in ("and", "or", "/")
        and _sex_of(word_at(words, index + 2))
        and word_at(words, index + 3) not in (":", "<", ">", "≤", "≥")
    ):
        return None, at
    last = index + 1 + (word_at(words, index + 1) in ("patients", "subjects", "participants"))
    return sex, last + ("(" in words[at:index] and word_at(words, last) == ")")


def _add_further(
    tokens: Tokens, readings: list[Reading], measures: list[Measure], limit: int, sex_first: bool
) -> None:
    words, head = tokens.words, readings[-1]
    shared = list(readings)
    at = gap = head.last
    while at < min(limit, gap + _MOST_WORDS_TO_NEXT_VALUE):
        found = read_quantity(tokens, at)
        if found is None:
            if ends_sentence(tokens, at) and (words[at] != ";" or head.amount.value is not None):
                return
            at += 1
            continue
        at = found.last
        if head.amount.value is not None:
            if later := _next_value(tokens, found, gap, head, measures[-1]):
                if not later.earlier and words[found.first - 1] != "and":
                    readings[:] = [replace(reading, earlier=True) for reading in readings]
                readings.append(later)
                gap = at
            continue
        sex, last = (
            (_sex_within(words, gap + 2, found.first) or _sex_within(words, gap, found.first), at)
            if sex_first
            else _sex_after(words, at)
        )
        amount = _next_bound(found.amount, head.amount, sex is not None)
        if (
            amount is None
            or not measures[-1].possible(amount)
            or word_at(words, at) in meanings("counted")
        ):
            continue
        last = _restated(tokens, last, amount, measures[-1])
        link = word_at(words, found.first - 1)
        joined: Joined = "or" if link == "or" else "and" if link == "and" else ""
        for index, reading in enumerate(shared):
            readings.append(
                replace(
                    reading,
                    amount=amount,
                    sex=sex,
                    repeated=True,
                    joined=reading.joined if index else joined,
                    **place(tokens, found.first, last),
                )
            )
        at = gap = last


def _next_bound(amount: Amount, before: Amount, for_a_sex: bool) -> Amount | None:
    if not amount.unit and not for_a_sex and before.unit:
        return None
    if amount.unit == "%" and before.unit != "%":
        return None
    if amount.value is None:
        return amount if amount.unit or for_a_sex else None
    if not before.is_one_sided or not (
        for_a_sex or amount.unit in LIMIT_UNITS and amount.value != 1
    ):
        return None
    return before.moved_to(amount.value, amount.unit or before.unit)


def _next_value(
    tokens: Tokens, found: Quantity, gap: int, head: Reading, measure: Measure
) -> Reading | None:
    """`12 to 8`, `now 3`, `against a baseline of 70`, `and 7.4 on 20 December`."""
    words, amount = tokens.words, found.amount
    if words[found.first] == ">" and word_at(words, found.first - 1) in ("-", "="):
        amount, order = Amount.exactly(amount.numbers[0], amount.unit), "later"
    else:
        cues = [
            meanings("follow").get(word) for word in words[max(found.first - 2, gap) : found.first]
        ]
        order = next(filter(None, cues), "")
        if word_at(words, found.first - 1) in ("and", ",", "(") and word_at(words, found.last) in (
            "on",
            "in",
        ):
            order = "earlier" if words[found.first - 1] == "(" else "dated"
    if not order or amount.value is None or found.first - gap > 12 or amount.unit in LIMIT_UNITS:
        return None
    if word_at(words, found.last) in ("/", *meanings("counted")):
        return None
    amount = amount.in_unit(amount.unit or head.amount.unit)
    if not measure.possible(amount):
        return None
    span = place(tokens, found.first, found.last)
    return replace(
        head, amount=amount, earlier=order == "earlier", repeated=True, joined="", **span
    )
