"""Every command and route is given marked records, good and bad. Then the marker is sought."""

import base64
import gzip
import json
import logging
import os
import signal
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from random import Random
from unittest import mock

import httpx

from benchmarks.faults.clinic import FIRST_DAY, MARKER, Clinic, note
from benchmarks.faults.processes import Fork, complete, require, serving
from tests.registry.server import id_of
from trialsieve import cli
from trialsieve.patients.record import Record
from trialsieve.web import api, cases, home, screening

TRIAL = id_of(FIRST_DAY[0])
_ARTICLE = {"doc_id": "1", "title": "Asthma in women", "abstract": "Inhalers help."}

# A record is also given where another kind of file belongs, as happens when arguments are swapped.
_COMMANDS = f"""
    patient FILE
    check FILE {TRIAL}
    check NOTE FILE
    trial FILE
    match FILE --within 5km
    match FILE --format json --output OUT
    match NOTE --portfolio FILE
    screen {TRIAL} FILE --format xlsx --output OUT
    screen FILE NOTE
    index FILE --index OUT-trials
    literature index FILE --index OUT-articles
    literature search FILE --index OUT-articles
    eval FILE FILE
    compare FILE FILE --qrels FILE
    replay FILE FILE
    train FILE FILE
    ideal-candidates FILE --index INDEX --workdir OUT-ideal
    benchmark 2021 --topics FILE --qrels FILE --index INDEX --no-download --workdir OUT-track
"""


def _files() -> dict[str, bytes]:
    person = {"resourceType": "Patient", "id": "p", "name": [{"family": MARKER}]}
    odd = {"resourceType": "Observation", "subject": {"reference": "Patient/p"}}
    odd |= {"code": {"text": MARKER}, "effectiveDateTime": MARKER, "status": MARKER}
    entries = [person | {"birthDate": MARKER, "gender": MARKER}, odd | {"valueQuantity": MARKER}]
    bundle = json.dumps({"resourceType": "Bundle", "entry": [{"resource": r} for r in entries]})
    texts = {
        "note.txt": note(),
        "first.txt": f"{MARKER} {MARKER} {MARKER} {MARKER}\n{MARKER} Q0 {MARKER} x {MARKER} y",
        "binary.txt": f"{MARKER}\0\1\2",
        "bundle.json": bundle,
        "cut.json": bundle[:-30],
        "keys.json": json.dumps({MARKER: MARKER, "resourceType": MARKER}),
        "lines.jsonl": json.dumps({"id": "q", "note": note(), "as_of": MARKER}) + f"\n{MARKER}",
        "headless.csv": f"{MARKER},{MARKER} 2,1960-01-01\n{MARKER},x,y\n",
        "ragged.csv": f'id,note,birth date\nr,"{note()}",{MARKER}\ns,"{MARKER},1,2,3\n',
        "tags.xml": f"<ClinicalDocument><{MARKER}>&{MARKER};</other></ClinicalDocument>",
        "mapping.yaml": f"{MARKER}: [{MARKER}\n: *{MARKER}",
        "fake.pdf": f"%PDF-1.4 {note()}",
        "fake.docx": note(),
        "fake.xlsx": note(),
        "fake.zip": note(),
        "fake.txt.gz": note(),
    }
    cut = {"cut.txt.gz": gzip.compress(note().encode())[:-9]}
    return {name: text.encode() for name, text in texts.items()} | cut


@contextmanager
def _private_folders(clinic: Clinic) -> Iterator[Path]:
    """Gives the folder that holds home, data and the working folder. None may keep the marker."""
    folder, temporary = clinic.new_folder(), clinic.new_folder()
    places = {"HOME": folder, "TRIALSIEVE_HOME": folder / "data", "TMPDIR": temporary}
    (folder / "data").mkdir()
    clinic.copy_of_index().rename(folder / "data" / "index")
    untouched = temporary.stat().st_mtime_ns
    with (
        mock.patch.dict(os.environ, {name: str(path) for name, path in places.items()}),
        mock.patch.object(tempfile, "tempdir", str(temporary)),
    ):
        yield folder
    require(temporary.stat().st_mtime_ns == untouched, "a temporary file was made")
    for file in filter(Path.is_file, folder.rglob("*")):
        require(not _has_marker(file.read_bytes()), f"{file.relative_to(folder)} has the marker")


def _has_marker(content: bytes) -> bool:
    return MARKER.lower().encode() in content.lower().replace(b"\0", b"")


def _require_silence(errors: str) -> None:
    leaks = {line for line in errors.splitlines() if _has_marker(line.encode())}
    require(not leaks, "standard error has the marker:\n" + "\n".join(sorted(leaks)))


def _break_on_the_record(record: Record, _: object = None) -> None:
    """A bug, and a library that talks."""
    warnings.warn(record.entries[0].text, stacklevel=1)
    logging.getLogger("library").warning(record.entries[0].text)
    raise TypeError(record.entries[0].text)


def search_after_commands(clinic: Clinic, _: Random) -> Iterator[str]:
    inputs, results = clinic.new_folder(), clinic.new_folder()
    for name, content in _files().items():
        (inputs / name).write_bytes(content)
    with _private_folders(clinic) as folder:
        places = {"NOTE": inputs / "note.txt", "INDEX": clinic.index, "OUT": results / "out"}
        (results / "article.jsonl").write_text(json.dumps(_ARTICLE))
        complete(
            "literature", "index", results / "article.jsonl", "--index", results / "out-articles"
        )
        lines = _COMMANDS.strip().splitlines()
        runs = [(line, file) for line in lines for file in sorted(inputs.iterdir())]
        # The mock registry answers a model's request with an error.
        runs += [(f"match FILE --llm {clinic.registry} --model none", places["NOTE"])]

        def run_each() -> None:
            os.chdir(folder)
            for line, file in runs:
                sys.argv[1:] = (_filled(word, places | {"FILE": file}) for word in line.split())
                with suppress(SystemExit), redirect_stdout(open(os.devnull, "w")):  # noqa: PTH123
                    cli.main()
            Record.read = _break_on_the_record
            sys.argv[1:] = "match", str(places["NOTE"])
            cli.main()

        with Fork(run_each) as commands:
            errors = commands.wait(600).errors
        require("_break_on_the_record" in errors, f"a command crashed: {errors[-1500:]}")
        require("Usage:" not in errors, "a command was not given the arguments that it takes")
        _require_silence(errors)
    yield from ("command run" for _ in runs)


def _filled(word: str, places: dict[str, Path]) -> str:
    name, dash, rest = word.partition("-")
    return f"{places.get(name, name)}{dash}{rest}"


def search_after_requests(clinic: Clinic, _: Random) -> Iterator[str]:
    statuses: list[int] = []
    with _private_folders(clinic) as folder:
        index, workspace = folder / "data" / "index", folder / "data" / "workspace"
        with serving(index, workspace) as (server, client):
            client.event_hooks["response"] = [lambda reply: statuses.append(reply.status_code)]
            page = _review(client)
            require(_has_marker((workspace / "workspace.sqlite").read_bytes()), "nothing was saved")
            errors = complete("news").errors
            errors += complete("export-judgments", clinic.new_folder()).errors
            _ask_every_route(client, page.removeprefix("/patients/"))
            require(client.post(f"{page}/delete").is_success, "the patient was not deleted")
            server.kill()
            errors += server.wait().errors
        require(max(statuses) < 500, f"the server had a fault: {errors[-1500:]}")
        with (
            mock.patch.object(Record, "read", _break_on_the_record),
            serving(folder / "no index", workspace) as (server, client),
        ):
            statuses.append(client.post("/patients", data={"note": note()}).status_code)
            os.kill(server.pid, signal.SIGINT)  # It logs the fault after its reply.
            errors += server.wait().errors
        require("_break_on_the_record" in errors, "the fault was not logged")
        _require_silence(errors)
    yield from (f"HTTP {status // 100}xx" for status in statuses)


def _review(client: httpx.Client) -> str:
    """The long note fills pages of the file that the shorter one then frees."""
    page = client.post("/patients", data={"note": note() + f"\n{MARKER}." * 500}).url.path
    decision = {"trial": TRIAL, "version": "1", "criteria_version": "1", "mark": "referred"}
    for action, fields in {
        "save": {"name": MARKER},
        "record": {"note": note()},
        "answer": {"answer": f"ECOG 1 at {MARKER} clinic"},
        "decide": decision | {"reason": MARKER},
    }.items():
        require(client.post(f"{page}/{action}", data=fields).is_success, f"{action} failed")
    return page


def _ask_every_route(client: httpx.Client, key: str) -> None:
    names = "answer question version instead problem near trial reason name ids criteria token"
    form = dict.fromkeys([*names.split(), "as_of", "countries"], MARKER)
    routes = [route for module in (home, cases, screening, api) for route in module.router.routes]
    for route in routes:
        path = route.path_format.format(key=key, kind="xlsx", trial_id=MARKER)
        if "GET" in route.methods:
            client.get(path, params={"token": MARKER} if path == "/" else {MARKER: MARKER})
        elif not path.endswith("/delete"):
            client.post(path, data=form)
            client.post(path, json={"note": note(), MARKER: MARKER})
            broken = {"Content-Type": "multipart/form-data; boundary=b"}
            client.post(path, content=f"--b\r\n{note()}", headers=broken)
    screened = client.post("/screen", data={"ids": TRIAL, "saved": "true"}).url.path
    for path in (f"{screened}/report", f"{screened}/xlsx"):
        require(client.get(path).is_success, f"{path} failed")
    for name, content in _files().items():
        client.post("/patients", files={"files": (name, content)})
        client.post("/screen", files={"files": (name, content), "protocols": (name, content)})
        files = [{"name": name, "content": base64.b64encode(content).decode()}]
        for path, more in (
            ("match", {}),
            ("check", {"trial": TRIAL}),
            ("screen", {"trials": [TRIAL]}),
        ):
            reply = client.post(f"/api/{path}", json={"files": files} | more)
            require(reply.is_success or MARKER not in reply.text, f"an error quotes {name}")
