"""Numbers as people write them."""

from functools import lru_cache

from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.wording import DASHES, meanings, touches, word_at

ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6, "ⅰ": 1, "ⅱ": 2, "ⅲ": 3, "ⅳ": 4}
_LONGEST = 15


def parse_number(word: str) -> float | None:
    """`1,500.5`, `1.500,5` and `9,0` are numbers; `0,1,2` and `1.2.3` are not."""
    if not word[:1].isdecimal() or len(word) > _LONGEST:
        return None
    return float(word) if word.isdecimal() else _with_separators(word)


@lru_cache(maxsize=4096)
def _with_separators(word: str) -> float | None:
    *groups, tail = word.replace(",", ".").split(".")
    if not groups or not tail.isdecimal() or not all(map(str.isdecimal, groups)):
        return None
    separators = [sign for sign in word if sign in ",."]
    grouped = 0 < int(groups[0]) < 1000 and all(len(group) == 3 for group in groups[1:])
    if grouped and len(tail) == 3 and len(set(separators)) == 1 and separators != ["."]:
        return float("".join(groups) + tail)
    if len(groups) == 1 or (grouped and separators[-1] not in separators[:-1]):
        return float(f"{''.join(groups)}.{tail}")
    return None


def read_number(tokens: Tokens, at: int) -> tuple[float, int] | None:
    """The number that starts at this token, in digits or words, and the token after it."""
    words = tokens.words
    word = word_at(words, at)
    value = parse_number(word)
    if value is None:
        return _read_number_words(words, at) if word in meanings("number") else None
    following = word_at(words, at + 1)
    if following == "^" and word == "10" and (power := word_at(words, at + 2)).isdecimal():
        return 10.0 ** min(float(power), 30), at + 3
    if following == "·" and touches(tokens, at + 1) and word_at(words, at + 2).isdecimal():
        return parse_number(f"{word}.{words[at + 2]}") or value, at + 3
    if following == "½":
        return value + 0.5, at + 2
    if len(word) <= 3 and word.isdecimal():
        group = at + 1 + (following == ",")
        digits = word_at(words, group)
        if digits == "000" or (digits in ("200", "500") and word_at(words, group + 1) == "/"):
            return value * 1000 + int(digits), group + 1
        if at and words[at - 1] == "." and touches(tokens, at) and not touches(tokens, at - 1):
            return float(f"0.{word}"), at + 1
    return value, at + 1


def _read_number_words(words: list[str], at: int) -> tuple[float, int]:
    names = meanings("number")
    value = float(names[words[at]])
    at += 1
    ones = at + (word_at(words, at) in DASHES)
    if value >= 20 and float(names.get(word_at(words, ones), 10)) < 10:
        value, at = value + float(names[words[ones]]), ones + 1
    if word_at(words, at) == "hundred":
        value, at = value * 100, at + 1
    if words[at : at + 3] == ["and", "a", "half"]:
        value, at = value + 0.5, at + 3
    if words[at : at + 3] == ["(", f"{value:g}", ")"]:
        at += 3
    return value, at
