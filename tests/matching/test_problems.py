from datetime import date

import pytest

from trialsieve import Patient, Trial, TrialsieveError, check
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.matching.description import describe
from trialsieve.matching.diagnoses import diagnosis_model
from trialsieve.matching.presentations import load_presentations, load_priors
from trialsieve.matching.problems import find_problems, joined, named_problem
from trialsieve.matching.results import Origin
from trialsieve.search.terms import terms_of_text

UNDIAGNOSED = (
    "A 24-year-old woman has a painful swollen left calf after a long flight. She takes an oral "
    "contraceptive. The leg is warm and tender, and the D-dimer is raised."
)


def read(note):
    return Patient.from_note(note, as_of=date(2027, 1, 2))


def problems_of(note):
    patient = read(note)
    return find_problems(patient, describe(patient))


def is_about(problem, name):
    return vocabulary().is_a(problem.concept, vocabulary().lookup(name))


def test_an_unnamed_diagnosis_is_inferred_with_its_findings():
    first = problems_of(UNDIAGNOSED)[0]
    assert first.origin is Origin.INFERRED
    assert is_about(first, "deep vein thrombosis")
    assert any("calf" in found.quote for found in first.evidence)
    assert all(UNDIAGNOSED[found.start : found.end] == found.quote for found in first.evidence)


def test_an_inferred_diagnosis_never_decides_a_criterion():
    for side in ("Inclusion", "Exclusion"):
        trial = Trial("T", criteria=f"{side} Criteria:\n- Deep vein thrombosis")
        assert check(read(UNDIAGNOSED), trial).criteria[0].outcome not in ("pass", "fail")


@pytest.mark.parametrize(
    ("note", "disease"),
    [
        ("A 58-year-old woman with severe asthma.", "asthma"),
        ("55 M with Crohn disease and abdominal pain.", "Crohn disease"),
        ("60 M with cirrhosis, fatigue and weight loss.", "cirrhosis"),
        ("70 M with prostate cancer, PSA 12.", "prostate cancer"),
        (
            "61 M. Hypertension, allergic rhinitis, lung cancer. Allergic to penicillin.",
            "lung cancer",
        ),
        (
            "66 F. PMH: hypertension, gout, GERD, arthritis. Admitted with acute pancreatitis.",
            "pancreatitis",
        ),
    ],
)
def test_the_stated_problem_leads_its_look_alikes_and_the_background(note, disease):
    first = problems_of(note)[0]
    assert first.origin is Origin.STATED
    assert is_about(first, disease)


def test_a_diagnosis_in_the_last_line_of_a_long_note_leads():
    visits = "".join(
        f"Visit {n}: feels well, walks daily, appetite good. Hypertension is controlled.\n"
        for n in range(300)
    )
    note = f"59-year-old man.\n{visits}Biopsy confirms pancreatic adenocarcinoma."
    assert is_about(problems_of(note)[0], "pancreatic cancer")


@pytest.mark.parametrize("aside", ["No evidence of melanoma.", "Her father had melanoma."])
def test_what_is_not_true_of_the_patient_is_not_searched_for(aside):
    note = f"40-year-old woman with migraine. {aside}"
    assert terms_of_text("melanoma")[0] not in describe(read(note)).terms
    assert not any(is_about(problem, "melanoma") for problem in problems_of(note))


def test_a_name_and_a_record_number_never_reach_a_query():
    note = "Name: Orla Parkinson\nMRN: 5550123\nDOB: 1970-03-04\n\nWoman with asthma."
    assert not set(terms_of_text("Orla Parkinson 5550123")) & set(describe(read(note)).terms)


def test_a_disease_of_the_other_sex_is_never_inferred():
    note = "A 30-year-old woman has fever, chills, dysuria, urgency and perineal pain."
    assert not any("prostat" in problem.name.lower() for problem in problems_of(note))


def test_joined_problems_are_merged_and_stay_within_one():
    merged = joined(
        [named_problem("asthma", 0.8)], [named_problem("Asthma", 0.4), named_problem("gout", 0.4)]
    )
    assert [(p.name, p.weight) for p in merged] == [
        ("asthma", pytest.approx(0.75)),
        ("gout", pytest.approx(0.25)),
    ]


def test_a_problem_needs_a_name():
    with pytest.raises(TrialsieveError, match="needs a name"):
        named_problem(" - ")


def test_the_diagnosis_model_agrees_with_its_tables_and_the_vocabulary():
    names = {row.names[0] for row in load_presentations()}
    known = diagnosis_model().number_of
    assert set(load_priors()) <= names
    assert all(vocabulary().lookup(p.needs) for p in load_priors().values() if p.needs)
    assert len({vocabulary().lookup(name) for name in names} & set(known)) >= 3000
    assert all(vocabulary().lookup(name) in known for name in names)
    assert all(concept in vocabulary() for concept in known)


def test_nothing_is_inferred_from_the_name_of_a_disease_alone():
    assert [p.origin for p in problems_of("29-year-old woman with endometriosis.")] == [
        Origin.STATED
    ]


@pytest.mark.parametrize(
    "note", ["55-year-old man.", "Healthy 30-year-old woman. No past medical history."]
)
def test_nothing_is_inferred_from_age_and_sex(note):
    assert problems_of(note) == []
