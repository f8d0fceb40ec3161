"""Calendar dates as written, before an anchor or the record's day order settles them."""

from msgspec import Struct

from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.wording import DASHES, meanings, touches, word_at

_ORDINAL_ENDINGS = frozenset({"st", "nd", "rd", "th"})
_AFTER_DAY = _ORDINAL_ENDINGS | {"of", "-", "/", "."}


class WrittenDate(Struct, frozen=True):
    last: int
    year: int = 0
    """0 where it is left out, as are `month` and `day`. It may have two digits."""
    month: int = 0
    day: int = 0
    either_order: bool = False
    """In digits, with the year last: `month` and `day` stand as written, and may be swapped."""


def year_of(word: str) -> int:
    return int(word) if len(word) == 4 and word[:2] in ("19", "20") and word.isdecimal() else 0


def _small(word: str, most: int) -> int:
    return int(word) if len(word) <= 2 and word.isdecimal() and int(word) <= most else 0


def read_date(tokens: Tokens, at: int) -> WrittenDate | None:
    """The date that starts here and could be nothing else: not a bare `2019` or `12/28`."""
    words = tokens.words
    word = word_at(words, at)
    if not word[:1].isdecimal():
        return _month_first(tokens, at) if word in meanings("month") else None
    if word.count(".") == 2:
        has_year = year_of(word[-4:]) or year_of(word[:4]) or len(word) == 8
        return _from_digits(word.split("."), at + 1) if has_year else None
    sign = word_at(words, at + 1)
    if (sign == "/" or sign in DASHES) and word_at(words, at + 2)[:1].isdecimal():
        if not touches(tokens, at + 1):
            return None
        if word_at(words, at + 3) == sign and word_at(words, at + 4).isdecimal():
            return _from_digits(words[at : at + 5 : 2], at + 5)
        if year_of(word) and len(words[at + 2]) == 2 and (month := _small(words[at + 2], 12)):
            return WrittenDate(at + 3, int(word), month)
        if sign == "/" and (year := year_of(words[at + 2])) and (month := _small(word, 12)):
            return WrittenDate(at + 3, year, month)
        return None
    return _day_first(tokens, at) if sign in _AFTER_DAY or sign[:3] in meanings("month") else None


def _from_digits(parts: list[str], last: int) -> WrittenDate | None:
    if year := year_of(parts[0]):
        month, day = _small(parts[1], 12), _small(parts[2], 31)
        return WrittenDate(last, year, month, day) if month and day else None
    first, second = _small(parts[0], 31), _small(parts[1], 31)
    has_year = year_of(parts[2]) or (len(parts[2]) == 2 and parts[2].isdecimal())
    if has_year and 0 < min(first, second) <= 12:
        return WrittenDate(last, int(parts[2]) or 2000, first, second, True)
    return None


def _month_at(tokens: Tokens, at: int) -> int:
    word = word_at(tokens.words, at)
    if word in ("may", "mar", "march", "dec", "sep") and tokens.written[at].islower():
        # These are also ordinary words: in lower case they need a year or a leading word.
        near = word_at(tokens.words, at + 1), word_at(tokens.words, at + 2)
        leading = word_at(tokens.words, at - 1) in ("in", "since", "until", "last", "from", "of")
        if not leading and not any(map(year_of, near)):
            return 0
    return int(meanings("month").get(word, 0))


def _day_first(tokens: Tokens, at: int) -> WrittenDate | None:
    words = tokens.words
    index = at + 1 + (word_at(words, at + 1) in _ORDINAL_ENDINGS)
    index += word_at(words, index) in ("of", "-", "/", ".")
    word = word_at(words, index)
    if len(word) == 7 and year_of(word[3:]) and word[:3] in meanings("month"):
        month = int(meanings("month")[word[:3]])
        return WrittenDate(index + 1, int(word[3:]), month, _small(words[at], 31))
    if word not in meanings("month"):
        return None
    if words[index - 1] == "." and not year_of(word_at(words, index + 1)):
        return None
    day, month = _small(words[at], 31), _month_at(tokens, index)
    if not day or not month:
        return None
    year, last = _year_after(tokens, index + 1)
    return WrittenDate(last, year, month, day)


def _month_first(tokens: Tokens, at: int) -> WrittenDate | None:
    words, month = tokens.words, _month_at(tokens, at)
    if not month:
        return None
    index = at + 1 + (word_at(words, at + 1) == "." and len(words[at]) <= 4)
    day = _small(word_at(words, index), 31)
    if day and word_at(words, index + 1) not in ("%", "mg", "x", "/", "weeks", "months", "days"):
        index += 1 + (word_at(words, index + 1) in _ORDINAL_ENDINGS)
    else:
        day, index = 0, at + 1
    year, last = _year_after(tokens, index)
    return WrittenDate(last, year, month, day)


def _year_after(tokens: Tokens, at: int) -> tuple[int, int]:
    sign = word_at(tokens.words, at)
    index = at + (sign in (",", "of", "-", "/", ".", "'", "’"))
    word = word_at(tokens.words, index)
    if year := year_of(word):
        return year, index + 1
    shortened = sign in ("'", "’") or (sign in ("-", "/") and word_at(tokens.words, at - 2) == sign)
    if shortened and len(word) == 2 and word.isdecimal():
        return int(word) or 2000, index + 1
    return 0, at
