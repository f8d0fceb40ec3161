"""Requests at and past the server's limits, with its memory capped."""

import base64
import gzip
import json
import re
import resource
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path
from random import Random

from benchmarks.faults.clinic import Clinic, note
from benchmarks.faults.processes import require, serving
from trialsieve.web.bodies import MAX_BODY_BYTES, MAX_FILES, MAX_PLAIN_FORM_BYTES

MEMORY_CAP = 1500 * 2**20

_MB = 2**20
_ROOM = MAX_BODY_BYTES - 1000
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_PARTS = {"Content-Type": "multipart/form-data; boundary=b"}
_PART = b'--b\r\nContent-Disposition: form-data; name="files"; filename="%s"\r\n\r\n'


def _chunks(first: bytes, filler: bytes) -> Iterator[bytes]:
    """Four times the limit, with no length declared."""
    yield first
    yield from repeat(filler * _MB, 4 * MAX_BODY_BYTES // _MB)


def _upload(name: bytes, content: bytes) -> bytes:
    return _PART % name + content + b"\r\n--b--"


def _requests() -> Iterator[tuple[str, str, object, dict[str, str]]]:
    yield "declared too large", "/api/match", b" " * (MAX_BODY_BYTES + 1), {}
    yield "chunked JSON", "/api/match", _chunks(b'{"note": "', b"a"), {}
    yield "chunked form", "/patients", _chunks(b"note=", b"a"), _FORM
    yield "chunked upload", "/patients", _chunks(_PART % b"a.txt", b"a"), _PARTS
    yield "chunked sign-in", "/sign-in", _chunks(_PART % b"a.txt", b"a"), _PARTS
    yield "escaped form", "/patients", b"note=" + b"%00" * (MAX_PLAIN_FORM_BYTES // 3 - 2), _FORM
    yield "many fields", "/patients", b"a=1&" * (MAX_PLAIN_FORM_BYTES // 4), _FORM
    yield "many files", "/patients", (_PART % b"a" + b"a\r\n") * (MAX_FILES + 1), _PARTS
    yield "long note", "/api/match", b'{"note": "%s"}' % (b"gout " * (_ROOM // 5)), {}
    yield "deep JSON", "/api/match", b'{"record": %s' % (b"[" * _ROOM), {}
    yield "deep JSON file", "/patients", _upload(b"a.json", b"[" * _ROOM), _PARTS
    yield "deep XML file", "/patients", _upload(b"a.xml", b"<a>" * (_ROOM // 3)), _PARTS
    yield "wide JSON", "/api/match", b'{"record": [%s{}]}' % (b"{}," * (_ROOM // 3)), {}
    yield (
        "wide XML",
        "/patients",
        _upload(b"a.xml", b"<a>%s</a>" % (b"<b/>" * (_ROOM // 4))),
        _PARTS,
    )
    bomb = base64.b64encode(gzip.compress(b" " * _MB) * 2000).decode()
    body = json.dumps({"files": [{"name": "a.txt.gz", "content": bomb}]})
    yield "2 GB of gzip", "/api/match", body, {}


def refuse_oversized(clinic: Clinic, _: Random) -> Iterator[str]:
    with serving(clinic.index, clinic.new_folder()) as (server, client):
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        for name, path, content, headers in _requests():
            reply = client.post(path, content=content, headers=headers)
            require(reply.is_client_error, f"{name}: HTTP {reply.status_code}")
            yield f"HTTP {reply.status_code}"

        def flood(_: int) -> int:
            return client.post("/api/match", content=_chunks(b"", b" ")).status_code

        with ThreadPoolExecutor(40) as pool:
            for status in pool.map(flood, range(40)):
                require(status in (413, 503), f"40 large requests at once: HTTP {status}")
                yield "refused among 40 at once"
        require(client.post("/api/match", json={"note": note()}).is_success, "it stopped matching")
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
        yield f"a match afterwards, with a peak of {int(peak[1]) // 1024} MB"
