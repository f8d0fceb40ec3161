import pickle

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.patients.helpers import TODAY, about, has, note
from trialsieve import Patient, TrialsieveError
from trialsieve.patients.record import Record


@pytest.mark.parametrize(
    ("text", "name", "use"),
    [
        ("Hypertension treated with lisinopril.", "lisinopril", "current"),
        ("History of hypertension, on amlodipine.", "amlodipine", "current"),
        ("Takes aspirin 81 mg, metformin and ramipril.", "ramipril", "current"),
        ("On hemodialysis since 2020.", "hemodialysis", "current"),
        ("Plan: continue lisinopril.", "lisinopril", "current"),
        ("Plan: start allopurinol.", "allopurinol", "planned"),
        ("Recommend lumpectomy, then tamoxifen.", "tamoxifen", "planned"),
        ("Lobectomy on 28 Jan 2027.", "lobectomy", "planned"),
        ("Received docetaxel from January to June 2025.", "docetaxel", "prior"),
        ("No longer on insulin.", "insulin", "prior"),
        ("Did not tolerate metformin.", "metformin", "prior"),
        ("No response to prednisone.", "prednisone", "prior"),
        ("Brain MRI negative.", "MRI", "prior"),
        ("FOLFOX in 2023.", "oxaliplatin", "prior"),
        ("Not on warfarin.", "warfarin", "not_now"),
        ("No antibiotics in the last three months.", "antibiotics", "not_now"),
        ("No steroids, never had a transplant.", "steroids", "not_now"),
        ("He has never had chemotherapy.", "chemotherapy", "never"),
        ("Insulin-naive.", "insulin", "never"),
        ("No cancer treatment so far, including radiotherapy.", "radiotherapy", "never"),
        ("We talked about pembrolizumab as a future option.", "pembrolizumab", "mentioned"),
        ("Switched from warfarin to apixaban in May.", "apixaban", "current"),
        ("Pacemaker in 2019.", "pacemaker", "current"),
        ("No ankle surgery.", "surgery", "mentioned"),
        ("Intubated yesterday.", "intubated", "current"),
        ("Surgery is not planned.", "surgery", "mentioned"),
        ("Chemotherapy was not indicated.", "chemotherapy", "mentioned"),
        ("Chemotherapy has not been started.", "chemotherapy", "never"),
        ("Warfarin was not tolerated. Aspirin daily.", "warfarin", "prior"),
        ("Surgery may be needed.", "surgery", "mentioned"),
        ("Declined chemotherapy.", "chemotherapy", "mentioned"),
        ("Her mother takes warfarin.", "warfarin", "mentioned"),
    ],
)
def test_a_treatment_is_current_prior_planned_or_never(text, name, use):
    assert [fact.use for fact in about(note(text).treatments, name)] == [use]


@pytest.mark.parametrize(
    ("text", "name", "began", "ended"),
    [
        (
            "Paclitaxel from 2026-10-01, last dose 2026-12-28.",
            "paclitaxel",
            "2026-10-01",
            "2026-12-28",
        ),
        ("Carboplatin and pemetrexed, March to June 2025.", "carboplatin", "2025-03", "2025-06"),
        ("Stopped warfarin in May 2026.", "warfarin", None, "2026-05"),
        (
            "Started nivolumab in 2025. The last dose was on 2026-11-19.",
            "nivolumab",
            "2025",
            "2026-11-19",
        ),
        ("Colectomy for colon cancer in 2019.", "colectomy", "2019", "2019"),
        ("COPD with two flares in 2026.", "COPD", None, None),
        ("He has gout. The diagnosis was made in 2020.", "gout", "2020", None),
        ("Last carboplatin 09/2026, progression 12/2026.", "carboplatin", None, "2026-09"),
        ("Colon cancer resected 2011.", "colon cancer", "2011", None),
        ("Cirrhosis, last drink three weeks ago.", "cirrhosis", None, None),
        ("In 2019 he had a stroke.", "stroke", "2019", None),
        ("Diabetes, hypertension, stroke in 2019.", "diabetes", None, None),
        ("Date: 2026-03-01\nStroke yesterday.", "stroke", "2026-02-28", None),
    ],
)
def test_a_date_goes_to_the_thing_it_is_about(text, name, began, ended):
    patient = note(text)
    [fact] = about(patient.treatments + patient.conditions, name)
    assert (fact.began and str(fact.began), fact.ended and str(fact.ended)) == (began, ended)


@pytest.mark.parametrize(
    ("text", "name", "severity", "activity"),
    [
        ("Mild asthma, well controlled.", "asthma", "mild", "controlled"),
        ("Gout, severe COPD.", "gout", None, None),
        ("Melanoma excised in 2018, in remission since.", "melanoma", None, "remission"),
        ("Pneumonia in 2020, resolved.", "pneumonia", None, "resolved"),
        ("Pneumonia, not yet resolved.", "pneumonia", None, None),
        ("Active tuberculosis.", "tuberculosis", None, "active"),
    ],
)
def test_severity_and_activity_go_to_their_own_condition(text, name, severity, activity):
    [fact] = about(note(text).conditions, name)
    assert (fact.severity, fact.activity) == (severity, activity)


@pytest.mark.parametrize(
    "text",
    [
        "Allergies: penicillin (rash).",
        "ALLERGIES\nPenicillin\n\nLooks well.",
        "Allergic to penicillin; takes metformin.",
        "Penicillin allergy.",
    ],
)
def test_a_drug_allergy_is_not_a_drug_taken(text):
    patient = note(text)
    assert about(patient.allergies, "penicillin")
    assert not about(patient.treatments, "penicillin")
    assert "penicillin" not in patient.affirmed_text().lower()


@pytest.mark.parametrize(
    "text",
    [
        "Family history: diabetes. Has asthma and feels tired.",
        "FAMILY HISTORY\nDiabetes\n\nHas asthma.",
        "Family history:\n- diabetes\nDiagnosis: asthma",
        "diabetes: none\nasthma: yes",
        "diabetes: unknown\nasthma: yes",
        "diabetes: 0, asthma: 1",
        "Diabetes clinic. Asthma.",
    ],
)
def test_a_section_or_a_forms_answer_governs_only_its_own_lines(text):
    patient = note(text)
    assert (has(patient, "diabetes"), has(patient, "asthma")) == (False, True)


@pytest.mark.parametrize(
    ("text", "topic", "use"),
    [
        ("Smokes a pack a day and wants to quit.", "smoking", "current"),
        ("Smoked for 30 years, quit in 2010.", "smoking", "prior"),
        ("Smoking status: former", "smoking", "prior"),
        ("Never smoked.", "smoking", "never"),
        ("Denies tobacco or alcohol.", "alcohol", "not_now"),
        ("Has been off EtOH for a year.", "alcohol", "prior"),
        ("Woman, 14 weeks pregnant.", "pregnancy", "current"),
        ("Pregnancy test negative.", "pregnancy", "not_now"),
        ("Not pregnant, not nursing.", "breastfeeding", "not_now"),
        ("33F G2P1, at 14 weeks.", "pregnancy", "current"),
        ("LMP last week.", "menopause", "not_now"),
        ("Cirrhosis, last drink three weeks ago.", "alcohol", "prior"),
        ("Premenopausal woman.", "menopause", "not_now"),
    ],
)
def test_habits_and_reproductive_states(text, topic, use):
    assert [fact.use for fact in note(text).statuses if fact.topic == topic][-1] == use


@pytest.mark.parametrize(
    ("text", "scopes"),
    [
        ("No significant past medical history.", ["conditions"]),
        ("Takes no regular medications.", ["medications"]),
        ("Medications: none", ["medications"]),
        ("NKDA.", ["drug_allergies"]),
        ("Treatment-naive.", ["treatment"]),
        ("PSH: tonsillectomy only.", ["procedures"]),
        ("No cardiac medications.", []),
        ("No operations coming up.", []),
        ("No treatment for asthma.", []),
        ("Her sister is otherwise healthy.", []),
    ],
)
def test_only_a_sweeping_statement_closes_a_scope(text, scopes):
    assert [fact.scope for fact in note(text).blankets] == scopes


@pytest.mark.parametrize(
    "denial", ["No other cancers.", "No cancer history.", "No second malignancy."]
)
def test_denying_other_cancers_does_not_deny_this_one(denial):
    patient = note(f"Lung adenocarcinoma. {denial}")
    assert about(patient.blankets, "cancer")
    assert not any(fact.context.negated for fact in patient.conditions)


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("She has had three prior lines of therapy.", 3, 3),
        ("FOLFOX January to June 2023, FOLFIRI January to June 2024.", 2, 2),
        ("First line cisplatin/gemcitabine. Second line docetaxel.", 2, 2),
        ("Adjuvant capecitabine in 2020.", 0, 1),
        ("Lung cancer, treatment-naive.", 0, 0),
    ],
)
def test_lines_of_therapy_are_stated_or_counted(text, low, high):
    count = note(text).therapy_lines.count
    assert (count.low, count.high) == (low, high)


@pytest.mark.parametrize(
    "text",
    [
        "Hemoglobin 7.4 g/dL on 2026-12-20. Hemoglobin was 13.1 g/dL on 2021-03-01.",
        "Hemoglobin 7.4 g/dL. In 2021 hemoglobin was 13.1 g/dL.",
        "Labs 2026-12-20:\nHb 7.4\n\nLabs 2025-01-01:\nHb 13.1",
        "Hb 7.4, down from 13.1. Goal Hb 10. Her mother's Hb 12.",
    ],
)
def test_the_latest_own_value_counts(text):
    assert note(text).latest("hemoglobin").amount.value == 7.4


def test_denying_a_diseases_treatment_does_not_deny_the_disease():
    assert not any(fact.context.negated for fact in note("Gout. No gout medication.").conditions)


def test_an_allergen_that_the_vocabulary_lacks_is_kept():
    assert [fact.name for fact in note("Allergies: sticky tape").allergies] == ["sticky tape"]


def test_a_search_sees_only_what_is_true_of_the_patient():
    patient = note(
        "Cough. No fever. Father had gout. Return if rash. ALK negative. "
        + "Walks. " * 5000
        + "Sarcoidosis."
    )
    words = patient.affirmed_text().lower()
    assert [
        word for word in ("cough", "fever", "gout", "rash", "alk ", "sarcoidosis") if word in words
    ] == ["cough", "sarcoidosis"]


def test_what_the_user_enters_outranks_the_record():
    record = Record.of_note("a", "58 F with asthma. ECOG 3 on 2027-01-02.")
    patient = record.with_entry("ECOG: 1").with_entry("No asthma").with_entry("Age: 60").read(TODAY)
    assert patient.latest("ecog").amount.value == 1
    assert patient.latest("ecog").evidence.source == "entered by user"
    assert (patient.age_years, has(patient, "asthma")) == (60, False)
    assert "asthma" not in patient.affirmed_text()


def test_an_entered_line_that_gives_no_fact_is_listed():
    patient = Record.of_note("a", "Asthma.").with_entry("qwerty").read(TODAY)
    assert [item.what for item in patient.unused] == ["qwerty"]


def test_a_struck_fact_leaves_the_facts_and_the_search():
    record = Record.of_note("a", "Asthma and gout.")
    [gout] = about(record.read(TODAY).conditions, "gout")
    stored = msgspec.json.encode(record.without(gout))
    patient = msgspec.json.decode(stored, type=Record).read(TODAY)
    assert (has(patient, "asthma"), has(patient, "gout")) == (True, False)
    assert "gout" not in patient.affirmed_text()


def test_a_patient_survives_storage_and_a_worker_process():
    patient = note(
        "58 F, stage IV lung cancer, EGFR L858R, on osimertinib 80 mg since 2025. Hb 9. NKDA."
    )
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(patient), type=Patient) == patient
    assert pickle.loads(pickle.dumps(patient)) == patient


def test_a_note_past_the_limit_is_refused():
    with pytest.raises(TrialsieveError, match="limit"):
        note("a " * 3_000_000)


PIECES = [
    "no",
    "not on",
    "never",
    "58 F",
    "3-day-old",
    "her",
    "son",
    "DOB: 1/2/03",
    "Name: Al Bo",
    "Family history:",
    "Allergies:",
    "Meds:",
    ":",
    ",",
    ";",
    ".",
    "\n",
    "(",
    "asthma",
    "lung cancer",
    "stage IV",
    "FOLFOX",
    "metformin 1 g",
    "surgery",
    "since 2019",
    "in May",
    "last dose",
    "3 weeks ago",
    "for 2 years",
    "Hb 9",
    "EGFR",
    "negative",
    "none",
    "only",
    "other",
    "quit",
    "smoker",
    "pregnant",
    "lines",
    "two",
    "including",
    "born to a woman",
    "İ",
    "Date: 0001-01-01",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map(" ".join) | st.text(max_size=80))
def test_every_fact_quotes_its_own_place_in_the_text(text):
    patient = note(text)
    assert patient.text == text
    assert len(patient.redacted_text()) == len(text)
    for fact in patient.facts:
        evidence = fact.evidence
        assert evidence.quote == text[evidence.start : evidence.end]
        assert evidence.start <= fact.start < fact.end <= evidence.end
