"""The phrase tables of the quantity, time, marker and stage finders, matched word by word."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Generic, TypedDict, TypeVar

from msgspec import Struct

from trialsieve.clinical.tokens import Tokens, telling_words, words_of
from trialsieve.common.knowledge import load_table

DATA = Path(__file__).parent / "data" / "quantities"
DASHES = frozenset("-‐‑‒–—−－")
Meaning = TypeVar("Meaning")


class _Node(Struct, Generic[Meaning], gc=False):
    meanings: list[Meaning] = []
    longer: dict[str, "_Node[Meaning]"] = {}


class Phrases(Generic[Meaning]):
    """Longest match, whatever the case, and with or without dashes between the words.

    With `backwards`, a phrase is found from its end.
    """

    def __init__(self, entries: Iterable[tuple[str, Meaning]], *, backwards: bool = False) -> None:
        self._step, self._back = (-1, 1) if backwards else (1, 0)
        root: _Node[Meaning] = _Node()
        every = []
        for phrase, meaning in entries:
            words = [word for word in words_of(phrase) if word not in DASHES]
            node = root
            for word in words[:: self._step]:
                node = node.longer.get(word) or node.longer.setdefault(word, _Node())
            node.meanings.append(meaning)
            every.append(words)
        self.openers = root.longer
        self.telling = telling_words(filter(None, every))
        """A text with none of these words has none of the phrases."""

    def at(self, words: list[str], at: int) -> tuple[Meaning, int] | None:
        """The meaning of the phrase that starts (or ends) at edge `at`, and its other edge."""
        at -= self._back
        if 0 <= at < len(words) and words[at] in self.openers:
            node, edge = self._longest(words, at)
            if node.meanings:
                return node.meanings[0], edge + self._back
        return None

    def scan(self, words: list[str]) -> list[tuple[list[Meaning], int, int]]:
        """The meanings, first and last token of each phrase, without overlaps."""
        hits: list[tuple[list[Meaning], int, int]] = []
        if self.telling.isdisjoint(words):
            return hits
        done, openers = 0, self.openers
        for first, word in enumerate(words):
            if word in openers and first >= done:
                node, last = self._longest(words, first)
                if node.meanings:
                    hits.append((node.meanings, first, last))
                    done = last
        return hits

    def _longest(self, words: list[str], opener: int) -> tuple[_Node[Meaning], int]:
        """The longest phrase, or else the opener alone, and the index of the word beyond it."""
        step, size = self._step, len(words)
        found = node = self.openers[words[opener]]
        beyond = index = opener + step
        while node.longer and 0 <= index < size:
            word = words[index]
            index += step
            if word in node.longer:
                node = node.longer[word]
                if node.meanings:
                    found, beyond = node, index
            elif word not in DASHES:
                break
        return found, beyond


class _Wording(Struct):
    table: str
    meaning: str
    phrases: tuple[str, ...]


@cache
def _wordings() -> list[_Wording]:
    return [row for path in sorted(DATA.glob("words-*.tsv")) for row in load_table(path, _Wording)]


@cache
def phrases(table: str, backwards: bool = False) -> Phrases[str]:
    return Phrases(meanings(table).items(), backwards=backwards)


@cache
def meanings(table: str) -> dict[str, str]:
    rows = (row for row in _wordings() if row.table == table)
    return {phrase: row.meaning for row in rows for phrase in row.phrases}


def word_at(words: list[str], index: int) -> str:
    """The word, or nothing beyond either end of the text."""
    return words[index] if 0 <= index < len(words) else ""


def touches(tokens: Tokens, index: int) -> bool:
    """Whether this token follows the one before with no space between."""
    return 0 < index < len(tokens.words) and tokens.ends[index - 1] == tokens.starts[index]


def ends_sentence(tokens: Tokens, index: int) -> bool:
    word = word_at(tokens.words, index)
    if word == ".":
        return not touches(tokens, index + 1) and not word_at(tokens.written, index + 1).islower()
    return word in ("", ";", "\n", "?", "!")


class Place(TypedDict):
    first: int
    last: int
    start: int
    end: int


def place(tokens: Tokens, first: int, last: int) -> Place:
    """The fields of a `Span` over these tokens."""
    return {
        "first": first,
        "last": last,
        "start": tokens.starts[first],
        "end": tokens.ends[last - 1],
    }
