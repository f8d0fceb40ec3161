import io
import json
import weakref
from datetime import date

import pytest
from lxml import html
from msgspec.structs import replace
from openpyxl import load_workbook

from tests.workspace.clinic import ASKS, BARS, BOSTON, ENDED, MARKUP, NOTE, colitis_trial
from trialsieve import Index, Patient
from trialsieve.eligibility.results import Decider, Outcome
from trialsieve.reports import xlsx_file
from trialsieve.reports.fhir import write_fhir
from trialsieve.reports.html import write_html
from trialsieve.reports.match_rows import write_xlsx
from trialsieve.reports.shapes import report_of
from trialsieve.trials.model import Contact, Status

FORMULA = '=HYPERLINK("x")'
HOSTILE = colitis_trial(
    FORMULA,
    f"- {MARKUP}\x07",
    title=f"{FORMULA} colitis {MARKUP}",
    sites=(replace(BOSTON, name=MARKUP, contacts=(Contact(MARKUP, "javascript:1", "a@b?bcc=c"),)),),
)
REGISTERED = colitis_trial("NCT90000001", status=Status.NOT_YET_RECRUITING)


@pytest.fixture(scope="module")
def report():
    patient = Patient.from_note(
        NOTE.replace("She has", f"{MARKUP} She has"), date(2027, 1, 2), "=1+1"
    )
    index = Index.of_trials([ASKS, BARS, ENDED, HOSTILE, REGISTERED])
    return report_of(index.match(patient, any_status=True))


def written(write, reports):
    write(reports, stream := io.StringIO())
    return stream.getvalue()


def workbook(reports):
    write_xlsx(reports, stream := io.BytesIO())
    return load_workbook(stream)


def test_the_report_shows_the_patient_the_trials_by_verdict_and_the_evidence(report):
    page = html.fromstring(written(write_html, [report]))
    text = " ".join(page.find(".//main").text_content().split())
    expected = (
        *("58 years, female", "as of 2027-01-02", f"Registry data of {date.today()}", "mesalamine"),
        *("ECOG", "For ulcerative colitis", "Phase 3", "Not yet recruiting", "Harbor Clinic"),
    )
    assert [part for part in expected if part not in text] == []
    assert {"tel:6175550100", REGISTERED.url} <= set(page.xpath("//a/@href"))
    ruled_out = page.find_class("group")[-1]
    assert "Ruled out" in ruled_out[0].text_content()
    assert any("hypertension" in quote for quote in ruled_out.xpath(".//q/text()"))
    assert "Quixote" not in text


def test_markup_stays_text_and_the_report_loads_nothing(report):
    page = html.fromstring(written(write_html, [report]))
    assert MARKUP in page.text_content()
    assert len(page.xpath("//script")) == 1
    assert page.xpath("//*[@src or @onerror] | //link") == []
    assert not any("javascript" in link or "bcc" in link for link in page.xpath("//a/@href"))


def test_the_report_says_when_a_model_decided(report):
    match = report.matches[0]
    decided = match.criteria[0].overruled(Outcome.PASS, Decider.MODEL)
    changed = replace(report, matches=(replace(match, criteria=(decided,)),))
    assert "decided by the language model" in written(write_html, [changed])


def test_a_batch_has_a_front_page_that_links_to_each_patient(report):
    nobody = replace(report, matches=(), notices=("No trial fits.",))
    page = html.fromstring(written(write_html, [report, nobody]))
    front = page.get_element_by_id("front")
    sections = [page.get_element_by_id(link[1:]) for link in front.xpath(".//a/@href")]
    assert [len(section.find_class("trial")) for section in sections] == [len(report.matches), 0]
    assert "No trial fits." in front.text_content()


@pytest.mark.parametrize("write", [write_html, write_fhir, write_xlsx])
def test_a_batch_is_not_held_in_memory(report, write):
    class Counts(dict):
        """Unlike a plain dict, it can be weakly referenced."""

    alive = []

    def reports():
        for _ in range(12):
            alive.append(weakref.ref(counts := Counts()))
            assert sum(reference() is not None for reference in alive) <= 5
            yield replace(report, removed=counts)

    write(reports(), io.BytesIO() if write is write_xlsx else io.StringIO())
    assert len(alive) == 12


def test_a_cell_that_starts_with_an_equals_sign_is_text(report):
    book = workbook([report])
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert book.sheetnames == ["Trials", "Criteria", "Patients"]
    assert {FORMULA, "=1+1", report.matches[0].score} <= {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}


def test_rows_beyond_a_sheets_limit_go_on_to_the_next(report, monkeypatch):
    monkeypatch.setattr(xlsx_file, "MAX_ROWS", 4)
    sheets = [sheet for sheet in workbook([report]) if sheet.title.startswith("Trials")]
    ids = [row[2] for sheet in sheets for row in list(sheet.values)[1:]]
    assert (len(sheets), ids) == (2, [match.id for match in report.matches])


def test_the_fhir_bundle_has_a_study_for_each_match_and_no_empty_element(report):
    text = written(write_fhir, [report])
    bundle = json.loads(text)
    studies = {
        entry["resource"]["identifier"][0]["value"]: entry["resource"]
        for entry in bundle["entry"]
        if entry["resource"]["resourceType"] == "ResearchStudy"
    }
    assert list(studies) == [match.id for match in report.matches]
    statuses = [studies[name]["status"] for name in ("ASKS", "NCT90000001", "ENDED")]
    assert statuses == ["active", "approved", "completed"]
    assert studies["ASKS"]["phase"]["coding"][0]["code"] == "phase-3"
    assert not any(empty in text for empty in (': ""', ": []", ": {}", ": null"))


def test_a_fhir_batch_keeps_each_patients_studies_apart(report):
    other = replace(report, patient=replace(report.patient, id="other"), matches=())
    inner = [
        entry["resource"] for entry in json.loads(written(write_fhir, [report, other]))["entry"]
    ]
    assert [(b["identifier"]["value"], b["total"]) for b in inner] == [("=1+1", 5), ("other", 0)]
