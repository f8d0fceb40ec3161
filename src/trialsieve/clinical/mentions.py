"""Where a text names concepts of the vocabulary: the longest match, whatever its context."""

import msgspec

from trialsieve.clinical import abbreviations
from trialsieve.clinical.shared_words import Found, shared_items
from trialsieve.clinical.terms import longest, look_up
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import DECOY, Kind


class Mention(msgspec.Struct, frozen=True, gc=False):
    """Tokens `first` to `last` (half-open), which are characters `start` to `end`."""

    concept: str
    kind: Kind
    first: int
    last: int
    start: int
    end: int


def find_mentions(tokens: Tokens) -> list[Mention]:
    """The concepts that the text names, in order. Their spans never overlap.

    Where a list shares words ("renal or hepatic impairment", "hepatitis B or C"), each item is a
    mention, and the shared words belong to the item that stands next to them.
    """
    words = list(map(look_up, tokens.written))
    found: list[Found] = []
    bare_heads = []
    done = 0
    # This loop runs for every word of every trial. `word` is the one before `at`.
    word = look_up("")
    for at, following in enumerate([*words, word]):
        goes_on = following.key in word.followers
        if goes_on or word.stands_alone:
            if word.is_bare_head:
                bare_heads.append(at - 1)
            if at > done:
                term, last = longest(tokens, words, word.node, at) if goes_on else (None, at)
                if term is None:
                    term = abbreviations.resolve(tokens, at - 1) if word.is_ambiguous else word.term
                if term is not None:
                    found.append((at - 1, last, term))
                    done = last
        word = following
    if items := shared_items(tokens, words, found, bare_heads):
        found = sorted(found + items)
    starts, ends = tokens.starts, tokens.ends
    return [
        Mention(term.concept, term.kind, first, last, starts[first], ends[last - 1])
        for first, last, term in found
        if term is not DECOY
    ]
