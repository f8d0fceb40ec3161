"""Words for people, as parts of regular expressions, and how to search a note for them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Generic, TypeVar

from msgspec import Struct

NEARBY = 160
"""Characters: about a sentence."""

_AROUND_TRIGGER = 200

PLAIN_FEMALE = "female|woman|lady|girl"
PLAIN_MALE = "male|man|gentleman|boy"
FEMALE_KIN = "daughter|mother|mom|mum|wife|sister|grandmother|granddaughter|aunt|niece|girlfriend"
MALE_KIN = "son|father|dad|husband|brother|grandfather|grandson|uncle|nephew|boyfriend"
CHILD = "son|daughter|child|infant|baby|newborn|neonate|toddler|boy|girl|grandson|granddaughter"
KIN = (
    f"(?:{FEMALE_KIN}|{MALE_KIN}|parent|partner|spouse|sibling|children|cousin|donor|friend"
    "|caregiver|roommate|twin)s?"
)

Value = TypeVar("Value")
Stretch = tuple[int, int]


class Found(Struct, Generic[Value], frozen=True):
    value: Value
    start: int
    end: int


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Verbose, so `\\s` stands for a space, and blind to letter case outside `(?-i:...)`."""
    return re.compile(source, re.VERBOSE | re.IGNORECASE | re.MULTILINE)


class Scanner:
    """Tries a costly pattern only near its trigger, a cheap one that is sought in lower case.

    A pattern whose trigger is absent is not even compiled.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._lowered = text.replace("İ", "I").lower()  # The only letter that would become two.

    def matches(self, trigger: str, source: str) -> Iterator[re.Match[str]]:
        windows: list[list[int]] = []
        for found in re.finditer(trigger, self._lowered):
            if not windows or windows[-1][1] < found.start() - _AROUND_TRIGGER:
                windows.append([max(0, found.start() - _AROUND_TRIGGER), 0])
            windows[-1][1] = found.end() + _AROUND_TRIGGER
        for start, end in windows:
            for match in pattern(source).finditer(self._text, start, end):
                if match.end() < end:  # The window's end is not a line's.
                    yield match
