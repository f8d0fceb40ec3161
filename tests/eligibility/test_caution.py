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
