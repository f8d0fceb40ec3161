"""Work spread over all cores."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


def map_in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """Results in order, reading `items` only a little ahead. Make each item a worthwhile batch."""
    stream = iter(items)
    head = list(islice(stream, 3))
    if workers == 1 or len(head) < 3:  # Starting processes would cost more than it saves.
        return map(work, chain(head, stream))

    from joblib import Parallel, delayed

    # max_nbytes=None keeps joblib from passing arrays through temporary files.
    pool = Parallel(workers or -1, return_as="generator", batch_size=1, max_nbytes=None)
    results: Iterator[Result] = pool(delayed(work)(item) for item in chain(head, stream))
    return results
