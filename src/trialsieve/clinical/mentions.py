"""Where a text names concepts of the vocabulary: the longest match, whatever its context."""

from itertools import compress

import msgspec

from trialsieve.clinical import abbreviations, terms
from trialsieve.clinical.shared_words import SharedWords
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
    nodes = list(map(terms.start, tokens.written))
    found: list[terms.Found] = []
    resume = 0
    for first, node in compress(enumerate(nodes), nodes):
        if first < resume or node is None:
            continue
        term, last = terms.longest(tokens, node, first + 1)
        term = term or (abbreviations.resolve(tokens, first) if node.ambiguous else node.term)
        if term:
            resume = last
            found.append((first, last, term))
    found += SharedWords(tokens, nodes, found).items()
    starts, ends = tokens.starts, tokens.ends
    return [
        Mention(term.concept, term.kind, first, last, starts[first], ends[last - 1])
        for first, last, term in sorted(found)
        if term is not DECOY
    ]
