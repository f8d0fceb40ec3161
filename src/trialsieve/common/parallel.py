"""Work spread over all cores."""

import gc
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

from trialsieve.common.errors import TrialsieveError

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
        yield from map(work, chain(head, stream))
        return

    from joblib import Parallel, delayed

    pool = Parallel(
        workers or -1,
        return_as="generator",
        batch_size=1,
        max_nbytes=None,  # Keeps joblib from passing arrays through temporary files.
        initializer=follow_parent,
        initargs=(os.getpid(),),
    )
    with dead_workers_explained():
        yield from pool(delayed(_in_worker)(work, item) for item in chain(head, stream))


def _in_worker(work: Callable[[Item], Result], item: Item) -> Result:
    """joblib may sweep a worker's memory every second. This keeps the caches out of that."""
    result = work(item)
    gc.collect()
    gc.freeze()
    return result


def follow_parent(parent: int) -> None:
    """Run first in a worker. It may hold patients' records, so it must not outlive a killed run."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def dead_workers_explained() -> Iterator[None]:
    from concurrent.futures import BrokenExecutor

    try:
        yield
    except BrokenExecutor:
        raise TrialsieveError(
            "a worker process died, perhaps for lack of memory: try again with fewer --workers"
        ) from None
