"""Follows a text through the vocabulary's terms, a word at a time.

Each step is remembered, so the trie on disk is asked once for each distinct word or phrase.
"""

from collections.abc import Iterator
from functools import lru_cache

import msgspec

from trialsieve.clinical.abbreviations import is_ambiguous
from trialsieve.clinical.spelling import APOSTROPHES, HYPHENS, SILENT, acronym_key, fold
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Term, vocabulary

Found = tuple[int, int, Term]
"""A half-open token span and what it means."""

_SIDES = frozenset({"left", "right", "bilateral"})
_SKIPPABLE = SILENT | _SIDES | {"\n", "s", "S"}
_MOST_SKIPPED = 4


class Node(msgspec.Struct, frozen=True, gc=False):
    """The words read so far, what they mean, and whether a longer term starts with them."""

    key: str
    term: Term | None
    continues: bool
    ambiguous: bool = False


def _findable(key: str) -> Term | None:
    term = vocabulary().term(key)
    return term if term and term.findable else None


@lru_cache(maxsize=1 << 17)
def start(written: str) -> Node | None:
    """None if no term starts with this word."""
    key = fold(written)
    term = (not written.islower() and _findable(acronym_key(written))) or _findable(key)
    node = Node(key, term, vocabulary().begins_a_term(key + " "), is_ambiguous(written))
    return node if node.term or node.continues or node.ambiguous else None


@lru_cache(maxsize=1 << 18)
def _step(key: str, written: str) -> Node | None:
    key = f"{key} {fold(written)}"
    if not vocabulary().begins_a_term(key):
        return None
    node = Node(key, _findable(key), vocabulary().begins_a_term(key + " "))
    return node if node.term or node.continues else None


def follow(tokens: Tokens, node: Node, at: int) -> Iterator[tuple[Node, int]]:
    """Each longer node that the tokens from `at` lead to, with the index just past it."""
    written, skipped = tokens.written, 0
    while node.continues and at < len(written) and skipped < _MOST_SKIPPED:
        word = written[at]
        at += 1
        if word == "\n":
            # A wrapped line goes on in lower case; a new item or a new sentence does not.
            if at == len(written) or not written[at][0].islower():
                return
        elif word in SILENT or (word in "sS" and written[at - 2] in APOSTROPHES):
            skipped += 1
        elif following := _step(node.key, word):
            node, skipped = following, 0
            yield node, at
        elif word in _SIDES and node.key.endswith(" of"):
            skipped += 1
        else:
            return


def longest(tokens: Tokens, node: Node, at: int) -> tuple[Term | None, int]:
    """The longest term that goes on from `node`, and where it ends; (None, at) if there is none."""
    term, last = None, at
    if not node.continues or at == len(tokens.written):
        return term, last
    # Most words lead nowhere, and are spared the making of a generator.
    if (word := tokens.written[at]) in _SKIPPABLE or _step(node.key, word):
        for longer, end in follow(tokens, node, at):
            if longer.term and not _runs_into_next_item(tokens, longer.key, end):
                term, last = longer.term, end
    return term, last


def _runs_into_next_item(tokens: Tokens, key: str, end: int) -> bool:
    """The inverted name "pain, chest" is not there in "pain, chest tightness"."""
    if "," not in key or key[-1].isdigit() or end == len(tokens):
        return False
    return tokens.words[end].isalpha() or tokens.words[end] in HYPHENS
