import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.common.errors import TrialsieveError
from trialsieve.places.distance import Place, distances_km, parse_distance_km, points_within
from trialsieve.places.geocoding import find_place, locate
from trialsieve.places.names import country_code
from trialsieve.trials.model import Site

BOSTON, PARIS, BERLIN = (42.36, -71.06), (48.86, 2.35), (52.52, 13.40)
latitudes, longitudes = st.floats(-90, 90, width=32), st.floats(-180, 180, width=32)


@pytest.mark.parametrize(
    ("text", "point"),
    [
        *((text, BOSTON) for text in ("Boston", "boston ma", "Boston, Massachusetts, USA")),
        *((text, BOSTON) for text in ("02115", "02115-1234", "Boston, MA 02115")),
        *((text, BOSTON) for text in ("42.36,-71.06", "42.36°N 71.06°W")),
        ("Paris", PARIS),
        ("Paris, TX", (33.66, -95.56)),
        ("10115 Berlin", BERLIN),
        ("München, Bavaria, Germany", (48.14, 11.58)),
        ("St. Louis, MO", (38.63, -90.20)),
        ("London, CA", (42.98, -81.23)),
    ],
)
def test_places_are_found_as_people_type_them(text, point):
    assert distances_km(find_place(text), *point) < 6


@pytest.mark.parametrize("text", ["Springfield", "Portland", "Cambridge", "Suzhou, China"])
def test_an_ambiguous_place_lists_choices_that_can_be_typed_back(text):
    with pytest.raises(TrialsieveError, match="several places") as error:
        find_place(text)
    choices = re.findall(r"'([^']+)'", str(error.value))[1:]
    assert len({find_place(choice).latitude for choice in choices}) == len(choices) > 1


@pytest.mark.parametrize(
    "text",
    ["California", "Xyzzy", "Boston, France", "Paris, Texsa, US", "99999", "95,10", "a " * 200],
)
def test_what_is_not_a_place_is_refused(text):
    with pytest.raises(TrialsieveError):
        find_place(text)


@pytest.mark.parametrize(
    ("site", "point"),
    [
        (Site(city="Boston", state="Massachusetts", country="United States"), BOSTON),
        (Site(city="Boston", postcode="94110", country="US"), BOSTON),
        (Site(postcode="02115"), BOSTON),
        (Site(city="Boston, MA"), BOSTON),
        (Site(city="Boston", latitude=0, longitude=0), BOSTON),
        (Site(city="PARIS Cedex 13", postcode="75013", country="France"), PARIS),
        (Site(city="Berlin", postcode="10115"), BERLIN),
        (Site(city="Suwon-si", country="Korea, Republic of"), (37.29, 127.01)),
    ],
)
def test_sites_without_coordinates_are_geocoded(site, point):
    assert distances_km(locate(site), *point) < 6


@pytest.mark.parametrize(
    "site",
    [Site(), Site(city="Springfield", country="US"), Site(city="Paris", country="Atlantis")],
)
def test_a_site_in_doubt_is_not_placed(site):
    assert locate(site) is None


def test_a_country_is_the_same_under_any_name():
    assert set(map(country_code, ["US", "usa", "U.S.", "the United States of America"])) == {"US"}
    assert set(map(country_code, ["Turkey (Türkiye)", "Turkiye", "TR"])) == {"TR"}
    assert set(map(country_code, ["Côte d’Ivoire", "Ivory Coast"])) == {"CI"}


@pytest.mark.parametrize(
    ("text", "km"), [("100km", 100), ("50 Miles", 80.4672), ("1,000 km", 1000), ("2,5km", 2.5)]
)
def test_distances_take_kilometres_or_miles(text, km):
    assert parse_distance_km(text) == pytest.approx(km)


@pytest.mark.parametrize("text", ["100", "100m", "-5km", "0km", "far"])
def test_an_unclear_distance_is_refused(text):
    with pytest.raises(TrialsieveError, match="100km or 60mi"):
        parse_distance_km(text)


def test_a_quarter_of_the_equator_measures_the_same_across_the_date_line():
    assert distances_km(Place(0, 135), 0, -135) == pytest.approx(10_007.6, abs=0.1)


@given(latitudes, longitudes, st.integers(1, 21_000), st.lists(st.tuples(latitudes, longitudes)))
def test_the_quick_search_finds_what_measuring_every_point_finds(latitude, longitude, km, points):
    origin, columns = Place(latitude, longitude), np.array(points, np.float32).reshape(-1, 2).T
    measured = np.flatnonzero(distances_km(origin, *columns) <= km)
    assert points_within(origin, km, *columns).tolist() == measured.tolist()
