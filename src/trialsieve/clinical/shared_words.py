"""The items of a list that are terms only with words borrowed from a neighbour."""

from trialsieve.clinical.terms import Node, Word, follow, longest
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Term

Found = tuple[int, int, Term]
"""A half-open token span and what it means."""

_CONJUNCTIONS = frozenset({"or", "and", "/", "nor", "&"})
_JOINERS = _CONJUNCTIONS | {","}
_BETWEEN_ITEMS = _JOINERS | {"\n"}
_LONGEST_LIST = 20
_LONGEST_ITEM = 4
_MOST_JOINERS = 4
# "Renal, hepatic disease" is a list, and "clear lungs, heart failure" is not.
_ADJECTIVE_ENDINGS = ("al", "ic", "iac", "ary", "ory", "ular")
# "Spread to the liver and bone pain" says nothing of liver pain.
_BEFORE_A_PLACE = frozenset({"the", "in", "to", "his", "her", "their", "my"})


def shared_items(
    tokens: Tokens, words: list[Word], whole: list[Found], bare_heads: list[int]
) -> list[Found]:
    """`whole` has the terms that stand on their own, and `bare_heads` each word like "disease"."""
    text, lists = tokens.words, None
    for first, last, term in whole:
        if last - first > 1 and term.concept:
            if text[first - 1] in _JOINERS and _ends_a_list(text, first, words[last - 1]):
                lists = lists or _Lists(tokens, words, whole)
                lists.share_head(first, [(at, last) for at in range(first + 1, last)])
            if last < len(text) and text[last] in _JOINERS:
                lists = lists or _Lists(tokens, words, whole)
                lists.share_start(first, last, term)
    for at in bare_heads:
        for first in (at - 1, at - 2):
            if _ends_a_list(text, first, words[at]):
                lists = lists or _Lists(tokens, words, whole)
                if not lists.taken[first]:
                    lists.share_head(first, [(at, at + 1)])
    return lists.items if lists else []


def _ends_a_list(text: list[str], first: int, head: Word) -> bool:
    if first < 2:
        return False
    if text[first - 1] == ",":
        return head.is_bare_head and text[first - 2].endswith(_ADJECTIVE_ENDINGS)
    return text[first - 1] in _CONJUNCTIONS


class _Lists:
    def __init__(self, tokens: Tokens, words: list[Word], whole: list[Found]) -> None:
        self._tokens, self._words = tokens, words
        self.items: list[Found] = []
        self.taken = taken = [False] * len(words)
        for first, last, _ in whole:
            taken[first:last] = [True] * (last - first)

    def share_head(self, at: int, heads: list[tuple[int, int]]) -> None:
        """Walk left from the list's last item: "breast, lung or | colon cancer"."""
        text = self._tokens.words
        for _ in range(_LONGEST_LIST):
            last = at
            while last and at - last < _MOST_JOINERS and text[last - 1] in _BETWEEN_ITEMS:
                last -= 1
            if last in (at, 0) or True in self.taken[last - 1 : at]:
                return
            at = self._item_before(last, heads)

    def share_start(self, first: int, at: int, own: Term) -> None:
        """Walk right from the list's first item: "hepatitis A |, B or C"."""
        text, taken, own_last = self._tokens.words, self.taken, at
        stems = None
        while at < len(text) and text[at] in _JOINERS:
            while at < len(text) and text[at] in _JOINERS:
                at += 1
            if at == len(text) or taken[at]:
                return
            stems = stems or self._stems(first, own_last)
            for stem in stems:
                term, last = longest(self._tokens, self._words, stem, at)
                if term:
                    break
            else:
                return
            if True in taken[at:last] or self._is_article(at):
                return
            if term.concept != own.concept:
                self._add(at, last, term)
            at = last

    def _stems(self, first: int, last: int) -> list[Node]:
        """A term without its last word, and without its last two or three."""
        opening = self._words[first].node
        reached = [(opening, first + 1), *follow(self._tokens, self._words, opening, first + 1)]
        return [node for node, end in reversed(reached) if last - _LONGEST_ITEM < end < last]

    def _item_before(self, last: int, heads: list[tuple[int, int]]) -> int:
        """Add the item that ends at `last`, if there is one, and say where it starts."""
        for first in range(max(last - _LONGEST_ITEM, 0), last):
            node: Node | None = self._words[first].node
            if not node or not node.followers or True in self.taken[first:last]:
                continue
            if first + 1 < last:
                node = self._reach(node, first + 1, last)
            if node is None or (first and self._tokens.words[first - 1] in _BEFORE_A_PLACE):
                continue
            for head in heads:
                whole = self._reach(node, *head)
                if whole and whole.term:
                    self._add(first, last, whole.term)
                    return first
        return last - 1

    def _reach(self, node: Node, first: int, last: int) -> Node | None:
        """Where exactly these tokens lead from `node`."""
        for longer, end in follow(self._tokens, self._words, node, first):
            if end == last:
                return longer
        return None

    def _add(self, first: int, last: int, term: Term) -> None:
        self.items.append((first, last, term))
        self.taken[first:last] = [True] * (last - first)

    def _is_article(self, at: int) -> bool:
        """There is no hepatitis A in "hepatitis B and a rash"."""
        word, *rest = self._tokens.written[at : at + 2]
        return word in ("a", "I") and any(map(str.isalpha, rest))
