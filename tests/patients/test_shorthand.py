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


@pytest.mark.parametrize(
    "text",
    [
        "Urine cocaine and opiates negative.",
        "Drug screen: cocaine, THC, opiates and benzodiazepines were all negative.",
        "Cocaine, amphetamines, opiates negative.",
        "Urine: ketones positive, cocaine and THC negative.",
        "Blood alcohol and salicylates not detected.",
        "Urine cocaine and opiates pending.",
    ],
)
def test_a_substance_that_was_only_tested_for_is_not_taken(text):
    patient = note(text)
    assert not has(patient, "cocaine use")
    assert "current" not in [fact.use for fact in (*patient.treatments, *patient.statuses)]


@pytest.mark.parametrize(
    "text",
    [
        "Hep B 3 doses.",
        "Hep B x3, MMR x2.",
        "Completed hepatitis B series.",
        "Due for hepatitis B.",
        "Hepatitis B and rubella vaccine given.",
        "Immunisations:\nInfluenza 2026\nHepatitis B 2019",
        "Vaccination history: hepatitis A, hepatitis B.",
    ],
)
def test_a_vaccine_is_not_its_disease(text):
    assert not [fact for fact in note(text).conditions if fact.context.affirmed]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Uses cocaine, opiates negative.", "cocaine use"),
        ("Urine cocaine positive, opiates negative.", "cocaine use"),
        ("Hepatitis B, 3 doses of entecavir missed.", "hepatitis B"),
        ("Cirrhosis due to hepatitis B, tetanus up to date.", "hepatitis B"),
        ("Immunizations:\nInfluenza 2026\n\nHepatitis B is active.", "hepatitis B"),
        ("COVID-19 x2 in 2022.", "COVID-19"),
    ],
)
def test_what_stands_beside_a_test_or_a_vaccine_is_kept(text, name):
    assert has(note(text), name)


@pytest.mark.parametrize(
    ("text", "use"),
    [
        ("Warfarin was prescribed but he never took it.", "never"),
        ("Given a prescription for warfarin, which she never filled.", "never"),
        ("Prescribed warfarin 5 mg but didn't take it because of the cost.", "not_now"),
        ("Warfarin (not taking).", "not_now"),
        ("The second course of warfarin was never started.", "mentioned"),
        ("Received warfarin or placebo.", "mentioned"),
        ("Takes warfarin, never took it with food.", "current"),
        ("Takes warfarin but never took aspirin.", "current"),
    ],
)
def test_a_drug_that_was_prescribed_may_not_have_been_taken(text, use):
    assert about(note(text).treatments, "warfarin")[0].use == use


@pytest.mark.parametrize(
    "text",
    [
        "Diabetes [ ] Asthma [x] Stroke [ ]",
        "☐ Diabetes ☒ Asthma ☐ Stroke",
        "Diabetes: [ ] yes [x] no\nAsthma: no [ ] yes [x]\nStroke: yes [ ] no [ ]",
        "Diabetes\tNo\nAsthma\tYes\nStroke    No",
    ],
)
def test_only_what_a_form_ticks_is_true(text):
    patient = note(text)
    assert [has(patient, name) for name in ("diabetes", "asthma", "stroke")] == [False, True, False]


@pytest.mark.parametrize(
    ("text", "deceased"),
    [
        ("70-year-old man with melanoma. He died on 2026-03-02.", True),
        ("Date of death: 2026-03-02", True),
        ("Date of death: n/a", False),
        ("70-year-old man who cared for his father. He died in 2020.", False),
        ("70-year-old woman who lost Bob last year. He died of a stroke.", False),
        ("Time of death of her father is not known.", False),
    ],
)
def test_only_the_patients_own_death_counts(text, deceased):
    assert note(text).deceased == deceased


def test_a_pronoun_that_can_only_be_the_relatives_goes_on_with_their_story():
    patient = note("58-year-old woman. Her husband has cancer and he is on chemotherapy.")
    assert [fact.use for fact in patient.treatments] == ["mentioned"]


def test_a_habit_that_is_dated_years_ago_may_be_over():
    texts = ("Cocaine use in 1998.", "Started smoking in 1998.")
    assert [note(text).statuses[0].use for text in texts] == ["mentioned", "current"]


@pytest.mark.parametrize(
    ("text", "use"),
    [
        ("Needed dialysis for AKI in 2019.", "prior"),
        ("Required dialysis briefly.", "prior"),
        ("Dialysis since 2019.", "current"),
        ("Dialysis yesterday.", "current"),
        ("Pacemaker in 2019.", "current"),
        ("On home O2 2 L/min.", "current"),
    ],
)
def test_support_that_is_dated_has_ended_but_a_device_stays(text, use):
    assert note(text).treatments[0].use == use


@pytest.mark.parametrize(
    ("text", "dose"),
    [
        ("Prednisone tapered from 40 mg to 5 mg.", 5),
        ("Prednisone 60 mg, now down to 5 mg.", 5),
        ("Prednisone 5 mg, down from 40 mg.", 5),
        ("Prednisone 40 mg, will be reduced to 5 mg.", 40),
    ],
)
def test_a_changed_dose_is_the_new_one(text, dose):
    assert note(text).treatments[0].dose.value == dose


@pytest.mark.parametrize(
    ("text", "is_over"),
    [
        ("UTI in November, treated and cleared.", True),
        ("Three pregnancies and two children.", True),
        ("Asthma, seen and cleared for surgery.", False),
    ],
)
def test_what_has_cleared_is_over(text, is_over):
    assert (note(text).conditions[0].activity == "resolved") == is_over


def test_denying_one_form_of_an_infection_does_not_deny_the_infection():
    assert not about(note("No CMV retinitis.").conditions, "cytomegalovirus infection")


def test_a_disease_that_was_looked_for_is_in_doubt_and_a_symptom_is_not():
    patient = note("Evaluated for cough. Investigated for myeloma.")
    assert (has(patient, "cough"), has(patient, "myeloma")) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        "Tenofovir for HIV pre-exposure prophylaxis.",
        "Scan indeterminate for metastasis.",
        "Negative: HIV, HBV, HCV.",
        "neg hx of DVT/PE",
        "Pregnancy is not planned.",
        "His 3 children have asthma.",
        "Diabetes was listed in error.",
        "Side effects include pneumonitis, colitis and hepatitis.",
    ],
)
def test_nothing_is_affirmed_by_a_mere_mention(text):
    patient = note(text)
    assert not [fact for fact in patient.conditions if fact.context.affirmed]
    assert not (patient.stages or patient.statuses)


@pytest.mark.parametrize(
    "text",
    ["Avoids ibuprofen.", "Being assessed for bariatric surgery.", "Cannot afford insulin."],
)
def test_a_treatment_that_is_out_of_reach_is_only_mentioned(text):
    assert [fact.use for fact in note(text).treatments] == ["mentioned"]


def test_being_free_of_a_disease_for_years_is_a_history_of_it():
    [cancer] = note("Cancer-free since 2015.").conditions
    assert (cancer.context.affirmed, cancer.context.past) == (True, True)


def test_a_disease_since_childhood_goes_on():
    assert note("Asthma since childhood.").conditions[0].activity != "resolved"


def test_a_state_that_lasted_until_some_day_is_not_current():
    assert not note("Regular periods until 2022, none since.").statuses
    assert note("Was breastfeeding until June.").statuses[0].use == "prior"
