import pytest

from tests.evaluation.conftest import command, only_loopback, write  # noqa: F401
from tests.reader.mock import running
from trialsieve.matching.reader.api import SecondReader
from trialsieve.matching.reader.settings import KEY_VARIABLE, ReaderSettings


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    with running() as chat:
        yield chat


@pytest.fixture
def reader(server):
    def build(**settings):
        return SecondReader(ReaderSettings(**{"url": server.url, "model": "mock"} | settings))

    return build


@pytest.fixture
def read(reader):
    """One pair: its assessment, and the reader's report."""

    def check(patient, trial, **settings):
        (reading,), report = reader(**settings).check(patient, [trial])
        return reading.assessment, report

    return check
