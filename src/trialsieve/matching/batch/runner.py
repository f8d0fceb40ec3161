"""Running a job on each record of a stream."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from functools import partial
from hashlib import blake2b
from itertools import chain, islice
from math import ceil
from typing import TYPE_CHECKING, Protocol, TypeVar

import msgspec
from msgspec import Struct

from trialsieve.common.errors import InputError, OnError, stop
from trialsieve.common.parallel import batched
from trialsieve.matching.batch import pools
from trialsieve.patients.model import Patient
from trialsieve.patients.record import Record

if TYPE_CHECKING:
    from trialsieve.matching.batch.journal import Journal

Result = TypeVar("Result", covariant=True)
Wait = Callable[[], list[bytes]]
"""Waits for a task, and gives a packed `_Done` for each of its records."""

_TASKS_WORTH_A_PROCESS = 2


class Job(Protocol[Result]):
    """It is pickled for the workers. Its results must survive msgpack."""

    @property
    def result_type(self) -> type[Result]: ...

    @property
    def patients_per_task(self) -> int:
        """About half a second's work."""

    @property
    def identity(self) -> bytes:
        """Stands for all that a result depends on, other than the record and the date."""

    def __call__(self, patient: Patient) -> Result: ...


@dataclass(frozen=True)
class Batch:
    """How to run. None of it changes the results."""

    workers: int | None = 1
    """None for all cores."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to which the records are sent."""
    journal: "Journal | None" = None
    on_error: OnError = stop
    on_warning: Callable[[str], None] = lambda warning: None
    """Told once of each fault in the files that did not stop a record from being read."""
    advance: Callable[[int], None] = lambda records: None


class _Done(Struct, array_like=True):
    result: bytes = b""
    warnings: tuple[str, ...] = ()
    error: tuple[str, str] | None = None


def run_batch(
    job: Job[Result], records: Iterable[Record], as_of: date, batch: Batch
) -> Iterator[Result]:
    """A result for each good record, in order. Records are read only a little ahead."""
    decode = msgspec.msgpack.Decoder(job.result_type).decode
    told: set[str] = set()
    for packed in _packed_outcomes(job, records, as_of, batch):
        done = msgspec.msgpack.decode(packed, type=_Done)
        batch.advance(1)
        for warning in done.warnings:
            if warning not in told:
                told.add(warning)
                batch.on_warning(warning)
        if done.error:
            batch.on_error(InputError(*done.error))
        else:
            yield decode(done.result)


def _packed_outcomes(
    job: Job[object], records: Iterable[Record], as_of: date, batch: Batch
) -> Iterator[bytes]:
    tasks = batched(records, job.patients_per_task)
    head = list(islice(tasks, _TASKS_WORTH_A_PROCESS * (batch.workers or os.cpu_count() or 1)))
    start: Callable[[pools.Pool, list[Record]], Wait] = partial(_start, job, as_of)
    if batch.journal and len(head) > 1:  # With one task there is no progress to keep.
        start = partial(_start_unless_held, start, batch.journal, _key_maker(job, as_of))
    with _pool_for(batch, len(head)) as pool:
        waiting: deque[Wait] = deque()
        for task in chain(head, tasks):
            waiting.append(start(pool, task))
            if len(waiting) > pool.room:
                yield from waiting.popleft()()
        while waiting:
            yield from waiting.popleft()()


def _start(job: Job[object], as_of: date, pool: pools.Pool, task: list[Record]) -> Wait:
    return pool.start(partial(_work, job, task, as_of))


def _start_unless_held(
    start: Callable[[pools.Pool, list[Record]], Wait],
    journal: "Journal",
    key_of: Callable[[Record], bytes],
    pool: pools.Pool,
    task: list[Record],
) -> Wait:
    """Starts only the records that the journal lacks, and adds their results to it."""
    keys = list(map(key_of, task))
    held = {key: done for key in keys if (done := journal.get(key))}
    due = {key: record for key, record in zip(keys, task, strict=True) if key not in held}
    wait = start(pool, list(due.values())) if due else list

    def finish() -> list[bytes]:
        fresh = dict(zip(due, wait(), strict=True))
        journal.add(fresh)
        return [held.get(key) or fresh[key] for key in keys]

    return finish


def _pool_for(batch: Batch, tasks: int) -> AbstractContextManager[pools.Pool]:
    if batch.scheduler:
        return pools.cluster(batch.scheduler)
    count = ceil(tasks / _TASKS_WORTH_A_PROCESS)
    if count > 1 and not batch.workers:
        from joblib import cpu_count  # It knows the limits of a container.

        count = min(count, cpu_count())
    return pools.processes(count) if count > 1 else pools.this_process()


def _key_maker(job: Job[object], as_of: date) -> Callable[[Record], bytes]:
    from importlib.metadata import version

    run = blake2b(msgspec.msgpack.encode((version("trialsieve"), job.identity, as_of))).digest()
    return lambda record: blake2b(ascii(msgspec.to_builtins(record)).encode(), key=run).digest()


def _work(job: Job[object], records: Sequence[Record], as_of: date) -> list[bytes]:
    """What a worker runs, on any machine."""
    return [msgspec.msgpack.encode(_attempt(job, record, as_of)) for record in records]


def _attempt(job: Job[object], record: Record, as_of: date) -> _Done:
    try:
        patient = record.read(as_of)
        return _Done(msgspec.msgpack.encode(job(patient)), patient.warnings)
    except InputError as error:
        return _failed(error.source, error.reason)
    except UnicodeEncodeError:
        return _failed(record.id, "has a file name or text that is not valid Unicode")
    except (ArithmeticError, LookupError, RecursionError, ValueError) as fault:
        # One odd record must not cost the rest. The fault's own message may quote it.
        return _failed(record.id, f"could not be processed ({type(fault).__name__})")


def _failed(name: str, reason: str) -> _Done:
    return _Done(error=(name.encode(errors="backslashreplace").decode(), reason))
