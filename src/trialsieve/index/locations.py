"""Where a trial can be joined, in the form that the place filters search."""

import numpy as np

from trialsieve.places.geocoding import locate
from trialsieve.places.names import country_code
from trialsieve.trials.model import Site, Trial

VERSION = 2
"""Raise it when this module or the gazetteer changes."""
POINT = np.dtype([("latitude", "<f4"), ("longitude", "<f4"), ("country", "S4")])

_NOWHERE_KNOWN = (Site(),)


def country_key(code: str) -> str:
    """With no code: the trial has no site, or one whose country is not known."""
    return f"country:{code}"


def unplaced_key(code: str) -> str:
    """A site in this country that could not be put on the map."""
    return f"unplaced:{code}"


def site_country(site: Site) -> str:
    place = None if site.country else locate(site)
    return place.country if place else country_code(site.country)


def location_keys(trial: Trial) -> list[str]:
    """Exact search keys, such as `country:FR`."""
    keys = set()
    for site in trial.possible_sites or _NOWHERE_KNOWN:
        keys.add(country_key(code := site_country(site)))
        if locate(site) is None:
            keys.add(unplaced_key(code))
    return sorted(keys)


def site_points(trial: Trial) -> bytes:
    """Stored as the blob `sites`."""
    points = {
        (place.latitude, place.longitude, site_country(site))
        for site in trial.possible_sites
        if (place := locate(site))
    }
    return np.array(sorted(points), POINT).tobytes()
