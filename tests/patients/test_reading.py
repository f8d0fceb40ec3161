import json
from zipfile import ZipInfo

import pytest

from tests.common.packing import zipped
from tests.patients.helpers import about, bundle, has, person, resource

FEVER = "58-year-old woman. Temp 38.5 °C.\nCreatinine 80 µmol/L.\n"


def test_notes_of_the_same_name_are_two_patients(load):
    patients = load(
        {"wardA/note.txt": "Asthma.", "wardB/note.txt": "Gout.", "wardB/note.md": "Lupus."}
    )
    assert len({patient.id for patient in patients}) == 3
    assert all("note" in patient.id for patient in patients)
    assert (patients[0].id, has(patients[0], "asthma")) == ("wardA/note", True)


def test_an_edited_note_is_read_afresh(load):
    load({"a.txt": "Asthma."})
    [patient] = load({"a.txt": "Gout."})
    assert (has(patient, "asthma"), has(patient, "gout")) == (False, True)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_the_encoding_makes_no_difference(load, encoding):
    assert load({"a.txt": FEVER.replace("\n", "\r\n").encode(encoding)}) == load({"a.txt": FEVER})


def test_dated_documents_make_one_patient_only_on_request(load):
    files = {
        "2026-12-01.txt": "ECOG 2. Stroke yesterday.",
        "first.txt": "Date: 2026-06-01\n58 F. ECOG 0.",
    }
    assert len(load(files)) == 2
    [patient] = load(files, one_patient=True)
    assert (patient.sex, patient.latest("ecog").amount.value) == ("female", 2)
    assert str(about(patient.conditions, "stroke")[0].began) == "2026-11-30"


@pytest.mark.parametrize("other", ["DOB: 1971-01-01", "MRN: 7654321", "Sex: M", "30-year-old"])
def test_documents_of_different_people_are_not_merged_even_on_request(load, other):
    files = {"a.txt": "MRN: 1234567\nDOB: 1960-01-01\nSex: F", "b.txt": other}
    assert load(files, one_patient=True) == []
    assert "b.txt" in load.errors[0]


def test_a_topics_file_is_a_file_of_patients(load):
    topics = """<topics>
      <topic number="7">45-year-old man with gout.</topic>
      <topic number="8" template="glaucoma"><field name="definitive diagnosis">yes</field>
        <field name="diabetes">no</field><field name="asthma"></field></topic>
      <topic number="9"><disease>melanoma</disease><gene>BRAF (V600E)</gene>
        <demographic>64-year-old male</demographic></topic>
      <topic number="10" type="test"><description>Lupus.</description>
        <summary>Asthma.</summary></topic>
    </topics>"""
    sigir = "<TOP>\n<NUM>11</NUM>\n<TITLE>Boy with T < 39 & cough.\n</TOP>"
    prose, form, cancer, case, old = load({"a.xml": topics, "b.topics": sigir}, field="summary")
    assert [p.id for p in (prose, form, cancer, case, old)] == ["7", "8", "9", "10", "11"]
    assert [has(form, name) for name in ("glaucoma", "diabetes", "asthma")] == [True, False, False]
    assert (str(cancer.markers[0].marker), cancer.age_years) == ("BRAF V600E", 64)
    assert (case.question, has(case, "asthma"), has(old, "cough")) == ("test", True, True)


def test_one_empty_note_among_six_gives_five_results_and_one_named_error(cli, tmp_path):
    for number in range(6):
        (tmp_path / f"note{number}.txt").write_text(FEVER if number else " \n", encoding="utf-8")
    result = cli("patient", tmp_path, "--format", "json")
    assert [patient["age_years"] for patient in json.loads(result.stdout)] == [58] * 5
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "note0.txt: is empty" in result.stderr


def test_the_table_shows_facts_and_lists_what_was_not_used(cli, tmp_path):
    resources = [
        {"resourceType": "Patient", "id": "a", "deceasedBoolean": True},
        resource("Condition", code={"text": "Asthma \x1b[2J"}),
        {"resourceType": "Claim", "patient": {"reference": "Patient/a"}},
        {"resourceType": "Condition", "subject": {"reference": "Patient/b"}},
    ]
    (tmp_path / "a.json").write_text(json.dumps(resources))
    result = cli("patient", tmp_path / "a.json", "--unused")
    assert all(text in result.stdout for text in ("deceased", "asthma", "Claim"))
    assert "\x1b" not in result.stdout
    assert "points at a patient" in result.stderr


def test_the_rows_of_a_list_of_patients_are_not_merged_even_on_request(load):
    assert load({"a.csv": "id,note\np1,Asthma\np2,Gout"}, one_patient=True) == []
    assert len(load({"a.csv": "id,note\np1,Asthma\np1,Gout"}, one_patient=True)[0].conditions) == 2


def test_names_numbers_and_birth_dates_reach_no_error_or_warning(cli, tmp_path):
    secret = "Zelda Quill 90817263 1961-11-23"
    named = person(name=[{"text": secret}], birthDate=secret)
    files = {
        "a.json": json.dumps(bundle(named, resource("Condition", secret, code={"text": secret}))),
        "b.json": json.dumps(bundle(person(), resource("Condition", onsetDateTime=secret))),
        "c.json": json.dumps(person(deceasedBoolean=secret)),
        "d.csv": f"{secret},Asthma\n",
        "e.csv": f"name,dob,note\nZelda Quill,11/10/1961,Asthma\n{secret},,Gout,{secret}\n",
        "f.xml": f"<ClinicalDocument><{secret}></ClinicalDocument>",
        "g.yaml": f"note: [{secret}: }}",
        "h.json": json.dumps({"subject": {"dateOfBirth": secret}, "diseases": [secret]}),
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    told = cli("patient", ".", cwd=tmp_path).stderr
    assert all(name in told for name in files)
    assert not [word for word in ("Zelda", "Quill", "90817263", "1961") if word in told]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_members_of_the_same_name_are_two_patients(load):
    first, second = load({"a.zip": zipped({"note.txt": "Gout.", ZipInfo("note.txt"): "Asthma."})})
    assert (first.text, second.text, first.id != second.id) == ("Gout.", "Asthma.", True)
