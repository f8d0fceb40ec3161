"""The items of a list that are terms only with words borrowed from a neighbour."""

from itertools import compress

from trialsieve.clinical.spelling import SILENT
from trialsieve.clinical.terms import Found, Node, follow, longest
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Term

_CONJUNCTIONS = frozenset({"or", "and", "/", "nor", "&"})
_JOINERS = _CONJUNCTIONS | {","}
_BETWEEN_ITEMS = _JOINERS | {"\n"}
_LONGEST_LIST = 20
_LONGEST_ITEM = 4
# In "cardiac, renal or other disease" the last item is no term, but the others share its head.
_BARE_HEADS = frozenset(
    word + ending
    for word in ("disease", "disorder", "cancer", "condition", "dysfunction", "impairment")
    for ending in ("", "s")
)
# "Renal, hepatic disease" is a list, and "clear lungs, heart failure" is not.
_ADJECTIVE_ENDINGS = ("al", "ic", "iac", "ary", "ory", "ular")
# "Spread to the liver and bone pain" says nothing of liver pain.
_BEFORE_A_PLACE = frozenset({"the", "in", "to", "his", "her", "their", "my"})


class SharedWords:
    """`nodes` has the node that each token starts, and `found` the terms that stand whole."""

    def __init__(self, tokens: Tokens, nodes: list[Node | None], found: list[Found]) -> None:
        self._tokens = tokens
        self._nodes = nodes
        self._whole = found
        self._items: list[Found] = []
        self._taken = bytearray(len(tokens))
        for first, last, _ in found:
            self._taken[first:last] = b"\1" * (last - first)

    def items(self) -> list[Found]:
        words = self._tokens.words
        for first, last, term in self._whole:
            if last - first > 1 and term.concept:
                if self._ends_a_list(first, last):
                    self._share_head(first, [(at, last) for at in range(first + 1, last)])
                if last < len(words) and words[last] in _JOINERS:
                    self._share_start(first, last, term)
        for at in compress(range(len(words)), map(_BARE_HEADS.__contains__, words)):
            for first in (at - 1, at - 2):
                if self._ends_a_list(first, at + 1) and not self._taken[first]:
                    self._share_head(first, [(at, at + 1)])
        return self._items

    def _ends_a_list(self, first: int, last: int) -> bool:
        words = self._tokens.words
        if first < 2:
            return False
        if words[first - 1] == ",":
            return words[last - 1] in _BARE_HEADS and words[first - 2].endswith(_ADJECTIVE_ENDINGS)
        return words[first - 1] in _CONJUNCTIONS

    def _add(self, first: int, last: int, term: Term) -> None:
        self._items.append((first, last, term))
        self._taken[first:last] = b"\1" * (last - first)

    def _reach(self, first: int, last: int, node: Node | None = None) -> Node | None:
        """The node for exactly these tokens, read from the start or on from `node`."""
        if node is None:
            node, first = self._nodes[first], first + 1
            if node is None or first == last:
                return node
        return next((n for n, end in follow(self._tokens, node, first) if end == last), None)

    def _share_head(self, at: int, heads: list[tuple[int, int]]) -> None:
        """Walk left from the list's last item: "breast, lung or | colon cancer"."""
        words = self._tokens.words
        for _ in range(_LONGEST_LIST):
            last = at
            while last > max(at - 4, 0) and words[last - 1] in _BETWEEN_ITEMS:
                last -= 1
            if last in (at, 0) or any(self._taken[last - 1 : at]):
                return
            at = self._item_before(last, heads)

    def _item_before(self, last: int, heads: list[tuple[int, int]]) -> int:
        """Add the item that ends at `last`, if there is one, and say where it starts."""
        for first in range(max(last - _LONGEST_ITEM, 0), last):
            node = None if any(self._taken[first:last]) else self._reach(first, last)
            if node is None or (first and self._tokens.words[first - 1] in _BEFORE_A_PLACE):
                continue
            for head in heads:
                whole = self._reach(*head, node)
                if whole and whole.term:
                    self._add(first, last, whole.term)
                    return first
        return last - 1

    def _share_start(self, first: int, at: int, own: Term) -> None:
        """Walk right from the list's first item: "hepatitis A |, B or C"."""
        words = self._tokens.words
        cuts = (
            cut for cut in range(at - 1, max(first, at - 4), -1) if words[cut - 1] not in SILENT
        )
        stems = list(filter(None, (self._reach(first, cut) for cut in cuts)))
        while at < len(words) and words[at] in _JOINERS:
            while at < len(words) and words[at] in _JOINERS:
                at += 1
            endings = (longest(self._tokens, stem, at) for stem in stems)
            term, last = next((ending for ending in endings if ending[0]), (None, at))
            if term is None or any(self._taken[at:last]) or self._is_article(at):
                return
            if term.concept != own.concept:
                self._add(at, last, term)
            at = last

    def _is_article(self, at: int) -> bool:
        """There is no hepatitis A in "hepatitis B and a rash"."""
        word, *rest = self._tokens.written[at : at + 2]
        return word in ("a", "I") and any(map(str.isalpha, rest))
