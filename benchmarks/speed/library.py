"""The Python interface, warm."""

import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.speed import patients
from benchmarks.speed.bench import SPAWN, Bench
from benchmarks.speed.corpus import FULL_SET, one_copy_of_each
from benchmarks.timing import duration, seconds, spread
from trialsieve import Filters, Index, Patient, check, read_patients
from trialsieve.matching.filter_text import parse_filters
from trialsieve.matching.filters import apply_filters
from trialsieve.matching.settings import Settings


def time_interface(bench: Bench) -> None:
    most = bench.most_notes
    mixed = patients.mixed_notes(most)
    near = parse_filters(near=patients.NEAR, within=patients.WITHIN)
    ways = {
        "TREC and SIGIR notes": (patients.topic_notes()[:most], {}),
        "ideal candidates": (patients.ideal_notes()[:most], {}),
        "open trials only": (mixed, {"any_status": False}),
        f"within {patients.WITHIN} of {patients.NEAR}": (mixed, {"filters": near}),
        "20 screened": (mixed, {"settings": Settings(candidates=20)}),
    }
    for way, (notes, options) in ways.items():
        bench.row(f"Warm match, {way}", spread(warm_matches(bench.index(), notes, **options)))
    if bench.size > FULL_SET:
        _time_distinct(bench, mixed)
    _time_the_rest(bench, mixed)


def warm_matches(folder: Path, notes: list[str], **options) -> list[float]:
    """Seconds for each note, in a new process, whose memos know none of them."""
    with ProcessPoolExecutor(1, SPAWN) as process:
        return process.submit(_time_matches, folder, notes, options).result()


def _time_matches(folder: Path, notes: list[str], options: dict) -> list[float]:
    index = Index.open(folder)

    def match(note: str) -> None:
        _match(index, Patient.from_note(note), **options)

    match(patients.WARM_UP)
    return [seconds(match, note) for note in notes]


def _match(index: Index, patient: Patient, any_status: bool = True, **options) -> list:
    """With the evidence, which is built only when it is asked for."""
    return [match.criteria for match in index.match(patient, 20, any_status, **options)]


def _time_distinct(bench: Bench, notes: list[str]) -> None:
    """Copies of a trial share their tests, so a thousand distinct trials take longer to screen."""
    portfolio = Filters(ids=one_copy_of_each(bench.size))
    trials, anyone = Index.open(bench.index()).store.collection, Patient.from_note(patients.WARM_UP)
    filtering = min(seconds(apply_filters, trials, anyone, portfolio, True) for _ in range(5))
    times = warm_matches(bench.index(), notes, filters=portfolio)
    result = spread(taken - filtering for taken in times)
    less = f"after taking off {duration(filtering)} for the portfolio filter"
    bench.row("Warm match, one copy of each trial", f"{result}, {less}")


def _time_the_rest(bench: Bench, notes: list[str]) -> None:
    bench.row("`Index.open`", duration(seconds(Index.open, bench.index())))
    index = Index.open(bench.index())
    ids = [match.trial.id for match in index.match(Patient.from_note(patients.WARM_UP), 50, True)]
    bench.row("`Index.trial`", spread(seconds(index.trial, name) for name in ids))
    bench.row("`Patient.from_note`", spread(seconds(Patient.from_note, note) for note in notes))
    pairs = zip(map(Patient.from_note, notes), map(index.trial, ids), strict=False)
    bench.row("`check`, warm", spread(seconds(check, *pair) for pair in pairs))
    for name, file in patients.write_large_records(bench.scratch).items():
        start = time.perf_counter()
        [patient] = read_patients(file)
        reading, matching = time.perf_counter() - start, seconds(_match, index, patient)
        bench.row(f"Warm match, {name}", f"{duration(reading)} to read, then {duration(matching)}")
