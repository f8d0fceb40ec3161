"""Every release must open this invented index whole. Never write it again."""

import json
import shutil
from datetime import date
from pathlib import Path

import msgspec
import pytest

from trialsieve import Index, Patient, Trial
from trialsieve.index.writer import update_index
from trialsieve.literature.library import Library
from trialsieve.matching.filter_text import parse_filters
from trialsieve.matching.ranker import ranker_for
from trialsieve.registry.state import State
from trialsieve.search.store import FORMAT

STORED = Path(__file__).parent / "format-1"
TRIALS = json.loads((STORED / "trials.json").read_bytes())
SMOKER = "40-year-old woman with severe asthma. Current smoker."


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "index", tmp_path / "index")


def test_every_trial_keeps_every_field_and_a_removed_one_stays_out(folder):
    index = Index.open(folder)
    assert len(index) == len(TRIALS)
    assert [json.loads(msgspec.json.encode(index.trial(t["id"]))) for t in TRIALS] == TRIALS


def test_it_is_searched_filtered_and_screened(folder):
    near_boston = parse_filters(near="Boston, MA", within="10km")
    found = Index.open(folder).match(Patient.from_note(SMOKER), filters=near_boston)
    assert {match.id: match.verdict for match in found}["LOCAL-1"] == "ruled_out"


def test_it_takes_an_update_and_remembers_its_last_sync(folder):
    assert update_index(folder, [Trial("LOCAL-2", "Gout", local=True)]).total == len(TRIALS) + 1
    assert State.from_notes(Index.open(folder).store.notes).synced == date(2026, 12, 1)


def test_its_own_ranker_is_used(folder):
    assert ranker_for(Index.open(folder).store.folder).bias == -1.5


def test_its_articles_are_found(folder):
    found = Library.open(folder).search(Patient.from_note(SMOKER))
    assert next(found.hits()).title == "Inhaled steroids in asthma"


def test_a_new_field_of_a_trial_needs_a_new_format():
    """An older release would drop the field when it analysed the trials again."""
    newest = json.loads((STORED.with_name(f"format-{FORMAT}") / "trials.json").read_bytes())
    assert set(Trial.__struct_fields__) == {name for trial in newest for name in trial}
