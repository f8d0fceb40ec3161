"""A patient to a row, as registries and data frames write them."""

import json

import pytest

from tests.patients.helpers import has


@pytest.mark.parametrize(
    ("column", "answer", "deceased", "warned"),
    [
        ("Vital status", "Alive with disease", False, False),
        ("Vital status", "Lost to follow-up", False, False),
        ("Vital status", "Died of disease", True, False),
        ("Vital status", "1", False, True),
        ("Deceased", "Not deceased", False, False),
        ("Deceased", "0.0", False, False),
        ("Deceased", "?", False, True),
        ("Deceased", "1", True, False),
        ("Deceased", "TRUE", True, False),
        ("Date of death", "03/04/2026", True, False),
    ],
)
def test_only_a_plain_answer_makes_a_patient_deceased(load, column, answer, deceased, warned):
    [patient] = load({"a.csv": f"id,diagnosis,{column}\np1,asthma,{answer}\n"})
    assert (patient.deceased, bool(patient.warnings)) == (deceased, warned)


def test_what_is_nested_under_someone_else_is_not_the_patients(load):
    mother = {"id": "m1", "age": 70, "sex": "F", "diagnosis": "melanoma", "deceased": True}
    row = {"mother": mother, "patient": {"id": "p1", "age": 40, "sex": "M"}, "diagnosis": "gout"}
    [patient] = load({"a.jsonl": json.dumps(row)})
    assert (patient.id, patient.age_years, patient.sex) == ("p1", 40, "male")
    assert (has(patient, "gout"), has(patient, "melanoma"), patient.deceased) == (
        True,
        False,
        False,
    )


def test_a_nested_field_keeps_its_meaning(load):
    row = {
        "id": "p1",
        "diagnosis": {"name": "gout"},
        "labs": {"hemoglobin": {"value": 9.1, "unit": "g/dL"}},
        "allergies": {"drug": "penicillin"},
        "conditions": [{"name": "epilepsy", "present": False}],
    }
    [patient] = load({"a.jsonl": json.dumps(row)})
    assert (has(patient, "gout"), has(patient, "epilepsy")) == (True, False)
    assert patient.latest("hemoglobin").amount.low == 9.1
    assert (len(patient.allergies), len(patient.treatments)) == (1, 0)


@pytest.mark.parametrize(
    "table", ["age,age_unit\n18,months", "age_months\n18", "Age in months\n18", "Age (months)\n18"]
)
def test_an_age_keeps_its_unit(load, table):
    header, row = table.split("\n")
    assert load({"a.csv": f"id,{header}\np1,{row}"})[0].age_years == 1.5


def test_a_column_is_completed_by_those_that_name_it(load):
    table = "id,Hb,Hb unit,Diagnosis,Diagnosis status\np1,7.5,mmol/L,melanoma,ruled out"
    [patient] = load({"a.csv": table})
    assert patient.latest("hemoglobin").amount.unit == "mmol/L"
    assert not has(patient, "melanoma")


def test_other_peoples_names_and_sex_are_not_read(load):
    header = "id,Donor sex,Sex,Emergency contact name,Referring doctor,Street 1,First drug name"
    [patient] = load({"a.csv": f"{header}\np1,F,M,Jo Parkinson,Al Hodgkin,Addison Way,warfarin"})
    assert patient.text == "Sex: M\nFirst drug name: warfarin"


def test_a_patient_whose_name_is_a_word_for_a_total_is_kept(load):
    patients = load({"a.csv": "Surname,id,age\nSum,p1,40\nTotal,,40\n"})
    assert [patient.id for patient in patients] == ["p1"]


def test_half_an_emoji_does_not_stop_a_patient_from_being_written_out(load):
    [patient] = load({"a.jsonl": '{"id": "p1", "note": "Gout \\ud83d"}'})
    assert patient.text.encode() == b"Gout ?"


def test_two_patients_in_one_yaml_document_are_not_merged(load):
    assert load({"a.yaml": "id: p1\nage: 40\ndiagnosis: gout\n\nid: p2\nage: 9\n"}) == []
    assert "line 5: repeats a field" in load.errors[0]


def test_deep_yaml_is_refused_at_a_stated_limit(load):
    assert load({"a.yaml": "[" * 300 + "]" * 300}) == []
    assert "limit of 40 levels" in load.errors[0]


def test_a_protocol_is_not_read_as_a_patient(load):
    assert load({"a.yaml": "id: t1\ntitle: A study\ninclusion: [Asthma]\n"}) == []
    assert "looks like a trial" in load.errors[0]


@pytest.mark.parametrize(
    ("column", "value"), [("Age (years)", "50"), ("DOB", "1950-01-02"), ("Note", "Has gout.")]
)
def test_a_screening_log_with_a_column_of_exclusions_holds_patients(load, column, value):
    [patient] = load({"a.csv": f"id,{column},exclusion\np1,{value},declined\n"})
    assert (patient.id, load.errors) == ("p1", [])
