from datetime import date

import pytest

from trialsieve.common.errors import TrialsieveError
from trialsieve.index.analysis import analyse
from trialsieve.matching.filter_text import parse_filters
from trialsieve.matching.filters import Filters, apply_filters, missing_from_index
from trialsieve.matching.sites import nearest_site
from trialsieve.patients.model import Address, Patient
from trialsieve.search.collection import Collection
from trialsieve.search.segment import Segment
from trialsieve.trials.model import Contact, Phase, Site, Status, StudyType, Trial

NOWHERE = Patient(id="a", as_of=date(2027, 1, 2), text="")
IN_DETROIT = Patient(id="b", as_of=NOWHERE.as_of, text="", address=Address(postcode="48201"))
WINDSOR = Site("Example", "Windsor", "Ontario", country="Canada")
CHICAGO = Site("Sample", "Chicago", "Illinois", country="United States")


def detroit(status):
    return Site("Mock", "Detroit", "MI", country="US", status=status)


def trial(name, *sites, status=Status.RECRUITING, **more):
    return Trial(name, status=status, sites=sites, **more)


@pytest.fixture(scope="module")
def trials():
    documents = [
        analyse(one)
        for one in (
            trial("no-site"),
            trial("windsor", WINDSOR, phases=(Phase.ONE, Phase.TWO)),
            trial("chicago", CHICAGO, study_type=StudyType.OBSERVATIONAL),
            trial("left-detroit", detroit(Status.COMPLETED), CHICAGO),
            trial("unplaced-us", Site(city="Xyzzy", country="United States")),
            trial("unplaced-japan", Site(city="Xyzzy", country="Japan")),
            trial("ENDED", detroit(None), status=Status.TERMINATED),
            trial("soon", detroit(None), status=Status.NOT_YET_RECRUITING),
        )
    ]
    return Collection([Segment.build(documents[at : at + 3]) for at in (0, 3, 6)])


def kept(trials, patient=NOWHERE, any_status=False, **typed):
    allowed, _ = apply_filters(trials, patient, parse_filters(**typed), any_status)
    return {name.decode() for name in trials.ids[allowed]}


def test_distance_crosses_borders_skips_closed_sites_and_keeps_unknown_ones(trials):
    near = {"no-site", "windsor", "unplaced-us", "soon"}
    assert kept(trials, near="Detroit", within="50km") == near
    assert kept(trials, IN_DETROIT, within="50km") == near
    assert kept(trials, IN_DETROIT, True, within="50km") == near | {"ENDED"}


def test_miles_are_longer_than_kilometres(trials):
    assert "chicago" not in kept(trials, near="Detroit", within="300km")
    assert "chicago" in kept(trials, near="Detroit", within="300mi")


def test_a_place_alone_removes_nothing(trials):
    assert kept(trials, near="Detroit") == kept(trials)


def test_a_distance_needs_somewhere_to_start_from(trials):
    with pytest.raises(TrialsieveError, match="--near"):
        kept(trials, within="50km")


def test_a_country_is_matched_under_any_name(trials):
    expected = {"no-site", "chicago", "left-detroit", "unplaced-us", "soon"}
    assert kept(trials, countries=["US"]) == kept(trials, countries=["united states"]) == expected
    assert kept(trials, countries=["JP, Canada"]) == {"no-site", "windsor", "unplaced-japan"}


def test_phase_type_status_and_portfolio(trials):
    assert kept(trials, phases=["II,3"]) == {"windsor"}
    assert kept(trials, study_types=["Observational"]) == {"chicago"}
    assert kept(trials, statuses=["Active, not recruiting, not-yet-recruiting"]) == {"soon"}
    assert kept(trials, statuses=["closed"]) == {"ENDED"}
    assert kept(trials, any_status=True, ids=["ended", "soon", "soonest"]) == {"ENDED", "soon"}
    assert missing_from_index(trials, ["ended", "soon", "soonest"]) == ["soonest"]


def test_each_filter_counts_what_it_removed(trials):
    filters = parse_filters(countries=["US"], within="50km")
    _, removed = apply_filters(trials, IN_DETROIT, filters, False)
    assert removed == {"status": 1, "country": 2, "distance": 2}


@pytest.mark.parametrize("name", ["countries", "phases", "study_types", "statuses"])
def test_an_unknown_value_is_refused(name):
    with pytest.raises(TrialsieveError, match="'xyzzy' is not a"):
        parse_filters(**{name: ["xyzzy"]})


def test_the_nearest_site_is_one_that_recruits_even_across_a_border():
    sites = CHICAGO, detroit(Status.NOT_YET_RECRUITING), detroit(Status.SUSPENDED), WINDSOR
    nearest = nearest_site(trial("a", *sites), IN_DETROIT, parse_filters())
    assert (nearest.site, nearest.status) == (WINDSOR, Status.RECRUITING)
    assert nearest.distance_km < 10


def test_the_site_shown_is_one_that_the_filters_allow():
    both = trial("a", WINDSOR, CHICAGO)
    assert nearest_site(both, IN_DETROIT, parse_filters(countries=["US"])).site == CHICAGO
    soon = trial("b", CHICAGO, detroit(Status.NOT_YET_RECRUITING))
    label = nearest_site(soon, IN_DETROIT, parse_filters(within="50km")).label
    assert label == "Mock, Detroit, MI, US (2 km; not yet recruiting)"


@pytest.mark.parametrize("status", [Status.NOT_YET_RECRUITING, Status.COMPLETED])
def test_no_site_recruits_unless_its_trial_does(status):
    one = trial("a", detroit(Status.RECRUITING), status=status)
    assert nearest_site(one, NOWHERE, parse_filters()).status is status


def test_the_contact_is_one_that_can_be_reached():
    site = Site(city="Detroit", contacts=(Contact("Investigator"),))
    one = trial("a", site, contacts=(Contact("Desk", "555-0100"),))
    assert nearest_site(one, NOWHERE, parse_filters()).contact_line == "Desk, 555-0100"


@pytest.mark.parametrize(("country", "kept"), [("US", False), ("Canada", True)])
def test_one_site_must_be_both_near_and_in_the_country(country, kept):
    trials = Collection.in_memory([analyse(trial("both", WINDSOR, CHICAGO))])
    filters = parse_filters(within="50km", countries=[country])
    assert apply_filters(trials, IN_DETROIT, filters, False)[0].tolist() == [kept]


def test_a_program_may_name_values_in_plain_text_but_only_in_a_list(trials):
    allowed, _ = apply_filters(trials, NOWHERE, Filters(statuses=["terminated"]), False)
    assert trials.ids[allowed].tolist() == [b"ENDED"]
    with pytest.raises(TypeError, match="ids takes a list"):
        Filters(ids="ENDED")
