import base64
import json
import re

import msgspec
import pytest
from typer.testing import CliRunner

from tests.workspace.clinic import NOTE, colitis_trial, index_trials
from trialsieve.cli import app
from trialsieve.web.api import SHAPES

DAY = "2027-01-02"
FILES = [{"name": "note.txt", "content": base64.b64encode(NOTE.encode()).decode()}]


@pytest.mark.parametrize(
    ("name", "body", "arguments"),
    [
        ("match", {"phases": ["2"], "top": 2}, ["note.txt", "--phase", "2", "--top", "2"]),
        ("check", {"trial": "BARS"}, ["note.txt", "BARS"]),
        ("screen", {"trials": ["BARS"]}, ["BARS", "note.txt"]),
        ("trial", None, ["BARS"]),
    ],
)
def test_the_json_is_the_command_lines_and_fits_its_schema(
    client, folder, monkeypatch, name, body, arguments
):
    monkeypatch.chdir(folder.parent)
    (folder.parent / "note.txt").write_text(NOTE)
    if body:
        response = client.post(f"/api/{name}", json={"files": FILES, "as_of": DAY} | body)
        arguments = [*arguments, "--as-of", DAY]
    else:
        response = client.get("/api/trial/BARS")
    printed = CliRunner().invoke(app, [name, *arguments, "--index", "index", "--format", "json"])
    assert response.json() == json.loads(printed.stdout)
    typed = msgspec.json.decode(response.content, type=SHAPES[name].response)
    assert json.loads(msgspec.json.encode(typed)) == response.json()


def test_openapi_describes_every_operation_and_all_its_references_resolve(client):
    response = client.get("/openapi.json")
    document = response.json()
    operations = [each for path in document["paths"].values() for each in path.values()]
    assert {operation["operationId"] for operation in operations} == SHAPES.keys()
    named = set(re.findall(r'"#/components/schemas/([^"]+)"', response.text))
    assert {"MatchRequest", "MatchReport"} <= named <= document["components"]["schemas"].keys()


def test_a_check_needs_no_index_when_it_brings_its_own_trial_and_record(start, tmp_path):
    client = start(tmp_path / "empty")
    patient = {"resourceType": "Patient", "id": "p", "birthDate": "2020-01-01"}
    body = {"record": {"resourceType": "Bundle", "entry": [{"resource": patient}]}, "as_of": DAY}
    trial = {"id": "mine", "criteria": "Inclusion: age 18 years or older"}
    assert client.post("/api/check", json=body | {"trial": trial}).json()["verdict"] == "ruled_out"
    assert client.post("/api/match", json=body).status_code == 409


def test_an_updated_index_is_served_without_a_restart(client, folder):
    assert client.get("/api/trial/IRB 12/3").status_code == 404
    index_trials(folder, colitis_trial("IRB 12/3"))
    assert client.get("/api/trial/IRB 12/3").json()["trial"]["id"] == "IRB 12/3"


@pytest.mark.parametrize("body", [b"", b"{", b"\xff", b'{"record":' + b"[" * 100_000, b"{}"])
def test_a_body_that_is_no_request_gets_a_plain_error(client, body):
    response = client.post("/api/match", content=body)
    assert response.status_code in (400, 422)
    assert response.json()["error"]
