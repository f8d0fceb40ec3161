import json

import pytest

CRITERIA = """Inclusion Criteria:
- Asthma
- ALT ≤ 2.5 × ULN
- ECOG 0-1
- Owns a [bold]red[/bold] \x1b[31mbicycle
Exclusion Criteria:
- Cirrhosis
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "protocol.txt").write_text(CRITERIA, "utf-8")
    (tmp_path / "note.txt").write_text("A 40-year-old man with asthma. ALT 160 U/L.", "utf-8")
    return tmp_path


def test_check_shows_each_outcome_with_evidence_and_working(cli, folder):
    run = cli("check", "note.txt", "protocol.txt", cwd=folder)
    assert run.returncode == 0
    for expected in ("Ruled out", '"ALT 160 U/L."', "4.0 ×", "Missing: ECOG", "[bold]red[/bold]"):
        assert expected in run.stdout
    assert "\x1b" not in run.stdout


def test_check_writes_json(cli, folder):
    found = json.loads(cli("check", "note.txt", "protocol.txt", "--format=json", cwd=folder).stdout)
    outcomes = [criterion["outcome"] for criterion in found["criteria"]]
    assert found["verdict"] == "ruled_out"
    assert outcomes == ["pass", "fail", "unknown", "unknown", "presumed"]


def test_trial_shows_what_was_and_was_not_understood(cli, folder):
    shown = cli("trial", "protocol.txt", cwd=folder).stdout
    assert "ALT at most 2.5 × ULN" in shown
    assert "[not understood: owns" in shown
    assert "4 of 5 criteria" in shown


@pytest.mark.parametrize("trial", ["missing.txt", "NCT00000000"])
def test_a_trial_that_is_not_there_is_one_clear_error(cli, folder, trial):
    run = cli("check", "note.txt", trial, cwd=folder)
    assert (run.returncode, run.stdout) == (1, "")
    assert run.stderr.startswith("error: ")
    assert run.stderr.count("\n") == 1
