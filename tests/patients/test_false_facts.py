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
        ("Biopsy: non-keratinising squamous cell carcinoma.", "squamous cell carcinoma", True),
        ("Two non-febrile seizures.", "seizure", True),
        ("Two non-febrile seizures.", "febrile seizure", False),
        ("No non-febrile seizures.", "seizure", False),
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


@pytest.mark.parametrize(
    ("text", "name", "use"),
    [
        ("Heparin then warfarin for a clot in 2015.", "heparin", Use.PRIOR),
        ("Was confused on prednisone in 2024.", "prednisone", Use.PRIOR),
        ("On apixaban for a DVT in 2024.", "apixaban", Use.CURRENT),
        ("Heart failure on furosemide.", "furosemide", Use.CURRENT),
        ("Aspirin daily after a stent in 2020.", "aspirin", Use.CURRENT),
        ("Sinusitis settled with amoxicillin.", "amoxicillin", Use.PRIOR),
        ("Has taken ibuprofen before.", "ibuprofen", Use.PRIOR),
        ("Sepsis in 2021, intubated for 3 days.", "intubation", Use.PRIOR),
        ("Mastectomy with node biopsy booked.", "mastectomy", Use.PLANNED),
        ("On 3 December the board recommended cisplatin.", "cisplatin", Use.PLANNED),
        ("Active on the kidney transplant list.", "kidney transplant", Use.MENTIONED),
        ("Nephrectomy is feasible.", "nephrectomy", Use.MENTIONED),
        ("For radical radiotherapy in 20 fractions.", "radiotherapy", Use.MENTIONED),
        ("Radiotherapy review. 60M with a cough.", "radiotherapy", Use.MENTIONED),
        ("Radiotherapy completed. Feels well.", "radiotherapy", Use.PRIOR),
        ("Transplant recipient. Feels well.", "transplant", Use.PRIOR),
        ("Prescription for lidocaine rinse provided.", "lidocaine", Use.CURRENT),
        ("No prescription for opioids.", "opioids", Use.NOT_NOW),
        ("Urticaria with amoxicillin.", "amoxicillin", Use.MENTIONED),
    ],
)
def test_an_old_episode_or_a_plan_is_no_present_treatment(text, name, use):
    assert {fact.use for fact in about(note(text).treatments, name)} | {Use.MENTIONED} == {
        use,
        Use.MENTIONED,
    }


@pytest.mark.parametrize(
    ("text", "name", "is_past"),
    [
        ("Valacyclovir for shingles in 2022.", "shingles", True),
        ("Heart failure since an MI in 2019.", "heart failure", False),
        ("Epilepsy with last seizure in 2023.", "epilepsy", False),
        ("Cisplatin for lung cancer in 2025.", "lung cancer", False),
        ("Previously healthy, now cough.", "cough", False),
        ("AML in relapse, a year after reaching remission.", "AML", False),
    ],
)
def test_the_illness_of_an_old_episode_is_history(text, name, is_past):
    assert [fact.context.past for fact in about(note(text).conditions, name)] == [is_past]


def test_a_date_stays_in_its_own_sentence():
    patient = note("Radiotherapy to the spine. Pneumonia in 2020.")
    assert patient.treatments[0].began is None
    assert patient.conditions[0].began.earliest.year == 2020


@pytest.mark.parametrize(
    ("text", "measure", "current"),
    [
        ("BP 150/90 at the first reading after a run, 124/80 on repeat.", "sbp", []),
        ("ECOG was 3 on the ward and is 1 today.", "ecog", []),
        ("eGFR was 9 before the transplant.", "egfr", []),
        ("Hb 9.1, now 3 weeks after surgery.", "hemoglobin", [9.1]),
        ("Born at 29 weeks weighing 1.2 kg.", "weight", []),
        ("TSH, prolactin, 17-OHP all fine.", "prolactin", []),
        ("HbA1c 8.1%, now 2 agents.", "hba1c", [8.1]),
        ("Peak VO2 15.", "vo2", [15]),
    ],
)
def test_a_value_that_has_been_overtaken_is_not_current(text, measure, current):
    test_only_the_patients_present_value_is_current(text, measure, current)


@pytest.mark.parametrize(
    ("text", "name", "is_had"),
    [
        ("Lymphoma versus sarcoidosis.", "lymphoma", False),
        ("Malignancy probability 40%.", "cancer", False),
        ("Never-smoker, hypertension.", "hypertension", True),
        ("LUL mass; biopsy shows adenocarcinoma.", "lung adenocarcinoma", True),
        ("Colon cancer. LUL mass; biopsy shows adenocarcinoma.", "lung adenocarcinoma", False),
        ("LUL mass: metastatic adenocarcinoma.", "lung adenocarcinoma", False),
    ],
)
def test_a_diagnosis_is_affirmed_only_where_the_note_settles_it(text, name, is_had):
    assert has(note(text), name) is is_had


@pytest.mark.parametrize(
    "text",
    ["Hysterectomy is booked.", "Drinking 2 litres a day.", "Forward bend normal.", "TICS 31."],
)
def test_a_word_in_another_sense_gives_no_condition_or_status(text):
    patient = note(text)
    assert not patient.conditions
    assert not patient.statuses


def test_an_allergy_to_one_class_is_not_to_all_antibiotics():
    assert len(note("Allergic to macrolide antibiotics.").allergies) == 1


def test_what_an_ex_smoker_smoked_is_not_smoked_now():
    statuses = note("He previously smoked 2 packs a day.").statuses
    assert {status.use for status in statuses} == {Use.PRIOR}


def test_a_wish_to_quit_is_not_quitting():
    assert [status.use for status in note("Wants to quit smoking.").statuses] == [Use.CURRENT]
