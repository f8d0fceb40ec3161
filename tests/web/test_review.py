import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace
from openpyxl import load_workbook

from tests.registry.server import running, study
from tests.web.conftest import PatientPage
from tests.workspace.clinic import BARS, FITS, NOTE, colitis_trial, index_trials
from trialsieve.registry.sync import BASE_URL_VARIABLE
from trialsieve.trials.model import Status
from trialsieve.web import desk


def stored(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_an_answer_updates_the_list_and_can_be_undone(patient):
    assert patient.verdicts["ASKS"] == "Needs information"
    question = patient.page.xpath("//input[@name='question']/@value")[0]
    assert "Read as ECOG" in patient.post("answer", question=question, answer="1").text
    assert patient.verdicts["ASKS"] == "Likely eligible"
    assert "entered by user" in patient.text("trial-ASKS")
    patient.post("undo", answer="0")
    assert patient.verdicts["ASKS"] == "Needs information"


def test_a_misread_fact_is_struck_wherever_the_record_states_it(patient):
    patient.post("record", note=f"{NOTE} The hypertension is known.")
    assert patient.verdicts["BARS"] == "Ruled out"
    patient.post("correct", **patient.control("facts", "correct", "hypertension"))
    assert patient.verdicts["BARS"] == "Likely eligible"


def test_a_misread_value_is_replaced(patient):
    fact = patient.control("facts", "correct", "11.2")
    assert patient.post("correct", **fact, instead="qqq").status_code == 422
    assert patient.verdicts["FITS"] == "Likely eligible"
    patient.post("correct", **fact, instead="hemoglobin 7.2 g/dL")
    assert patient.verdicts["FITS"] == "Ruled out"


def test_a_correction_from_an_old_page_cannot_strike_another_fact(patient):
    assert patient.post("correct", fact="0", version="old").status_code == 409


def test_choosing_a_problem_puts_its_trials_first(patient):
    patient.post("problem", problem="hypertension")
    assert patient.text("trial-OTHER").startswith("1 ")


@pytest.mark.parametrize(
    ("filters", "shown"),
    [
        ({"near": "Denver, CO", "within": "100km"}, {"ASKS"}),
        ({"phase": ["3", "4"]}, {"ASKS"}),
        ({"status": "closed"}, {"ENDED"}),
        ({"status": "any", "phase": "2"}, {"FITS", "BARS", "ENDED"}),
    ],
)
def test_filters_narrow_the_list(patient, filters, shown):
    patient.post("filters", **filters)
    assert patient.verdicts.keys() - {"OTHER"} == shown


@pytest.mark.parametrize("filters", [{"near": "Qqqzzz"}, {"within": "50km"}, {"top": "0"}])
def test_a_filter_that_cannot_be_used_is_refused_and_not_kept(patient, filters):
    before = patient.verdicts
    assert patient.post("filters", **filters).status_code == 422
    assert patient.verdicts == before


def test_an_override_needs_a_reason_changes_the_verdict_and_can_be_withdrawn(patient):
    assert patient.override("BARS", "Hypertension", "pass").status_code == 422
    patient.override("BARS", "Hypertension", "pass", "Sponsor waived it")
    assert patient.verdicts["BARS"] == "Likely eligible"
    assert "decided by the user Sponsor waived it. The rules say: fail" in patient.text(
        "trial-BARS"
    )
    patient.override("BARS", "Hypertension", "")
    assert patient.verdicts["BARS"] == "Ruled out"
    assert "2 decisions" in patient.text("history-BARS")


def test_nothing_is_stored_until_saved_and_nothing_is_left_after_deleting(patient, private_home):
    patient.mark("FITS", "candidate", "Zelda is keen")
    assert b"Zelda" not in stored(private_home)
    patient.post("save", name="Zelda, bed 4")
    assert b"Zelda is keen" in stored(private_home)
    patient.post("delete")
    assert b"Zelda" not in stored(private_home)
    assert patient.client.get(patient.path).status_code == 404


def test_decisions_survive_a_restart_and_are_flagged_when_the_record_changes(
    patient, start, folder
):
    patient.mark("FITS", "candidate")
    patient.post("save")
    patient.mark("FITS", "referred", "Called the desk")
    again = PatientPage(start(folder), patient.path)
    assert "Referred" in again.page.find_class("chosen")[0].text_content()
    again.post("record", note=NOTE.replace("\n", "\r\n"))
    assert not again.page.find_class("flag")

    again.post("record", note=NOTE.replace("11.2", "7.9"))
    assert again.verdicts["FITS"] == "Ruled out"
    assert "11.2" not in again.page.text_content()
    assert "Called the desk The record has changed since." in again.text("trial-FITS")
    again.mark("FITS", "referred", "Will be transfused")
    assert not again.page.find_class("flag")


def test_an_edited_note_is_searched_afresh_and_the_old_ones_trials_are_not_news(patient, folder):
    patient.post("save")
    patient.post("problem", problem="Ulcerative colitis")
    patient.post("record", note="A 70-year-old man with hypertension.")
    assert "colitis" not in patient.page.text_content().lower()
    index_trials(folder, replace(FITS, status=Status.TERMINATED))
    assert "No news" in patient.client.get("/news").text


def test_decisions_are_flagged_when_an_update_changes_the_criteria(patient, folder):
    patient.mark("FITS", "candidate")
    patient.override("BARS", "Hypertension", "pass", "Waived")
    index_trials(
        folder,
        replace(FITS, criteria=f"{FITS.criteria}- Able to swallow tablets"),
        replace(
            BARS, criteria=BARS.criteria.replace("Hypertension", "Any history of hypertension")
        ),
    )
    assert "The criteria have changed since." in patient.text("trial-FITS")
    assert "no longer applies" in patient.text("trial-BARS")
    assert patient.verdicts["BARS"] == "Ruled out"
    patient.override("BARS", "Hypertension", "")
    assert "no longer applies" not in patient.text("trial-BARS")


def test_a_decided_trial_stays_in_view_when_it_closes_or_leaves_the_index(patient, folder):
    patient.mark("FITS", "referred")
    patient.mark("ASKS", "candidate")
    patient.post("save")
    index_trials(
        folder, replace(FITS, status=Status.TERMINATED), colitis_trial("NEW"), remove=["ASKS"]
    )
    assert "Terminated" in patient.text("trial-FITS")
    assert "no longer in the index" in patient.text("trial-ASKS")
    assert "1 newly open, 2 newly closed" in patient.text("results")
    assert "marked referred" in patient.client.get("/news").text
    after = patient.client.post(f"/news/{patient.path.split('/')[-1]}/dismiss", data={"up_to": 3})
    assert "No news for 1 saved patient" in after.text


def test_exports_carry_the_decisions_and_no_name_in_a_header(patient):
    patient.mark("FITS", "referred", "Called the desk")
    patient.post("save", name="Zelda")
    page, book, fhir = (
        patient.client.get(f"{patient.path}/export/{k}") for k in ("html", "xlsx", "fhir")
    )
    assert "Reviewed list" in page.text
    assert "Called the desk" in str(list(load_workbook(io.BytesIO(book.content)).active.values))
    assert "Called the desk" in json.dumps(fhir.json())
    assert not any("Zelda" in str(response.headers) for response in (page, book, fhir))
    assert patient.client.get("/judgments.zip").content.startswith(b"PK")


def test_files_of_the_same_name_are_separate_patients_and_a_bad_one_is_named(client):
    notes = [
        ("note.txt", NOTE),
        ("note.txt", "A 70-year-old man with hypertension."),
        ("e.txt", ""),
    ]
    response = client.post("/patients", files=[("files", note) for note in notes])
    assert "Opened 2 patients" in response.text
    assert "e.txt: " in response.text


def test_a_pasted_fhir_record_of_a_patient_who_has_died_gets_no_trials(client):
    record = {"resourceType": "Patient", "id": "p", "deceasedBoolean": True}
    bundle = json.dumps({"resourceType": "Bundle", "entry": [{"resource": record}]})
    assert "has died" in client.post("/patients", data={"note": bundle}).text


def test_room_is_never_made_by_forgetting_a_patient_with_decisions(patient, client, monkeypatch):
    monkeypatch.setattr(desk, "MAX_UNSAVED", 2)
    patient.mark("FITS", "candidate")
    second, third = (client.post("/patients", data={"note": NOTE}).url for _ in range(2))
    codes = [client.get(address).status_code for address in (patient.path, second, third)]
    assert codes == [200, 404, 200]


def test_eight_users_at_once_each_see_their_own_patient_and_lose_no_answer(client, patient):
    def work(number):
        own = client.post("/patients", data={"note": NOTE.replace("58", f"6{number}")})
        shared = client.post(f"{patient.path}/answer", data={"answer": f"Weight 7{number} kg"})
        return f"6{number} years" in own.text, shared.status_code

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [(True, 200)] * 8
    assert all(f"Weight 7{number} kg" in patient.text("record") for number in range(8))


def test_an_empty_installation_offers_the_demo_and_a_sync(start, tmp_path, monkeypatch):
    client = start(tmp_path / "empty")
    assert "There are no trials here yet" in client.get("/").text
    assert "invented trials" in client.post("/demo").text
    with running() as registry:
        monkeypatch.setenv(BASE_URL_VARIABLE, registry.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        registry.publish(study(1), study(2, condition="Gout"))
        page = client.post("/sync", data={"conditions": "asthma"}).text
        while "data-refresh" in page:
            time.sleep(0.1)
            page = client.get("/sync").text
    assert "1 added" in page
    assert "NCT90000001" in client.post("/patients", data={"note": "A man of 30 with asthma."}).text
