"""What is over, still to come, or true of something else must not be read as true now."""

import pytest

from tests.patients.helpers import about, has, note
from trialsieve.patients.facts import Activity, Use


@pytest.mark.parametrize(
    ("text", "name", "use"),
    [
        ("DVT treated with three months of warfarin.", "warfarin", Use.PRIOR),
        ("On three months of warfarin.", "warfarin", Use.CURRENT),
        ("Needed insulin for a week.", "insulin", Use.PRIOR),
        ("Has needed insulin for two years.", "insulin", Use.CURRENT),
        ("Prednisone burst in the spring.", "prednisone", Use.PRIOR),
        ("Started warfarin back in 2019.", "warfarin", Use.CURRENT),
        ("Had mucositis on capecitabine, resolved.", "capecitabine", Use.PRIOR),
        ("Sertraline, venlafaxine and lithium all failed.", "sertraline", Use.PRIOR),
        ("Takes ramipril, which can be stopped.", "ramipril", Use.CURRENT),
        ("Pacemaker removed in 2020.", "pacemaker", Use.PRIOR),
        ("On warfarin until the drain is removed.", "warfarin", Use.CURRENT),
        ("Decision: chemotherapy.", "chemotherapy", Use.PLANNED),
        ("Plan surgery followed by radiotherapy.", "radiotherapy", Use.PLANNED),
        ("Had surgery followed by radiotherapy.", "radiotherapy", Use.PRIOR),
        ("For chemotherapy.", "chemotherapy", Use.MENTIONED),
        ("Too late for thrombolysis.", "thrombolysis", Use.MENTIONED),
        ("No chemotherapy for the recurrence.", "chemotherapy", Use.MENTIONED),
        ("Fasting insulin 12 uU/mL.", "insulin", Use.MENTIONED),
        ("Uncle with cirrhosis had a liver transplant.", "liver transplant", Use.MENTIONED),
    ],
)
def test_a_treatment_is_placed_in_time(text, name, use):
    assert {fact.use for fact in about(note(text).treatments, name)} <= {use}
    assert use is Use.MENTIONED or about(note(text).treatments, name)


@pytest.mark.parametrize(
    ("text", "name", "is_had"),
    [
        ("False positive HIV test.", "HIV infection", False),
        ("White coat hypertension.", "white coat hypertension", False),
        ("EBV, CMV IgM and throat culture negative.", "cytomegalovirus infection", False),
        ("HIV ELISA negative.", "HIV infection", False),
        ("Sepsis, blood and urine cultures negative.", "sepsis", True),
        ("Wife became unwell and tested positive for COVID-19.", "COVID-19", False),
        ("CKD-EPI eGFR 101.", "chronic kidney disease", False),
        ("He is worried about hair loss.", "alopecia", False),
    ],
)
def test_only_what_was_found_is_a_condition(text, name, is_had):
    assert has(note(text), name) is is_had


@pytest.mark.parametrize(
    ("text", "measure", "current"),
    [
        ("ECOG 1, back to walking 2 miles.", "ecog", [1]),
        ("Bilirubin was 8; she was stented and it is now 1.1.", "bilirubin", [1.1]),
        ("HbA1c was 11% at diagnosis; last week it was 7%.", "hba1c", [7]),
        ("BP 130/80 (was 190/100).", "sbp", [130]),
        ("Creatinine peak of 3.1.", "creatinine", []),
        ("Creatinine 1.0 (2.5 at presentation).", "creatinine", [1]),
        ("Creatinine 3.4 and has not recovered.", "creatinine", [3.4]),
        ("Lowest T-score -2.8.", "t_score", [-2.8]),
        ("Live fetus, heart rate 150.", "heart_rate", []),
        ("Her last child was delivered at 38 weeks.", "gestational_age", []),
        ("Troponin negative twice.", "troponin", []),
    ],
)
def test_only_the_patients_present_value_is_current(text, measure, current):
    values = [m for m in note(text).measurements if m.measure == measure and not m.earlier]
    assert [m.amount.value for m in values if m.amount.value is not None] == current


def test_a_date_is_no_value_and_an_mri_sequence_is_no_stage():
    patient = note("MRI 12/21: six T2 lesions.")
    assert not patient.measurements
    assert not patient.stages


def test_recovering_from_an_operation_does_not_end_the_cancer():
    (cancer,) = about(note("Glioblastoma resected, well recovered.").conditions, "glioblastoma")
    assert cancer.activity is not Activity.RESOLVED


@pytest.mark.parametrize(
    "text", ["Progressed on imatinib, dasatinib and nilotinib.", "Had FOLFOX and FOLFIRI."]
)
def test_a_list_of_drugs_may_be_several_lines(text):
    assert note(text).therapy_lines.count.high > 1


@pytest.mark.parametrize(
    ("text", "age"),
    [
        ("Mr D is 71 and feels well.", 71),
        ("Chest clinic. Retired driver, 66, with COPD.", 66),
        ("Chest clinic. Resting pulse, 66, regular.", None),
        ("Chest clinic. Her husband, 66, came too.", None),
        ("Mr D's wife is 68.", None),
    ],
)
def test_an_age_beside_a_title_is_the_patients(text, age):
    years = note(text).age_years
    assert (years and int(years)) == age
