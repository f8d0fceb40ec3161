"""The patients that are timed: short notes, a 100-page record and a large FHIR bundle."""

import gzip
import json
from itertools import cycle
from pathlib import Path

from benchmarks.data import DATA, IDEAL_CANDIDATES, TREC
from trialsieve.patients.reading import find_records

TOPICS_2021 = TREC / "ct" / "topics2021.xml"
WARM_UP = "58-year-old man with type 2 diabetes on metformin. HbA1c 8.1%. No history of stroke."
NEAR, WITHIN = "Boston, MA", "500km"

_PAGE_CHARACTERS = 3000
_BUNDLE_BYTES = 5_000_000


def topic_notes() -> list[str]:
    """Of TREC 2021 and SIGIR 2016."""
    files = (TOPICS_2021, TREC / "sigir2016" / "topics-2014_2015-description.topics")
    return [record.entries[0].text for file in files for record in find_records(file)]


def ideal_notes() -> list[str]:
    return [json.loads(line)["note"] for line in IDEAL_CANDIDATES.read_text("utf-8").splitlines()]


def mixed_notes(most: int | None, every: int = 4) -> list[str]:
    return [*topic_notes(), *ideal_notes()][::every][:most]


def write_notes(folder: Path, notes: list[str]) -> list[Path]:
    """Numbered from 1, as topics are."""
    folder.mkdir()
    files = [folder / f"{number}.txt" for number in range(1, len(notes) + 1)]
    for file, note in zip(files, notes, strict=True):
        file.write_text(note, "utf-8")
    return files


def write_large_records(folder: Path) -> dict[str, Path]:
    """By what to call each in the table."""
    record, bundle = folder / "record.txt", folder / "bundle.json"
    record.write_text(long_record(pages=100), "utf-8")
    bundle.write_text(large_bundle(), "utf-8")
    return {"a 100-page record": record, "a 5 MB FHIR bundle": bundle}


def long_record(pages: int) -> str:
    """Visit notes and case reports end to end. A real record repeats more, and names less."""
    visits = sorted((DATA / "patients" / "notes_aci").iterdir())
    notes = [*(visit.read_text("utf-8") for visit in visits), *topic_notes(), *ideal_notes()]
    return "\n\n".join(notes * 2)[: pages * _PAGE_CHARACTERS]


def large_bundle() -> str:
    """A Synthea record, with its resources repeated under new IDs."""
    sample = min((DATA / "patients" / "fhir_synthea").iterdir())
    bundle = json.loads(gzip.decompress(sample.read_bytes()))
    others = [e["resource"] for e in bundle["entry"] if e["resource"]["resourceType"] != "Patient"]
    size, resources = len(json.dumps(bundle)), cycle(others)
    while size < _BUNDLE_BYTES:
        entry = {"resource": next(resources) | {"id": str(len(bundle["entry"]))}}
        bundle["entry"].append(entry)
        size += len(json.dumps(entry))
    return json.dumps(bundle)
