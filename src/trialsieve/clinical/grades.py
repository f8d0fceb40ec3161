"""Values on short scales: `0, 1 or 2`, `class III/IV`, `B7`, `≥ stage 3b`, `3+4`."""

import re

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.measures import Measure
from trialsieve.clinical.numerals import ROMAN, parse_number, read_number
from trialsieve.clinical.quantities import (
    RANGE_WORDS,
    comparator_after,
    comparator_at,
    comparator_before,
    read_quantity,
)
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import read_unit
from trialsieve.clinical.wording import meanings, touches, word_at
from trialsieve.clinical.written_dates import read_date

_LINKS = RANGE_WORDS | {",", "/", "or", "and", "&"}
_ROMAN_AND_LETTER = re.compile(r"(iv|v|i{1,3})([ab])")
_GRADE_GROUPS = {(3, 4): 2, (4, 3): 3}


def is_class(word: str) -> bool:
    """A word such as `class`, `stage` or `grade`."""
    return meanings("filler").get(word) == "class"


def read_grades(tokens: Tokens, at: int, measure: Measure) -> tuple[Amount, int, int] | None:
    """The grades that start at this token, as one range, with its first and last token."""
    words = tokens.words
    found = _read_grade(tokens, at, measure)
    if found is None:
        return None
    (low, high), last = found
    classed = at - is_class(word_at(words, at - 1))
    comparator, first = comparator_before(words, at)
    if not comparator:
        comparator, first = comparator_before(words, classed)
    open_end = ""
    while word_at(words, last) in _LINKS:
        following = last + 1 + (word_at(words, last + 1) in ("or", "and"))
        bound, following = comparator_at(words, following)
        if is_class(word_at(words, following)):
            following += words[last] != "," or words[following] == words[classed]
        other = _read_grade(tokens, following, measure)
        if other is None or other[0][1] < high or bound.startswith(">"):
            break
        if words[last] == "/" and other[0][0] > high + 2:  # `4/6`: a score out of its maximum.
            last = other[1]
            break
        if not bound and starts_a_count(words, words[last], following, other[1]):
            break
        high, last, open_end = other[0][1], other[1], bound
        comparator = "" if comparator == ">=" or words[first] == "within" else comparator
    if comparator in ("", "="):
        comparator, last = comparator_after(tokens, last, graded=True)
    if comparator and not open_end:
        return Amount.bound(comparator, high if comparator in ("<=", ">") else low), first, last
    return Amount(low, high, "", comparator == ">", open_end == "<"), first, last


def starts_a_count(words: list[str], link: str, at: int, last: int) -> bool:
    """Whether a number after a comma begins something new, as in `ECOG 1, 2 prior lines`."""
    after = word_at(words, last)
    if link not in (",", "and") or not words[at].isdecimal() or words[at - 1] != link:
        return False
    is_noun = after.isalpha() and after not in meanings("name break")
    return after == "of" or (is_noun and (link == "," or after in meanings("counted")))


def _read_grade(
    tokens: Tokens, at: int, measure: Measure
) -> tuple[tuple[float, float], int] | None:
    words = tokens.words
    word, last = word_at(words, at), at + 1
    if not word or len(word) > 9:
        return None
    if touches(tokens, last) and words[last] in ("a", "b", "d") and word.isdecimal():
        word, last = word + words[last], last + 1
    elif word in ROMAN:
        if word == "i" and tokens.written[at] == "i" and word_at(words, last) == ".":
            return None
        word = str(ROMAN[word])
    elif split := _ROMAN_AND_LETTER.fullmatch(word):
        word = f"{ROMAN[split[1]]}{split[2]}"
    elif word[0].isdecimal() and (read_unit(tokens, last)[0] or read_date(tokens, at)):
        return None
    if word == "a" and tokens.written[at] == "a" and word_at(words, last).isalpha():
        return None
    if grade := measure.grades.get(word):
        grade, last = _points_of_class(tokens, last, grade) if word.isalpha() else (grade, last)
        return (grade.numbers[0], grade.numbers[-1]), last
    if word[0] in measure.grades and word[0].isalpha():
        word = word[1:] if measure.key == "child_pugh" else ""
    if word in meanings("number") and (spelled := read_number(tokens, at)):
        word, last = f"{spelled[0]:g}", spelled[1]
    word = word.rstrip("ab")
    numbers = [parse_number(part) for part in word.split(",")]
    values = [number for number in numbers if number is not None]
    if len(values) < len(numbers) or not Amount(min(values), max(values)).within(measure.ranges[0]):
        return None
    return (min(values), max(values)), last


def _points_of_class(tokens: Tokens, at: int, grade: Amount) -> tuple[Amount, int]:
    """Points narrow their class: `B (7 points)`, `B 8-9`, `B (score ≤ 8)`."""
    words = tokens.words
    start = at + (word_at(words, at) == "(")
    found = read_quantity(tokens, start + (word_at(words, start) == "score"))
    if found is None or found.amount.unit or found.amount.within(grade) is False:
        return grade, at
    points, last = found.amount, found.last + (word_at(words, found.last) == "points")
    low = max(grade.numbers[0], (points.low or 0) + points.low_open)
    high = min(grade.numbers[-1], (points.high or grade.numbers[-1]) - points.high_open)
    return Amount(low, high), last + (start > at and word_at(words, last) == ")")


def read_gleason(tokens: Tokens, at: int) -> tuple[list[tuple[str, Amount]], int] | None:
    """`3+4`, `7 (3+4)` or `3+4=7`. A 7 also gives the grade group, which tells 3+4 from 4+3."""
    words = tokens.words
    pair = at + 2 if word_at(words, at + 1) in ("(", "=") else at
    one, plus, other = (word_at(words, pair + step) for step in range(3))
    if plus != "+" or not {one, other} <= {"2", "3", "4", "5"}:
        return None
    total, last = int(one) + int(other), pair + 3
    if words[last : last + 2] == ["=", str(total)]:
        last += 2
    last += pair > at and word_at(words, last) == ")"
    comparator = comparator_before(words, at)[0]
    if not comparator:
        comparator, last = comparator_after(tokens, last)
    group = _GRADE_GROUPS.get((int(one), int(other)))
    if group is None:
        return [("gleason", Amount.bound(comparator or "=", total))], last
    inclusive = Amount.bound(comparator[:1] + "=", total)
    return [("gleason", inclusive), ("grade_group", Amount.bound(comparator or "=", group))], last
