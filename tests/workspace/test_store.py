import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from tests.workspace.clinic import NOTE
from trialsieve.common.errors import TrialsieveError
from trialsieve.patients.record import Record
from trialsieve.workspace import database
from trialsieve.workspace.model import Case, Decision, Mark
from trialsieve.workspace.store import FILE_NAME, NoCaseError, Workspace


def case_of(note=NOTE, **fields):
    return Case(name="Bed 4", record=Record.of_note("note", note), **fields)


def decision(mark=Mark.CANDIDATE, reason=""):
    return Decision(
        trial_id="T",
        trial_title="",
        mark=mark,
        reason=reason,
        record_version="",
        criteria_version="",
    )


def test_a_case_and_its_whole_history_survive_reopening(tmp_path):
    case, made = case_of(), [decision(), decision(Mark.REFERRED), decision(None)]
    workspace = Workspace.open(tmp_path)
    workspace.put(case)
    for each in made:
        workspace.decide(case.key, each)
    workspace.put(replace(case, name="Bed 5"))
    again = Workspace.open(tmp_path)
    assert again.case(case.key) == replace(case, name="Bed 5")
    assert again.history(case.key) == made


def test_only_the_owner_can_read_the_workspace(tmp_path):
    Workspace.open(tmp_path / "new").put(case_of())
    modes = [stat.S_IMODE(path.stat().st_mode) for path in sorted(tmp_path.rglob("*"))]
    assert modes == [0o700, 0o600]


def test_deleting_leaves_no_byte_of_the_patient_or_of_earlier_versions(tmp_path):
    workspace = Workspace.open(tmp_path)
    kept, gone = case_of("A man with asthma."), case_of(NOTE * 300)
    for case in (kept, gone, replace(gone, record=Record.of_note("n", "Zelda, in short"))):
        workspace.put(case)
    workspace.decide(gone.key, decision(reason="Zelda asked for it"))
    assert b"Zelda" in (tmp_path / FILE_NAME).read_bytes()
    workspace.delete(gone.key)
    left = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"Zelda" not in left
    assert gone.key.encode() not in left
    assert workspace.case(kept.key) == kept
    with pytest.raises(NoCaseError):
        workspace.decide(gone.key, decision())


def test_what_the_first_release_stored_still_opens(tmp_path, monkeypatch):
    first = {"cases_and_decisions": database.MIGRATIONS["cases_and_decisions"]}
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", first)
        with Workspace.open(tmp_path).database.transaction() as sql:
            stored = (
                '{"key":"k","name":"n","filed":"2027-01-02","as_of":null,'
                '"record":{"id":"n","entries":[{"text":"A 40-year-old man."}]},'
                '"answers":[{"text":"ECOG 1","day":"2027-01-02"}],"search":{"top":10}}'
            )
            sql.execute("INSERT INTO cases VALUES ('k', 'n', '2027-01-02', ?)", [stored])
    workspace = Workspace.open(tmp_path)
    assert workspace.case("k").patient().latest("ecog").amount.value == 1
    with workspace.database.transaction() as sql:
        assert [*sql.execute("SELECT count(*) FROM news")] == [(0,)]


def test_a_newer_or_damaged_workspace_is_refused_and_left_alone(tmp_path):
    Workspace.open(tmp_path)
    path = tmp_path / FILE_NAME
    with sqlite3.connect(path) as sql:
        sql.execute("INSERT INTO migrations VALUES ('from_the_future')")
    for content, said in ((path.read_bytes(), "newer"), (b"rubbish" * 500, "cannot be used")):
        path.write_bytes(content)
        with pytest.raises(TrialsieveError, match=said):
            Workspace.open(tmp_path)
        assert path.read_bytes() == content


def test_decisions_made_at_once_through_two_connections_are_all_kept(tmp_path):
    both, case = [Workspace.open(tmp_path), Workspace.open(tmp_path)], case_of()
    both[0].put(case)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: both[n % 2].decide(case.key, decision(reason=str(n))), range(24)))
    assert sorted(int(made.reason) for made in both[1].history(case.key)) == list(range(24))


def test_a_change_does_not_overwrite_one_that_it_did_not_see():
    workspace, case = Workspace.in_memory(), case_of()
    workspace.put(case)
    assert workspace.swap(case, replace(case, name="first"))
    assert not workspace.swap(case, replace(case, name="second"))
    assert workspace.case(case.key).name == "first"


def test_an_undated_note_ages_from_the_day_that_it_was_filed():
    filed = date.today() - timedelta(400)
    patient = case_of("A 9-month-old girl. Chemotherapy 2 weeks ago.", filed=filed).patient()
    assert patient.age_years > 1.5
    assert patient.treatments[0].began.latest < filed
