import io
import json
import zipfile
from datetime import date

import docx
import duckdb
import pypdfium2
import pytest
import yaml
from openpyxl import Workbook

from tests.patients.helpers import TODAY, about, bundle, coded, has, person, resource
from trialsieve import Patient, Trial, check, read_patients
from trialsieve.common.files import Source
from trialsieve.patients.reading import records_in

NOTE = "Woman, DOB 1968-03-04. Type 2 diabetes, diagnosed 2019-05-14."
NOTE += " On metformin since 2019-06-01. HbA1c 8.2% on 2026-12-20."
FHIR = bundle(
    person(),
    resource(
        "Condition",
        code=coded("http://hl7.org/fhir/sid/icd-10-cm", "E11.9"),
        onsetDateTime="2019-05-14",
    ),
    resource(
        "MedicationStatement",
        status="active",
        medicationCodeableConcept={"text": "Metformin"},
        effectivePeriod={"start": "2019-06-01"},
    ),
    resource(
        "Observation",
        code=coded("http://loinc.org", "4548-4"),
        effectiveDateTime="2026-12-20",
        valueQuantity={"value": 8.2, "unit": "%"},
    ),
)
OMOP = {
    "person": """person_id,gender_concept_id,year_of_birth,month_of_birth,day_of_birth
1,8532,1968,3,4""",
    "condition_occurrence": """person_id,condition_concept_id,condition_start_date
1,201826,2019-05-14""",
    "drug_exposure": """person_id,drug_concept_id,drug_exposure_start_date
1,1503297,2019-06-01""",
    "measurement": """\
person_id,measurement_concept_id,measurement_date,value_as_number,unit_concept_id
1,3004410,2026-12-20,8.2,8554""",
    "concept": """concept_id,concept_name,vocabulary_id,concept_code
201826,Type 2 diabetes mellitus,SNOMED,44054006
1503297,metformin,RxNorm,6809
3004410,Hemoglobin A1c/Hemoglobin.total in Blood,LOINC,4548-4
8554,percent,UCUM,%""",
}
PACKET = {
    "id": "packet",
    "subject": {"id": "a", "sex": "FEMALE", "dateOfBirth": "1968-03-04T00:00:00Z"},
    "diseases": [{"term": {"id": "MONDO:0005148"}, "onset": {"timestamp": "2019-05-14T00:00:00Z"}}],
    "measurements": [
        {
            "assay": {"id": "LOINC:4548-4"},
            "value": {"quantity": {"unit": {"id": "UCUM:%"}, "value": 8.2}},
            "timeObserved": {"timestamp": "2026-12-20T00:00:00Z"},
        }
    ],
    "medicalActions": [
        {
            "treatment": {
                "agent": {"label": "metformin"},
                "doseIntervals": [{"interval": {"start": "2019-06-01"}}],
            }
        }
    ],
}
CCDA = """<ClinicalDocument xmlns="urn:hl7-org:v3"><recordTarget><patientRole><patient>
<administrativeGenderCode code="F"/><birthTime value="19680304"/></patient>
</patientRole></recordTarget>
<component><structuredBody><component><section>
<entry><observation><templateId root="2.16.840.1.113883.10.20.22.4.4"/>
<effectiveTime><low value="20190514"/></effectiveTime>
<value code="E11.9" codeSystem="2.16.840.1.113883.6.90"/></observation></entry>
<entry><substanceAdministration><effectiveTime><low value="20190601"/></effectiveTime>
<consumable><manufacturedProduct><manufacturedMaterial><code displayName="Metformin"/>
</manufacturedMaterial></manufacturedProduct></consumable></substanceAdministration></entry>
<entry><observation moodCode="EVN"><templateId root="2.16.840.1.113883.10.20.22.4.2"/>
<code code="4548-4" codeSystem="2.16.840.1.113883.6.1"/><effectiveTime value="20261220"/>
<value value="8.2" unit="%"/></observation></entry>
</section></component></structuredBody></component></ClinicalDocument>"""
SHEET = [
    ["Patient ID", "Sex", "DOB", "Diagnosis", "Medications", "HbA1c (%)", "HbA1c date"],
    [
        "a",
        "F",
        "1968-03-04",
        "type 2 diabetes since 2019-05-14",
        "metformin since 2019-06-01",
        8.2,
        "2026-12-20",
    ],
]
VERDICTS = {
    "Women aged 50 to 60\n- HbA1c 7% to 9%": "likely_eligible",
    "Type 2 diabetes for at least 5 years": "likely_eligible",
    "Currently taking metformin": "likely_eligible",
    "HbA1c above 9%": "ruled_out",
    "Age 65 or older": "ruled_out",
    "eGFR at least 60": "needs_information",
}


def saved(document):
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def workbook():
    book = Workbook()
    book.active.append(["Read the next sheet"])
    sheet = book.create_sheet()
    for row in (["Screening list"], [], *SHEET):
        sheet.append(row)
    return saved(book)


def word_file():
    document = docx.Document()
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "DOB", "1968-03-04"
    document.add_paragraph(NOTE.replace(", DOB 1968-03-04", ""))
    return saved(document)


def pdf_file(text):
    lines = b" ".join(b"(%s) '" % line.encode() for line in text.replace(". ", ".\n").split("\n"))
    content = b"BT /F 10 Tf 12 TL 20 700 Td %s ET" % lines
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources"
        b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        b"4 0 obj<</Length %d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>"
    ) % (len(content), content)


def parquet_files(folder):
    folder.mkdir()
    for name, text in OMOP.items():
        (folder / "table.csv").write_text(text)
        duckdb.read_csv(str(folder / "table.csv")).write_parquet(str(folder / f"{name}.parquet"))
    return {path.name: path.read_bytes() for path in folder.glob("*.parquet")}


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def assert_is_the_diabetic(patient):
    trials = {text: Trial(id="t", criteria=f"Inclusion Criteria:\n- {text}") for text in VERDICTS}
    assert {text: check(patient, trial).verdict for text, trial in trials.items()} == VERDICTS
    assert str(patient.latest("hba1c").began) == "2026-12-20"


FORMS = {
    "text": lambda: {"a.txt": NOTE},
    "markdown": lambda: {"a.md": "# Visit\n\n" + NOTE.replace("HbA1c", "**HbA1c**")},
    "pdf": lambda: {"a.pdf": pdf_file(NOTE)},
    "docx": lambda: {"a.docx": word_file()},
    "fhir": lambda: {"a.json": FHIR},
    "omop": lambda: {f"{name.upper()}.csv": text for name, text in OMOP.items()},
    "omop from a spreadsheet": lambda: {
        f"{name}.csv": (
            "Export\r\n\r\n"
            + text.upper()
            .replace(",", ";")
            .replace("8.2", "8,2")
            .replace("2026-12-20", "20/12/2026")
        ).encode("utf-16")
        for name, text in OMOP.items()
    },
    "phenopacket": lambda: {"a.json": PACKET},
    "phenopacket in yaml": lambda: {"a.yaml": yaml.safe_dump(PACKET)},
    "c-cda": lambda: {"a.xml": CCDA},
    "csv": lambda: {"a.csv": "\n".join(",".join(map(str, row)) for row in SHEET)},
    "xlsx": lambda: {"a.xlsx": workbook()},
    "json lines of notes": lambda: {
        "a.jsonl": json.dumps({"_id": "a", "text": NOTE, "metadata": {}})
    },
    "json lines of fields": lambda: {"a.jsonl": json.dumps(dict(zip(*SHEET, strict=True)))},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_patient_in_any_format_gets_the_same_verdicts(load, form):
    [patient] = load(FORMS[form]())
    assert (load.errors, patient.warnings) == ([], ())
    assert_is_the_diabetic(patient)


def test_parquet_is_read_from_a_folder_and_from_an_uploaded_zip(load, tmp_path_factory):
    files = parquet_files(tmp_path_factory.mktemp("made") / "tables")
    [on_disk] = load({f"db [1]/{name}": content for name, content in files.items()})
    [uploaded] = records_in([Source.of_bytes("db.zip", zipped(files))])
    assert_is_the_diabetic(on_disk)
    assert_is_the_diabetic(uploaded.read(TODAY))


def test_omop_rows_of_an_unknown_person_are_reported(load):
    files = {f"{name}.csv": text for name, text in OMOP.items()}
    files["measurement.csv"] += "\n2,3004410,2026-12-30,13,8554"
    [patient] = load(files)
    assert patient.latest("hba1c").amount.value == 8.2
    assert "measurement" in patient.warnings[0]


def test_a_family_gives_each_member_and_excluded_features_are_negated(load):
    features = [{"type": {"id": "HP:0001250"}, "excluded": True}, {"type": {"id": "HP:0001251"}}]
    age = {"age": {"iso8601duration": "P9M"}}
    proband = {
        "subject": {"id": "child", "timeAtLastEncounter": age},
        "phenotypicFeatures": features,
    }
    child, mother = load(
        {"f.json": {"proband": proband, "relatives": [{"subject": {"id": "mother"}}]}}
    )
    assert (child.age_years, has(child, "ataxia"), mother.conditions) == (0.75, True, ())
    assert about(child.conditions, "seizure")[0].context.negated


def test_a_scan_is_called_a_scan(load):
    scan = pypdfium2.PdfDocument.new()
    scan.new_page(200, 200)
    assert load({"a.pdf": saved(scan)}) == []
    assert "scan" in load.errors[0]


@pytest.mark.parametrize(
    "suffix", ["json", "ndjson", "xml", "yaml", "csv", "xlsx", "docx", "pdf", "zip", "parquet"]
)
def test_a_broken_file_is_named_but_not_quoted(load, suffix):
    [patient] = load({f"bad.{suffix}": '{"Zelda Quill: [', "good.txt": "Asthma."})
    [error] = load.errors
    assert (patient.id, f"bad.{suffix}" in error, "Zelda" in error) == ("good", True, False)


def test_rows_are_never_merged_and_names_are_never_read(load):
    first, second = load(
        {"a.csv": "id,name,note\np1,Zelda Quill,Zelda has asthma\np1,Al Bo,Gout\n"}
    )
    assert (first.id, second.id) == ("p1", "p1#2")
    assert first.affirmed_text() == "has asthma"


def test_a_unit_in_both_header_and_cell_and_a_nan_are_harmless(load):
    [patient] = load({"a.jsonl": '{"id": 1, "Hb (g/dL)": "9.5 g/dL", "ECOG": NaN}'})
    assert [str(fact.amount) for fact in patient.measurements] == ["9.5 g/dL"]


def test_a_bad_row_costs_only_itself(load):
    patients = load({"a.csv": "id,dob,note\np1,03/04/1968,Asthma\np2,,Gout, lupus\np3,,Gout\n"})
    assert [patient.id for patient in patients] == ["p3"]
    assert ["day or month first" in load.errors[0], "row 3" in load.errors[1]] == [True, True]


def test_every_sample_is_read(shared_data):
    for folder in (
        "ccda",
        "fhir_bulk",
        "fhir_mcode",
        "fhir_synthea",
        "omop",
        "phenopackets",
        "notes_aci",
    ):
        patients = list(read_patients(shared_data / "patients" / folder))
        assert len({patient.id for patient in patients}) == len(patients) >= 5
        assert all(patient.sex for patient in patients)
        assert sum(bool(patient.conditions) for patient in patients) >= 0.75 * len(patients)


def _same_day_fhir(results):
    code = coded("http://loinc.org", "2160-0")
    observations = (
        resource(
            "Observation",
            code=code,
            effectiveDateTime=f"2026-12-01T{hour}:00:00Z",
            valueQuantity={"value": value, "unit": "mg/dL"},
        )
        for hour, value in results
    )
    return {"a.json": bundle(person(), *observations)}


def _same_day_omop(results):
    header = "person_id,measurement_datetime,measurement_source_value,value_as_number\n"
    rows = "".join(f"1,2026-12-01 {hour}:00:00,2160-0,{value}\n" for hour, value in results)
    return {"person.csv": "person_id,year_of_birth\n1,1968", "measurement.csv": header + rows}


def _same_day_ccda(results):
    entries = "".join(
        '<entry><observation moodCode="EVN"><templateId root="2.16.840.1.113883.10.20.22.4.2"/>'
        f'<code displayName="Creatinine"/><effectiveTime value="20261201{hour}00"/>'
        f'<value value="{value}" unit="mg/dL"/></observation></entry>'
        for hour, value in results
    )
    return {
        "a.xml": '<ClinicalDocument xmlns="urn:hl7-org:v3"><recordTarget><patientRole/>'
        f"</recordTarget><section>{entries}</section></ClinicalDocument>"
    }


@pytest.mark.parametrize("files", [_same_day_fhir, _same_day_omop, _same_day_ccda])
@pytest.mark.parametrize("step", [1, -1])
def test_of_two_results_on_one_day_the_later_counts(load, files, step):
    [patient] = load(files([("06", 4.0), ("18", 1.1)][::step]))
    assert patient.latest("creatinine").amount.low == 1.1


def test_a_null_date_of_death_is_no_death(load):
    [patient] = load({"person.csv": "person_id,year_of_birth,death_datetime\n1,1968,NULL"})
    assert not patient.deceased


def test_accents_may_be_saved_as_separate_marks(load):
    name = "Me\u0301nie\u0300re disease"
    fhir = bundle(person(), resource("Condition", code={"text": name}))
    patients = load({"a.json": fhir, "b.csv": f"id,diagnosis\np1,{name}"})
    assert [has(patient, "Ménière disease") for patient in patients] == [True, True]


def test_the_first_day_of_the_calendar_is_a_date_like_any_other():
    assert Patient.from_note("ECOG 1", as_of=date.min).latest("ecog")


def test_struck_words_and_soft_hyphens_are_not_read(load):
    document = docx.Document()
    document.add_paragraph("Hyper\xadtension. ").add_run("Lupus.").font.strike = True
    files = {
        "a.docx": saved(document),
        "b.html": "Hyper&shy;tension. <del>Lupus.</del>",
        "c.md": "Hyper\u200btension. ~~Lupus.~~",
    }
    assert [[fact.name for fact in p.conditions] for p in load(files)] == [["hypertension"]] * 3
