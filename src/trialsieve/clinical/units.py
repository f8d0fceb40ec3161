"""Units: any spelling to one key, and conversion between keys."""

import re
from bisect import bisect_left
from functools import cache, lru_cache
from itertools import takewhile
from unicodedata import normalize

from msgspec import Struct

from trialsieve.clinical.amounts import TIME_UNITS, Amount
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.wording import DASHES, DATA, Phrases, meanings, phrases, word_at
from trialsieve.common.knowledge import load_table

_POWER = re.compile(
    r"(?:[x×*·✕] ?10 ?(?:\^|\*\*?|e|\(|exp)?|10(?:\^|\*\*?|e|(?=[³⁶⁹¹]|[369] ?/)))"
    r" ?\+?(12|¹²|[2-9²³⁴⁵⁶⁷⁸⁹])(?!\d)(?:(?<=\(\d)\)|\^)?|[x×*] ?1,?000(?![\d,])",
    re.IGNORECASE,
)
_POWER_IN_KEY = re.compile(r"10\^(\d\d?)(?: |$)")
_POWER_OPENERS = ("x", "×", "*", "·", "✕", "10")
_PER = frozenset({"/", "per", "／"})
_BEFORE_PERIOD = frozenset({"a", "an", "each", "every", "in"})
_TEMPERATURES = {"c": ("°C", 25, 45), "f": ("°F", 86, 112)}
# In `Na 140 K 4.1`, `T 37 HR 80` and `66 M` these are names or flags.
_ALSO_NAMES = frozenset({"k", "hr", "mg", "m", "h", "s", "d", "l", "ms", "cc", "cp", "ft"})
_MOST_WORDS_IN_LIMIT = 12
_MOST_DIVISORS = 4


class _Unit(Struct):
    symbol: str
    dimension: str
    factor: float
    spellings: tuple[str, ...] = ()


@cache
def _units() -> dict[str, _Unit]:
    return {unit.symbol: unit for unit in load_table(DATA / "units.tsv", _Unit)}


@cache
def _spellings() -> Phrases[str]:
    return Phrases((text, unit.symbol) for unit in _units().values() for text in unit.spellings)


@cache
def _openers() -> frozenset[str]:
    return DASHES.union(_PER, _TEMPERATURES, _spellings().openers, meanings("limit word"))


def read_unit(tokens: Tokens, at: int, number: float = 1) -> tuple[str, int]:
    """The key of the unit that starts at this token, and the token after it; else ("", at)."""
    words = tokens.words
    word = word_at(words, at)
    if word not in _openers() and not word.startswith(_POWER_OPENERS):
        return "", at
    if word in DASHES and word_at(words, at + 1).isalpha():
        unit, last = read_unit(tokens, at + 1, number)
        return (unit, last) if unit else ("", at)
    if word in _TEMPERATURES and word_at(words, at + 1) != "/":
        unit, least, most = _TEMPERATURES[word]
        return (unit, at + 1) if least <= number <= most else ("", at)
    if word in meanings("limit word") and (limit := read_limit(words, at)):
        return limit
    if word == "d" and tokens.written[at] == "D" and not word_at(words, at + 1).isalpha():
        return "D", at + 1
    if word in _ALSO_NAMES and not tokens.written[at].islower():
        following = word_at(words, at + 1)
        if (
            following[:1].isdecimal()
            or following in (":", "=", "+")
            or (word in ("m", "h", "s") and following != "/")
        ):
            return "", at
    unit, last = _read_compound(tokens, at)
    if unit and word_at(words, last) == "(":
        repeated, close = _read_compound(tokens, last + 1)
        if repeated == unit and word_at(words, close) == ")":
            last = close + 1
    return unit, last


def read_limit(words: list[str], at: int) -> tuple[str, int] | None:
    """`× the institutional upper limit of normal (ULN)` and its like."""
    roles = meanings("limit word")
    unit, last, seen = "", at, set()
    for index in range(at, min(at + _MOST_WORDS_IN_LIMIT, len(words))):
        role = roles.get(words[index])
        if role is None or (unit and role in ("times", "above")):
            break
        if role == "above" and "times" not in seen:
            break
        seen.add(role)
        if role in ("xULN", "xLLN"):
            unit, last = role, index + 1
        elif role in ("limit", "normal") and (seen & {"upper", "lower", "times"}):
            unit, last = unit or ("xLLN" if "lower" in seen else "xULN"), index + 1
    if not unit:
        return None
    if word_at(words, last) in ("(", "[") and word_at(words, last + 1) in roles:
        inside = [*takewhile(roles.__contains__, words[last + 1 : last + _MOST_WORDS_IN_LIMIT])]
        if word_at(words, last + 1 + len(inside)) in (")", "]"):
            last += len(inside) + 2
    return unit, last


def _read_compound(tokens: Tokens, at: int) -> tuple[str, int]:
    words, spellings = tokens.words, _spellings()
    power, last = "", at
    may_be_power = word_at(words, at).startswith(_POWER_OPENERS)
    if may_be_power and (found := _POWER.match(tokens.text, tokens.starts[at])):
        power = f"10^{normalize('NFKC', found[1] or '3')}"
        last = bisect_left(tokens.starts, found.end())
    top, last = spellings.at(words, last) or ("", last)
    if top.startswith("10^"):
        power, top = top, ""
        last = (spellings.at(words, last) or ("", last))[1]
    unit = f"{power} {'' if top == 'cells' else top}".strip()
    for _ in range(_MOST_DIVISORS):
        word = word_at(words, last)
        if word not in _PER and not (top and word in _BEFORE_PERIOD and top not in TIME_UNITS):
            break
        divisor = phrases("divisor").at(words, last + 1) or spellings.at(words, last + 1)
        if divisor is None or (word not in _PER and divisor[0] not in TIME_UNITS):
            break
        unit, last = f"{unit}/{divisor[0]}", divisor[1]
    return unit or top, last


def unit_key(text: str) -> str:
    """The key of a unit given on its own, as in a record. One not known keeps its spelling."""
    plain = re.sub(r"\{[^{}]{0,40}\}|[\[\]]", "", text.replace("{1.73_m2}", "1.73m2")).strip()
    plain = plain.replace("_i", "").replace("_av", "").replace("(", "").replace(")", "")
    if plain in meanings("code"):
        return meanings("code")[plain]
    tokens = Tokens(plain)
    unit, last = read_unit(tokens, 0)
    return unit if last == len(tokens) else plain.lower()


@lru_cache(maxsize=4096)
def _size(unit: str, molar_mass: float | None, valence: int) -> tuple[tuple[str, ...], float]:
    """The dimensions of a key, numerator first, and its size in their base units."""
    dimensions, size = [], 1.0
    for position, part in enumerate(unit.split("/")):
        if power := _POWER_IN_KEY.match(part):
            size, part = size * 10 ** int(power[1]), part[power.end() :]
        known = _units().get(part or "cells")
        dimension, factor = (known.dimension, known.factor) if known else (part, 1)
        if dimension == "charge":
            dimension, factor = "substance", factor / valence
        if dimension == "substance" and molar_mass:
            dimension, factor = "mass", factor * molar_mass
        size = size / factor if position else size * factor
        if dimension != "none":
            dimensions.append(dimension)
    return (*dimensions[:1], *sorted(dimensions[1:])), size


def dimensions(unit: str) -> tuple[str, ...]:
    """("mass", "volume") for mg/dL."""
    return _size(unit, None, 1)[0] if unit else ()


def convert(
    amount: Amount, unit: str, molar_mass: float | None = None, valence: int = 1
) -> Amount | None:
    """The amount in another unit, or None if the two do not measure the same thing."""
    if amount.unit == unit:
        return amount
    if not amount.unit or not unit:
        return None
    if (amount.unit, unit) == ("°F", "°C"):
        return amount.mapped(lambda value: round((value - 32) / 1.8, 9), unit)
    if (amount.unit, unit) == ("°C", "°F"):
        return amount.mapped(lambda value: round(value * 1.8 + 32, 9), unit)
    source, target = _size(amount.unit, molar_mass, valence), _size(unit, molar_mass, valence)
    if source[0] != target[0]:
        return None
    # Rounded, so that 1,500/uL is exactly 1.5 × 10^9/L and meets a bound of 1.5.
    return amount.mapped(lambda value: float(f"{value * source[1] / target[1]:.12g}"), unit)
