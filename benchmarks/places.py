"""Geocoding against the registry's own coordinates, and the filters at the registry's size."""

import statistics
from datetime import date

import numpy as np
from msgspec.structs import replace

from benchmarks.data import registry
from benchmarks.timing import cpu_seconds
from trialsieve.index.columns import bits
from trialsieve.index.locations import location_keys, site_points
from trialsieve.matching.filter_text import parse_filters
from trialsieve.matching.filters import apply_filters
from trialsieve.patients.model import Patient
from trialsieve.places.distance import distances_km
from trialsieve.places.geocoding import find_place, locate
from trialsieve.search.collection import Collection
from trialsieve.search.segment import Document, Segment
from trialsieve.search.terms import terms_of_keys
from trialsieve.trials.model import Site, Status, Trial
from trialsieve.trials.reading import read_trials

SEGMENTS, TRIALS_A_SEGMENT, SITES_A_TRIAL = 20, 30_000, 5


def measure_geocoding(sites: list[Site]) -> None:
    bare = [replace(site, latitude=None, longitude=None) for site in sites]
    for label in ("first pass", "cached"):
        each = cpu_seconds(list, map(locate, bare)) / len(bare)
        print(f"geocoding, {label}: {each * 1e6:.1f} µs a site")
    errors = [
        distances_km(place, site.latitude, site.longitude)
        for place, site in zip(map(locate, bare), sites, strict=True)
        if place
    ]
    print(f"{len(sites):,} sites: {len(errors) / len(sites):.1%} placed")
    print(f"of those, within 50 km of the registry's point: {np.mean(np.less(errors, 50)):.1%}")


def large_collection(sites: list[Site]) -> Collection:
    """Real sites, dealt at random to invented trials."""
    documents = []
    for picks in np.random.default_rng(0).integers(
        len(sites), size=(TRIALS_A_SEGMENT, SITES_A_TRIAL)
    ):
        trial = Trial("", sites=tuple(sites[at] for at in picks))
        terms = terms_of_keys(location_keys(trial))
        columns = {"status": np.array(bits([Status.RECRUITING]), np.uint16)}
        documents.append(
            Document("", terms, np.ones(len(terms)), columns, {"sites": site_points(trial)})
        )
    arrays = Segment.build(documents).arrays
    names = np.array([f"T{n:010}" for n in range(SEGMENTS * TRIALS_A_SEGMENT)], "S")
    return Collection(
        [
            Segment({name: array.copy() for name, array in arrays.items()} | {"ids": ids})
            for ids in np.split(names, SEGMENTS)
        ]
    )


def measure_filters(trials: Collection) -> None:
    patient = Patient(id="", as_of=date.today(), text="")
    print(f"filters on {len(trials):,} trials with {len(trials) * SITES_A_TRIAL:,} sites")
    for label, filters in {
        "within 100 km": parse_filters(near="Boston", within="100km"),
        "within 1,000 km": parse_filters(near="Boston", within="1000km"),
        "country": parse_filters(countries=["US"]),
        "portfolio of 500": parse_filters(ids=[f"T{n * 1000:010}" for n in range(500)]),
    }.items():
        times = [cpu_seconds(apply_filters, trials, patient, filters, False) for _ in range(7)]
        print(f"  {label}: {statistics.median(times) * 1000:.0f} ms")


def main() -> None:
    print(f"first look-up: {cpu_seconds(find_place, 'Boston, MA') * 1000:.0f} ms")
    trials = read_trials(registry("full") / "api-v2.zip")
    sites = [site for trial in trials for site in trial.sites if site.latitude is not None]
    measure_geocoding(sites)
    measure_filters(large_collection(sites))


if __name__ == "__main__":
    main()
