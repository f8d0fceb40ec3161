"""Text cut once into the words, numbers and signs that every other reader works on."""

import re
from collections.abc import Callable, Container, Iterable
from functools import wraps
from itertools import accumulate
from typing import Any, TypeVar

Result = TypeVar("Result")

# A number keeps its separators (1,500.5) and a word its digits (HbA1c); a sign stands alone.
# The pattern opens with a plain set and tries a-z before other letters, which makes it quick.
_TOKEN = re.compile(
    r"""( [\S\n] (?: (?<=[A-Za-z]) [a-z]*+ [^\W_]*+
                   | (?<=\d) \d*+ (?:[.,]\d++)*
                   | (?<=[^\W_]) [^\W_]*+
                   | ) )""",
    re.VERBOSE,
)


class Tokens:
    """`words[i]` is `text[starts[i]:ends[i]]` in lower case. A line break is a token too."""

    __slots__ = ("ends", "found", "starts", "text", "words", "written")

    def __init__(self, text: str) -> None:
        pieces = _TOKEN.split(text)
        edges = list(accumulate(map(len, pieces)))
        self.text = text
        self.written: list[str] = pieces[1::2]
        self.words: list[str] = list(map(str.lower, self.written))
        self.starts = edges[:-1:2]
        self.ends = edges[1::2]
        self.found: dict[object, Any] = {}
        """What `once_for_a_text` keeps."""

    def __len__(self) -> int:
        return len(self.words)


def once_for_a_text(find: Callable[[Tokens], Result]) -> Callable[[Tokens], Result]:
    """For a finder that others build on. Its result lives as long as the tokens, and no longer."""

    @wraps(find)
    def remembering(tokens: Tokens) -> Result:
        if find not in tokens.found:
            tokens.found[find] = find(tokens)
        result: Result = tokens.found[find]
        return result

    return remembering


def words_of(text: str) -> list[str]:
    """The words of `Tokens`, for a caller with no use for their places."""
    return list(map(str.lower, _TOKEN.findall(text)))


def telling_words(phrases: Iterable[list[str]]) -> frozenset[str]:
    """A word of each phrase, so that a text with none of them has none of the phrases.

    The longest word of a phrase tends to be its rarest.
    """
    telling: set[str] = set()
    for words in sorted(phrases, key=len):
        if telling.isdisjoint(words):
            telling.add(max(words, key=len))
    return frozenset(telling)


def places_of(wanted: Container[str], words: list[str]) -> list[int]:
    return [at for at, word in enumerate(words) if word in wanted]
