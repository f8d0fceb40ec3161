from datetime import date

import pytest

from benchmarks.demographics import misread
from tests.patients.helpers import has, note
from trialsieve import Patient, read_patients
from trialsieve.patients.age import Age


@pytest.mark.parametrize(
    ("text", "value", "unit", "sex"),
    [
        ("74yoF with CHF.", 74, "year", "female"),
        ("62 y.o. male with COPD.", 62, "year", "male"),
        ("Sixty-two-year-old woman with lupus.", 62, "year", "female"),
        ("M/64, cirrhosis.", 64, "year", "male"),
        ("Age: 59 / Sex: F / Dx: NSCLC", 59, "year", "female"),
        ("Woman of 49 with a 20 yr history of smoking.", 49, "year", "female"),
        ("Mr. [redacted], 71, has gout.", 71, "year", "male"),
        ("A 2.5-year-old boy with seizures.", 2.5, "year", "male"),
        ("An 18-month-old male with fever.", 18, "month", "male"),
        ("A 36-hour-old girl with jaundice.", 36, "hour", "female"),
        ("Temp 101 F. 45-year-old with a cough. He smokes.", 45, "year", "male"),
        ("Pt has a 16F Foley in place; he is 80 years of age.", 80, "year", "male"),
        ("Her 82-year-old mother has dementia. She is 58, with lupus.", 58, "year", "female"),
        ("Asthma since age 12. Now a 40-year-old man.", 40, "year", "male"),
        ("A 70-year-old whose wife says she saw him fall.", 70, "year", "male"),
        ("28-year-old transgender man (assigned female at birth).", 28, "year", "female"),
        ("A 30-year-old woman with mastitis, nursing her 3-month-old son.", 30, "year", "female"),
        ("G3P2 at 28 wks, 31 y.o., carrying a male fetus.", 31, "year", "female"),
        ("Mr X, 52, with nocturia. Wife is 38.", 52, "year", "male"),
        ("Ex-34-weeker, now 14 mo, with cough. She is alert.", 14, "month", "female"),
        ("Gestational age 32 weeks. 24-year-old G1P0.", 24, "year", "female"),
    ],
)
def test_age_and_sex_are_the_patients_own(text, value, unit, sex):
    patient = note(text)
    assert (patient.age, patient.sex) == (Age.stated(value, unit), sex)


@pytest.mark.parametrize(
    ("text", "days", "sex"),
    [
        ("A 31-year-old woman brings in her 5-week-old son for jaundice.", 35, "male"),
        ("A 25-year-old mother reports that her 9-day-old daughter has jaundice.", 9, "female"),
        (
            "Born to a 34-year-old G2P2 mother, this 10-day-old has jaundice. He is alert.",
            10,
            "male",
        ),
        ("Mother is 29 years old, G1P1. Baby girl, 6 days old, has jaundice.", 6, "female"),
        (
            "A 28-year-old delivered a male infant. The baby, now 2 days old, has jaundice.",
            2,
            "male",
        ),
        ("Newborn delivered yesterday to a 34-year-old G2P2 woman. He has jaundice.", 0, "male"),
    ],
)
def test_the_infant_is_the_patient_when_the_mothers_age_comes_first(text, days, sex):
    patient = note(text)
    assert (patient.age.low, patient.sex) == (days, sex)
    assert has(patient, "jaundice")


def test_the_mothers_disease_and_pregnancy_are_not_the_infants():
    patient = note(
        "A 3-day-old girl, born at 38 weeks gestation to a 29-year-old woman with lupus."
    )
    assert not has(patient, "lupus")
    assert patient.statuses == ()


def test_nothing_is_guessed_where_nothing_is_said():
    patient = note("Cough for 3 weeks. A 2-day-old wound on the left shin.")
    assert (patient.age_years, patient.sex) == (None, None)


def test_a_masked_great_age_is_at_least_ninety():
    assert note("A [**Age over 90 **] year old woman.").age_years == 90


def test_an_unlabelled_date_yields_to_a_stated_age():
    assert note("Zelda Quill\n00482913\n2019-03-14\n58-year-old woman.").age_years == 58


def test_a_large_lab_value_is_not_a_record_number():
    assert note("Platelets 1500000, seen today 58 female.").private == ()


def test_nine_months_is_three_quarters_of_a_year():
    assert note("9-month-old girl").age_years == 0.75


@pytest.mark.parametrize(
    "written", ["2009-01-23", "23/01/2009", "1/23/09", "23 Jan 2009", "January 23, 2009"]
)
def test_a_birthday_counts_on_its_own_day(written):
    ages = [Patient.from_note(f"DOB: {written}", date(2027, 1, day)).age_years for day in (22, 23)]
    assert ages[0] < 18 == ages[1]


def test_an_age_in_a_dated_note_grows_with_time():
    assert str(note("Date: 2020-07-01\n58-year-old man.").age) == "64 to 65 years"


@pytest.mark.parametrize(
    "head",
    [
        "Name: Zelda Quill\nMRN: 00482913\nDOB: 03/14/1961\nAddress: 12 Oak Street, Salem\n",
        "Zelda Quill, MRN 00482913, DOB 1961-03-14, phone (617) 555-0142. ",
        "Zelda Quill\n00482913\n03/14/1961\n\n",
        "Patient Zelda Quill (MRN 00482913, born 14 March 1961). ",
        "name: zelda quill; mrn: 00482913; dob: 1961-03-14\n",
        "QUILL, ZELDA  MRN# 00482913  D.O.B. 14-Mar-1961\n",
        "Patient: Zelda Quill | Date of birth: 14 March 1961 | zq@example.org\n",
    ],
)
def test_a_name_record_number_and_birth_date_reach_no_query_or_log(head):
    patient = note(head + "Zelda has asthma. Mrs. Quill is otherwise well.")
    assert int(patient.age_years) == 65
    assert has(patient, "asthma")
    for text in (patient.affirmed_text(), patient.redacted_text(), repr(patient)):
        for secret in ("zelda", "quill", "00482913", "1961", "oak", "555", "example"):
            assert secret not in text.lower()


def test_a_surname_does_not_hide_the_disease_of_that_name():
    assert has(note("Mr. Parkinson, 71, has Parkinson disease."), "Parkinson disease")


def test_the_address_gives_a_place():
    address = note("Address: 12 Oak Street, Salem, MA 01970\nAsthma.").address
    assert (address.city, address.state, address.postcode) == ("Salem", "MA", "01970")


@pytest.mark.parametrize("name", ["2021", "sigir"])
def test_every_public_topic_has_its_age_and_sex(shared_data, name):
    assert misread(name, shared_data)[0] == []


def test_questionnaires_and_cancer_topics_are_patients(shared_data):
    forms = list(read_patients(shared_data / "trec/ct/topics2023.xml"))
    cancers = list(read_patients(shared_data / "trec/pm/topics2018.xml"))
    assert [patient.id for patient in forms] == [str(number) for number in range(1, 41)]
    assert all(patient.age and patient.sex and patient.conditions for patient in cancers)


def test_a_childs_sex_may_stand_before_its_age():
    patient = note("Mother (age 22 years) reports that her son, aged 10 months, has seizures.")
    assert (str(patient.age), patient.sex) == ("10 months", "male")
