"""Follows a text through the vocabulary's terms, a word at a time.

The terms on disk are unfolded into a tree in memory, only as far as the texts lead into it.
"""

from functools import lru_cache

from msgspec import Struct

from trialsieve.clinical.abbreviations import is_ambiguous
from trialsieve.clinical.spelling import APOSTROPHES, HYPHENS, SILENT, acronym_key, fold
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Term, vocabulary

_SIDES = frozenset({"left", "right", "bilateral"})
# In "cardiac, renal or other disease" the last item is no term, but the others share its head.
_BARE_HEADS = frozenset(
    word + ending
    for word in ("disease", "disorder", "cancer", "condition", "dysfunction", "impairment")
    for ending in ("", "s")
)
_MOST_SKIPPED = 4
_MOST_WORDS_KEPT = 1 << 17


class Node(Struct, frozen=True, gc=False):
    """The words read so far, and what they mean."""

    key: str
    term: Term | None
    longer: dict[str, "Node | None"]
    """By each word with which a term goes on. None until a text has gone that way."""


class Word(Struct, frozen=True, gc=False):
    """All that the vocabulary knows of one way of writing a word."""

    key: str
    node: Node
    term: Term | None
    """What it means on its own."""
    is_ambiguous: bool
    is_bare_head: bool
    stands_alone: bool
    """It may matter whatever follows it."""
    is_silent: bool


_DEAD_END = Node("", None, {})


def _findable(key: str) -> Term | None:
    term = vocabulary().term(key)
    return term if term and term.findable else None


def _node(key: str) -> Node:
    term, following = _findable(key), vocabulary().words_after(key)
    return Node(key, term, dict.fromkeys(following)) if term or following else _DEAD_END


_first_node = lru_cache(maxsize=_MOST_WORDS_KEPT)(_node)


class _Words(dict[str, Word]):
    def __missing__(self, written: str) -> Word:
        if len(self) >= _MOST_WORDS_KEPT:
            self.clear()
        key = fold(written)
        node = _first_node(key)
        term = (not written.islower() and _findable(acronym_key(written))) or node.term
        ambiguous, is_head = is_ambiguous(written), written.lower() in _BARE_HEADS
        alone, silent = bool(term) or ambiguous or is_head, written in SILENT or written == "\n"
        word = self[written] = Word(key, node, term, ambiguous, is_head, alone, silent)
        return word


look_up = _Words().__getitem__


def follow(tokens: Tokens, words: list[Word], node: Node, at: int) -> list[tuple[Node, int]]:
    """Each longer node that the tokens from `at` lead to, with the index just past it."""
    written, size, skipped = tokens.written, len(words), 0
    reached = []
    while node.longer and at < size and skipped < _MOST_SKIPPED:
        word = words[at]
        at += 1
        if written[at - 1] == "\n":
            # A wrapped line goes on in lower case; a new item or a new sentence does not.
            if at == size or not written[at][0].islower():
                break
        elif word.is_silent or (word.key == "s" and written[at - 2] in APOSTROPHES):
            skipped += 1
        elif word.key in node.longer and (following := _step(node, word.key)) is not _DEAD_END:
            node, skipped = following, 0
            reached.append((node, at))
        elif written[at - 1] in _SIDES and node.key.endswith(" of"):
            skipped += 1
        else:
            break
    return reached


def _step(node: Node, key: str) -> Node:
    following = node.longer[key]
    if following is None:
        following = node.longer[key] = _node(f"{node.key} {key}")
    return following


def longest(tokens: Tokens, words: list[Word], node: Node, at: int) -> tuple[Term | None, int]:
    """The longest term that goes on from `node`, and where it ends; (None, at) if there is none."""
    for longer, end in reversed(follow(tokens, words, node, at)):
        if longer.term and not ("," in longer.key and _runs_into_item(tokens, longer.key, end)):
            return longer.term, end
    return None, at


def _runs_into_item(tokens: Tokens, key: str, end: int) -> bool:
    """The inverted name "pain, chest" is not there in "pain, chest tightness"."""
    if key[-1].isdigit() or end == len(tokens):
        return False
    return tokens.words[end].isalpha() or tokens.words[end] in HYPHENS
