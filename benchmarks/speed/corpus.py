"""A registry of any size: the real whole records, repeated under new IDs."""

import json
import random
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from functools import cache, partial
from itertools import cycle
from pathlib import Path

from benchmarks.data import registry
from benchmarks.speed.bench import HOME, SPAWN, replacing
from trialsieve.common.files import Source, find_sources

FULL_SET = 23_276
DAILY_CHANGES = 1500

_NEW_IN_A_DAY = 300


def corpus(size: int) -> Path:
    """A zip for each cycle through the records, so that a trial's copies lie a cycle apart."""
    folder = HOME / f"corpus-{size}"
    if not folder.exists():
        registry("full")  # Unpacked here, and not by every worker at once.
        with replacing(folder) as new, ProcessPoolExecutor(mp_context=SPAWN) as workers:
            list(workers.map(partial(_write_cycle, new, size), range(0, size, FULL_SET)))
    return folder


def trial_id(number: int) -> str:
    """The first cycle keeps the real IDs. The others' are above any in the registry."""
    return _originals()[number].path.stem if number < FULL_SET else f"NCT{10**7 + number}"


def one_copy_of_each(size: int) -> frozenset[str]:
    """IDs of distinct trials, from all over the index."""
    chance = random.Random(0)
    copies = (range(first, size, FULL_SET) for first in range(min(size, FULL_SET)))
    return frozenset(trial_id(chance.choice(numbers)) for numbers in copies)


def days_changes(size: int, day: date) -> Iterator[dict]:
    """Real API v2 records, dated `day`, under IDs from all over the index and some new ones."""
    held = random.Random(0).sample(range(size), min(size, DAILY_CHANGES - _NEW_IN_A_DAY))
    numbers = [*held, *range(size, size + DAILY_CHANGES - len(held))]
    records = (source for source in _originals() if source.suffix == ".json")
    for number, source in zip(numbers, cycle(records)):
        study = json.loads(source.read_bytes())
        protocol = study["protocolSection"]
        protocol["identificationModule"]["nctId"] = trial_id(number)
        protocol.setdefault("statusModule", {})["lastUpdatePostDateStruct"] = {"date": str(day)}
        yield study


@cache
def _originals() -> list[Source]:
    """One file for each trial, shuffled, so that any part of a cycle is a fair sample."""
    sources = list({s.path.stem: s for s in find_sources([registry("full")])}.values())
    random.Random(0).shuffle(sources)
    return sources


def _write_cycle(folder: Path, size: int, start: int) -> None:
    path = folder / f"{start:08}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, source in zip(range(start, size), _originals(), strict=False):
            name = trial_id(number)
            content = source.read_bytes().replace(source.path.stem.encode(), name.encode())
            archive.writestr(name + source.suffix, content)
