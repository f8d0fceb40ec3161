import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.eligibility.outlining.outline import outline


def read(text):
    return [(entry.side[:2], entry.text, *entry.cohorts) for entry in outline(text)]


@pytest.mark.parametrize(
    "heading",
    [
        "Exclusion Criteria:",
        "EXCLUSION CRITERIA",
        "Key exclusion criteria :",
        "Exclusions:",
        "Non-inclusion criteria:",
        "Criteria for exclusion:",
        "2. Exclusion criteria:",
        "[Exclusion criteria]",
        "**Exclusion Criteria**",
        "## Exclusion criteria",
        "Subject Exclusion Criteria:",
        "Exclusion Criteria (patients who meet any of the following will be excluded):",
        "Patients with any of the following are excluded:",
        "You will not be eligible for this study if you:",
    ],
)
def test_each_spelling_of_a_heading_opens_the_exclusions(heading):
    text = f"Inclusion Criteria:\n- Asthma\n\n{heading}\n- Pregnancy"
    assert read(text) == [("in", "Asthma"), ("ex", "Pregnancy")]


def test_a_criterion_that_mentions_inclusion_is_no_heading():
    text = "Exclusion Criteria:\n- Stroke before inclusion\n- Pregnancy"
    assert read(text) == [("ex", "Stroke before inclusion"), ("ex", "Pregnancy")]


def test_wrapped_legacy_lines_are_joined_even_where_one_starts_like_an_item():
    first = (
        "Creatinine clearance, measured or calculated at the screening visit, in the range of 30"
    )
    text = f"        Inclusion Criteria:\r\n\r\n          -  {first}\r\n             to 60\r\n"
    assert read(text) == [("in", f"{first} to 60")]


def test_legacy_text_that_lost_its_line_breaks_is_read():
    gap = " " * 10
    text = f"Inclusion Criteria:{gap}-  Asthma{gap[:8]}Exclusion Criteria:{gap}-  Gout{gap}-  Acne"
    assert read(text) == [("in", "Asthma"), ("ex", "Gout"), ("ex", "Acne")]


def test_markdown_escapes_and_entities_are_undone():
    text = "Inclusion Criteria:\n\n1\\. ANC \\> 1.5 x 10\\^9/L\n\n2\\. BMI &amp;lt; 30"
    assert read(text) == [("in", "ANC > 1.5 x 10^9/L"), ("in", "BMI < 30")]


def test_a_run_on_line_is_split_at_headings_and_numbers():
    text = "Inclusion Criteria: 1. Allergic asthma. 2. Nonsmoker. Exclusion Criteria: gout; acne"
    assert read(text) == [
        ("in", "Allergic asthma."),
        ("in", "Nonsmoker."),
        ("ex", "gout"),
        ("ex", "acne"),
    ]


def test_old_nci_sections_are_split_and_keep_their_labels():
    text = (
        "DISEASE CHARACTERISTICS: Confirmed melanoma No brain metastases\n\n"
        "PATIENT CHARACTERISTICS: Age: 18 and over Sex: Not specified Performance status: ECOG 0-2"
    )
    assert [text for _, text in read(text)] == [
        "Confirmed melanoma",
        "No brain metastases",
        "Age: 18 and over",
        "Performance status: ECOG 0-2",
    ]


def test_nested_items_stay_with_their_criterion():
    text = "1. One of:\n   a. Gout\n   b. Acne\n2. Asthma"
    assert read(text) == [("in", "One of:\n  - Gout\n  - Acne"), ("in", "Asthma")]


def test_a_flattened_choice_is_nested_again():
    text = "* One of the following:\n* Gout\n* Acne\n* Age 18 or more"
    assert [entry.text.count("\n") for entry in outline(text)] == [2, 0]


@pytest.mark.parametrize(
    "text",
    [
        "Inclusion Criteria for Cohort A:\n- Gout\nInclusion Criteria for Cohort B:\n- Acne",
        "Inclusion Criteria:\n\nCohort A:\n- Gout\n\nCohort B:\n- Acne",
        "Cohort A\n\nInclusion Criteria:\n- Gout\n\nCohort B\n\nInclusion Criteria:\n- Acne",
        "- Cohort A:\n  - Gout\n- Cohort B:\n  - Acne",
        "- Cohort A: Gout\n- Acne (cohort B only)",
    ],
)
def test_cohorts_are_found_however_they_are_laid_out(text):
    assert [entry.cohorts for entry in outline(text)] == [("Cohort A",), ("Cohort B",)]


def test_healthy_controls_are_a_cohort_beside_the_patients():
    text = "Inclusion Criteria:\n- Gout\n\nInclusion criteria for healthy controls:\n- No gout"
    assert {entry.cohorts for entry in outline(text)} == {("Patients",), ("Healthy controls",)}


NOUNS = st.sampled_from(["Gout", "Asthma", "Migraine", "Psoriasis", "Glaucoma", "Epilepsy"])


@given(
    st.lists(
        st.tuples(st.sampled_from(["- ", "* ", "1. ", "a) ", "• "]), st.integers(0, 9), NOUNS)
    ),
    st.sampled_from(["\n", "\n\n", "\r\n"]),
)
def test_no_item_is_dropped_however_the_list_is_nested(items, gap):
    text = gap.join(" " * indent + marker + noun for marker, indent, noun in items)
    kept = re.findall(r"[A-Z]\w+", " ".join(entry.text for entry in outline(text)))
    assert kept == [noun for _, _, noun in items]
