"""Turning records into documents on all cores."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from trialsieve.common.errors import InputError, OnError
from trialsieve.common.parallel import batched, map_in_parallel
from trialsieve.search.collection import Collection
from trialsieve.search.segment import Document, Segment

Record = TypeVar("Record")
Analyse = Callable[[Record, OnError], Iterable[Document]]


def analyse_in_parallel(
    analyse: Analyse[Record],
    records: Iterable[Record],
    batch_size: int,
    on_error: OnError,
    advance: Callable[[int], None],
    workers: int | None,
) -> Iterator[Document]:
    batches = batched(records, batch_size)
    for segments, errors in map_in_parallel(partial(_analyse_batch, analyse), batches, workers):
        for error in errors:
            on_error(error)
        for segment in segments:
            yield from segment.documents(np.arange(len(segment)))
            advance(len(segment))


def _analyse_batch(
    analyse: Analyse[Record], records: list[Record]
) -> tuple[list[Segment], list[InputError]]:
    """A segment's few large arrays pass between processes far quicker than many small ones."""
    errors: list[InputError] = []
    documents = [document for record in records for document in analyse(record, errors.append)]
    return Collection.in_memory(documents).segments, errors
