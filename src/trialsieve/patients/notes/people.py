"""Words for people, as parts of regular expressions, and what a search for one of them gives."""

import re
from functools import cache
from typing import Generic, TypeVar

from msgspec import Struct

NEARBY = 160
"""Characters: about a sentence."""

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
