"""Changes of whole words, which reach far more of a language parser than changes of bytes."""

import random
import re

from fuzz.material import DATES, MARKS, NUMBERS


def mutated(text: str, seeds: list[str], words: list[str], chance: random.Random) -> str:
    pieces = pieces_of(text)
    for _ in range(chance.randint(1, 4)):
        other = pieces_of(chance.choice(seeds))
        cut = chance.randrange(len(other))
        stretch = "".join(other[cut : cut + chance.randint(1, 20)])
        numbers = [at for at, piece in enumerate(pieces) if piece.isdigit()]
        if numbers and chance.random() < 0.3:
            pieces[chance.choice(numbers)] = chance.choice(NUMBERS + DATES)
        else:
            start = chance.randint(0, len(pieces))
            new = chance.choice((stretch, chance.choice(words), chance.choice(MARKS), ""))
            pieces[start : start + chance.choice((0, 0, 1, 2, 6))] = [new]
    return "".join(pieces)


def pieces_of(text: str) -> list[str]:
    return re.findall(r"\d+|\w+|\W", text)
