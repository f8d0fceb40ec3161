import gzip
import json
from base64 import b64encode

import pytest

from tests.patients.helpers import about, bundle, coded, has, person, resource
from trialsieve import Trial, check
from trialsieve.patients.formats import builder, fhir

LOINC = "http://loinc.org"
ASTHMA = resource("Condition", id="c", code={"text": "Asthma"})


def condition(name, subject="Patient/a", **fields):
    return resource("Condition", subject, code={"text": name}, **fields)


def observation(code, **fields):
    return resource("Observation", code=coded(LOINC, code), **fields)


def lines(*resources):
    return "\n".join(map(json.dumps, resources))


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": bundle(person(), ASTHMA)},
        {"a.json": [ASTHMA, person()]},
        {"a.json": bundle(bundle(person(), ASTHMA))},
        {"a.json": json.dumps(bundle(person(), ASTHMA)).encode("utf-16")},
        {"a.json.gz": gzip.compress(json.dumps(bundle(person(), ASTHMA)).encode())},
        {"a.ndjson": lines(ASTHMA, person())},
        {"a.ndjson": json.dumps([ASTHMA, person()], indent=1)},
        {"a.ndjson": lines(ASTHMA | {"resourceType": "Ｃondition."}, person())},
        {"a.ndjson": lines(bundle(person(), ASTHMA))},
        {"Patient.ndjson": lines(person()), "Condition.ndjson": lines(ASTHMA), "log.ndjson": "{}"},
        {"patient.json": person(), "condition.json": ASTHMA},
    ],
)
def test_every_form_of_fhir_gives_the_same_patient(load, files):
    [patient] = load(files)
    assert (patient.id, patient.sex, int(patient.age_years), load.errors) == ("a", "female", 58, [])
    assert about(patient.conditions, "asthma")[0].evidence.source.endswith("#Condition/c")


@pytest.mark.parametrize("target", ["Patient/b", "urn:uuid:b", "http://elsewhere/Patient/b"])
def test_a_resource_of_a_missing_patient_is_reported_and_given_to_nobody(load, target):
    [patient] = load({"a.json": bundle(person(), condition("Melanoma", target))})
    assert "melanoma" not in repr(patient.unused).lower() + patient.text.lower()
    assert "1 resource points at a patient" in patient.warnings[0]


def test_files_that_reuse_an_id_are_not_merged(load):
    files = {"x.ndjson": lines(person(), ASTHMA), "y.ndjson": lines(person(), condition("Gout"))}
    first, second = load(files)
    assert first.id != second.id
    assert [has(p, "asthma") for p in (first, second)] == [True, False]


def test_a_reference_that_fits_two_patients_goes_to_neither(load):
    patients = load({"a.json": bundle(person(), person(gender="male"), ASTHMA)})
    assert len({patient.id for patient in patients}) == 2
    assert all(patient.warnings and not patient.conditions for patient in patients)


def test_a_nine_month_old_is_judged_in_months_and_days(load):
    [patient] = load({"a.json": person(birthDate="2026-04-02")})
    verdicts = [
        check(patient, Trial(id="t", criteria=f"Inclusion Criteria:\n- Age {bound}")).verdict
        for bound in ("6 to 24 months", "up to 28 days")
    ]
    assert verdicts == ["likely_eligible", "ruled_out"]


@pytest.mark.parametrize("contained", [False, True])
def test_a_drug_is_read_through_its_reference(load, contained):
    drug = {
        "resourceType": "Medication",
        "id": "m",
        "code": {"text": "prednisone 5 MG Oral Tablet"},
    }
    dosage = {
        "timing": {"repeat": {"frequency": 2, "period": 1, "periodUnit": "d"}},
        "doseAndRate": [{"doseQuantity": {"value": 10, "unit": "mg"}}],
    }
    link = {"reference": "#m" if contained else "Medication/m"}
    order = resource(
        "MedicationRequest",
        status="active",
        medicationReference=link,
        contained=[drug] * contained,
        dosageInstruction=[dosage],
    )
    [patient] = load({"a.json": bundle(person(), order, *[drug] * (not contained))})
    [fact] = about(patient.treatments, "prednisone")
    assert (fact.use, str(fact.dose)) == ("current", "20 mg/day")


def document(text, day):
    attachment = {"contentType": "text/plain", "data": b64encode(text.encode()).decode()}
    return resource("DocumentReference", date=day, content=[{"attachment": attachment}])


def test_an_inline_note_is_read_from_its_own_date_without_the_patients_name(load):
    named = person(name=[{"family": "Quill", "given": ["Zelda"]}])
    [patient] = load(
        {"a.json": bundle(named, document("Zelda had a stroke yesterday.", "2026-03-01"))}
    )
    assert str(about(patient.conditions, "stroke")[0].began) == "2026-02-28"
    assert "Zelda" not in patient.affirmed_text()


def test_an_old_note_does_not_say_how_things_stand_now(load):
    old = document("No past medical history. No asthma. Takes warfarin.", "2015-01-01")
    [patient] = load({"a.json": bundle(person(), old, condition("Asthma", onsetDateTime="2024"))})
    assert not patient.blankets
    assert not any(fact.context.negated for fact in patient.conditions)
    assert about(patient.treatments, "warfarin")[0].use == "prior"


def test_remission_is_past_not_absent_and_keeps_its_stage(load):
    cancer = condition(
        "Breast cancer", clinicalStatus=coded("", "remission"), stage=[{"summary": {"text": "IIB"}}]
    )
    [patient] = load({"a.json": bundle(person(), cancer)})
    [fact] = patient.conditions
    assert (fact.context.past, fact.context.negated, fact.activity) == (True, False, "remission")
    assert [str(stage.stage) for stage in patient.stages] == ["stage IIB"]


def test_codes_with_no_display_text_are_read(load):
    parts = [
        {
            "code": coded(LOINC, "48018-6"),
            "valueCodeableConcept": coded("http://www.genenames.org", "HGNC:3236"),
        },
        {
            "code": coded(LOINC, "48005-3"),
            "valueCodeableConcept": coded("http://varnomen.hgvs.org", "p.L858R"),
        },
    ]
    record = bundle(
        person(),
        resource("Condition", code=coded("http://hl7.org/fhir/sid/icd-10-cm", "E11.9")),
        observation("89247-1", valueCodeableConcept=coded(LOINC, "LA9623-5")),
        observation("21908-9", valueCodeableConcept=coded("http://cancerstaging.org", "4")),
        observation("69548-6", valueCodeableConcept=coded(LOINC, "LA9633-4"), component=parts),
        observation("72166-2", valueCodeableConcept=coded("http://snomed.info/sct", "8517006")),
    )
    [patient] = load({"a.json": record})
    assert has(patient, "type 2 diabetes")
    assert patient.latest("ecog").amount.value == 1
    assert [str(fact.stage) for fact in patient.stages] == ["stage IV"]
    assert [str(fact.marker) for fact in patient.markers] == ["EGFR L858R"]
    assert [(fact.topic, fact.use) for fact in patient.statuses] == [("smoking", "prior")]


def test_the_latest_of_two_values_counts_and_lab_names_are_no_search_terms(load):
    values = [
        observation("718-7", effectiveDateTime=day, valueQuantity={"value": value, "unit": "g/dL"})
        for day, value in (("2026-12-20", 7.4), ("2019-01-01", 13.1))
    ]
    allergy = {
        "resourceType": "AllergyIntolerance",
        "patient": {"reference": "Patient/a"},
        "code": {"text": "Penicillin"},
    }
    [patient] = load({"a.json": bundle(person(), condition("Lung cancer"), allergy, *values)})
    latest = patient.latest("hemoglobin")
    assert (latest.amount.value, "2026-12-20" in latest.evidence.quote) == (7.4, True)
    assert patient.affirmed_text() == "Lung cancer"
    assert about(patient.allergies, "penicillin")


def test_a_long_record_leads_with_its_active_problems(load):
    over = condition("Pneumonia", onsetDateTime="2025", abatementDateTime="2025")
    [patient] = load({"a.json": bundle(person(), over, condition("Lupus", onsetDateTime="2017"))})
    assert [(p.text, p.past) for p in patient.passages] == [("Lupus", False), ("Pneumonia", True)]


@pytest.mark.parametrize("status", ["entered-in-error", "refuted"])
def test_a_withdrawn_entry_is_no_fact_and_is_listed(load, status):
    [patient] = load(
        {"a.json": bundle(person(), condition("Asthma", verificationStatus=coded("", status)))}
    )
    assert not patient.conditions
    assert [item.reason for item in patient.unused] == [f"marked {status}"]


def test_a_death_is_known(load):
    assert load({"a.json": person(deceasedDateTime="2026-01-01")})[0].deceased


def test_one_bad_line_costs_only_itself(load):
    files = {"Patient.ndjson": lines(person()) + "\n{Zelda\n", "Condition.ndjson": lines(ASTHMA)}
    [patient] = load(files)
    assert has(patient, "asthma")
    assert load.errors[0].count("Patient.ndjson") == 1
    assert [error.rpartition("/")[2] for error in load.errors] == [
        "Patient.ndjson, line 2: is not valid JSON"
    ]


def test_an_export_too_large_to_hold_is_read_in_passes(load, monkeypatch):
    ids = [f"p{number}" for number in range(12)]
    names = ("Asthma", "Gout", "Lupus")
    files = {
        "Patient.ndjson": lines(*map(person, ids)),
        "Condition.ndjson": lines(
            *(condition(name, f"Patient/{id}") for name in names for id in ids)
        ),
    }
    at_once = load(files)
    monkeypatch.setattr(builder, "MEMORY_BUDGET", 1500)
    monkeypatch.setattr(fhir, "PAUSE_EVERY", 5)
    assert load(files) == at_once
    assert [len(patient.conditions) for patient in at_once] == [3] * 12


def test_a_file_edited_by_hand_is_read_and_an_unclear_date_is_reported(load):
    values = [
        observation("718-7", effectiveDateTime=day, valueQuantity={"value": "9.5"}, note=None)
        for day in ("20/12/2026", "01/02/2026")
    ]
    [patient] = load(
        {"a.json": bundle(person(resourceType="PATIENT", birthDate="4 Mar 1968"), *values)}
    )
    assert (int(patient.age_years), [str(m.began) for m in patient.measurements]) == (
        58,
        ["2026-12-20"],
    )
    assert "day or month first" in patient.warnings[0]


@pytest.mark.parametrize(
    "status",
    [
        {"text": "Entered in Error"},
        {"coding": [{"system": "http://snomed.info/sct", "code": "1234567"}, {"code": "refuted"}]},
    ],
)
def test_a_void_status_counts_however_it_is_written(load, status):
    [patient] = load({"a.json": bundle(person(), condition("Gout", verificationStatus=status))})
    assert not patient.conditions


@pytest.mark.parametrize(("display", "is_used"), [("Ms Ada Quill", True), ("Tom Quill", False)])
def test_a_subject_that_is_only_a_name_must_be_the_patients(load, display, is_used):
    named = person(name=[{"family": "Quill", "given": ["Ada"]}])
    [patient] = load({"a.json": bundle(named, ASTHMA | {"subject": {"display": display}})})
    assert (has(patient, "asthma"), not patient.warnings) == (is_used, is_used)


@pytest.mark.parametrize(
    ("focus", "is_used"), [("Patient/fetus", False), ("Patient/a", True), ("Condition/c", True)]
)
def test_an_observation_of_someone_else_is_not_the_patients(load, focus, is_used):
    pulse = observation("8867-4", valueQuantity={"value": 150}, focus=[{"reference": focus}])
    [patient] = load({"a.json": bundle(person(), pulse)})
    assert bool(patient.measurements) == is_used


@pytest.mark.parametrize(
    "fields",
    [
        {"abatementAge": {"value": 40, "code": "a"}, "onsetAge": {"value": 1e308}},
        {"abatementRange": {"low": {"value": 40}}},
        {"abatementBoolean": True},
    ],
)
def test_a_condition_that_abated_is_over(load, fields):
    [patient] = load({"a.json": bundle(person(), condition("Hepatitis C", **fields))})
    assert patient.text.endswith("Hepatitis C (resolved)")


def test_a_drug_that_is_only_named_is_not_taken_for_another_in_the_bundle(load):
    other = {"resourceType": "Medication", "id": "m", "code": {"text": "Warfarin"}}
    order = resource("MedicationRequest", medicationReference={"display": "Aspirin"})
    [patient] = load({"a.json": bundle(person(), other, order)})
    assert [fact.name for fact in patient.treatments] == ["aspirin"]


GENE = {"code": coded(LOINC, "48018-6"), "valueCodeableConcept": coded("HGNC", "HGNC:1097")}
VARIANT = {"code": coded(LOINC, "81252-9"), "valueString": "NM_004333.6(BRAF):p.Val600Glu"}


@pytest.mark.parametrize("part", [GENE, VARIANT])
@pytest.mark.parametrize(
    ("result", "state"),
    [
        ({"valueCodeableConcept": coded(LOINC, "LA9633-4")}, "positive"),
        ({"valueCodeableConcept": coded(LOINC, "LA9634-2")}, "negative"),
        ({"valueBoolean": False}, "negative"),
        ({"valueCodeableConcept": coded(LOINC, "LA11884-6")}, "untested"),
        ({"dataAbsentReason": {"text": "not performed"}}, "untested"),
    ],
)
def test_a_variant_is_present_only_if_its_result_says_so(load, part, result, state):
    record = bundle(person(), observation("69548-6", component=[part], **result))
    assert [fact.marker.state for fact in load({"a.json": record})[0].markers] == [state]


@pytest.mark.parametrize(
    "value",
    [
        {"valueCodeableConcept": coded("http://cancerstaging.org", "c3A")},
        {"valueCodeableConcept": {"text": "Stage IIIA"}},
        {"valueString": "IIIA"},
    ],
)
def test_a_stage_group_is_read_however_its_value_is_given(load, value):
    [patient] = load({"a.json": bundle(person(), observation("21908-9", **value))})
    assert [str(fact.stage) for fact in patient.stages] == ["stage IIIA"]


@pytest.mark.parametrize(
    ("names", "read"), [([], []), (["Aspirin"], ["aspirin"]), (["Aspirin", "Warfarin"], [])]
)
def test_a_drug_reference_that_fits_none_or_two_gives_a_warning(load, names, read):
    drugs = [{"resourceType": "Medication", "id": "m", "code": {"text": name}} for name in names]
    link = {"reference": "https://example.org/Medication/m/_history/2"}
    order = resource("MedicationStatement", medicationReference=link)
    [patient] = load({"a.json": bundle(person(), order, *drugs)})
    assert ([fact.name for fact in patient.treatments], not patient.warnings) == (read, bool(read))


@pytest.mark.parametrize("is_included", [True, False])
def test_a_linked_note_is_read_from_the_bundle_or_else_reported(load, is_included):
    binary = {"resourceType": "Binary", "id": "b", "data": b64encode(b"Gout").decode()}
    link = resource("DocumentReference", content=[{"attachment": {"url": "Binary/b"}}])
    [patient] = load({"a.json": bundle(person(), link, *[binary] * is_included)})
    assert (has(patient, "gout"), not patient.warnings) == (is_included, is_included)


def test_a_resource_that_names_the_next_of_kin_is_not_the_patients(load):
    ann = person(name=[{"text": "Ann Lee"}], contact=[{"name": {"text": "Bob Lee"}}])
    own = condition("Asthma") | {"subject": {"display": "Ann Lee"}}
    husbands = condition("Gout") | {"subject": {"display": "Bob Lee"}}
    [patient] = load({"a.json": bundle(ann, own, husbands)})
    assert (has(patient, "asthma"), has(patient, "gout")) == (True, False)


@pytest.mark.parametrize(
    "fields",
    [
        {"contact": [{"name": "Zelda"}]},
        {"contact": {"name": [{"given": "Zelda"}]}},
        {"contact": "Zelda", "telecom": "555-0100"},
        {"contact": ["Zelda"], "telecom": {"value": "555-0100"}},
    ],
)
def test_a_contact_in_an_odd_shape_is_masked_and_costs_no_patient(load, fields):
    [patient] = load({"a.json": bundle(person(**fields), condition("Asthma, says Zelda"))})
    assert ("Zelda" in patient.redacted_text(), load.errors) == (False, [])


def test_a_medication_that_an_export_repeats_is_still_one_drug(load):
    drug = {"resourceType": "Medication", "id": "m", "code": {"text": "Warfarin"}}
    order = resource("MedicationRequest", medicationReference={"reference": "Medication/m"})
    again = drug | {"meta": {"versionId": "2"}}
    [patient] = load({"a.ndjson": lines(person(), order, drug, again, drug)})
    assert about(patient.treatments, "warfarin")
