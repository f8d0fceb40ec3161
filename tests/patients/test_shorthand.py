"""What a note denies, only names, or says of someone else must never become a patient's fact."""

import pytest

from tests.patients.helpers import about, has, note
from trialsieve.patients.facts import Use


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("PE ruled out on CTPA.", "pulmonary embolism"),
        ("No diabetes; hypertension; or asthma.", "hypertension"),
        ("Negative for: diabetes; heart failure; stroke.", "stroke"),
        ("No history of:\ndiabetes\nheart failure", "heart failure"),
        ("Pertinent negatives: diabetes, stroke.", "stroke"),
        ("No stroke since 2010, heart failure or angina.", "angina"),
        ("Not diabetic, hypertensive or asthmatic.", "asthma"),
        ("She denies a personal history of melanoma.", "melanoma"),
        ("Diabetes (-), hypertension (+).", "diabetes"),
        ("DM-, HTN-, asthma+.", "hypertension"),
        ("CT showed nothing to suggest pneumonia.", "pneumonia"),
        ("Dementia has never been diagnosed.", "dementia"),
        ("Cardiac, renal and hepatic disease absent.", "heart disease"),
        ("Afebrile.", "fever"),
    ],
)
def test_a_denial_is_read(text, name):
    facts = about(note(text).conditions, name)
    assert facts
    assert all(fact.context.negated for fact in facts)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("TB screen clear.", "tuberculosis"),
        ("Work-up for myeloma and sarcoidosis was negative.", "multiple myeloma"),
        ("No diabetes, renal failure, severe liver disease, active cancer.", "cancer"),
        ("HIV, syphilis, and hepatitis panels came back clean.", "syphilis"),
        ("Up to date with influenza and shingles vaccines.", "influenza"),
        ("Immune to hepatitis B.", "hepatitis B"),
        ("Consented; risks including bleeding and infection explained.", "infection"),
        ("He was misdiagnosed with asthma.", "asthma"),
        ("Carrier of cystic fibrosis.", "cystic fibrosis"),
        ("Her mother had breast cancer. She died of a stroke.", "stroke"),
        ("A 50-year-old man. His sister has lupus. She also has asthma.", "asthma"),
        ("Father died of MI; had diabetes.", "diabetes"),
    ],
)
def test_what_is_only_named_or_a_relatives_is_not_the_patients(text, name):
    assert not has(note(text), name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Type 2 diabetes and HIV test negative.", "type 2 diabetes"),
        ("No diabetes; hypertension on ramipril; takes ibuprofen or aspirin.", "hypertension"),
        ("His wife has diabetes. He has gout.", "gout"),
        ("Her mother had breast cancer. She has asthma.", "asthma"),
        ("Lung cancer and chemotherapy naive.", "lung cancer"),
        ("Syphilis serology positive.", "syphilis"),
        ("Bloods for her lupus showed anaemia.", "anemia"),
        ("No history of:\ndiabetes\n\nAsthma", "asthma"),
    ],
)
def test_a_neighbouring_fact_stands(text, name):
    assert has(note(text), name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Opted against mastectomy.", "mastectomy"),
        ("Heading towards dialysis.", "dialysis"),
        ("Being worked up for liver transplant.", "liver transplant"),
        ("Here for colonoscopy.", "colonoscopy"),
        ("Insulin and GLP-1 agonist naive.", "insulin"),
        ("Not immunocompromised, on dialysis, or on anticoagulants.", "dialysis"),
    ],
)
def test_a_treatment_that_was_not_given_is_not_taken_as_given(text, name):
    facts = about(note(text).treatments, name)
    assert facts
    assert not any(fact.use in (Use.CURRENT, Use.PRIOR) for fact in facts)


@pytest.mark.parametrize(
    "text",
    [
        "Never treated with insulin.",
        "No treatment has helped.",
        "No medications were changed.",
        "Not in good health.",
    ],
)
def test_a_narrow_denial_closes_no_scope(text):
    assert not note(text).blankets


def test_a_denied_allergy_is_denied_and_leaves_other_allergies_open():
    patient = note("Not allergic to penicillin.")
    assert [allergy.context.negated for allergy in patient.allergies] == [True]
    assert not patient.conditions


@pytest.mark.parametrize(
    "text", ["Lost 10 kg weight.", "PA pressure 60/25.", "Needs platelets above 50."]
)
def test_a_change_a_threshold_or_another_pressure_is_no_result(text):
    assert not note(text).measurements


def test_a_replaced_drug_has_stopped_and_its_successor_goes_on():
    uses = [drug.use for drug in note("Warfarin was replaced by apixaban.").treatments]
    assert uses == [Use.PRIOR, Use.CURRENT]


@pytest.mark.parametrize("text", ["Pituitary MRI normal.", "Oxygen dependence."])
def test_an_everyday_word_is_no_disease(text):
    assert not note(text).conditions


def test_a_pregnancy_of_years_ago_is_over():
    patient = note("40-year-old woman. Pregnancy in 2019.")
    assert not patient.statuses
    assert [fact.activity for fact in patient.conditions] == ["resolved"]


def test_another_persons_sex_field_is_passed_over():
    assert note("Donor sex: F\nSex: M").sex == "male"


def test_an_allergy_field_holds_no_medication():
    patient = note("Allergy drug: penicillin")
    assert about(patient.allergies, "penicillin")
    assert not patient.treatments
