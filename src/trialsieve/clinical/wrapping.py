"""Lets a finder read a phrase that a line break cuts in two, as in hard-wrapped notes."""

from bisect import bisect_left
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from msgspec.structs import replace

from trialsieve.clinical.amounts import Span
from trialsieve.clinical.sentences import WRAP_WIDTH
from trialsieve.clinical.tokens import Tokens, once_for_a_text
from trialsieve.clinical.wording import meanings, word_at

Found = TypeVar("Found", bound=Span)
_LINE_ENDINGS = frozenset({".", "!", "?", "|", "\n"})
_WORDS_IN_LABEL = 5


class _Unwrapped(Tokens):
    __slots__ = ()


def across_lines(find: Callable[[Tokens], list[Found]]) -> Callable[[Tokens], list[Found]]:
    """Run the finder on the text without its wraps. The spans are still those of the caller."""

    @wraps(find)
    def finder(tokens: Tokens) -> list[Found]:
        if "\n" not in tokens.text or (whole := _unwrapped(tokens)) is None:
            return find(tokens)
        starts = tokens.starts
        return [
            replace(each, first=bisect_left(starts, each.start), last=bisect_left(starts, each.end))
            for each in find(whole)
        ]

    return finder


@once_for_a_text
def _unwrapped(tokens: Tokens) -> Tokens | None:
    """A space takes the place of each wrap, so the offsets stay. None if there is no wrap."""
    if isinstance(tokens, _Unwrapped):
        return None
    pieces, at, wrapped = [], -1, False
    *lines, last_line = tokens.text.split("\n")
    for line in lines:
        at = tokens.words.index("\n", at + 1)
        is_wrap = len(line) >= WRAP_WIDTH and _runs_on(tokens, at)
        pieces += [line, " " if is_wrap else "\n"]
        wrapped |= is_wrap
    return _Unwrapped("".join(pieces) + last_line) if wrapped else None


def _runs_on(tokens: Tokens, at: int) -> bool:
    before, following = word_at(tokens.words, at - 1), tokens.words[at + 1 : at + _WORDS_IN_LABEL]
    if not following or before in _LINE_ENDINGS or following[0] in ("\n", "-", "*", "•"):
        return False
    if before in meanings("comparator") or before in meanings("name break") or before == ",":
        return True
    opener = following[0]
    is_numbered = opener.isdecimal() and following[1:2] in (["."], [")"]) and len(opener) < 3
    # `2. Asthma` under `1. Anemia, low hemoglobin` is the next item, not its value.
    is_item = is_numbered and word_at(tokens.words, at + 3).isalpha()
    is_capital = (
        opener.isalpha() and tokens.written[at + 1].istitle() and opener not in meanings("month")
    )
    return not (is_item or is_capital or ":" in following)
