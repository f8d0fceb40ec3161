"""Filters from what users type, on the command line or in a form."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from trialsieve.common.errors import TrialsieveError
from trialsieve.matching.filters import Filters
from trialsieve.places.distance import parse_distance_km
from trialsieve.places.geocoding import find_place
from trialsieve.places.names import country, split_countries
from trialsieve.trials import typed
from trialsieve.trials.model import OPEN_STATUSES, Status

Value = TypeVar("Value")


def parse_filters(
    *,
    near: str = "",
    within: str = "",
    countries: Iterable[str] = (),
    phases: Iterable[str] = (),
    study_types: Iterable[str] = (),
    statuses: Iterable[str] = (),
    ids: Collection[str] | None = None,
) -> Filters:
    """Each text may hold several values, with commas between them."""
    try:
        return Filters(
            near=find_place(near) if near.strip() else None,
            within_km=parse_distance_km(within) if within.strip() else None,
            countries=tuple(country(name).code for name in split_countries(countries)),
            phases=_each(phases, typed.phases),
            study_types=_each(study_types, lambda text: [typed.study_type(text)]),
            statuses=_each(statuses, _statuses),
            ids=ids,
        )
    except ValueError as fault:
        raise TrialsieveError(str(fault)) from None


def _each(texts: Iterable[str], parse: Callable[[str], Iterable[Value]]) -> tuple[Value, ...]:
    # The registry writes one status with a comma: "Active, not recruiting".
    parts = (part for text in texts for part in re.split(r"(?i)(?<!active),", text))
    return tuple(dict.fromkeys(value for part in parts if part.strip() for value in parse(part)))


def _statuses(text: str) -> list[Status]:
    groups = {"open": OPEN_STATUSES, "closed": set(Status) - OPEN_STATUSES - {Status.UNKNOWN}}
    return sorted(groups.get(text.strip().lower()) or [typed.status(text)])
