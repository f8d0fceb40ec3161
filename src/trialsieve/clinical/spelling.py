"""One key for every way of writing a term: case, accents, plurals, British spelling, hyphens."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from trialsieve.clinical.tokens import Tokens
from trialsieve.common.knowledge import load_table

HYPHENS = frozenset("-‐‑–")
APOSTROPHES = frozenset("'’`´")
SILENT = HYPHENS | APOSTROPHES | {"the", "The", "THE"}
"""Tokens that leave no trace in a key."""

_BRITISH = re.compile(
    r"ae(?=..)|oe(?=..)|our(?<=..our)|sulph|leuc|is(?=ation|ed$|ing$)|re$(?<=..[bt]re)"
)
_AMERICAN = {
    "ae": "e",
    "oe": "e",
    "our": "or",
    "sulph": "sulf",
    "leuc": "leuk",
    "is": "iz",
    "re": "er",
}
# Singular and plural lose the same ending: "metastasis" and "metastases" are both "metastas".
_NUMBER = re.compile(r"(?<=..s)(?:is|es|e)$|(?:(?<=[cs]h)|(?<=x))es?$|(?<=..[^sui])s$")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_PLURAL_ACRONYM = re.compile(r"[A-Z][A-Z\d]+s")


class _Equivalents(msgspec.Struct):
    word: str
    also: tuple[str, ...]


def _inflection_free(word: str) -> str:
    if not word.isascii():
        word = "".join(
            c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c)
        )
    if len(word) > 4 and word.endswith("ies"):
        word = word[:-3] + "y"
    if word.endswith(("s", "e")):
        word = _NUMBER.sub("", word)
    return _BRITISH.sub(lambda found: _AMERICAN[found[0]], word)


@cache
def _equivalents() -> dict[str, str]:
    rows = load_table(Path(__file__).parent / "data" / "equivalent_words.tsv", _Equivalents)
    return {
        _inflection_free(other): _inflection_free(row.word) for row in rows for other in row.also
    }


def singular_acronym(written: str) -> str:
    return written[:-1] if written[-1:] == "s" and _PLURAL_ACRONYM.fullmatch(written) else written


@lru_cache(maxsize=1 << 17)
def fold(written: str) -> str:
    """A word as it stands in a key."""
    word = singular_acronym(written).lower()
    if word == "neoplasms":
        # The registry's "Breast Neoplasms" means cancer; one "breast neoplasm" may be benign.
        return word
    word = _inflection_free(word)
    return _equivalents().get(word, word)


def term_key(name: str) -> str:
    """The key of a whole name: "Crohn's diseases" and "crohn disease" have the same."""
    words = Tokens(name).written
    return " ".join(
        fold(word)
        for before, word in zip(["", *words], words, strict=False)
        if word not in SILENT and word != "\n" and not (before in APOSTROPHES and word in "sS")
    )


def acronym_key(written: str) -> str:
    """The key of an acronym that counts only as it is written: "ALL" and not "all"."""
    return "=" + singular_acronym(written)


def expand(pattern: str) -> list[str]:
    """The phrases that a table's pattern stands for: `{acute ,}{renal,kidney} failure` is four."""
    choice = _CHOICE.search(pattern)
    if choice is None:
        return [" ".join(pattern.split())]
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    return [name for option in choice[1].split(",") for name in expand(before + option + after)]
