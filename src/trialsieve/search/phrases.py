"""Finding listed phrases in stemmed text."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

from trialsieve.search.terms import Terms, terms_of_text

Value = TypeVar("Value")


class PhraseTable(Generic[Value]):
    def __init__(self, entries: Iterable[tuple[str, Value]]) -> None:
        self._by_first: dict[int, list[tuple[list[int], Value]]] = defaultdict(list)
        for phrase, value in entries:
            stems = terms_of_text(phrase).tolist()
            self._by_first[stems[0]].append((stems, value))
        for phrases in self._by_first.values():
            phrases.sort(key=lambda entry: -len(entry[0]))

    def find(self, terms: Terms) -> list[Value]:
        """The values of the longest phrases, leaving out any that start inside an earlier one."""
        stems, found, end = terms.tolist(), [], 0
        for place, stem in enumerate(stems):
            if place >= end and stem in self._by_first:
                for phrase, value in self._by_first[stem]:
                    ends = place + len(phrase)
                    if ends >= end and stems[place:ends] == phrase:
                        found.append(value)
                        end = ends
        return found
