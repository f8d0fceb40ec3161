import csv
import io
import json

import pytest

from trialsieve import Index, Patient, Trial, demo
from trialsieve.common.notice import SCREENING_ONLY
from trialsieve.index.writer import update_index
from trialsieve.trials.model import Status

NOTE = "52-year-old woman with asthma."


def study(number, title):
    names = {"nctId": f"NCT{number:08}", "briefTitle": title}
    modules = {"identificationModule": names, "statusModule": {"overallStatus": "RECRUITING"}}
    return json.dumps({"protocolSection": modules})


@pytest.fixture
def note(tmp_path):
    (tmp_path / "note.txt").write_text(NOTE)
    return tmp_path / "note.txt"


def test_the_demo_needs_no_index_and_says_what_it_is(cli):
    result = cli("demo")
    assert result.returncode == 0
    assert "DEMO-001" in result.stdout
    assert SCREENING_ONLY in " ".join(result.stdout.split())
    assert "invented" in result.stderr


def test_a_broken_record_is_named_and_the_rest_are_indexed_and_matched(cli, tmp_path, note):
    lines = [study(n, f"Gout study {n}") for n in range(350)] + ["{broken", study(999, "Asthma")]
    (tmp_path / "trials.jsonl").write_text("\n".join(lines))
    result = cli("index", tmp_path / "trials.jsonl")
    assert result.returncode == 1
    assert "line 351" in result.stderr
    assert "351 trials added" in result.stderr
    run = [line.split() for line in cli("match", note, "--format", "trec").stdout.splitlines()]
    assert (len(run), run[0][:4]) == (351, ["note", "Q0", "NCT00000999", "1"])


def test_the_same_input_gives_the_same_output(cli, private_home):
    update_index(private_home / "index", demo.trials())
    arguments = ("match", demo.patient_files()[0], "--as-of", "2027-01-02", "--format", "json")
    first = cli(*arguments).stdout
    assert json.loads(first)[0]["matches"][0]["id"] == "DEMO-001"
    assert cli(*arguments).stdout == first


def test_a_title_stays_text_in_a_spreadsheet_and_a_terminal(cli, private_home, note):
    title = "=1+1 [bold]asthma\x1b[2J"
    update_index(private_home / "index", [Trial("T", title, status=Status.RECRUITING)])
    (row,) = csv.DictReader(io.StringIO(cli("match", note, "--format", "csv").stdout))
    assert row["title"].startswith("'=1+1")
    table = cli("match", note).stdout
    assert "[bold]asthma" in table
    assert "\x1b" not in table


def test_training_moves_what_the_user_prefers_up(cli, tmp_path, private_home):
    titles = [f"{style} for asthma" for style in ("Exercise", "Acupuncture", "Education", "Diet")]
    trials = [Trial(f"T{n}", title, status=Status.RECRUITING) for n, title in enumerate(titles)]
    update_index(private_home / "index", trials)

    def order():
        return [match.id for match in Index.open().match(Patient.from_note(NOTE))]

    last = order()[-1]
    patients = [{"id": f"p{n}", "note": f"{20 + n} F with asthma."} for n in range(30)]
    (tmp_path / "patients.jsonl").write_text("\n".join(map(json.dumps, patients)))
    grades = [f"{p['id']} 0 {t.id} {2 * (t.id == last)}\n" for p in patients for t in trials]
    (tmp_path / "judgments.qrels").write_text("".join(grades))
    result = cli("train", tmp_path)
    assert "cross-validated" in result.stdout, result.stderr
    assert order()[0] == last


def test_training_on_unrelated_judgments_is_refused(cli, tmp_path, private_home, note):
    update_index(private_home / "index", [Trial("T", "Asthma")])
    (tmp_path / "qrels").write_text("someone 0 other 2\n")
    result = cli("train", note, tmp_path / "qrels")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "nothing to learn from" in result.stderr
