import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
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


def damage(folder, statement):
    with closing(sqlite3.connect(folder / FILE_NAME)) as sql, sql:
        sql.execute(statement)


def test_a_newer_workspace_is_refused_and_left_alone(tmp_path):
    Workspace.open(tmp_path)
    damage(tmp_path, f"PRAGMA user_version = {database.FORMAT + 1}")
    content = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(TrialsieveError, match="newer trialsieve: upgrade"):
        Workspace.open(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == content


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: b"rubbish" * 500,
        lambda content: content[: len(content) // 2],
        lambda content: content[:4096] + bytes(4096) + content[8192:],
    ],
    ids=["another file", "cut short", "a lost page"],
)
def test_a_damaged_workspace_is_refused_and_left_alone(tmp_path, spoil):
    Workspace.open(tmp_path).put(case_of())
    path = tmp_path / FILE_NAME
    path.write_bytes(content := spoil(path.read_bytes()))
    with pytest.raises(TrialsieveError, match="is damaged: restore it from a backup"):
        Workspace.open(tmp_path)
    assert path.read_bytes() == content


@pytest.mark.parametrize("content", ["substr(content, 2)", "content || CAST(x'ff' AS TEXT)"])
def test_a_damaged_row_is_reported_but_not_quoted(tmp_path, content):
    workspace, case = Workspace.open(tmp_path), case_of()
    workspace.put(case)
    damage(tmp_path, f"UPDATE cases SET content = {content}")
    with pytest.raises(TrialsieveError, match=r"is damaged: restore it [\w ,]+$"):
        workspace.case(case.key)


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
