"""The phrase tables of the quantity, time, marker and stage finders, matched word by word."""

from collections.abc import Iterable
from functools import cache
from itertools import compress, count
from pathlib import Path
from typing import Generic, TypedDict, TypeVar

from msgspec import Struct

from trialsieve.clinical.tokens import Tokens
from trialsieve.common.knowledge import load_table

DATA = Path(__file__).parent / "data" / "quantities"
DASHES = frozenset("-‐‑‒–—−－")
Meaning = TypeVar("Meaning")


class _Node(Generic[Meaning]):
    __slots__ = ("meanings", "next")

    def __init__(self) -> None:
        self.meanings: list[Meaning] = []
        self.next: dict[str, _Node[Meaning]] = {}


class Phrases(Generic[Meaning]):
    """Longest match, whatever the case, and with or without dashes between the words.

    With `backwards`, a phrase is found from its end.
    """

    def __init__(self, entries: Iterable[tuple[str, Meaning]], *, backwards: bool = False) -> None:
        self._step, self._back = (-1, 1) if backwards else (1, 0)
        self._root: _Node[Meaning] = _Node()
        for phrase, meaning in entries:
            words = [phrase.lower()] if phrase.isalpha() else Tokens(phrase).words
            node = self._root
            for word in [word for word in words if word not in DASHES][:: self._step]:
                node = node.next.get(word) or node.next.setdefault(word, _Node())
            node.meanings.append(meaning)
        self.openers = self._root.next.keys()

    def all_at(self, words: list[str], at: int) -> tuple[list[Meaning], int] | None:
        """Every meaning of the phrase that starts (or ends) at edge `at`, and its other edge."""
        step, back, node, found = self._step, self._back, self._root, None
        index, size = at - back, len(words)
        while 0 <= index < size:
            following = node.next.get(words[index])
            index += step
            if following is not None:
                node = following
                if node.meanings:
                    found = node.meanings, index + back
                if not node.next:
                    break
            elif node is self._root or words[index - step] not in DASHES:
                break
        return found

    def at(self, words: list[str], at: int) -> tuple[Meaning, int] | None:
        opener = at - self._back
        if not 0 <= opener < len(words) or words[opener] not in self.openers:
            return None
        found = self.all_at(words, at)
        return (found[0][0], found[1]) if found else None

    def scan(self, words: list[str]) -> list[tuple[list[Meaning], int, int]]:
        """The meanings, first and last token of each phrase, without overlaps."""
        root, done = self._root.next, 0
        hits: list[tuple[list[Meaning], int, int]] = []
        for first in compress(count(), map(root.__contains__, words)):
            node, second = root[words[first]], words[first + 1] if first + 1 < len(words) else ""
            if first < done or not (node.meanings or second in node.next or second in DASHES):
                continue
            if found := self.all_at(words, first):
                done = found[1]
                hits.append((found[0], first, done))
        return hits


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
