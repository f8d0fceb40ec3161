"""Where the work of a batch is done: in this process, in others, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from trialsieve.common.errors import TrialsieveError, require_extra
from trialsieve.common.parallel import dead_workers_explained, follow_parent

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60
_TASKS_PER_THREAD = 3


class OutOfStepError(TrialsieveError):
    """A worker cannot see the data with which the batch began."""


class Pool(NamedTuple):
    start: Callable[[Callable[[], Any]], Callable[[], Any]]
    """Starts a task, and gives a function that waits for its result."""
    room: int
    """How many tasks to keep waiting, so that no worker is idle."""


@contextmanager
def this_process() -> Iterator[Pool]:
    yield Pool(lambda task: task, 0)


@contextmanager
def processes(count: int) -> Iterator[Pool]:
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=follow_parent, initargs=(os.getpid(),))

    def result(future: Future[Any], task: Callable[[], Any]) -> Any:
        try:
            return future.result()
        except OutOfStepError:  # The index has been updated, but this process holds the old one.
            return task()

    try:
        with dead_workers_explained():
            # loky queues two tasks a worker. Killed with more than that waiting, it raises.
            yield Pool(lambda task: partial(result, pool.submit(task), task), 2 * count)
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    """Dask gives the tasks of a worker that dies to the others."""
    require_extra("cluster", "distributed")
    from importlib.metadata import PackageNotFoundError, version

    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise TrialsieveError(f"no Dask scheduler answers at {address}") from None

    def start(task: Callable[[], Any]) -> Callable[[], Any]:
        if client.status != "running":
            raise CancelledError
        wait: Callable[[], Any] = client.submit(task, pure=False).result
        return wait

    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise TrialsieveError(f"the Dask scheduler at {address} has no workers") from None
        ours = version("trialsieve")
        for worker, theirs in client.run(version, "trialsieve", on_error="return").items():
            if isinstance(theirs, str | PackageNotFoundError) and theirs != ours:
                raise TrialsieveError(f"the Dask worker at {worker} needs trialsieve {ours}")
        threads = sum(client.nthreads().values())
        try:
            yield Pool(start, _TASKS_PER_THREAD * max(threads, 4))
        except (CancelledError, KilledWorker):
            raise TrialsieveError(f"the cluster at {address} stopped before the end") from None
