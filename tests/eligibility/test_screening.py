from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.eligibility import CASES, read_lines
from trialsieve import Outcome, Patient, Trial, Verdict, check
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility.compiler import (
    MAX_CRITERIA_CHARACTERS,
    compile_trial,
    compile_with_profile,
)
from trialsieve.eligibility.questions import what_to_find_out
from trialsieve.eligibility.results import Decider, conclude
from trialsieve.eligibility.screening import Screener
from trialsieve.patients.facts import ENTERED_BY_USER
from trialsieve.patients.record import Record
from trialsieve.trials.model import AgeBound

AS_OF = date(2027, 1, 2)
EXAMPLES = read_lines(CASES / "first.jsonl") + read_lines(CASES / "probes.jsonl")
ARMS = """Inclusion Criteria:
- Any solid tumor

Arm A:
- No BRAF V600 mutation

Arm B:
- BRAF V600 mutation"""


def assess(note, criteria="", **fields):
    return check(Patient.from_note(note, AS_OF), Trial("t", criteria=criteria, **fields))


def outcomes(note, criteria="", **fields):
    return [result.outcome for result in assess(note, criteria, **fields).criteria]


@pytest.mark.parametrize(
    ("note", "low", "high", "outcome"),
    [
        ("A 9-month-old girl.", AgeBound(6, "month"), AgeBound(24, "month"), "pass"),
        ("A 9-month-old girl.", None, AgeBound(28, "day"), "fail"),
        ("A 2-day-old boy.", None, AgeBound(72, "hour"), "pass"),
        ("A 4-day-old boy.", None, AgeBound(72, "hour"), "fail"),
        ("A 65.5-year-old man.", AgeBound(18), AgeBound(65), "pass"),
        ("A 66-year-old man.", AgeBound(18), AgeBound(65), "fail"),
        ("A man with gout.", AgeBound(18), None, "unknown"),
    ],
)
def test_the_registry_age_bounds_come_first(note, low, high, outcome):
    assert outcomes(note, "- Consent", minimum_age=low, maximum_age=high)[0] == outcome


def test_with_no_age_bound_any_age_will_do():
    assert assess("A 101-year-old man.", "- Consent").verdict is Verdict.LIKELY_ELIGIBLE


def test_each_of_the_five_outcomes_has_its_meaning():
    criteria = """Inclusion Criteria:
- Asthma
- FEV1 ≥ 60%
- Women must not be pregnant
Exclusion Criteria:
- Current smoker
- Cirrhosis"""
    found = outcomes("A 35-year-old man with asthma. He smokes daily.", criteria)
    assert found == ["pass", "unknown", "not_applicable", "fail", "presumed"]


def test_the_working_shows_the_arithmetic_and_says_when_a_default_was_used():
    (result,) = assess("ALT 160 U/L.", "- ALT ≤ 2.5 × ULN").criteria
    assert result.evidence[0].quote == "ALT 160 U/L."
    assert all(part in result.working for part in ("160 U/L", "4.0 ×", "default", "2.5"))


def test_the_latest_value_counts_and_its_date_is_shown():
    note = "Hemoglobin 13 g/dL on 2021-03-01. Hemoglobin 7.4 g/dL on 2026-12-20."
    (result,) = assess(note, "- Hemoglobin ≥ 9 g/dL").criteria
    assert result.outcome is Outcome.FAIL
    assert "2026-12-20" in result.working


@pytest.mark.parametrize(("result", "arm"), [("BRAF V600E", "Arm B"), ("BRAF wild-type", "Arm A")])
def test_arms_are_judged_one_by_one_and_the_fitting_one_is_named(result, arm):
    found = assess(f"A 50-year-old with colon cancer. {result}.", ARMS)
    assert (found.verdict, found.cohort) == (Verdict.LIKELY_ELIGIBLE, arm)
    others = [c.outcome for c in found.criteria if c.cohorts and c.cohort != arm]
    assert others == [Outcome.NOT_APPLICABLE]


def test_an_untested_gene_is_unknown_and_is_what_to_find_out():
    found = assess("A 50-year-old with colon cancer.", ARMS)
    assert found.verdict is Verdict.NEEDS_INFORMATION
    assert [question.fact for question in what_to_find_out({"t": found})] == ["BRAF status"]


def test_the_fact_that_settles_most_trials_comes_first():
    criteria = {"a": "- ECOG 0-1", "b": "- ECOG 0-2\n- LVEF ≥ 50%", "c": "- Age ≥ 80\n- LVEF ≥ 50%"}
    found = {name: assess("A 50-year-old man.", text) for name, text in criteria.items()}
    first, second = what_to_find_out(found)
    assert (first.fact, first.trials, first.settles) == ("ECOG", ("a", "b"), 1)
    assert second.trials == ("b",)


def test_an_override_gives_a_new_verdict_and_may_change_the_cohort():
    found = assess("A 50-year-old with colon cancer. BRAF V600E.", ARMS)
    shared, arm_a, arm_b = found.criteria
    failed = arm_b.overruled(Outcome.FAIL, Decider.USER)
    assert conclude([shared, arm_a, failed]).verdict is Verdict.RULED_OUT
    assert conclude([shared, arm_a.overruled(Outcome.PASS, Decider.USER), failed]).cohort == "Arm A"


def test_a_donors_criteria_neither_admit_nor_bar_the_patient():
    criteria = "Recipient inclusion criteria:\n- Gout\nDonor inclusion criteria:\n- Age under 30"
    assert outcomes("A 60-year-old man with gout.", criteria) == ["pass", "not_applicable"]


def test_the_disease_under_study_is_no_other_cancer():
    criteria = "Exclusion Criteria:\n- History of malignancy"
    note = "A 60-year-old woman with breast cancer."
    assert outcomes(note, criteria, conditions=("Breast Cancer",)) == ["presumed"]
    assert outcomes(note, criteria, conditions=("Gout",)) == ["fail"]


@pytest.mark.parametrize(
    "criteria",
    [
        "- Males and females",
        "- Negative pregnancy test in women of childbearing potential",
        "- Bilirubin ≤ 1.5 × ULN or direct bilirubin ≤ ULN for those with bilirubin > 1.5 × ULN",
        "- Ages 12-80. Only one site will enroll subjects under 18.",
        "Exclusion Criteria:\n- No prior chemotherapy",
        "Exclusion Criteria:\n- Women who are or plan to become pregnant",
        "Exclusion Criteria:\n- Diabetes that in the investigator's opinion is unsafe",
        "Exclusion Criteria:\n- Diabetes with frobnication",
    ],
)
def test_loose_wording_does_not_rule_out(criteria):
    note = "A 50-year-old man with diabetes. Never had chemotherapy. Bilirubin 0.6 mg/dL."
    assert assess(note, criteria).verdict is not Verdict.RULED_OUT


@pytest.mark.parametrize(
    "criteria", ["", "Frobnicate the widgets", "x " * MAX_CRITERIA_CHARACTERS], ids=len
)
def test_what_cannot_be_read_is_kept_and_unknown(criteria):
    (result,) = assess("A 50-year-old man.", criteria).criteria
    assert result.outcome is Outcome.UNKNOWN
    assert criteria in result.text


def test_the_profile_tells_what_is_required_from_what_is_barred():
    criteria = "Inclusion Criteria:\n- Melanoma with a BRAF mutation\n- No gout\nExclusion:\n- HIV"
    _, profile = compile_with_profile(Trial("t", criteria=criteria))
    lookup = vocabulary().lookup
    assert (profile.required, profile.markers) == ((lookup("melanoma"),), ("BRAF",))
    assert profile.barred == (lookup("gout"), lookup("HIV"))
    assert profile.exclusion_text == "HIV"


def test_screening_counts_what_the_ranker_needs():
    criteria = "Inclusion Criteria:\n- Adults\n- Asthma\n- FEV1 > 60%\nExclusion:\n- Severe gout"
    patient = Patient.from_note("A 40-year-old man with asthma and gout.", AS_OF)
    found = Screener(patient).screen(compile_trial(Trial("t", criteria=criteria)))
    assert (found.inclusions_met, found.inclusions_unknown) == (2, 1)
    assert (found.specific_met, found.disease_met, found.exclusions_suspected) == (1, 1, 1)


@given(*[st.lists(st.sampled_from(EXAMPLES), min_size=1, max_size=6)] * 2)
def test_the_fast_and_the_full_path_agree(noted, listed):
    screener = Screener(Patient.from_note(" ".join(case["note"] for case in noted), AS_OF))
    for case in noted + listed:
        trial = Trial("t", criteria=case["criteria"])
        compiled = compile_trial(trial)
        fast, full = screener.screen(compiled), screener.assess(trial, compiled)
        assert fast.verdict is full.verdict
        if not any(result.cohorts for result in full.criteria):
            assert fast.inclusions_failed + fast.exclusions_hit == len(full.reasons)


WORDS = sorted({word for case in EXAMPLES for word in case["criteria"].split()} | {"\n", "\n  * "})


@given(st.lists(st.sampled_from(WORDS), max_size=60), st.sampled_from(EXAMPLES))
def test_any_jumble_of_criteria_words_is_read_and_fails_only_on_evidence(words, case):
    for result in assess(case["note"], " ".join(words)).criteria:
        assert "unreadable" not in result.working
        assert result.evidence or result.outcome is not Outcome.FAIL


def test_a_label_that_the_user_entered_outranks_the_record_and_says_so():
    record = Record.of_note("p", "A right-handed 50-year-old man.").with_entry("Left-handed")
    (result,) = check(record.read(AS_OF), Trial("t", criteria="- Right-handed")).criteria
    assert (result.outcome, result.evidence[0].source) == (Outcome.FAIL, ENTERED_BY_USER)


def test_a_leaf_is_judged_again_where_the_disease_under_study_changes_its_answer():
    screener = Screener(Patient.from_note("A 60-year-old woman with breast cancer.", AS_OF))
    criteria = "Exclusion Criteria:\n- History of malignancy"
    trials = [Trial("t", criteria=criteria, conditions=(n,)) for n in ("Gout", "Breast Cancer")]
    verdicts = [screener.screen(compile_trial(trial)).verdict for trial in trials]
    assert verdicts == [Verdict.RULED_OUT, Verdict.LIKELY_ELIGIBLE]


@pytest.mark.parametrize(
    ("criteria", "note"),
    [
        ("- SpO2 ≤ 93%", "SpO2 90% on air. After 3 L of oxygen, SpO2 96%."),
        ("- Creatinine normal", "Creatinine rose to 2.2 with hydronephrosis, 0.8 since stenting."),
        ("- No prior chemotherapy", "Colon cancer. Had chemotherapy for breast cancer in 2009."),
        ("Exclusion Criteria:\n- Left-handed", "Her left-handed sister has dementia."),
        ("Exclusion Criteria:\n- Tumor", "Breast fibroadenoma removed in 2001."),
        (
            "Exclusion Criteria:\n- History of gallstones (unless cholecystectomy) or alcoholism",
            "Gallstones, cholecystectomy in 2023.",
        ),
    ],
)
def test_a_fact_of_another_time_person_or_disease_does_not_rule_out(criteria, note):
    assert assess(f"A 50-year-old woman. {note}", criteria).verdict is not Verdict.RULED_OUT
