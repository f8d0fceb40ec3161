"""Each kind of doubtful failure, beside a plain one of the same subject that still rules out."""

from datetime import date

import pytest

from trialsieve import Patient, Trial, Verdict, check
from trialsieve.eligibility.compiler import compile_trial
from trialsieve.eligibility.screening import Screener
from trialsieve.trials.model import AgeBound

AS_OF = date(2027, 1, 2)
IN, OUT = "Inclusion Criteria:\n* ", "Exclusion Criteria:\n* "


def is_ruled_out(note, criteria, **fields):
    found = check(Patient.from_note(note, AS_OF), Trial("case", criteria=criteria, **fields))
    return found.verdict is Verdict.RULED_OUT


@pytest.mark.parametrize(
    ("note", "doubtful", "plain"),
    [
        ("42-year-old man.", IN + "Aged 60 or older (stratum B only)", IN + "Aged 60 or older"),
        ("42-year-old woman.", OUT + "Women below and above this age group", OUT + "Women"),
        ("42-year-old man.", IN + "Pregnancy or lactation", IN + "Pregnant"),
        ("42-year-old man. ECOG 1.", OUT + "ECOG 0-2", IN + "ECOG 0"),
        (
            "Creatinine 0.9 mg/dL.",
            IN + "Creatinine no greater than 0.3 mg/dL above ULN",
            IN + "Creatinine no greater than 0.8 mg/dL",
        ),
        (
            "60-year-old man with epilepsy.",
            OUT + "Neurological disease, such as dementia, that is likely to confound the tests",
            OUT + "Neurological disease",
        ),
        (
            "60-year-old man who takes lactulose.",
            OUT + "Lactulose within 7 days",
            OUT + "Current use of lactulose",
        ),
        (
            "60-year-old man. No dementia.",
            IN + "Patients with parkinsonism\n* Patients with dementia",
            IN + "Patients with dementia",
        ),
    ],
)
def test_a_doubtful_wording_rules_nobody_out(note, doubtful, plain):
    assert not is_ruled_out(note, doubtful)
    assert is_ruled_out(note, plain)


@pytest.mark.parametrize(
    ("criteria", "old", "new"),
    [
        (IN + "Hemoglobin >= 9 g/dL", "Hb 7 g/dL on 2016-03-01.", "Hb 7 g/dL on 2026-12-20."),
        (OUT + "Active infection", "Active pneumonia since 2009.", "Active pneumonia."),
        (OUT + "Pregnant", "Woman, pregnant since 2001.", "Woman, pregnant since October 2026."),
    ],
)
def test_an_outdated_fact_rules_nobody_out(criteria, old, new):
    assert not is_ruled_out(old, criteria)
    assert is_ruled_out(new, criteria)


def test_an_age_among_other_things_yields_to_the_registry():
    note, criteria = "64-year-old woman with myeloma.", IN + "Age under 50 with myeloma"
    assert is_ruled_out(note, criteria)
    assert not is_ruled_out(note, criteria, maximum_age=AgeBound(75, "year"))


def test_a_doubtful_failure_still_counts_for_the_ranker():
    trial = Trial("case", criteria=OUT + "Lactulose within 7 days")
    found = Screener(Patient.from_note("He takes lactulose.", AS_OF)).screen(compile_trial(trial))
    assert (found.verdict, found.exclusions_suspected) == (Verdict.NEEDS_INFORMATION, 1)


@pytest.mark.parametrize(
    ("note", "out"),
    [
        ("Type 2 diabetes. BMI 37.", False),
        ("No diabetes. BMI 41.", False),
        ("No diabetes. BMI 37.", True),
    ],
)
def test_a_proviso_before_or_belongs_to_the_first_limit(note, out):
    assert is_ruled_out(note, IN + "BMI over 35 with diabetes or BMI over 40") is out


def test_a_spouse_gives_no_family_history():
    criteria = OUT + "Family history of colon cancer"
    assert not is_ruled_out("Her husband has colon cancer.", criteria)
    assert is_ruled_out("Her father has colon cancer.", criteria)


@pytest.mark.parametrize(
    ("criteria", "eligible", "ineligible"),
    [
        (
            IN + "Chemotherapy: No more than 1 prior chemotherapy regimen",
            "No chemotherapy or radiation to date.",
            "Lung cancer, three prior lines of chemotherapy.",
        ),
        (
            OUT + "Seizures, excluding a single febrile seizure as a child",
            "Aged 28. One febrile convulsion aged 2.",
            "Aged 28. Seizures since 2020.",
        ),
        (OUT + "Asthma, except asthma in children", "Aged 28. Asthma as a boy.", None),
        (IN + "Radiotherapy: concurrent palliative use is fine", "No radiotherapy.", None),
        (OUT + "Pulse outside the range of 45 to 90 bpm", "Pulse 64.", "Pulse 104."),
        (OUT + "BMI not between 18 and 30", "BMI 24.", "BMI 34."),
        (OUT + "BMI deviating from 18-30", "BMI 24.", None),
        (
            IN + "Amputation for at least 12 months",
            "Amputation in 2022.",
            "Amputation on 3 November 2026.",
        ),
        (
            IN + "Current alcohol dependence",
            "Alcohol dependence, drank daily until detox on 28 Dec 2026.",
            "Alcohol dependence, quit in 2010.",
        ),
        (
            OUT + "History of severe drug/alcohol use",
            "Mild alcohol use disorder, never severe.",
            "Severe alcohol use disorder.",
        ),
        (OUT + "eGFR < 45", "eGFR fell to 28 with an AKI in 2024.", "eGFR fell to 28."),
        (OUT + "eGFR < 45", "eGFR 28; 74 this week.", "eGFR 74; 28 this week."),
        (OUT + "eGFR < 45", "eGFR 28, since recovered.", "eGFR 28, rash resolved."),
    ],
)
def test_a_near_miss_is_told_from_a_failure(criteria, eligible, ineligible):
    assert not is_ruled_out(eligible, criteria)
    assert ineligible is None or is_ruled_out(ineligible, criteria)


def test_the_working_keeps_the_case_of_a_name():
    found = check(Patient.from_note("eGFR 28.", AS_OF), Trial("case", criteria=OUT + "eGFR < 45"))
    assert found.criteria[0].working.startswith("eGFR 28")
