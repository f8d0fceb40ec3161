"""Text cut once into the words, numbers and signs that every other reader works on."""

import re
from itertools import accumulate

# A number keeps its separators (1,500.5) and a word its digits (HbA1c); a sign stands alone.
_TOKEN = re.compile(r"(\d+(?:[.,]\d+)*|[^\W\d_][^\W_]*|\S|\n)")


class Tokens:
    """`words[i]` is `text[starts[i]:ends[i]]` in lower case. A line break is a token too."""

    __slots__ = ("ends", "starts", "text", "words", "written")

    def __init__(self, text: str) -> None:
        pieces = _TOKEN.split(text)
        edges = list(accumulate(map(len, pieces)))
        self.text = text
        self.written: list[str] = pieces[1::2]
        self.words: list[str] = list(map(str.lower, self.written))
        self.starts = edges[:-1:2]
        self.ends = edges[1::2]

    def __len__(self) -> int:
        return len(self.words)
