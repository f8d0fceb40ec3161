"""Every other place where a record uses a name or a number that is known to identify someone."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.tokens import Tokens
from trialsieve.patients.model import Private
from trialsieve.patients.notes.cues import everyday_words, word_set

_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"[^\W_]+(?:[-./][^\W_]+)*")
_EPONYM = re.compile(r"(?i)(?:['’]s?)? (?:disease|syndrome|palsy|lymphoma|sarcoma|tumou?r|sign)")
_BETWEEN_NAMES = re.compile(r",? (?:\w\.? )?|[-_]")
_NOT_NAMES = word_set("mr mrs ms miss mx dr prof md rn jr sr patient unknown none")
_SHORTEST_NUMBER = 5
"""With a letter in it. Five digits alone may be a lab value."""
_LONGEST_TERM = 40


class Identifiers:
    """Letter case and accents make no difference."""

    def __init__(self, known: Iterable[str]) -> None:
        self._words: set[str] = set()
        self._numbers: set[str] = set()
        for written in {part for text in known for part in _NUMBER.findall(_folded(text))}:
            words = _WORD.findall(written)
            if not any(map(str.isdigit, written)):
                self._words.update(word for word in words if len(word) > 1)
                continue
            # The letters of a study number such as "COPD-007" are no name.
            for number in ("".join(words), *filter(str.isdecimal, words)):
                if len(number) >= _SHORTEST_NUMBER + number.isdecimal():
                    self._numbers.add(number)
        self._words -= _NOT_NAMES

    def find(self, text: str) -> tuple[list[Private], list[Private]]:
        """Those that are certain, and those that may be everyday words: the "May" of "May need".

        Both are masked, but only the first are kept from the readers of facts.
        """
        certain, doubtful = list(self._numbers_in(text)), []
        words = _WORD.finditer(text) if self._words else ()
        hits = [word for word in words if _folded(word[0]) in self._words]
        joins = [False, *map(_are_one_name, hits, hits[1:]), False]
        for index, hit in enumerate(hits):
            if joins[index] or joins[index + 1]:
                certain.append(Private("name", *hit.span()))
            elif _is_medical(hit):
                continue
            elif _folded(hit[0]) not in everyday_words() and not _is_abbreviation(hit[0]):
                certain.append(Private("name", *hit.span()))
            elif not hit[0].islower():
                doubtful.append(Private("name", *hit.span()))
        return certain, doubtful

    def _numbers_in(self, text: str) -> Iterator[Private]:
        for found in _NUMBER.finditer(text) if self._numbers else ():
            if len(found[0]) >= _SHORTEST_NUMBER and not found[0].isalpha():
                words = _WORD.findall(_folded(found[0]))
                if not self._numbers.isdisjoint(["".join(words), *words]):
                    yield Private("number", *found.span())


def _folded(text: str) -> str:
    if not text.isascii():
        text = "".join(
            c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c)
        )
    return text.lower()


def _is_abbreviation(word: str) -> bool:
    """The "ALT" in the results of a Mr Alt, and the "ng" of "ng/mL"."""
    return len(word) <= 2 or (len(word) <= 4 and word.isupper())


def _are_one_name(left: re.Match[str], right: re.Match[str]) -> bool:
    """ "Rose White", or "rose quill"; not "white male", whatever a name field holds."""
    is_plain = (left[0] + right[0]).islower() and everyday_words() >= {left[0], right[0]}
    return not is_plain and bool(_BETWEEN_NAMES.fullmatch(left.string, left.end(), right.start()))


def _is_medical(hit: re.Match[str]) -> bool:
    """The "Wilson" of "Wilson's disease" and the "stone" of "kidney stone"."""
    text, start = hit.string, max(0, hit.start() - _LONGEST_TERM)
    if _EPONYM.match(text, hit.end()):
        return True
    tokens = Tokens(text[start : hit.end() + _LONGEST_TERM])
    return any(
        hit[0].islower() or sum(len(word) > 1 for word in tokens.words[term.first : term.last]) > 1
        for term in find_mentions(tokens)
        if term.start <= hit.start() - start < term.end
    )
