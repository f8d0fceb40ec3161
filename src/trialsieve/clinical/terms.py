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
_PASSED_OVER = "\t"
"""The key of a hyphen, a line break and their like, which may stand inside any term."""
_MOST_SKIPPED = 4
_LONGEST_WORD = 100  # Longer than any in the vocabulary, so not worth keeping.
_MOST_WORDS_KEPT = 1 << 17


class Node(Struct, frozen=True, gc=False):
    """The words read so far, and what they mean."""

    key: str
    term: Term | None
    followers: frozenset[str]
    """The key of each word with which a longer term may go on."""
    longer: dict[str, "Node"] = {}
    """For those followers that a text has had."""


class Word(Struct, frozen=True, gc=False):
    """All that the vocabulary knows of one way of writing a word."""

    key: str
    followers: frozenset[str]
    """Those of its node."""
    stands_alone: bool
    """It may matter whatever follows it."""
    node: Node
    term: Term | None
    """What it means on its own."""
    is_ambiguous: bool
    is_bare_head: bool


_DEAD_END = Node("", None, frozenset())


def _findable(key: str) -> Term | None:
    term = vocabulary().term(key)
    return term if term and term.findable else None


def _node(key: str) -> Node:
    term, followers = _findable(key), vocabulary().words_after(key)
    if followers:
        return Node(key, term, frozenset([*followers, _PASSED_OVER]))
    return Node(key, term, _DEAD_END.followers) if term else _DEAD_END


_first_node = lru_cache(maxsize=_MOST_WORDS_KEPT)(_node)


class _Words(dict[str, Word]):
    def __missing__(self, written: str) -> Word:
        if len(written) > _LONGEST_WORD:
            return self[""]
        if len(self) >= _MOST_WORDS_KEPT:
            self.clear()
        key = fold(written)
        node = _first_node(key)
        term = (not written.islower() and _findable(acronym_key(written))) or node.term
        ambiguous, is_head = is_ambiguous(written), written.lower() in _BARE_HEADS
        if written in SILENT or written == "\n":
            key = _PASSED_OVER
        alone = term is not None or ambiguous or is_head
        word = self[written] = Word(key, node.followers, alone, node, term, ambiguous, is_head)
        return word


look_up = _Words().__getitem__


def follow(tokens: Tokens, words: list[Word], node: Node, at: int) -> list[tuple[Node, int]]:
    """Each longer node that the tokens from `at` lead to, with the index just past it."""
    written, size, skipped = tokens.written, len(words), 0
    reached = []
    while node.followers and at < size and skipped < _MOST_SKIPPED:
        key = words[at].key
        at += 1
        if key == _PASSED_OVER or (key == "s" and written[at - 2] in APOSTROPHES):
            if written[at - 1] != "\n":
                skipped += 1
            elif at == size or not written[at][0].islower():
                break  # A wrapped line goes on in lower case; a new item or sentence does not.
        elif key in node.followers and (step := _step(node, key)) is not _DEAD_END:
            node, skipped = step, 0
            reached.append((node, at))
        elif written[at - 1] in _SIDES and node.key.endswith(" of"):
            skipped += 1
        else:
            break
    return reached


def _step(node: Node, key: str) -> Node:
    if key not in node.longer:
        node.longer[key] = _node(f"{node.key} {key}")
    return node.longer[key]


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
