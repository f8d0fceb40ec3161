"""The terms of `terms_of_text`, in under half the time for text of thousands of words."""

import numpy as np

from trialsieve.search.terms import Terms, terms_of_text

_MOST_REMEMBERED = 2**18
_LONGEST_REMEMBERED = 64
_ASCII_FOLDED = bytes(c if c > 127 or chr(c).isalnum() else ord(" ") for c in range(256)).lower()


class _PackedTerms(dict[bytes, bytes]):
    """A piece may hold several words, as only ASCII signs cut it."""

    def __missing__(self, piece: bytes) -> bytes:
        packed = terms_of_text(piece.decode()).tobytes()
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(piece) <= _LONGEST_REMEMBERED:
            self[piece] = packed
        return packed


_packed_terms = _PackedTerms()


def terms_of_long_text(text: str) -> Terms:
    pieces = text.encode(errors="replace").translate(_ASCII_FOLDED).split()
    return np.frombuffer(b"".join(map(_packed_terms.__getitem__, pieces)), np.uint64)
