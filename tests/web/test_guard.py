import gzip
import logging
import sys
import tempfile

import pytest

from tests.web.conftest import TOKEN
from tests.workspace.clinic import NOTE
from trialsieve.cli.logs import PlacesOnly
from trialsieve.web import bodies
from trialsieve.web.guard import Keys


@pytest.fixture
def stranger(client):
    del client.headers["Authorization"]
    return client


@pytest.mark.parametrize(
    "path", ["/", "/news", "/judgments.zip", "/api/trial/FITS", "/openapi.json"]
)
def test_nothing_is_served_without_the_token(stranger, path):
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer "}):
        assert stranger.get(path, headers=headers).status_code == 401


def test_the_printed_address_signs_in_and_leaves_the_token_out_of_the_cookie(stranger):
    assert stranger.get("/?token=wröng").status_code == 401
    response = stranger.get(f"/?token={TOKEN}")
    cookie = response.history[0].headers["set-cookie"]
    assert (response.status_code, response.url.query) == (200, b"")
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert TOKEN not in cookie


def test_the_token_can_be_typed_in(stranger):
    assert stranger.post("/sign-in", data={"token": "wrong"}).status_code == 401
    assert stranger.post("/sign-in", data={"token": TOKEN}).status_code == 200


def test_the_browsers_ticket_works_once(start, folder):
    keys = Keys()
    client, address = start(folder, keys), f"/?token={keys.ticket}"
    assert [client.get(address, follow_redirects=False).status_code for _ in "12"] == [303, 401]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "example.org"}, 400),
        ({"Host": "localhost.example.org:8765"}, 400),
        ({"Origin": "https://example.org"}, 403),
        ({"Origin": "http://127.0.0.1:9999"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:8765"}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
    ],
)
def test_host_and_origin_are_checked_even_with_the_token(client, headers, status):
    response = client.post("/api/check", json={"note": NOTE, "trial": "FITS"}, headers=headers)
    assert response.status_code == status
    assert response.headers["content-security-policy"].startswith("default-src 'none'")
    assert response.headers["cache-control"] == "no-store"


def test_an_upload_past_the_limit_is_refused_whether_or_not_it_declares_its_size(
    client, monkeypatch
):
    monkeypatch.setattr(bodies, "MAX_BODY_BYTES", 1000)
    assert client.post("/patients", files={"files": ("a.txt", "x" * 2000)}).status_code == 413
    assert client.post("/api/match", content=iter([b" " * 600] * 2)).status_code == 413


def test_signing_in_and_plain_forms_take_far_less_than_an_upload(client):
    large = "x" * bodies.MAX_PLAIN_FORM_BYTES
    assert client.post("/sign-in", files={"token": ("a.txt", large)}).status_code == 413
    assert client.post("/patients", data={"note": large}).status_code == 413


def test_a_large_request_is_turned_away_while_the_server_holds_too_much(client, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_BYTES_AT_ONCE", 3 * 2**20)
    body = b'{"note": "Gout."}'
    sizes = (4 * 2**20, 0, 3 * 2**20 - 100, 3 * 2**20 - 100)
    replies = (client.post("/api/match", content=body.ljust(size)) for size in sizes)
    assert [reply.status_code for reply in replies] == [503, 200, 200, 200]


def test_an_upload_that_unpacks_past_the_limit_is_refused(client, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_UNPACKED_BYTES", 1000)
    packed = {"files": ("a.txt.gz", gzip.compress(b"x" * 2000))}
    assert client.post("/patients", files=packed).status_code == 413


def test_a_large_upload_and_its_exports_touch_no_temporary_file(client, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    record = '{"resourceType": "Bundle",' + " " * 2**21 + '"entry": [{"resource": %s}]}'
    patient = '{"resourceType": "Patient", "id": "p", "gender": "male"}'
    response = client.post("/patients", files={"files": ("p.json", record % patient)})
    assert response.status_code == 200
    assert client.get(f"{response.url.path}/export/xlsx").status_code == 200


@pytest.mark.parametrize(
    "body",
    [
        {"note": [NOTE]},
        {NOTE: 1},
        {"note": NOTE, "top": NOTE},
        {"note": NOTE, "as_of": NOTE},
        {"note": NOTE, "trial": {"id": "T", "status": NOTE}},
        {"note": NOTE, "trial": NOTE},
        {"record": {"resourceType": "Bundle", "entry": NOTE}, "trial": "FITS"},
        {"files": [{"name": "a.txt", "content": NOTE}]},
        NOTE,
    ],
)
def test_an_error_never_quotes_the_patient(client, body):
    for path in ("/api/match", "/api/check"):
        response = client.post(path, json=body)
        assert 400 <= response.status_code < 500
        assert "Zelda" not in response.json()["error"]


def test_a_logged_fault_gives_its_place_and_kind_but_not_its_message():
    try:
        {}[NOTE]
    except KeyError:
        record = logging.LogRecord("uvicorn.error", 40, "", 0, "Failed", (), sys.exc_info())
    line = PlacesOnly().format(record)
    assert "test_guard.py" in line
    assert line.endswith("KeyError")
    assert "Zelda" not in line
