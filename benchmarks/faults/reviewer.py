"""Someone who decides on a saved patient's trials, and remembers what the server confirmed."""

from itertools import count
from pathlib import Path

import httpx

from benchmarks.faults.clinic import FIRST_DAY, note
from benchmarks.faults.processes import require, serving
from tests.registry.server import id_of


class Reviewer:
    def __init__(self, index: Path, workspace: Path) -> None:
        self.folders = index, workspace
        self.confirmed: list[str] = []
        self._numbers = count()
        with serving(*self.folders) as (_, client):
            self.page = client.post("/patients", data={"note": note()}).url.path
            client.post(f"{self.page}/save").raise_for_status()

    def decide(self, client: httpx.Client, padding: int = 0) -> httpx.Response:
        reason = f"reason-{next(self._numbers)}-{'x' * padding}"
        versions = {"version": "1", "criteria_version": "1"}
        fields = {"trial": id_of(FIRST_DAY[0]), "mark": "candidate", "reason": reason}
        response = client.post(f"{self.page}/decide", data=fields | versions)
        if response.is_success:
            self.confirmed.append(reason)
        return response

    def check(self, client: httpx.Client) -> None:
        response = client.get(self.page)
        require(response.is_success, f"the patient's page gave HTTP {response.status_code}")
        page = response.text
        require(all(reason in page for reason in self.confirmed), "a confirmed decision was lost")
