"""The phrases that give criteria their structure, found by longest match."""

from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from trialsieve.clinical.tokens import Tokens
from trialsieve.common.knowledge import load_table

DATA = Path(__file__).parent / "data"

CueRole = Literal[
    "join", "stop", "colon", "open", "close", "link", "not", "naive", "except", "allowed", "barred",
    "must", "if", "example", "remark", "choice", "person", "sex", "age", "age_group", "status",
    "tense", "flag", "state", "generic", "healthy", "organ", "adequate", "formality", "judgement",
    "filler", "word", "non", "measurable", "treatment", "label",
]  # fmt: skip


class _Phrases(Struct):
    phrases: tuple[str, ...]
    role: CueRole = "filler"
    value: str = ""


class Label(Struct, frozen=True):
    group: str
    label: str
    phrases: tuple[str, ...]
    overlaps: tuple[str, ...] = ()


@cache
def labels() -> dict[str, Label]:
    return {row.label: row for row in load_table(DATA / "labels.tsv", Label)}


class Cue(Struct, frozen=True, gc=False):
    """A phrase of the lexicon, `length` tokens long."""

    text: str
    length: int
    role: CueRole
    value: str


class Prefix(Struct, gc=False):
    """The words read so far: the cue that they make, and the words that may follow."""

    longer: dict[str, "Prefix"]
    cue: Cue | None = None


@cache
def lexicon() -> dict[str, Prefix]:
    """By first word."""
    rows = [_Phrases(row.phrases, "label", row.label) for row in labels().values()]
    rows += load_table(DATA / "phrases.tsv", _Phrases) + load_table(DATA / "filler.tsv", _Phrases)
    root: dict[str, Prefix] = {}
    for row in rows:
        for text in row.phrases:
            words = text.split() if text.replace(" ", "").isalpha() else Tokens(text).words
            prefix = Prefix(root)
            for word in words:
                prefix = prefix.longer.get(word) or prefix.longer.setdefault(word, Prefix({}))
            prefix.cue = prefix.cue or Cue(text, len(words), row.role, row.value)
    return root


def phrase_at(words: list[str], at: int) -> Cue | None:
    """The longest that starts here."""
    prefix, found = lexicon().get(words[at]), None
    while prefix:
        found = prefix.cue or found
        at += 1
        prefix = prefix.longer.get(words[at]) if at < len(words) else None
    return found
