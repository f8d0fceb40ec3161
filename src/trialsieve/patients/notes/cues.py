"""Cue words of notes, from `data/cues.tsv`, found in one pass."""

from bisect import bisect_left
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from trialsieve.common.knowledge import load_table

DATA = Path(__file__).parents[1] / "data"

Role = Literal[
    "absence", "activity", "alcohol", "allergy", "answer", "aside", "assay", "attribute", "birth",
    "blanket", "breastfeeding", "bygone", "contraception", "death", "decoy", "department",
    "drug_use", "earlier", "edge", "ever", "everyday", "found", "kin", "lasting", "lately", "lead",
    "light", "line", "manner", "menopause", "naive", "near", "newer", "other", "pregnancy",
    "preventable", "quality", "quit", "response", "scope", "service", "severity", "site", "smoking",
    "sought", "specimen", "stating", "sterility", "system", "tail", "then", "trouble", "turn",
    "untaken", "use", "vaccine", "wish",
]  # fmt: skip
_LISTS = ("everyday", "preventable")
"""These roles are looked up, not searched for."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


class _Row(Struct):
    role: Role
    value: str
    phrases: tuple[str, ...]


class Cue(Struct, frozen=True, gc=False):
    value: str
    first: int
    last: int


class _Node(Struct):
    meanings: list[tuple[Role, str]] = []
    following: dict[str, "_Node"] = {}


@cache
def _rows() -> list[_Row]:
    return load_table(DATA / "cues.tsv", _Row)


def phrases(role: Role) -> list[tuple[str, str]]:
    """Each with its value."""
    return [(row.value, phrase) for row in _rows() if row.role == role for phrase in row.phrases]


@cache
def everyday_words() -> frozenset[str]:
    """Those that reading a note depends on."""
    return frozenset(" ".join(" ".join(row.phrases) for row in _rows()).lower().split())


@cache
def _trie() -> dict[str, _Node]:
    root = _Node()
    for row in _rows():
        for phrase in () if row.role in _LISTS else row.phrases:
            node = root
            for word in phrase.split():
                if word not in node.following:
                    node.following[word] = _Node()
                node = node.following[word]
            node.meanings.append((row.role, row.value))
    return root.following


class Cues:
    """Cues of one role never overlap; the earliest and then the longest is kept."""

    def __init__(self, words: list[str]) -> None:
        self._found: dict[Role, list[Cue]] = defaultdict(list)
        self._firsts: dict[Role, list[int]] = defaultdict(list)
        trie, count = _trie(), len(words)
        for first, word in enumerate(words):
            node, last = trie.get(word), first + 1
            while node is not None:
                for role, value in node.meanings:
                    self._add(role, Cue(value, first, last))
                last += last < count and words[last] == "-"
                node = node.following.get(words[last]) if last < count else None
                last += 1

    def _add(self, role: Role, cue: Cue) -> None:
        found = self._found[role]
        if found and found[-1].first == cue.first:
            found[-1] = cue
        elif not found or found[-1].last <= cue.first:
            found.append(cue)
            self._firsts[role].append(cue.first)

    def all(self, role: Role) -> list[Cue]:
        return self._found[role]

    def within(self, role: Role, first: int, last: int) -> list[Cue]:
        """Those that begin in the range."""
        firsts = self._firsts[role]
        if not firsts or firsts[-1] < first:
            return []
        return self._found[role][bisect_left(firsts, first) : bisect_left(firsts, last)]

    def at(self, role: Role, first: int) -> Cue | None:
        firsts = self._firsts[role]
        place = bisect_left(firsts, first)
        return self._found[role][place] if place < len(firsts) and firsts[place] == first else None
