"""Searching several segments as one. A document's number is its place among all their rows."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from trialsieve.search.arrays import Array
from trialsieve.search.segment import MAX_DOCUMENTS, Document, Rows, Segment
from trialsieve.search.terms import Floats, Terms

Mask = NDArray[np.bool_]

_ROWS_IN_CACHE = 1024
"""NumPy copies bytes to floats before it multiplies, and a copy of this size stays in the cache."""


class Collection:
    """A snapshot: later updates to the store do not change it."""

    def __init__(self, segments: Sequence[Segment], dead: Sequence[Sequence[int]] = ()) -> None:
        self.segments = list(segments)
        self._starts = [0, *accumulate(map(len, segments))]
        self._columns: dict[str, Array] = {}
        self.live: Mask = np.ones(self._starts[-1], bool)
        """False for rows that were replaced or removed. Scores cover them, so mask them out."""
        for start, rows in zip(self._starts, dead, strict=False):
            self.live[start + np.array(rows, np.intp)] = False

    @classmethod
    def in_memory(cls, documents: Sequence[Document]) -> "Collection":
        starts = range(0, len(documents), MAX_DOCUMENTS)
        return cls([Segment.build(documents[at : at + MAX_DOCUMENTS]) for at in starts])

    def __len__(self) -> int:
        return int(np.count_nonzero(self.live))

    @cached_property
    def ids(self) -> NDArray[np.bytes_]:
        return np.concatenate([np.empty(0, "S1"), *(s.arrays["ids"] for s in self.segments)])

    def find(self, document_id: str) -> int | None:
        found = np.flatnonzero((self.ids == document_id.encode(errors="replace")) & self.live)
        return int(found[0]) if len(found) else None

    def has_id(self, document_ids: Iterable[str]) -> Mask:
        # Several times quicker than np.isin, which would sort the whole collection.
        wanted = np.unique([b"", *(name.encode(errors="replace") for name in document_ids)])
        found: Mask = wanted[wanted.searchsorted(self.ids, "right") - 1] == self.ids
        return found & self.live

    def column(self, name: str) -> Array:
        """A narrow column for all documents. For a wide one use `gather` or `dot`."""
        if name not in self._columns:
            parts = [segment.column(name) for segment in self.segments]
            self._columns[name] = np.concatenate(parts) if parts else np.empty(0, np.uint8)
        return self._columns[name]

    def gather(self, name: str, numbers: Rows) -> Array:
        """A column's values for some documents, whose numbers must ascend."""
        parts = np.split(numbers, np.searchsorted(numbers, self._starts[1:-1]))
        return np.concatenate(
            [
                segment.column(name)[part - start]
                for segment, start, part in zip(self.segments, self._starts, parts, strict=False)
            ]
        )

    def dot(self, name: str, vector: Floats) -> Floats:
        return np.concatenate(
            [
                segment.column(name)[start : start + _ROWS_IN_CACHE] @ vector
                for segment in self.segments
                for start in range(0, len(segment), _ROWS_IN_CACHE)
            ]
        )

    def blob(self, name: str, number: int) -> bytes:
        place = bisect_right(self._starts, number) - 1
        return self.segments[place].blob(name, number - self._starts[place])

    def score(self, terms: Terms, weights: Floats) -> Floats:
        """For each document, the sum over the terms of its weight times the query's."""
        scores = np.zeros(len(self.live), np.float32)
        for segment, start in zip(self.segments, self._starts, strict=False):
            rows, found, counts = segment.postings(terms)
            products = found * np.repeat(weights.astype(np.float32), counts)
            scores[start : start + len(segment)] = np.bincount(rows, products, len(segment))
        return scores

    def weights(self, terms: Terms, numbers: Rows) -> Floats:
        """The weight of each term (a row) in each of some documents (a column)."""
        columns = np.full(len(self.live), -1, np.int32)
        columns[numbers] = np.arange(len(numbers))
        table = np.zeros((len(terms), len(numbers)), np.float32)
        for segment, start in zip(self.segments, self._starts, strict=False):
            rows, found, counts = segment.postings(terms)
            column = columns[start : start + len(segment)].take(rows)
            hits = np.flatnonzero(column >= 0)
            table[np.searchsorted(np.cumsum(counts), hits, "right"), column[hits]] = found[hits]
        return table

    def idf(self, terms: Terms) -> Floats:
        """0 for a term that no document has. A replaced document counts until it is merged away."""
        counts = np.zeros(len(terms), np.intp)
        for segment in self.segments:
            first, last = segment.spans(terms)
            counts += last - first
        rarity = np.log1p((len(self.live) - counts + 0.5) / (counts + 0.5))
        return np.where(counts, rarity, 0).astype(np.float32)

    def best(self, scores: Floats, allowed: Mask, count: int) -> Rows:
        """The top documents, best first. Ties go by ID, so the order of indexing has no effect."""
        numbers = np.flatnonzero(allowed & self.live)
        if len(numbers) > count > 0:
            values = scores[numbers]
            numbers = numbers[values >= np.partition(values, -count)[-count]]
        return numbers[np.lexsort((self.ids[numbers], -scores[numbers]))][:count]
