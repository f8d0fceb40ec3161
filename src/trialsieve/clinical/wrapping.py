"""Lets a finder read a phrase that a line break cuts in two, as in hard-wrapped notes."""

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Concatenate, ParamSpec, TypeVar

from msgspec.structs import replace

from trialsieve.clinical.amounts import Span
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.wording import meanings, word_at

Found = TypeVar("Found", bound=Span)
Others = ParamSpec("Others")
_SHORTEST_WRAPPED_LINE = 45
_LINE_ENDINGS = frozenset({".", "!", "?", "|", "\n"})
_WORDS_IN_LABEL = 5


class _Unwrapped(Tokens):
    __slots__ = ()


def across_lines(
    find: Callable[Concatenate[Tokens, Others], list[Found]],
) -> Callable[Concatenate[Tokens, Others], list[Found]]:
    """Run the finder on the text without its wraps. The spans are still those of the caller."""

    @wraps(find)
    def finder(tokens: Tokens, /, *more: Others.args, **named: Others.kwargs) -> list[Found]:
        is_whole = "\n" not in tokens.text or isinstance(tokens, _Unwrapped)
        whole = tokens if is_whole else _unwrapped(tokens)
        found = find(whole, *more, **named)
        if whole is tokens:
            return found
        starts = tokens.starts
        return [
            replace(each, first=bisect_left(starts, each.start), last=bisect_left(starts, each.end))
            for each in found
        ]

    return finder


@lru_cache(maxsize=2)
def _unwrapped(tokens: Tokens) -> Tokens:
    """A space takes the place of each wrap, so the offsets stay as they are."""
    pieces, line_start, wrapped = [], 0, False
    for at in [index for index, word in enumerate(tokens.words) if word == "\n"]:
        line = tokens.text[line_start : tokens.starts[at]]
        is_wrap = len(line) >= _SHORTEST_WRAPPED_LINE and _runs_on(tokens, at)
        pieces += [line, " " if is_wrap else "\n"]
        line_start, wrapped = tokens.ends[at], wrapped or is_wrap
    return _Unwrapped("".join(pieces) + tokens.text[line_start:]) if wrapped else tokens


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
