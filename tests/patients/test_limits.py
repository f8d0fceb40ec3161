import io
import json
import sys
import zlib

import docx
import duckdb
import pytest
from docx.oxml import OxmlElement

from tests.patients.helpers import bundle, has, note, person, resource
from trialsieve.patients.formats import parquet


def nested(levels):
    return '{"note": "Gout \\" ((([[", "x": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"


def pdf(drawing):
    content = zlib.compress(drawing, 1)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        b"<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream" % (len(content), content),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % item for item in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", lambda: nested(101)),
        ("a.jsonl", lambda: nested(101)),
        ("a.json", lambda: "[" * 100_000),
        ("a.json", lambda: "[" + "0," * 10_000_000 + "0]"),
        ("a.html", lambda: "<div>" * 3000 + "Gout"),
        ("a.xml", lambda: "<a>" * 300 + "</a>" * 300),
        ("a.md", lambda: "a " * 1_000_001),
    ],
)
def test_input_past_a_limit_is_refused_in_one_line(load, name, content):
    assert load({name: content()}) == []
    [error] = load.errors
    assert (name in error, "limit" in error) == (True, True)


@pytest.mark.parametrize(
    "files", [{"a.json": nested(100)}, {"a.html": "<font>" * 400 + "<p>Gout"}], ids=["json", "html"]
)
def test_input_within_the_limits_is_read_to_its_end(load, files):
    assert has(load(files)[0], "gout")


def test_a_line_that_is_nested_too_deeply_costs_only_itself(load):
    gout = resource("Condition", code={"text": "Gout"})
    [patient] = load(
        {"a.ndjson": "\n".join([json.dumps(person()), nested(5000), json.dumps(gout)])}
    )
    assert (has(patient, "gout"), len(load.errors)) == (True, 1)


def test_a_list_of_something_other_than_patients_is_given_up_on(load):
    assert load({"a.json": [{}] * 10_000}) == []
    assert len(load.errors) == 101


def test_a_name_that_entries_share_cannot_multiply(load):
    drug = {"resourceType": "Medication", "id": "m", "code": {"text": "a" * 6000}}
    order = resource("MedicationRequest", medicationReference={"reference": "Medication/m"})
    [patient] = load({"a.json": bundle(person(), drug, order)})
    assert (len(patient.text) < 100, "limit" in patient.warnings[0]) == (True, True)


def test_headings_inside_lines_give_each_fact_once():
    assert len(note("x. Allergies: tape\n " * 50).allergies) == 50


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
def test_a_pdf_that_fills_the_memory_costs_only_itself(load):
    start = b"BT /F 12 Tf 50 700 Td "
    files = {"a.pdf": pdf(start + b"(a)Tj " * 8_000_000), "b.pdf": pdf(start + b"(Gout)Tj ET")}
    [patient] = load(files)
    assert (has(patient, "gout"), "limit" in load.errors[0]) == (True, True)


def test_an_exponent_in_a_pdf_stays_in_its_unit(load):
    lines = b"BT /F 12 Tf 50 700 Td (ANC 0.4 x10)Tj 70 20 Td (9)Tj 7 -20 Td (/L)Tj ET"
    assert str(load({"a.pdf": pdf(lines)})[0].latest("anc").amount) == "0.4 × 10^9/L"


def test_parquet_that_expands_past_the_limit_is_refused(load, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_ALWAYS_ALLOWED", 0)
    rows = duckdb.sql("SELECT 1 AS person_id, repeat('a', 1000) AS year_of_birth FROM range(9999)")
    rows.write_parquet(str(tmp_path / "person.parquet"))
    assert load({}) == []
    assert "expands" in load.errors[0]


def test_docx_is_read_through_wide_cells_inner_tables_and_content_controls(load):
    document = docx.Document()
    cell = document.add_table(1, 1).cell(0, 0)
    cell.add_table(1, 1).cell(0, 0).text = "Gout"
    cell._tc.grid_span = 900_000_000
    control, content = OxmlElement("w:sdt"), OxmlElement("w:sdtContent")
    content.append(document.add_paragraph("Asthma")._p)
    control.append(content)
    document.element.body.insert(0, control)
    [patient] = load({"a.docx": saved(document)})
    assert (has(patient, "gout"), has(patient, "asthma")) == (True, True)
