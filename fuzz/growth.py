"""Whether time is linear in the input: repeat a fragment n and 4n times, and compare CPU time."""

import random
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fuzz.material import MARKS
from fuzz.mutation import pieces_of

SIZES = (3_000, 12_000, 48_000, 192_000)
"""In characters. The larger ones are tried only while time grows too fast."""
SUSPECT_RATIO = 5
FAULTY_RATIO = 8
"""Linear time gives 4, and quadratic time 16."""


@dataclass(frozen=True)
class Pattern:
    before: str
    fragment: str
    after: str
    numbered: bool
    """Each copy has numbers of its own, so that no cache or check for repeats hides the work."""

    def text(self, size: int) -> str:
        copies = range(size // len(self.fragment) + 1)
        parts = re.split(r"\d+", self.fragment, maxsplit=1) if self.numbered else [self.fragment]
        return self.before + "".join(str(copy).join(parts) for copy in copies) + self.after


def patterns(seeds: list[str], words: list[str], chance: random.Random) -> Iterator[Pattern]:
    """A seed in which a stretch, a mark or some words of the dictionary are repeated."""
    while True:
        pieces = pieces_of(chance.choice(seeds))
        start = chance.randrange(len(pieces))
        end = start + chance.choice((1, 2, 4, 8, 16, 64))
        stretch = "".join(pieces[start:end])
        mark = chance.choice(MARKS)
        phrase = "".join(chance.choices(words, k=chance.randint(1, 3)))
        fragment = chance.choice((stretch, stretch, stretch + mark, mark, phrase, phrase + mark))
        yield Pattern(
            "".join(pieces[:start]), fragment, "".join(pieces[end:]), chance.random() < 0.5
        )


def growth(
    read: Callable[[str], None], pattern: Pattern, clock: Callable[[], float] = time.process_time
) -> list[float] | None:
    """The seconds taken at each size, if they grow faster than the text."""
    read(pattern.text(0))  # Loads the tables that it needs.
    seconds: list[float] = []
    for size in SIZES:
        text, start = pattern.text(size), clock()
        read(text)
        seconds.append(clock() - start)
        if len(seconds) > 1 and seconds[-1] < SUSPECT_RATIO * seconds[-2]:
            return None
        if len(seconds) > 1 and seconds[-1] > 1:
            break
    return seconds if seconds[-1] > FAULTY_RATIO * seconds[-2] else None
