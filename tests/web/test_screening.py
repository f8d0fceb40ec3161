import io

import pytest
from lxml import html
from openpyxl import load_workbook

from tests.workspace.clinic import NOTE
from trialsieve.web import screening

FILES = [
    ("files", ("plain.txt", NOTE.replace("She has hypertension.", ""))),
    ("files", ("barred.txt", NOTE)),
    ("files", ("empty.txt", "")),
]


def ranked(response):
    found = html.fromstring(response.text).find_class("trial")
    return [(each.find("h3")[0].tail.strip(), each.get("data-verdict")) for each in found]


@pytest.mark.parametrize(
    ("fields", "protocols"),
    [
        ({"ids": " bars, "}, []),
        ({"criteria": "Inclusion:\n- Ulcerative colitis\nExclusion:\n- Hypertension"}, []),
        ({}, [("protocols", ("portfolio.csv", "id\nBARS\n"))]),
    ],
)
def test_a_cohort_is_ranked_with_its_attrition_and_a_bad_file_is_named(client, fields, protocols):
    response = client.post("/screen", data=fields, files=FILES + protocols)
    assert ranked(response) == [("plain", "Likely eligible"), ("barred", "Ruled out")]
    assert "Rules out 1 and leaves open 0 of 2" in response.text
    assert "empty.txt" in response.text
    assert ranked(client.get(f"{response.url.path}/report")) == ranked(response)
    book = load_workbook(io.BytesIO(client.get(f"{response.url.path}/xlsx").content))
    assert "barred" in str(list(book.active.values))


def test_saved_patients_are_screened_with_their_answers_and_go_when_deleted(client, patient):
    patient.post("answer", answer="ECOG 3")
    patient.post("save", name="plain")
    response = client.post("/screen", data={"ids": "ASKS", "saved": "true"}, files=FILES[:1])
    saved = f"plain ({patient.path.split('/')[-1]})"
    assert ranked(response) == [("plain", "Needs information"), (saved, patient.verdicts["ASKS"])]
    patient.post("delete")
    assert client.get(response.url).status_code == 404


@pytest.mark.parametrize("ids", ["", "ABSENT", "FITS, BARS"])
def test_no_trial_an_unknown_one_or_too_much_work_is_refused(client, monkeypatch, ids):
    monkeypatch.setattr(screening, "MAX_PAIRS", 3)
    assert client.post("/screen", data={"ids": ids}, files=FILES).status_code == 422
