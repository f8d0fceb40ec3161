"""The phrases that give criteria their structure, found by longest match."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from trialsieve.clinical.tokens import Tokens
from trialsieve.common.knowledge import load_table

DATA = Path(__file__).parent / "data"

Cue = Literal[
    "join", "stop", "colon", "open", "close", "link", "not", "naive", "except", "allowed", "barred",
    "must", "if", "example", "remark", "choice", "person", "sex", "age", "age_group", "status",
    "tense", "flag", "state", "generic", "healthy", "organ", "adequate", "formality", "judgement",
    "filler", "word", "non", "measurable", "treatment", "label",
]  # fmt: skip


class _Phrases(Struct):
    phrases: tuple[str, ...]
    role: Cue = "filler"
    value: str = ""


class Label(Struct, frozen=True):
    group: str
    label: str
    phrases: tuple[str, ...]
    overlaps: tuple[str, ...] = ()


@cache
def labels() -> dict[str, Label]:
    return {row.label: row for row in load_table(DATA / "labels.tsv", Label)}


class Phrase(NamedTuple):
    words: list[str]
    role: Cue
    value: str


@cache
def _phrases_by_first_word() -> dict[str, list[Phrase]]:
    """Longest first."""
    rows = [_Phrases(row.phrases, "label", row.label) for row in labels().values()]
    rows += load_table(DATA / "phrases.tsv", _Phrases) + load_table(DATA / "filler.tsv", _Phrases)
    index: dict[str, list[Phrase]] = {}
    for row in rows:
        for phrase in row.phrases:
            words = Tokens(phrase).words
            index.setdefault(words[0], []).append(Phrase(words, row.role, row.value))
    for phrases in index.values():
        phrases.sort(key=lambda phrase: -len(phrase.words))
    return index


def phrase_at(words: list[str], at: int) -> Phrase | None:
    for phrase in _phrases_by_first_word().get(words[at], ()):
        if len(phrase.words) == 1 or words[at : at + len(phrase.words)] == phrase.words:
            return phrase
    return None
