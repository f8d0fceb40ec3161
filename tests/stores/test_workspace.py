"""Every release must open this workspace of invented patients whole. Never write it again."""

import json
import shutil
from pathlib import Path

import pytest

from tests.workspace.clinic import FITS
from trialsieve import Index
from trialsieve.workspace.judgments import export_judgments
from trialsieve.workspace.news import news_of
from trialsieve.workspace.review import changed_since, match_case, reviewed, standings
from trialsieve.workspace.store import Workspace, as_json

NOTE, FHIR = "a" * 16, "b" * 16


@pytest.fixture
def workspace(tmp_path):
    stored = Path(__file__).parent / "format-1" / "workspace"
    return Workspace.open(shutil.copytree(stored, tmp_path / "workspace"), create=False)


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {(path, value)}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, part in parts for leaf in leaves(part, (*path, key))}


def test_no_stored_value_is_dropped_in_reading(workspace):
    read = {
        "cases": [workspace.case(NOTE), workspace.case(FHIR)],
        "decisions": [*workspace.history(NOTE), *workspace.history(FHIR)],
    }
    with workspace.database.transaction() as sql:
        for table, values in read.items():
            rows = sql.execute(f"SELECT content FROM {table} ORDER BY rowid")
            for (stored,), value in zip(rows, values, strict=True):
                assert leaves(json.loads(stored)) <= leaves(json.loads(as_json(value)))


def test_the_patients_read_as_they_did_with_their_corrections(workspace):
    assert [item.name for item in workspace.listed()] == ["Mr Invented, from FHIR", "Bed 4"]
    woman, man = (workspace.case(key).patient() for key in (NOTE, FHIR))
    assert (int(woman.age_years), woman.latest("ecog").amount.value) == (58, 1)
    assert "hypertension" not in [woman.text[fact.start : fact.end] for fact in woman.facts]
    assert (int(man.age_years), man.sex, man.address.city) == (66, "male", "Denver")


def test_the_decisions_still_apply_and_are_not_flagged(workspace):
    case, index = workspace.case(FHIR), Index.of_trials([FITS])
    found = match_case(index, case, case.patient())
    decided = standings(workspace.history(FHIR))
    assert found[0].verdict == "ruled_out"
    assert reviewed(index, case, found, decided)[0].verdict == "likely_eligible"
    for key in (NOTE, FHIR):
        assert not changed_since(workspace.history(key)[0], workspace.case(key).version, FITS)
    judgments = export_judgments(workspace).files["judgments.qrels"].decode()
    assert judgments == f"{NOTE} 0 FITS 2\n{FHIR} 0 BARS 1\n"


def test_the_news_is_kept(workspace):
    news = news_of(workspace, NOTE).values()
    assert [(item.trial_id, item.opened) for item in news] == [("NEW", True), ("FITS", False)]
