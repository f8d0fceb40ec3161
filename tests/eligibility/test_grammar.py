"""Wordings that must let one patient in and rule another out, and criteria of absurd shape."""

from datetime import date

import pytest

from trialsieve import Patient, Trial, Verdict, check
from trialsieve.eligibility.compiled import decode_compiled, decode_rule
from trialsieve.eligibility.compiler import compile_trial
from trialsieve.eligibility.outlining.outline import outline
from trialsieve.eligibility.tree import HasTreatment, depth

IN, OUT = "Inclusion Criteria:\n* ", "Exclusion Criteria:\n* "
LIVER = "Colon cancer with liver metastases. "
NO_LIVER = "Colon cancer. No liver metastases. No bone metastases. "


def verdict(note, criteria):
    patient = Patient.from_note(note, date(2027, 1, 2))
    return check(patient, Trial("case", criteria=criteria)).verdict


def rules(criteria):
    compiled = decode_compiled(compile_trial(Trial("case", criteria=criteria)))
    return [decode_rule(criterion.rule) for criterion in compiled.criteria]


@pytest.mark.parametrize(
    "criteria",
    [
        IN + "ALT ≤ 2.5 x ULN or ≤ 5 x ULN with liver metastases",
        IN + "ALT ≤ 2.5 x ULN or ≤ 5 x ULN (liver metastases)",
        IN + "ALT ≤ 2.5 x ULN and AST ≤ 2.5 x ULN (≤ 5 x ULN with liver metastases)",
        IN + "ALT ≤ 2.5 x ULN (≤ 5 x ULN with liver metastases, ≤ 3 x ULN with bone metastases)",
        IN + "ALT ≤ 3 x ULN (≤ 5 x ULN if liver metastases), "
        "AST ≤ 3 x ULN (≤ 5 x ULN if liver metastases)",
        IN + "AST/ALT ≤ 2.5 x ULN (ALT/AST ≤ 5 x ULN with liver metastases)",
        OUT + "ALT > 2.5 x ULN, or > 5 x ULN if liver metastases are present",
    ],
)
def test_a_looser_limit_holds_under_its_proviso_and_only_there(criteria):
    assert verdict(LIVER + "ALT 160 U/L (normal 7-40).", criteria) is not Verdict.RULED_OUT
    assert verdict(NO_LIVER + "ALT 30 U/L (normal 7-40).", criteria) is not Verdict.RULED_OUT
    assert verdict(NO_LIVER + "ALT 160 U/L (normal 7-40).", criteria) is Verdict.RULED_OUT


@pytest.mark.parametrize(
    "first",
    [
        "Locally advanced not suitable for definitive therapy",
        "Locally advanced (not amenable to curative therapy)",
        "Locally advanced without curative options",
    ],
)
def test_a_qualifier_does_not_make_the_first_option_required(first):
    note = "Stage IV lung adenocarcinoma with bone metastases."
    assert verdict(note, f"{IN}{first}, recurrent, or metastatic NSCLC") is not Verdict.RULED_OUT
    assert verdict(note, IN + "Locally advanced NSCLC") is Verdict.RULED_OUT


@pytest.mark.parametrize(
    ("criteria", "eligible", "ineligible"),
    [
        (
            IN + "Taking metformin, in addition to sitagliptin",
            "Takes metformin. Never had sitagliptin.",
            "Never had metformin.",
        ),
        (
            IN + "Corticosteroids must be at a dose of ≤ 4 mg/day of dexamethasone or equivalent",
            "Never had corticosteroids.",
            "Takes prednisone 60 mg daily.",
        ),
        (
            OUT + "Corticosteroids > 4 mg/day of dexamethasone or equivalent",
            "Takes prednisone 10 mg daily.",
            "Takes prednisone 60 mg daily.",
        ),
        (
            f"{IN}Currently taking metformin\n{OUT}Current use of other antidiabetic drugs",
            "Takes metformin.",
            "Takes metformin and glipizide.",
        ),
        (
            IN + "Insufficient criteria for irritable bowel syndrome",
            "No irritable bowel syndrome.",
            "Has irritable bowel syndrome.",
        ),
        (
            IN + "Solid tumor not curable by resection",
            "Colon cancer, resected in 2020.",
            None,
        ),
        (OUT + "Subjects with asthma will be excluded from studies with contrast", "Asthma.", None),
        (OUT + "Subjects with asthma will be excluded from this study", "No asthma.", "Asthma."),
        (
            IN + "Treated with metformin for at least 3 months, or treatment-naive",
            "Has taken metformin since 2020.",
            None,
        ),
        (
            OUT + "Drugs such as warfarin or drugs affecting clotting, in the 90 days before entry",
            "Stopped warfarin in 2020.",
            "Stopped warfarin last week.",
        ),
        (IN + "Diarrhea rarely", "No diarrhea.", None),
        (
            OUT + "Pericardial effusion (CTCAE grade ≥ 2)",
            "High-grade serous ovarian cancer. Trace pericardial effusion.",
            "Grade 3 pericardial effusion.",
        ),
        (
            OUT + "Undergoing surgery in the three months prior to the study",
            "Cataract surgery is planned for next summer.",
            "Appendectomy 2 weeks ago.",
        ),
        (
            "Inclusion criteria for cohort A:\n* Patients with gout\n* Patients with psoriasis",
            "Has gout. No psoriasis.",
            None,
        ),
        (
            f"{IN}Asthma\nExculsion criteria:\n* Gout",
            "Has asthma. No gout.",
            "Has asthma and gout.",
        ),
    ],
)
def test_a_wording_is_read_as_it_was_meant(criteria, eligible, ineligible):
    assert verdict(eligible, criteria) is not Verdict.RULED_OUT
    assert ineligible is None or verdict(ineligible, criteria) is Verdict.RULED_OUT


def test_an_arm_named_in_prose_is_a_cohort():
    criteria = (
        f"{IN}Patients in the sotorasib arm must have a KRAS G12C mutation\n"
        f"{OUT}Patients with a KRAS G12C mutation are excluded from the docetaxel arm"
    )
    assert [e.cohorts for e in outline(criteria)] == [("Sotorasib arm",), ("Docetaxel arm",)]
    assert verdict("Lung cancer.", criteria) is Verdict.NEEDS_INFORMATION


def test_a_limb_is_no_cohort():
    assert not outline(IN + "Able to wear a sleeve for the affected arm")[0].cohorts


def test_a_setting_without_a_noun_is_said_of_treatment():
    assert HasTreatment in map(type, rules(OUT + "Prior use in the metastatic setting"))


@pytest.mark.parametrize(
    "criteria",
    [
        OUT + "Cancer. " + "Melanoma is allowed. Glioma is allowed. " * 30,
        OUT + "Cancer. " + "Lung cancer. Melanoma is allowed. " * 30,
        OUT + "Any of:\n  * Cancer. " + "Melanoma is allowed. " * 1500,
        IN + "ALT < 3 x ULN " + "(ALT < 5 x ULN with gout) " * 1200,
        IN + "asthma (" * 1500,
        IN + "Willing to, age 18 " * 600 + ":\n  * Gout",
        "".join(" " * (2 * level) + "- gout\n" for level in range(300)),
    ],
    ids=["exceptions", "alternating", "nested", "provisos", "brackets", "lead-in", "indents"],
)
def test_a_rule_is_never_too_deep_to_judge(criteria):
    assert max(map(depth, rules(criteria))) <= 20
    assert "unreadable" not in str(rules(criteria))
    assert verdict("Lung cancer and melanoma.", criteria) in set(Verdict)


def test_a_long_lead_in_is_not_copied_to_each_item():
    criteria = "Within " + "the " * 500 + "year:\n" + "- gout\n" * 100
    assert sum(len(entry.text) for entry in outline(criteria)) <= len(criteria)
