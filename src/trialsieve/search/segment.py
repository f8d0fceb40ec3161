"""A batch of documents laid out for search. It never changes once it is built."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trialsieve.search.arrays import Array
from trialsieve.search.terms import Floats, Terms, first_of_each

Rows = NDArray[np.intp]

MAX_DOCUMENTS = 2**15
"""Rows are stored in 16 bits."""


class Document(NamedTuple):
    """Every document of a collection has the same columns and the same blobs."""

    id: str
    terms: Terms
    """Distinct."""
    weights: Floats
    columns: dict[str, Array]
    """Values of a fixed shape, which can be scanned for all documents at once."""
    blobs: dict[str, bytes]


class Segment:
    def __init__(self, arrays: dict[str, Array]) -> None:
        self.arrays = arrays

    @classmethod
    def build(cls, documents: Sequence[Document]) -> "Segment":
        terms = np.concatenate([document.terms for document in documents])
        order = np.argsort(terms)
        terms = terms[order]
        starts = first_of_each(terms)
        rows = np.arange(len(documents), dtype=np.uint16)
        weights = np.concatenate([document.weights for document in documents], dtype=np.float16)
        arrays: dict[str, Array] = {
            "ids": np.array([document.id.encode() for document in documents]),
            "terms": terms[starts],
            "starts": np.r_[starts, len(terms)].astype(np.int64),
            "rows": np.repeat(rows, [len(document.terms) for document in documents])[order],
            "weights": weights[order],
        }
        for name in documents[0].columns:
            arrays[f"column.{name}"] = np.array([document.columns[name] for document in documents])
        for name in documents[0].blobs:
            blobs = [document.blobs[name] for document in documents]
            arrays[f"blob.{name}"] = np.frombuffer(b"".join(blobs), np.uint8)
            arrays[f"edges.{name}"] = np.cumsum([0, *map(len, blobs)], dtype=np.int64)
        return cls(arrays)

    def __len__(self) -> int:
        return len(self.arrays["ids"])

    def column(self, name: str) -> Array:
        return self.arrays[f"column.{name}"]

    def blob(self, name: str, row: int) -> bytes:
        data, edges = self.blobs(name)
        return data[edges[row] : edges[row + 1]].tobytes()

    def blobs(self, name: str) -> tuple[Array, Array]:
        """All the documents' bytes end to end, and the edges between them."""
        return self.arrays[f"blob.{name}"], self.arrays[f"edges.{name}"]

    def spans(self, terms: Terms) -> tuple[Rows, Rows]:
        """Where each term's postings start and end."""
        known, starts = self.arrays["terms"], self.arrays["starts"]
        return starts[known.searchsorted(terms, "left")], starts[known.searchsorted(terms, "right")]

    def postings(self, terms: Terms) -> tuple[Array, Array, Rows]:
        """The rows and weights of each term in turn, and how many each term has."""
        first, last = self.spans(terms)
        present = last > first
        spans = [slice(0), *map(slice, first[present].tolist(), last[present].tolist())]
        rows, weights = self.arrays["rows"], self.arrays["weights"]
        return (
            np.concatenate([rows[span] for span in spans]),
            np.concatenate([weights[span] for span in spans]),
            last - first,
        )

    def documents(self, wanted: Rows) -> Iterator[Document]:
        """The documents as they were given, so that they can join another segment."""
        rows = self.arrays["rows"]
        order = np.argsort(rows, kind="stable")
        terms = np.repeat(self.arrays["terms"], np.diff(self.arrays["starts"]))[order]
        weights = self.arrays["weights"][order].astype(np.float32)
        edges = np.r_[0, np.cumsum(np.bincount(rows, minlength=len(self)))]
        columns = {name: self.column(name) for name in self._names("column.")}
        blobs = self._names("blob.")
        for row in wanted.tolist():
            span = slice(edges[row], edges[row + 1])
            yield Document(
                self.arrays["ids"][row].decode(),
                terms[span],
                weights[span],
                {name: column[row] for name, column in columns.items()},
                {name: self.blob(name, row) for name in blobs},
            )

    def _names(self, prefix: str) -> list[str]:
        return [name.removeprefix(prefix) for name in self.arrays if name.startswith(prefix)]
