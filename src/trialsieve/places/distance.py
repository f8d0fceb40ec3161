"""Points on the Earth, and great-circle distances between them."""

import math
import re

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

from trialsieve.common.errors import TrialsieveError

EARTH_RADIUS_KM = 6371.0088
KM_PER_MILE = 1.609344

_DISTANCE = re.compile(r"(\d{1,3}(?:,\d{3})+|\d{1,6})(?:[.,](\d{1,6}))?\s*([a-z]*)\.?")
_KM_IN = dict.fromkeys(("km", "kms", "kilometer", "kilometers", "kilometre", "kilometres"), 1.0)
_KM_IN |= dict.fromkeys(("mi", "mile", "miles"), KM_PER_MILE)


class Place(Struct, frozen=True):
    latitude: float
    longitude: float
    name: str = ""
    country: str = ""
    """Its ISO code, where known."""


def distances_km(origin: Place, latitudes: ArrayLike, longitudes: ArrayLike) -> NDArray[np.float64]:
    start, end = math.radians(origin.latitude), np.radians(latitudes)
    across = np.radians(longitudes) - math.radians(origin.longitude)
    haversine = (
        np.sin((end - start) / 2) ** 2 + math.cos(start) * np.cos(end) * np.sin(across / 2) ** 2
    )
    km: NDArray[np.float64] = 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1)))
    return km


def points_within(
    origin: Place, km: float, latitudes: NDArray[np.float32], longitudes: NDArray[np.float32]
) -> NDArray[np.intp]:
    """Their positions. Only those in the origin's band of latitude are measured."""
    band = np.flatnonzero(np.abs(latitudes - origin.latitude) <= math.degrees(km / EARTH_RADIUS_KM))
    return band[distances_km(origin, latitudes[band], longitudes[band]) <= km]


def parse_distance_km(text: str) -> float:
    """A bare number is refused, as it may be kilometres or miles."""
    found = _DISTANCE.fullmatch(text.strip().lower())
    if found and found[3] in _KM_IN:
        number = float(f"{found[1].replace(',', '')}.{found[2] or 0}")
        if number > 0:
            return number * _KM_IN[found[3]]
    raise TrialsieveError(f"{text[:40]!r} is not a distance: write it as 100km or 60mi")
