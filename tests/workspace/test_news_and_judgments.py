import json
import stat

import pytest
from msgspec.structs import replace

from tests.workspace.clinic import ASKS, BARS, FITS, NOTE, TRIALS, colitis_trial, index_trials
from trialsieve.common.errors import stop
from trialsieve.matching.api import Index
from trialsieve.patients.record import Record
from trialsieve.trials.model import Status, Trial
from trialsieve.workspace.model import Case, Decision, Mark, Search
from trialsieve.workspace.news import Newsroom, news_of
from trialsieve.workspace.store import Workspace

CASE = Case(name="Bed 4", record=Record.of_note("note", NOTE))
GLAUCOMA = Trial("EYES", "Drops for glaucoma", conditions=("Glaucoma",), status=Status.RECRUITING)


@pytest.fixture
def folder(tmp_path):
    return index_trials(tmp_path / "index", *TRIALS)


@pytest.fixture
def workspace():
    workspace = Workspace.open()
    workspace.put(CASE)
    return workspace


def news(workspace, folder):
    Newsroom(workspace, Index.open(folder)).check_all(stop)
    return {(item.label, item.trial_id) for item in news_of(workspace, CASE.key).values()}


def mark(workspace, trial_id, mark):
    versions = {"record_version": CASE.version, "criteria_version": ""}
    workspace.decide(CASE.key, Decision(trial_id=trial_id, trial_title="", mark=mark, **versions))


def test_news_is_what_opened_and_may_fit_and_what_closed_on_the_list(workspace, folder):
    assert news(workspace, folder) == set()
    index_trials(
        folder,
        *(colitis_trial("NEW"), colitis_trial("ENDED"), replace(BARS, id="NEW-BARS"), GLAUCOMA),
        *(replace(trial, status=Status.COMPLETED) for trial in (FITS, BARS)),
        remove=["ASKS"],
    )
    assert news(workspace, folder) == {
        ("Newly open", "NEW"),
        ("Newly open", "ENDED"),
        ("Newly closed", "FITS"),
        ("Newly closed", "ASKS"),
    }


def test_a_trial_that_only_rises_into_the_list_is_not_news(workspace, folder):
    workspace.put(replace(CASE, search=Search(top=1)))
    news(workspace, folder)
    first = Index.open(folder).match(CASE.patient(), top=1)[0].trial
    index_trials(folder, replace(first, status=Status.TERMINATED))
    assert news(workspace, folder) == {("Newly closed", first.id)}


def test_news_keeps_to_the_patients_filters_and_decisions(workspace, folder):
    workspace.put(replace(CASE, search=Search(near="Boston, MA", within="100km")))
    mark(workspace, "FITS", Mark.REJECTED_OTHERWISE)
    mark(workspace, "BARS", Mark.REFERRED)
    news(workspace, folder)
    closed = (replace(trial, status=Status.COMPLETED) for trial in (FITS, BARS))
    index_trials(folder, replace(ASKS, id="FAR"), colitis_trial("NEAR"), *closed)
    assert news(workspace, folder) == {("Newly open", "NEAR"), ("Newly closed", "BARS")}


def test_the_command_prints_each_piece_of_news_once(workspace, folder, cli):
    news(workspace, folder)
    index_trials(folder, colitis_trial("NEW"))
    first, second = (cli("news", "--index", folder) for _ in range(2))
    assert first.stdout.startswith("Bed 4\n  Newly open: NEW ")
    assert (second.returncode, second.stdout, second.stderr) == (0, "", "")
    assert news(workspace, folder) == {("Newly open", "NEW")}


def test_the_command_is_silent_before_anyone_is_saved(folder, cli, tmp_path):
    result = cli("news", "--index", folder)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert cli("news", "--index", folder, "--workspace", tmp_path / "mistyped").returncode == 1


def test_the_latest_decisions_export_as_graded_judgments_in_private_files(workspace, cli, tmp_path):
    assert cli("export-judgments", tmp_path / "out").returncode == 1
    for trial_id, made in [
        ("A", Mark.REJECTED_NOT_RELEVANT),
        ("A", Mark.CANDIDATE),
        ("B 1", Mark.REFERRED),
        ("C", Mark.REJECTED_ON_CRITERION),
        ("D", Mark.REJECTED_NOT_RELEVANT),
        ("E", Mark.REJECTED_OTHERWISE),
        ("F", Mark.CANDIDATE),
        ("F", None),
    ]:
        mark(workspace, trial_id, made)
    assert cli("export-judgments", tmp_path / "out").returncode == 0
    qrels, patients = sorted((tmp_path / "out").iterdir())
    grades = ("A 2", "B%201 2", "C 1", "D 0")
    assert qrels.read_text().splitlines() == [f"{CASE.key} 0 {grade}" for grade in grades]
    assert json.loads(patients.read_text()) == {
        "id": CASE.key,
        "note": NOTE,
        "as_of": str(CASE.filed),
    }
    assert {stat.S_IMODE(path.stat().st_mode) for path in (qrels, patients)} == {0o600}
