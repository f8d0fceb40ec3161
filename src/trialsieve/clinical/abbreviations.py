"""Abbreviations with several meanings, settled by the words around them."""

from functools import cache
from pathlib import Path

import msgspec

from trialsieve.clinical.spelling import singular_acronym
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Term, vocabulary
from trialsieve.common.errors import InputError
from trialsieve.common.knowledge import load_table

_TABLE = Path(__file__).parent / "data" / "ambiguous_abbreviations.tsv"
_NEAR = 25  # tokens on each side


class _Sense(msgspec.Struct, frozen=True):
    abbreviation: str
    meaning: str
    near: tuple[str, ...] = ()
    not_after: tuple[str, ...] = ()
    not_before: tuple[str, ...] = ()


@cache
def _senses() -> dict[str, list[tuple[_Sense, Term]]]:
    senses: dict[str, list[tuple[_Sense, Term]]] = {}
    for sense in load_table(_TABLE, _Sense):
        concept = vocabulary().lookup(sense.meaning)
        if concept is None:
            raise InputError(str(_TABLE), f"'{sense.meaning}' is not in the vocabulary")
        term = Term(concept, vocabulary().kind(concept), findable=True)
        senses.setdefault(sense.abbreviation, []).append((sense, term))
    return senses


def is_ambiguous(written: str) -> bool:
    return singular_acronym(written) in _senses()


def resolve(tokens: Tokens, at: int) -> Term | None:
    words = tokens.words
    before = _as_in_table(words[at - 1] if at else "")
    after = _as_in_table(words[at + 1] if at + 1 < len(words) else "")
    nearby = words[max(at - _NEAR, 0) : at] + words[at + 1 : at + 1 + _NEAR]
    for sense, term in _senses()[singular_acronym(tokens.written[at])]:
        if before.intersection(sense.not_after) or after.intersection(sense.not_before):
            continue
        if not sense.near or any(word.startswith(sense.near) for word in nearby):
            return term
    return None


def _as_in_table(word: str) -> set[str]:
    """`#` stands for a number, but not for a year: "MI 48109" is an address, "MI 2019" is not."""
    is_year = len(word) == 4 and "1900" < word < "2100"
    return {word, "#"} if word[:1].isdigit() and not is_year else {word}
