"""Building an index, and taking in a day's changes."""

import json
from datetime import date, timedelta
from pathlib import Path

from benchmarks.speed.bench import Bench, bytes_in, replacing
from benchmarks.speed.corpus import DAILY_CHANGES, corpus, days_changes
from benchmarks.timing import TRIALSIEVE, Usage, megabytes, run
from tests.registry.server import id_of, running
from trialsieve import Index
from trialsieve.index.writer import update_index
from trialsieve.registry.scope import Scope
from trialsieve.registry.state import State

_DAY = date(2030, 1, 2)
"""Later than any record's update, so that every change is taken."""


def make_corpus(bench: Bench) -> None:
    bench.row("Records, zipped", megabytes(bytes_in(corpus(bench.size))))


def time_build(bench: Bench) -> Usage:
    files = corpus(bench.size)
    with replacing(bench.index_folder) as folder:
        used = run(*TRIALSIEVE, "index", files, "--index", folder)
    rate = len(Index.open(bench.index())) / used.seconds
    disk = megabytes(bytes_in(bench.index()))
    bench.row("`index`", f"{rate:,.0f} trials/s: {used}; {disk} on disk")
    return used


def time_changes(bench: Bench) -> None:
    studies = list(days_changes(bench.size, _DAY))
    file = bench.scratch / "changes.jsonl"
    file.write_text("\n".join(map(json.dumps, studies)), "utf-8")
    folder = bench.index_to_change()
    bench.command(
        f"`index`, {DAILY_CHANGES:,} changes", "index", file, "--index", folder, once=True
    )
    _confirm(folder, studies)

    folder = bench.index_to_change()
    synced_yesterday = State(scope=Scope(everything=True), synced=_DAY - timedelta(days=1))
    update_index(folder, notes=synced_yesterday.to_notes)
    with running() as registry:
        registry.publish(*studies, date=str(_DAY))
        options = ("--index", folder, "--base-url", registry.url)
        bench.command(f"`sync`, {DAILY_CHANGES:,} changes", "sync", *options, once=True)
    _confirm(folder, studies)


def _confirm(folder: Path, studies: list[dict]) -> None:
    index = Index.open(folder)
    if any(index.trial(id_of(study)).updated != _DAY for study in studies[::20]):
        raise RuntimeError("a change did not reach the index")
