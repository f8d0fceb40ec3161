"""A phrase of a note against a phrase of a criterion, through the finders and the comparisons."""

from datetime import date
from pathlib import Path

import pytest
from msgspec import Struct

from trialsieve.clinical import markers, staging
from trialsieve.clinical.comparing import compare
from trialsieve.clinical.dates import find_times
from trialsieve.clinical.marker_finder import find_markers
from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.windows import find_windows
from trialsieve.common.knowledge import load_table

TODAY = date(2027, 1, 2)


class Case(Struct):
    kind: str
    note: str
    criterion: str
    holds: str


def combined(truths, joins):
    assert truths, "nothing was found in the criterion"
    decisive = "or" in joins
    return decisive if decisive in truths else None if None in truths else not decisive


def values_hold(note, criterion):
    latest = {each.measure: each for each in find_readings(note) if not each.earlier}
    asked = find_readings(criterion)
    truths = [
        compare(have.measure, have.amount, each.amount, normal=have.normal, sex="male").holds
        if (have := latest.get(each.measure))
        else None
        for each in asked
    ]
    return combined(truths, [each.joined for each in asked])


def markers_hold(note, criterion):
    have, asked = [each.marker for each in find_markers(note)], find_markers(criterion)
    truths = [markers.satisfies(have, each.marker).holds for each in asked]
    return combined(truths, [each.joined for each in asked])


def stages_hold(note, criterion):
    have = [each.stage for each in find_stages(note)]
    return combined([staging.satisfies(have, s.stage).holds for s in find_stages(criterion)], [])


def times_hold(note, criterion):
    (asked,), time = find_windows(criterion), find_times(note, TODAY)[-1]
    return asked.window.holds(time.began if asked.window.kind == "lasting" else time.ended, TODAY)


JUDGES = {
    "values": values_hold,
    "scores": values_hold,
    "markers": markers_hold,
    "stages": stages_hold,
    "times": times_hold,
}
CASES = load_table(Path(__file__).with_name("comparisons.tsv"), Case)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.note} / {case.criterion}")
def test_a_note_satisfies_a_criterion_or_not_or_leaves_it_open(case):
    holds = JUDGES[case.kind](Tokens(case.note), Tokens(case.criterion))
    assert {True: "yes", False: "no", None: "unknown"}[holds] == case.holds
