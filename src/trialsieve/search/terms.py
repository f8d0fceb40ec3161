"""Text as search terms: Porter stems without stop words, each known by a 64-bit hash."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import Stemmer
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Terms = NDArray[np.uint64]
Floats = NDArray[np.float32]

WORD = re.compile(r"[^\W_]+")
_STOP = 0
_ASCII_FOLDED = bytes(c if c > 127 or chr(c).isalnum() else ord(" ") for c in range(256)).lower()
_PAIR_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def term_of(key: str) -> int:
    """The term for any exact key. Prefix keys that must not meet a stem, as in `country:FR`."""
    return xxh3_64_intdigest(key.encode(errors="replace"))


def terms_of_keys(keys: Iterable[str]) -> Terms:
    return np.fromiter(map(term_of, keys), np.uint64)


def terms_of_text(text: str) -> Terms:
    """In order, with repeats. The array is read-only."""
    pieces = text.encode(errors="replace").translate(_ASCII_FOLDED).split()
    return np.frombuffer(b"".join(map(_packed_terms, pieces)), np.uint64)


def pairs_of(terms: Terms) -> Terms:
    """A term for each two neighbouring terms."""
    return terms[:-1] * _PAIR_MULTIPLIER + terms[1:]


def in_field(terms: Terms, field: str) -> Terms:
    """The same terms, kept apart from those of any other field."""
    return terms ^ np.uint64(term_of(f"field:{field}"))


def first_of_each(ordered: Terms) -> NDArray[np.intp]:
    """Where each run of one term starts."""
    differs = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], differs[1:])
    return differs.nonzero()[0]


def distinct(*parts: Terms) -> Terms:
    """Sorted. On a text's worth of terms it is several times quicker than `np.unique`."""
    terms = np.concatenate(parts)
    terms.sort()
    return terms[first_of_each(terms)]


def sum_by_term(terms: Terms, weights: Floats) -> tuple[Terms, Floats]:
    order = terms.argsort()
    terms = terms[order]
    firsts = first_of_each(terms)
    return terms[firsts], np.add.reduceat(weights[order], firsts, dtype=float).astype(np.float32)


@lru_cache(maxsize=2**18)
def term_of_word(word: str) -> int:
    """The term of one lower-case word; 0 for a stop word."""
    if word in _stop_words():
        return _STOP
    # A stemmer is not thread-safe, and making one is cheap.
    return term_of(Stemmer.Stemmer("porter", 0).stemWord(word))


@lru_cache(maxsize=2**18)
def _packed_terms(piece: bytes) -> bytes:
    """A piece may hold several words, as only ASCII signs cut it."""
    terms = filter(None, map(term_of_word, WORD.findall(piece.decode().lower())))
    return np.fromiter(terms, np.uint64).tobytes()


@cache
def _stop_words() -> frozenset[str]:
    return frozenset((Path(__file__).parent / "data" / "stop_words.txt").read_text().split())
