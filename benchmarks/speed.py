"""Indexing and matching the full set, beside bm25s. Run it on a quiet machine.

With `--keep`, the index of an earlier run is used and only matching is timed.
"""

import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from msgspec.structs import replace

from benchmarks.data import CACHE, registry
from benchmarks.peer import Peer
from training.judged import POOLS, load_topics
from trialsieve.common.parallel import batched, map_in_parallel
from trialsieve.index.analysis import analyse
from trialsieve.matching.api import Index
from trialsieve.matching.settings import Settings
from trialsieve.patients.model import Patient
from trialsieve.search.collection import Collection
from trialsieve.search.segment import Document
from trialsieve.trials.reading import Record, find_records, parse_record, read_trials

INDEX = CACHE / "index-full"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments: object) -> None:
    line = [sys.executable, "-m", "trialsieve", *map(str, arguments)]
    subprocess.run(line, check=True, capture_output=True)


def show(name: str, times: Iterable[float]) -> None:
    median, high = np.percentile(list(times), [50, 95]) * 1000
    print(f"{name}: median {median:.0f} ms, 95th percentile {high:.0f} ms", flush=True)


def without_criteria(records: list[Record]) -> list[Document]:
    return [analyse(replace(t, criteria="")) for record in records for t in parse_record(record)]


def index_without_criteria() -> None:
    batches = map_in_parallel(without_criteria, batched(find_records([registry("full")]), 100))
    Collection.in_memory([document for batch in batches for document in batch])


def time_indexing() -> None:
    shutil.rmtree(INDEX, ignore_errors=True)
    taken = seconds(partial(command, "index", registry("full"), "--index", INDEX))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**10
    count, size = len(Index.open(INDEX)), sum(f.stat().st_size for f in INDEX.iterdir()) / 2**20
    print(f"index: {count / taken:.0f} trials/s, {size:.0f} MB; largest process {peak:.0f} MB")
    print(f"without criteria: {count / seconds(index_without_criteria):.0f} trials/s", flush=True)


def time_matching(notes: list[str]) -> None:
    index = Index.open(INDEX)

    def match(note: str, candidates: int = 1000) -> object:
        found = index.match(
            Patient.from_note(note), 20, True, settings=Settings(candidates=candidates)
        )
        return [each.criteria for each in found]

    match(notes[-1])
    show("warm match, 1,000 screened", (seconds(partial(match, note)) for note in notes[:-1]))
    show("warm match, 20 screened", (seconds(partial(match, note, 20)) for note in notes[:-1]))
    (file := CACHE / "note.txt").write_text(notes[0], encoding="utf-8")
    cold = partial(command, "match", file, "--index", INDEX, "--any-status")
    show("cold match command", (seconds(cold) for _ in range(7)))
    show("--help", (seconds(partial(command, "--help")) for _ in range(7)))


def time_peer(notes: list[str]) -> None:
    start = time.perf_counter()
    peer = Peer(list(read_trials(registry("full"))))
    print(f"bm25s, read and index: {len(peer) / (time.perf_counter() - start):.0f} trials/s")
    show("bm25s query", (seconds(partial(peer.search, note)) for note in notes))


if __name__ == "__main__":
    texts = [topic.patient.text for topic in load_topics() if topic.track in POOLS]
    if "--keep" not in sys.argv:
        time_indexing()
    time_matching(texts)
    time_peer(texts)
