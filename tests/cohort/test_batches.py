import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
import zlib
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date
from itertools import count, islice

import pytest

from tests.cohort.ward import AS_OF, DIABETES, NOTES, OTHERS, many_notes, records, write_table
from trialsieve import TrialsieveError
from trialsieve.index.writer import update_index
from trialsieve.matching.batch import pools
from trialsieve.matching.batch.journal import open_journal
from trialsieve.matching.batch.runner import Batch, run_batch
from trialsieve.matching.filters import Filters
from trialsieve.patients.record import Record
from trialsieve.reports.match_jobs import IndexState, RankingJob, ReportJob, pin

COMMANDS = [("match",), ("screen", "DM-1")]


@dataclass(frozen=True)
class Echo:
    identity: bytes = b""
    result_type = str
    patients_per_task = 2

    def __call__(self, patient):
        return {}[patient.text] if "odd" in patient.text else patient.text


def process_id(_job, _patient):
    return str(os.getpid())


def names_in(output):
    reports = json.loads(output)
    if "patients" in reports[0]:
        return sorted(patient["id"] for patient in reports[0]["patients"])
    return [report["patient"]["id"] for report in reports]


def test_records_are_read_only_a_little_ahead():
    numbers = count()
    endless = (Record.of_note(str(n), f"Note {n}") for n in numbers)
    assert list(islice(run_batch(Echo(), endless, AS_OF, Batch()), 2)) == ["Note 0", "Note 1"]
    assert next(numbers) < 10


def test_two_patients_start_no_process(monkeypatch):
    monkeypatch.setattr(Echo, "__call__", process_id)
    found = run_batch(Echo(), records()[:2], AS_OF, Batch(workers=None))
    assert set(found) == {str(os.getpid())}


def test_a_record_that_breaks_the_job_is_named_but_not_quoted():
    errors = []
    notes = {"a": "An odd secret", "b\udcff": "odd", "c": "Fine"}
    assert list(run_batch(Echo(), records(notes), AS_OF, Batch(on_error=errors.append))) == ["Fine"]
    assert [error.source for error in errors] == ["a", "b\\udcff"]
    assert "secret" not in str(errors[0])


@pytest.mark.parametrize(
    ("job", "day", "edits", "reused"),
    [
        (Echo(), AS_OF, {}, 6),
        (Echo(), AS_OF, {"old": "Edited"}, 5),
        (Echo(), date(2027, 1, 3), {}, 0),
        (Echo(b"other options"), AS_OF, {}, 0),
    ],
)
def test_a_result_is_reused_only_if_nothing_has_changed(tmp_path, job, day, edits, reused):
    path = tmp_path / "journal"
    with suppress(KeyboardInterrupt), open_journal(path) as journal:
        list(run_batch(Echo(), records(), AS_OF, Batch(journal=journal)))
        raise KeyboardInterrupt
    with open_journal(path) as journal:
        found = list(run_batch(job, records(NOTES | edits), day, Batch(journal=journal)))
    assert found == list((NOTES | edits).values())
    assert journal.reused == reused
    assert not path.exists()


def test_the_progress_that_a_run_leaves_is_of_no_use_without_the_records(tmp_path):
    with suppress(KeyboardInterrupt), open_journal(tmp_path / "journal") as journal:
        journal.add({b"digest of the record": b"Zelda"})
        raise KeyboardInterrupt
    with closing(sqlite3.connect(tmp_path / "journal")) as database:
        ((name, _, sealed),) = database.execute("SELECT * FROM results")
    assert b"digest" not in name
    assert b"Zelda" not in sealed
    with pytest.raises(zlib.error):
        zlib.decompress(sealed)


def test_a_damaged_journal_is_named_and_removed(tmp_path):
    (path := tmp_path / "journal").write_text("not a database " * 20)
    with pytest.raises(TrialsieveError, match="run the command again"), open_journal(path) as held:
        held.get(b"key")
    assert not path.exists()


def test_the_index_and_each_option_tell_one_run_of_match_from_another(tmp_path):
    update_index(tmp_path, OTHERS[:1], workers=1)
    before = IndexState.of(tmp_path)
    update_index(tmp_path, OTHERS[1:], workers=1)
    jobs = [
        ReportJob(before, 20, False, Filters(), ()),
        ReportJob(IndexState.of(tmp_path), 20, False, Filters(), ()),
        RankingJob(before, 20, False, Filters(), ()),
        ReportJob(before, 5, False, Filters(), ()),
        ReportJob(before, 20, True, Filters(), ()),
        ReportJob(before, 20, False, Filters(ids=frozenset("AB")), ()),
        ReportJob(before, 20, False, Filters(), ("asthma",)),
    ]
    assert len({job.identity for job in jobs}) == len(jobs)
    with pytest.raises(TrialsieveError, match="changed during the run"):
        list(run_batch(jobs[0], records(), AS_OF, Batch()))


@pytest.mark.parametrize("command", COMMANDS)
def test_one_empty_note_among_six_gives_five_results_and_a_named_error(run, ward, command):
    (ward / "old.txt").write_text("")
    result = run(*command, ward, "--format", "json")
    assert result.exit_code == 1
    assert names_in(result.stdout) == [name for name in NOTES if name != "old"]
    assert result.stderr.count("error:") == 1
    assert "old.txt" in result.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_notes_of_one_name_in_two_folders_are_two_patients(run, tmp_path, command):
    for folder, note in (("wardA", "eligible"), ("wardB", "asthma")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "note.txt").write_text(NOTES[note])
    result = run(*command, *sorted(tmp_path.glob("*/note.txt")), "--format", "json")
    assert names_in(result.stdout) == ["wardA/note", "wardB/note"]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_fault_in_a_file_is_told_once(run, tmp_path, command):
    stray = {"resourceType": "Condition", "subject": {"reference": "Patient/absent"}}
    people = [{"resourceType": "Patient", "id": name, "gender": "male"} for name in "ab"]
    entries = [{"resource": r} for r in (*people, stray | {"code": {"text": "Asthma"}})]
    (tmp_path / "b.json").write_text(json.dumps({"resourceType": "Bundle", "entry": entries}))
    assert run(*command, tmp_path / "b.json").stderr.count("warning:") == 1


def test_a_patient_who_cannot_be_placed_does_not_stop_the_others(run, ward):
    person = {"resourceType": "Patient", "id": "placed", "address": [{"postalCode": "02115"}]}
    (ward / "placed.json").write_text(json.dumps(person))
    result = run("match", ward, "--within", "50km", "--format", "json")
    assert (result.exit_code, names_in(result.stdout)) == (1, ["placed"])
    assert result.stderr.count("has no address") == len(NOTES)


def test_match_names_the_trials_of_a_portfolio_that_the_index_lacks(run, ward, tmp_path):
    (tmp_path / "ids.txt").write_text("DM-1\nNCT00000000\n")
    result = run("match", ward / "old.txt", "--portfolio", tmp_path / "ids.txt")
    assert "NCT00000000" in result.stderr
    assert "DM-1" not in result.stderr


def test_a_trec_run_of_match_is_whole_and_builds_no_evidence(run, ward, monkeypatch):
    monkeypatch.delattr("trialsieve.eligibility.screening.Screener.assess")
    result = run("match", ward / "old.txt", "--any-status", "--format", "trec")
    assert len(result.stdout.splitlines()) == 3


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("format", ["json", "trec", "xlsx"])
def test_a_run_with_no_result_leaves_the_earlier_output(run, tmp_path, command, format):
    output = tmp_path / "out"
    output.write_text("earlier")
    assert run(*command, tmp_path / "absent.txt", "--format", format, "-o", output).exit_code == 1
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(output, "earlier")]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_output_may_not_be_an_input(run, ward, command):
    with pytest.raises(TrialsieveError, match="is an input"):
        run(*command, ward / "old.txt", "--output", ward / "old.txt")
    assert (ward / "old.txt").read_text() == NOTES["old"]


def test_the_output_may_be_a_link_or_a_device(run, ward, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "file")
    run("match", ward / "old.txt", "--output", tmp_path / "link")
    assert "DM-1" in (tmp_path / "file").read_text()
    assert run("match", ward, "--output", os.devnull).exit_code == 0


def test_workers_that_find_the_index_updated_leave_the_patients_to_the_parent(tmp_path):
    update_index(tmp_path, [DIABETES], workers=1)
    job = RankingJob(pin(tmp_path)[0], 20, False, Filters(), ())
    update_index(tmp_path, OTHERS, remove=[DIABETES.id], workers=1)
    found = run_batch(job, records(many_notes(16)), AS_OF, Batch(workers=2))
    assert [list(ranking.scores) for ranking in found] == [[DIABETES.id]] * 16


def has_results(journal):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{journal}?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM results").fetchone()[0] > 0
    return False


def test_a_killed_run_on_two_processes_resumes_to_the_same_result(run, index, tmp_path):
    notes, results, temporary = many_notes(120), tmp_path / "results", tmp_path / "temporary"
    results.mkdir()
    temporary.mkdir()
    output = results / "out.json"
    output.write_text("earlier")
    match = ["match", write_table(tmp_path / "notes.csv", notes), "--format", "json"]
    options = ["--index", index, "--as-of", AS_OF, "--workers", 2, "--output", output]
    command = [sys.executable, "-m", "trialsieve", *map(str, [*match, *options])]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as first:
        while first.poll() is None and not has_results(results / ".out.json.resume"):
            time.sleep(0.01)
        first.kill()
        first.communicate(timeout=60)  # The pipe closes only when the workers have gone too.
    assert output.read_text() == "earlier"
    assert {path.stat().st_mode & 0o077 for path in results.glob(".*")} == {0}
    assert not list(temporary.iterdir())

    write_table(tmp_path / "notes.csv", notes | {"p000": NOTES["asthma"]})
    second = subprocess.run(command, capture_output=True, text=True, check=True)
    assert second.stderr.startswith("Resumed")
    assert output.read_text() == run(*match, "--workers", 1).stdout
    assert list(results.iterdir()) == [output]
    assert output.stat().st_mode & 0o077 == 0


def test_a_batch_that_is_stopped_before_its_first_result_ends_quietly(tmp_path, monkeypatch):
    def work():
        (tmp_path / str(os.getpid())).touch()
        time.sleep(60)

    monkeypatch.setattr(threading, "excepthook", (faults := []).append)
    with pools.processes(2) as pool:
        for _ in range(pool.room + 1):
            pool.start(work)
        while len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.05)
    assert not faults
