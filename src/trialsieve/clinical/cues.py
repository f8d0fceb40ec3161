"""The phrases that set or limit a context, and where a text has them."""

from collections.abc import Container
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from trialsieve.clinical.spelling import APOSTROPHES, expand
from trialsieve.clinical.tokens import Tokens
from trialsieve.common.knowledge import load_table

_DATA = Path(__file__).parent / "data"
Flag = Literal["negated", "uncertain", "hypothetical", "planned", "past", "ended", "other_person"]


class Role(StrEnum):
    """The two tables explain each role."""

    FORWARD = "forward"
    BACKWARD = "backward"
    EITHER = "either"
    TRAILING = "trailing"
    ITSELF = "itself"
    RELATIVE = "relative"
    PSEUDO = "pseudo"
    TURN = "turn"
    CLAUSE = "clause"
    VERB = "verb"
    PHRASE = "phrase"
    LINK = "link"
    FILLER = "filler"
    ECHO = "echo"
    ASPECT = "aspect"
    TESTED = "tested"
    TIMING = "timing"
    AFFIRMING = "affirming"
    REPORTING = "reporting"


class Rule(msgspec.Struct, frozen=True):
    phrases: tuple[str, ...]
    role: Role
    flags: tuple[Flag, ...] = ()
    reach: int | None = None


class Unit(NamedTuple):
    """A phrase of the tables, or else one token."""

    first: int
    last: int
    word: str
    rule: Rule | None = None
    role: Role | None = None
    reports: bool = False


class _Phrases(NamedTuple):
    rules: dict[tuple[str, ...], Rule]
    lengths: dict[str, list[int]]
    reporting: set[tuple[str, ...]]


@cache
def _phrases() -> _Phrases:
    table = _Phrases({}, {}, set())
    for name in ("context_cues.tsv", "context_words.tsv"):
        for rule in load_table(_DATA / name, Rule):
            for phrase in (phrase for pattern in rule.phrases for phrase in expand(pattern)):
                words = tuple(Tokens(phrase).words)
                table.rules.setdefault(words, rule)
                if rule.role is Role.REPORTING:
                    table.reporting.add(words)
    for words in sorted(table.rules, key=len, reverse=True):
        lengths = table.lengths.setdefault(words[0], [])
        if len(words) not in lengths:
            lengths.append(len(words))
    return table


def read_units(tokens: Tokens, first: int, last: int, plain: Container[int]) -> list[Unit]:
    """One sentence as units, without its line breaks. No phrase starts at a `plain` token."""
    table = _phrases()
    singles = _single_units(tokens, first, last)
    words = [unit.word for unit in singles]
    units = []
    at = 0
    while at < len(words):
        unit, size = singles[at], 1
        for length in () if unit.first in plain else table.lengths.get(unit.word, ()):
            phrase = tuple(words[at : at + length])
            if rule := table.rules.get(phrase):
                size = len(phrase)
                end = singles[at + size - 1].last
                unit = Unit(unit.first, end, unit.word, rule, rule.role, phrase in table.reporting)
                break
        units.append(unit)
        at += size
    return units


def _single_units(tokens: Tokens, first: int, last: int) -> list[Unit]:
    units: list[Unit] = []
    for at, word in enumerate(tokens.words[first:last], first):
        if word == "t" and len(units) > 1 and units[-1].word in APOSTROPHES:
            # The three tokens of "doesn't" are one "not".
            units[-2:] = [Unit(units[-2].first, at + 1, "not")]
        elif word != "\n":
            units.append(Unit(at, at + 1, word))
    return units
