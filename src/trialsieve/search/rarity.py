"""A collection's own IDF, read from the lengths of its postings."""

import numpy as np

from trialsieve.search.bm25 import idf
from trialsieve.search.collection import Collection
from trialsieve.search.terms import Floats, Terms


def stored_idf(collection: Collection, terms: Terms) -> Floats:
    """0 for a term that no document has. A replaced document counts until it is merged away."""
    counts = np.zeros(len(terms), np.int64)
    for segment in collection.segments:
        known, starts = segment.arrays["terms"], segment.arrays["starts"]
        first, last = known.searchsorted(terms, "left"), known.searchsorted(terms, "right")
        counts += starts[last] - starts[first]
    return np.where(counts, idf(counts, len(collection.live)), np.float32(0))
