"""The names of countries, states and provinces, however they are spelled."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import filterfalse
from pathlib import Path

from msgspec import Struct

from trialsieve.common.errors import TrialsieveError
from trialsieve.common.knowledge import load_table

FOLDER = Path(__file__).parent / "data"

_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "&": " and "}
    | dict.fromkeys("'’‘ʻ`", "")
)
_WORD = re.compile(r"[^\W_]+")
_SHORT_FORMS = {"saint": "st", "sainte": "ste", "sankt": "st", "fort": "ft", "mount": "mt"}


class Country(Struct, frozen=True):
    code: str
    """ISO 3166, two letters."""
    names: tuple[str, ...]
    """As the registry spells it, now and in the past."""
    others: tuple[str, ...] = ()


class Region(Struct, frozen=True):
    country: str
    code: str
    short: str
    names: tuple[str, ...]


def fold(name: str) -> str:
    """`st etienne` for "Saint-Étienne"."""
    letters = unicodedata.normalize("NFKD", name.casefold().translate(_PLAIN_LETTERS))
    words = _WORD.findall("".join(filterfalse(unicodedata.combining, letters)))
    return " ".join([_SHORT_FORMS.get(word, word) for word in words])


@lru_cache(maxsize=2000)
def country_code(name: str) -> str:
    """Empty if the name is not known."""
    country = _countries().get(fold(name).removeprefix("the "))
    return country.code if country else ""


def country(name: str) -> Country:
    if code := country_code(name):
        return _countries()[code.lower()]
    raise TrialsieveError(f"{name[:40]!r} is not a country: give its English name or its ISO code")


def split_countries(texts: Iterable[str]) -> list[str]:
    """Two countries from "US, Canada", but one from "Korea, Republic of"."""
    parts = (part for text in texts for part in ([text] if country_code(text) else text.split(",")))
    return [part.strip() for part in parts if part.strip()]


@lru_cache(maxsize=2000)
def regions_named(name: str) -> list[Region]:
    """WA is in both the United States and Australia."""
    return _regions().get(fold(name).replace(" ", ""), [])


def region_label(country: str, code: str) -> str:
    return next((r.short for r in _region_rows() if (r.country, r.code) == (country, code)), "")


def has_regions(country: str) -> bool:
    """Whether its addresses need a state. British ones name a county, and those are not listed."""
    return country != "GB" and any(region.country == country for region in _region_rows())


@cache
def _countries() -> dict[str, Country]:
    rows = load_table(FOLDER / "countries.tsv", Country)
    return {fold(name): row for row in rows for name in (row.code, *row.names, *row.others)}


@cache
def _regions() -> dict[str, list[Region]]:
    named: dict[str, list[Region]] = {}
    for row in _region_rows():
        for name in {row.short, *row.names}:
            named.setdefault(fold(name).replace(" ", ""), []).append(row)
    return named


@cache
def _region_rows() -> list[Region]:
    return load_table(FOLDER / "regions.tsv", Region)
