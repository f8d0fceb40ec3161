"""The phrases that give criteria their structure, found by longest match."""

from functools import cache
from pathlib import Path
from typing import Literal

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


class Phrase(Struct, frozen=True, gc=False):
    text: str
    length: int
    role: Cue
    value: str


class Entry(Struct):
    longer: dict[str, "Entry"]
    phrase: Phrase | None = None


@cache
def lexicon() -> dict[str, Entry]:
    """By first word."""
    rows = [_Phrases(row.phrases, "label", row.label) for row in labels().values()]
    rows += load_table(DATA / "phrases.tsv", _Phrases) + load_table(DATA / "filler.tsv", _Phrases)
    root: dict[str, Entry] = {}
    for row in rows:
        for text in row.phrases:
            words = text.split() if text.replace(" ", "").isalpha() else Tokens(text).words
            entry = Entry(root)
            for word in words:
                entry = entry.longer.get(word) or entry.longer.setdefault(word, Entry({}))
            entry.phrase = entry.phrase or Phrase(text, len(words), row.role, row.value)
    return root


def phrase_at(words: list[str], at: int) -> Phrase | None:
    """The longest that starts here."""
    entry, found = lexicon().get(words[at]), None
    while entry:
        found = entry.phrase or found
        at += 1
        entry = entry.longer.get(words[at]) if at < len(words) else None
    return found
