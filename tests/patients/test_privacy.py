from base64 import b64encode

import pytest

from tests.patients.helpers import about, bundle, has, note, person, resource


def leaks(patient, *secrets):
    shown = f"{patient.affirmed_text()} {patient.redacted_text()}".lower()
    return [secret for secret in secrets if secret.lower() in shown]


@pytest.mark.parametrize(
    "head",
    [
        "Name: Zelda Quill",
        "Patient Name - QUILL, ZELDA M.",
        "Patient name        Zelda Quill",
        "Name:\nZelda Quill",
        'Name: Zelda "Zee" van der Quill',
        "name: zelda quill",
        "Name\tZelda Quill",
        "ZELDA QUILL #90817263",
        "Client: Zélda Quill",
        "Zelda Quill\n58 F",
    ],
)
def test_the_name_in_the_header_is_masked_everywhere(head):
    patient = note(f"{head}\nZelda has asthma; zelda's inhaler is in QUILL's bag.")
    assert (leaks(patient, "zelda", "quill"), has(patient, "asthma")) == ([], True)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Name: Wei Xu\nXu has asthma.", "xu"),
        ("Name: Иван Петров\nИван has asthma.", "иван"),
        ("MRN: 12-345-678\nChart 12345678 shows asthma.", "345"),
        ("Re: Ann Lee, Ref 90817263\nAsthma.", "908"),
        ("Ann Lee, 90817263, 11/23/61. Asthma.", "61"),
        ("ID: 00123456\nAsthma.", "123456"),
        ("Asthma. Her husband, Otto, drives her. Otto agrees.", "otto"),
    ],
)
def test_short_and_foreign_names_numbers_and_relatives_are_masked(text, secret):
    assert not leaks(note(text), secret)


def test_a_name_that_is_also_a_word_is_masked_and_changes_no_fact():
    body = "May need dialysis. No diabetes. White cell count 3.0. Kidney stone in May 2024."
    named, plain = note(f"Name: May No White Stone\n{body}"), note(body)
    assert not leaks(named, "may", "white")
    assert len(list(named.facts)) == len(list(plain.facts))
    assert about(named.conditions, "kidney stone")[0].began == plain.conditions[-1].began
    assert (has(named, "diabetes"), named.treatments[0].use) == (False, "mentioned")


@pytest.mark.parametrize(
    "title", ["Relapsed Myeloma\n", "Relapsed Myeloma, ", "Name: Ann Lee, Myeloma\n"]
)
def test_a_title_is_not_taken_for_a_name(title):
    assert has(note(f"{title}54 F"), "myeloma")


def test_the_letters_of_a_study_number_are_not_masked(load):
    [patient] = load({"a.csv": "id,note\nCOPD-007,COPD-007 has COPD."})
    assert (has(patient, "COPD"), leaks(patient, "007")) == (True, [])


def test_a_name_from_one_document_is_masked_in_the_others(load):
    files = {"a.txt": "Quill has gout.", "b.txt": "Name: Zelda Quill\nAsthma."}
    assert not leaks(load(files, one_patient=True)[0], "quill")


def test_a_records_names_and_numbers_are_masked_in_its_notes_and_coded_entries(load):
    named = person(
        name=[{"family": "Quill", "given": ["Zelda"]}],
        identifier=[{"value": "44-123-789"}],
        contact=[{"name": {"text": "Otto Brandt"}}],
    )
    text = b64encode(b"zelda (44-123-789) came with Otto. Gout.").decode()
    record = bundle(
        named,
        resource("Condition", code={"text": "Asthma, as Zelda Quill reports"}),
        resource("DocumentReference", content=[{"attachment": {"data": text}}]),
    )
    [patient] = load({"a.json": record})
    assert not leaks(patient, "zelda", "quill", "123", "otto")
    assert "asthma" in patient.affirmed_text().lower()


@pytest.mark.parametrize(
    "text", ["Onset was 2 days ago.", "Platelets, 90, are low.", "Cycle is 21 days."]
)
def test_a_word_before_a_number_is_not_taken_for_a_name(text):
    assert not note(text).private
