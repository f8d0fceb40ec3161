"""From an address, or from what a user types, to a point. It never goes online."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Protocol

from msgspec.structs import replace

from trialsieve.common.errors import TrialsieveError
from trialsieve.places import names
from trialsieve.places.distance import Place, distances_km
from trialsieve.places.gazetteer import Town, towns_named

MAX_PLACE_LENGTH = 200

_SAME_AREA_KM = 40
_LEAD_IN_A_COUNTRY = 5
_LEAD_OVER_A_TOWN = 10
_LEAD_OVER_A_CITY = 20
_CITY = 100_000
_CAPITAL = 50_000
_CHOICES_SHOWN = 8
_ZIP = re.compile(r"(?<![\d-])(\d{5})(?:-?\d{4})?(?!\d)")
_DEGREES = r"([-+]?\d{1,3}(?:\.\d+)?) ?°? ?"
_COORDINATES = re.compile(rf"\(?{_DEGREES}([ns]?) ?[,; ] ?{_DEGREES}([ew]?)\)?")
_POSTAL_EXTRAS = re.compile(r"\b(?:cedex\b.*|\w*\d\w*)|\b(?:si|shi|city|gun)$")


class Address(Protocol):
    """A trial's site, or a patient's home."""

    @property
    def city(self) -> str: ...
    @property
    def state(self) -> str: ...
    @property
    def postcode(self) -> str: ...
    @property
    def country(self) -> str: ...
    @property
    def latitude(self) -> float | None: ...
    @property
    def longitude(self) -> float | None: ...


def locate(address: Address) -> Place | None:
    """None where it is unknown or in doubt: a wrong point would hide a trial."""
    latitude, longitude = address.latitude, address.longitude
    # Exports write 0, 0 for a point that they lack.
    if latitude is not None and longitude is not None and (latitude or longitude):
        return Place(latitude, longitude, country=names.country_code(address.country))
    return _geocode(address.city, address.state, address.postcode, address.country)


def find_place(text: str) -> Place:
    """Coordinates, a US postcode, or a town with any of its state and country."""
    text = " ".join(text.replace("−", "-").split())
    if len(text) > MAX_PLACE_LENGTH:
        raise TrialsieveError(f"a place may have at most {MAX_PLACE_LENGTH} characters")
    if found := _COORDINATES.fullmatch(text.lower()):
        return _coordinates(found)
    postcode = _ZIP.search(text)
    town = _ZIP.sub("", text).strip(" ,")
    towns = _towns_in(town)
    if postcode and (place := _postcode_place(postcode[1], town, towns)):
        return replace(place, name=f"postcode {postcode[1]}")
    if not towns:
        raise TrialsieveError(
            f"the place {text!r} is not known: give a town ('Lyon, France'), "
            "a US postcode, or coordinates ('45.75,4.85')"
        )
    name, choices = towns[0][0], [town for _, town in towns]
    if rivals := _rivals(choices, _LEAD_OVER_A_TOWN, _LEAD_OVER_A_CITY):
        raise TrialsieveError(f"{text!r} may be several places: {_list(name, choices[0], rivals)}")
    return replace(choices[0].place, name=_label(name, choices[0]))


@lru_cache(maxsize=200_000)
def _geocode(city: str, state: str, postcode: str, country_name: str) -> Place | None:
    country = names.country_code(country_name)
    if country_name and not country:
        return None
    regions = {
        (r.country, r.code) for r in names.regions_named(state) if country in ("", r.country)
    }

    def fitting(name: str) -> list[Town]:
        towns = [town for town in towns_named(name) if country in ("", town.place.country)]
        return [t for t in towns if not regions or (t.place.country, t.region) in regions]

    city = state if state and city.endswith("-ku") else city[:MAX_PLACE_LENGTH]  # A city's ward.
    towns = next(filter(None, map(fitting, _spellings(city))), [])
    for area in fitting(found[1]) if (found := _ZIP.match(postcode)) else ():
        # Postcodes get mistyped, and other countries have five-digit ones too.
        if _is_near_any(area, towns) if towns else country or regions or not city:
            return area.place
    if not towns and not country and not state:
        towns = [town for _, town in _towns_in(city)]
    leads = (_LEAD_IN_A_COUNTRY,) * 2 if country else (_LEAD_OVER_A_TOWN, _LEAD_OVER_A_CITY)
    return towns[0].place if towns and not _rivals(towns, *leads) else None


def _spellings(city: str) -> Iterator[str]:
    """The name as given, then `lyon` for "Lyon Cedex 08" and `suwon` for "Suwon-si, Gyeonggi"."""
    for name in (city, re.split(r"[,/(;]| - ", city)[0]):
        plain = _POSTAL_EXTRAS.sub("", names.fold(name)).strip()
        yield from (name, plain, plain.replace(" ", ""))


def _towns_in(text: str) -> list[tuple[str, Town]]:
    """The longest town name that the text starts with, and that the rest of it agrees with."""
    words = text.replace(",", " ").split()
    for length in range(len(words), 0, -1):
        name, rest = " ".join(words[:length]), words[length:]
        towns = [town for town in towns_named(name) if _is_in(town, rest)]
        if not rest and (names.regions_named(name) or names.country_code(name)):
            # "California" is a state, not the village of that name.
            towns = [town for town in towns if town.weight >= _CAPITAL]
        if towns:
            return [(name, town) for town in towns]
    parts = text.split(",")
    # The regions of most countries are not listed, so "Munich, Bavaria, Germany" goes without.
    unlisted = len(parts) == 3 and not names.has_regions(names.country_code(parts[2]))
    return _towns_in(f"{parts[0]},{parts[2]}") if unlisted else []


def _is_in(town: Town, words: list[str]) -> bool:
    """Whether the words are the town's region, its country, or both."""
    for cut in range(len(words) + 1):
        region, country = " ".join(words[:cut]), " ".join(words[cut:])
        regions = {(r.country, r.code) for r in names.regions_named(region)}
        if (not region or (town.place.country, town.region) in regions) and (
            not country or names.country_code(country) == town.place.country
        ):
            return True
    return False


def _postcode_place(postcode: str, rest: str, towns: list[tuple[str, Town]]) -> Place | None:
    for area in towns_named(postcode):
        in_state = any(r.code == area.region for r in names.regions_named(rest.rpartition(" ")[2]))
        if _is_in(area, rest.replace(",", " ").split()) or in_state:
            return area.place
        if _is_near_any(area, [town for _, town in towns]):
            return area.place
    return None


def _is_near_any(town: Town, others: list[Town]) -> bool:
    return any(
        distances_km(town.place, other.place.latitude, other.place.longitude) < _SAME_AREA_KM
        for other in others
    )


def _rivals(towns: list[Town], lead_over_town: int, lead_over_city: int) -> list[Town]:
    """The others that the name may mean: those elsewhere that are not far smaller."""
    distinct = towns[:1]
    for town in towns[1:]:
        lead = lead_over_city if town.weight > _CITY else lead_over_town
        if town.weight * lead >= towns[0].weight and not _is_near_any(town, distinct):
            distinct.append(town)
    return distinct[1:]


def _label(name: str, town: Town) -> str:
    region = names.region_label(town.place.country, town.region)
    parts = (
        name.title() if name.islower() else name,
        region,
        names.country(town.place.country).names[0],
    )
    return ", ".join(filter(None, parts))


def _list(name: str, best: Town, rivals: list[Town]) -> str:
    """Each choice can be typed back: by its name, or by its coordinates if names collide."""
    towns = [best, *rivals]
    labels = [_label(name, town) for town in towns]
    choices = [
        f"'{label}'"
        if labels.count(label) == 1
        else f"'{town.place.latitude:.2f},{town.place.longitude:.2f}' ({label})"
        for label, town in zip(labels, towns[:_CHOICES_SHOWN], strict=False)
    ]
    more = f"; and {len(towns) - _CHOICES_SHOWN} smaller" if len(towns) > _CHOICES_SHOWN else ""
    return "; ".join(choices) + more


def _coordinates(found: re.Match[str]) -> Place:
    latitude = -abs(float(found[1])) if found[2] == "s" else float(found[1])
    longitude = -abs(float(found[3])) if found[4] == "w" else float(found[3])
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise TrialsieveError("give the latitude (-90 to 90), then the longitude (-180 to 180)")
    return Place(latitude, longitude, f"{latitude:g}, {longitude:g}")
