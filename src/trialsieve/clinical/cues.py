"""The phrases that set or limit a context, and where a text has them."""

from collections.abc import Container
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from trialsieve.clinical.spelling import APOSTROPHES, expand
from trialsieve.clinical.tokens import Tokens, telling_words, words_of
from trialsieve.common.knowledge import load_table

_DATA = Path(__file__).parent / "data"
Flag = Literal["negated", "uncertain", "hypothetical", "planned", "past", "ended", "other_person"]
Role = Literal[
    "forward", "backward", "either", "trailing", "itself", "relative", "pseudo", "turn", "clause",
    "verb", "phrase", "link", "filler", "echo", "aspect", "tested", "timing", "affirming",
    "reporting",
]  # fmt: skip
"""The two tables explain each role."""


class Rule(Struct, frozen=True):
    phrases: tuple[str, ...]
    role: Role
    flags: tuple[Flag, ...] = ()
    reach: int | None = None


class Unit(Struct, frozen=True, gc=False):
    """A phrase of the tables, or else one token."""

    first: int
    last: int
    word: str
    rule: Rule | None = None
    role: Role | None = None
    reports: bool = False


class _Node(Struct, gc=False):
    longer: dict[str, "_Node"] = {}
    rule: Rule | None = None
    reports: bool = False


class _Phrases(Struct):
    openers: dict[str, _Node]
    telling: frozenset[str]
    """A sentence that has none of these words has no cue."""


@cache
def _phrases() -> _Phrases:
    root, cues = _Node(), []
    for name in ("context_cues.tsv", "context_words.tsv"):
        for rule in load_table(_DATA / name, Rule):
            for phrase in (phrase for pattern in rule.phrases for phrase in expand(pattern)):
                node, words = root, words_of(phrase)
                for word in words:
                    node = node.longer.get(word) or node.longer.setdefault(word, _Node())
                node.rule = node.rule or rule
                node.reports |= rule.role == "reporting"
                if rule.flags:
                    cues.append(words)
    # The "t" is that of "doesn't", and the "?" that of "?pneumonia".
    return _Phrases(root.longer, telling_words(cues) | {"t", "?"})


def may_have_cue(words: list[str]) -> bool:
    return not _phrases().telling.isdisjoint(words)


def read_units(tokens: Tokens, first: int, last: int, plain: Container[int]) -> list[Unit]:
    """One sentence as units, without its line breaks. No phrase starts at a `plain` token."""
    openers, singles = _phrases().openers, _single_units(tokens, first, last)
    units, done = [], 0
    for at, unit in enumerate(singles):
        if at < done:
            continue
        node = None if unit.first in plain else openers.get(unit.word)
        while node:
            at += 1
            if rule := node.rule:
                end, done = singles[at - 1].last, at
                unit = Unit(unit.first, end, unit.word, rule, rule.role, node.reports)
            node = node.longer.get(singles[at].word) if at < len(singles) else None
        units.append(unit)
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
