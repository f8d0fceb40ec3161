import json

import pytest
from lxml import html
from starlette.testclient import TestClient

from tests.workspace.clinic import NOTE, TRIALS, index_trials
from trialsieve.registry.sync import BASE_URL_VARIABLE
from trialsieve.web.app import create_app
from trialsieve.web.guard import Keys
from trialsieve.workspace.store import Workspace

TOKEN = "a-token-for-these-tests"


@pytest.fixture(autouse=True)
def no_real_registry(monkeypatch):
    """A sync fails at once, unless the test has started a registry of its own."""
    monkeypatch.setenv(BASE_URL_VARIABLE, "unset://")


@pytest.fixture
def folder(tmp_path):
    return index_trials(tmp_path / "index", *TRIALS)


@pytest.fixture
def start():
    """Each call is a new run of the server, on the same data folder."""

    def start(folder, keys=None):
        app = create_app(folder, Workspace.open(), keys or Keys(TOKEN))
        return TestClient(
            app, "http://127.0.0.1:8765", headers={"Authorization": f"Bearer {TOKEN}"}
        )

    return start


@pytest.fixture
def client(start, folder):
    return start(folder)


@pytest.fixture
def patient(client):
    return PatientPage(client, client.post("/patients", data={"note": NOTE}).url.path)


class PatientPage:
    """Uses a patient's page as the browser does, with the values that its controls carry."""

    def __init__(self, client, path):
        self.client, self.path = client, path

    @property
    def page(self):
        return html.fromstring(self.client.get(self.path).text)

    @property
    def verdicts(self):
        trials = self.page.find_class("trial")
        return {t.get("id").removeprefix("trial-"): t.get("data-verdict") for t in trials}

    def text(self, id):
        return " ".join(self.page.get_element_by_id(id).text_content().split())

    def post(self, action, files=None, **fields):
        version = self.page.xpath("//input[@name='version']/@value")[0]
        data = {"version": version} | fields
        return self.client.post(f"{self.path}/{action}", data=data, files=files)

    def control(self, within, dialog, subject=""):
        buttons = self.page.get_element_by_id(within).xpath(f".//*[@data-dialog='{dialog}-dialog']")
        fills = (json.loads(button.get("data-fill")) for button in buttons)
        return next(fill for fill in fills if subject in fill["subject"])

    def mark(self, trial, mark, reason=""):
        fill = self.control(f"trial-{trial}", "mark")
        return self.post("decide", **fill | {"mark": mark, "reason": reason})

    def override(self, trial, criterion, outcome, reason=""):
        fill = self.control(f"trial-{trial}", "override", criterion)
        return self.post("decide", **fill | {"outcome": outcome, "reason": reason})
