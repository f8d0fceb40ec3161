"""bm25s on the same files and notes. It ranks by words alone, and screens nothing."""

import resource
import time

from benchmarks.peer import Peer
from benchmarks.speed import patients
from benchmarks.speed.bench import Bench
from benchmarks.speed.corpus import corpus
from benchmarks.timing import Usage, seconds, spread
from trialsieve import read_trials


def time_peer(bench: Bench) -> None:
    files = corpus(bench.size)
    start, cpu_before = time.perf_counter(), time.process_time()
    peer = Peer(read_trials(files))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    used = Usage(time.perf_counter() - start, time.process_time() - cpu_before, peak)
    bench.row("bm25s, read and index", f"{len(peer) / used.seconds:,.0f} trials/s: {used}")
    notes = patients.topic_notes()[: bench.most_notes]
    bench.row("bm25s, query", spread(seconds(peer.search, note) for note in notes))
