"""What users expect of age bounds, unreadable trials, statuses and places, from file to result."""

import csv
import io
import json
import subprocess
import sys

import pytest


def study(name, status="RECRUITING", criteria="Psoriasis", sites=(), **ages):
    return {
        "protocolSection": {
            "identificationModule": {"nctId": name, "briefTitle": "A study of psoriasis"},
            "statusModule": {"overallStatus": status},
            "conditionsModule": {"conditions": ["Psoriasis"]},
            "eligibilityModule": {"eligibilityCriteria": criteria, **ages},
            "contactsLocationsModule": {"locations": sites},
        }
    }


def site(city, status="RECRUITING", state="New York", country="United States"):
    return {"city": city, "state": state, "country": country, "status": status}


STUDIES = [
    study("no-bound"),
    study("newborns", maximumAge="72 Hours"),
    study("to-65", maximumAge="65 Years"),
    study("odd-minimum", minimumAge="eighty"),
    study("odd-maximum", criteria="Inclusion:\n- Psoriasis\nExclusion:\n- Gout", maximumAge="18"),
    study("odd-criterion", criteria="Zxq frobnic ≥≥ ((("),
    study("no-criteria", criteria=""),
    study("completed", "COMPLETED"),
    study("terminated", "TERMINATED"),
    study("soon", "NOT_YET_RECRUITING", sites=[site("Buffalo")]),
    study("french", sites=[site("Lyon", state="", country="France")]),
    study(
        "border",
        sites=[
            site("Buffalo", "WITHDRAWN"),
            site("Niagara Falls", "NOT_YET_RECRUITING"),
            site("Albany"),
            site("Hamilton", state="Ontario", country="Canada"),
        ],
    ),
]
FILES = {
    "registry.json": json.dumps(STUDIES),
    "own.yaml": "id: derm/7\nconditions: Psoriasis\ninclusion: [Psoriasis]",
    "man.txt": "DOB: 1961-07-01. Man with plaque psoriasis.",
    "day2.txt": "2-day-old boy with psoriasis.",
    "day5.txt": "5-day-old boy with psoriasis.",
}


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trials")
    for name, text in FILES.items():
        (folder / name).write_text(text, "utf-8")

    def run(*arguments):
        command = [sys.executable, "-m", "trialsieve", *arguments, "--index", "index"]
        return subprocess.check_output(command, cwd=folder, encoding="utf-8")

    run("index", "registry.json", "own.yaml")
    return lambda *arguments: run("match", *arguments, "--as-of", "2027-01-02")


@pytest.fixture(scope="module")
def rows(match):
    text = match("man.txt", "day2.txt", "day5.txt", "--near", "Buffalo, NY", "--format", "csv")
    return {(row["patient"], row["trial"]): row for row in csv.DictReader(io.StringIO(text))}


@pytest.mark.parametrize(
    ("patient", "trial", "verdict"),
    [
        ("man", "no-bound", "likely_eligible"),
        ("day2", "no-bound", "likely_eligible"),
        ("day2", "newborns", "likely_eligible"),
        ("day5", "newborns", "ruled_out"),
        ("man", "to-65", "likely_eligible"),
        ("man", "odd-minimum", "needs_information"),
        ("man", "odd-maximum", "needs_information"),
        ("day2", "odd-maximum", "needs_information"),
        ("man", "odd-criterion", "needs_information"),
        ("man", "no-criteria", "needs_information"),
        ("man", "derm/7", "likely_eligible"),
    ],
)
def test_bounds_unreadable_trials_and_local_protocols(rows, patient, trial, verdict):
    assert rows[patient, trial]["verdict"] == verdict


def test_a_trial_that_has_not_opened_is_never_shown_as_recruiting(rows):
    assert rows["man", "soon"]["status"] == "not_yet_recruiting"
    assert "not yet recruiting" in rows["man", "soon"]["site"]


def test_the_nearest_site_that_recruits_may_be_across_a_border(rows):
    assert rows["man", "border"]["site"].startswith("Hamilton")


def test_closed_trials_and_other_countries_are_left_out_and_counted(match):
    shown = match("man.txt", "--country", "US")
    assert "2 by status, 1 by country" in shown
    assert [name in shown for name in ("border", "french", "terminated")] == [True, False, False]
