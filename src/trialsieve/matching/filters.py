"""Which trials are searched at all. Filters apply before the candidates are chosen."""

from collections.abc import Collection as Values
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec import Struct

from trialsieve.common.errors import InputError
from trialsieve.index.columns import bits
from trialsieve.index.locations import POINT, country_key, unplaced_key
from trialsieve.index.reader import spellings
from trialsieve.patients.model import Patient
from trialsieve.places.distance import Place, points_within
from trialsieve.places.gazetteer import countries_near
from trialsieve.places.geocoding import locate
from trialsieve.places.names import country
from trialsieve.search.collection import Collection, Mask
from trialsieve.search.terms import terms_of_keys
from trialsieve.trials.model import OPEN_STATUSES, Phase, Status, StudyType


class Filters(Struct, frozen=True, kw_only=True):
    """An empty filter lets everything through; without `statuses`, trials must be open."""

    statuses: Values[Status] = ()
    phases: Values[Phase] = ()
    study_types: Values[StudyType] = ()
    ids: Values[str] | None = None
    """A site's portfolio."""
    countries: Values[str] = ()
    """Names or ISO codes."""
    near: Place | None = None
    """Where distances are measured from. None for the address in the patient's record."""
    within_km: float | None = None

    def __post_init__(self) -> None:
        for name in ("statuses", "phases", "study_types", "ids", "countries"):
            if isinstance(getattr(self, name), str):
                raise TypeError(f"{name} takes a list, not one text")

    @property
    def country_codes(self) -> set[str]:
        return {country(name).code for name in self.countries}

    def origin(self, patient: Patient) -> Place | None:
        return self.near or (locate(patient.address) if patient.address else None)


def apply_filters(
    trials: Collection, patient: Patient, filters: Filters, any_status: bool
) -> tuple[Mask, dict[str, int]]:
    """The trials that remain, and how many each filter removed."""
    allowed, removed = trials.live, {}
    for name, passes in _tests(trials, patient, filters, any_status):
        removed[name] = int(np.count_nonzero(allowed & ~passes))
        allowed = allowed & passes
    return allowed, removed


def missing_from_index(trials: Collection, ids: Values[str]) -> list[str]:
    """The IDs of a portfolio that cannot be matched, which the user should be told of."""
    held = {name.decode() for name in trials.ids[_has_id(trials, ids)].tolist()}
    return sorted(name for name in ids if held.isdisjoint(spellings(name)))


def _tests(
    trials: Collection, patient: Patient, filters: Filters, any_status: bool
) -> Iterator[tuple[str, Mask]]:
    if filters.ids is not None:
        yield "portfolio", _has_id(trials, filters.ids)
    if filters.statuses or not any_status:
        statuses = map(Status, filters.statuses or OPEN_STATUSES)
        yield "status", trials.column("status") & bits(statuses) != 0
    if filters.phases:
        yield "phase", trials.column("phases") & bits(map(Phase, filters.phases)) != 0
    if filters.study_types:
        yield (
            "study type",
            trials.column("study_type") & bits(map(StudyType, filters.study_types)) != 0,
        )
    if filters.countries:
        yield "country", _has_key(trials, map(country_key, ("", *filters.country_codes)))
    if filters.within_km is not None:
        origin = filters.origin(patient)
        if origin is None:
            raise InputError(
                patient.id, "has no address that can be placed: give a place with --near"
            )
        yield "distance", _may_be_within(trials, origin, filters.within_km, filters.country_codes)


def _has_id(trials: Collection, ids: Values[str]) -> Mask:
    return trials.has_id(form for name in ids for form in spellings(name))


def _has_key(trials: Collection, keys: Iterable[str]) -> Mask:
    terms = terms_of_keys(keys)
    return trials.score(terms, np.ones(len(terms), np.float32)) > 0


def _may_be_within(trials: Collection, origin: Place, km: float, countries: set[str]) -> Mask:
    """One site must be both near and in one of the countries, if any are given.

    A site that is not on the map counts, unless its whole country is too far.
    """
    in_reach = (code for code in countries_near(origin, km) if code in countries or not countries)
    passes = _has_key(trials, map(unplaced_key, ("", *in_reach)))
    start = 0
    for segment in trials.segments:
        data, edges = segment.blobs("sites")
        points = data.view(POINT)
        near = points_within(origin, km, points["latitude"], points["longitude"])
        if countries:
            near = near[np.isin(points["country"][near], [b"", *map(str.encode, countries)])]
        passes[start + np.searchsorted(edges, near * POINT.itemsize, "right") - 1] = True
        start += len(segment)
    return passes
