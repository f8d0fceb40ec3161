"""A real server on loopback: the HTTP API, the web app, and the commands on its saved patients."""

import json
import subprocess
import time
from base64 import b64encode
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import lxml.html

from benchmarks.speed import patients
from benchmarks.speed.bench import Bench
from benchmarks.speed.corpus import trial_id
from benchmarks.timing import TRIALSIEVE, duration, seconds, spread

_USERS = 8
_REVIEWS = 8


def time_server(bench: Bench) -> None:
    # The server remembers results, so no note is matched in two rows.
    notes = patients.mixed_notes(None, every=3)
    for_api, alone, together = (notes[turn::3][: bench.most_notes] for turn in range(3))
    workspace, start = bench.scratch / "workspace", time.perf_counter()
    with _serving(bench.index(), workspace) as client:
        bench.row("`serve`, until its first page", duration(time.perf_counter() - start))
        _time_api(bench, client, for_api)
        reviews = [_review(client, note) for note in alone[:_REVIEWS]]
        for step in reviews[0]:
            bench.row(f"Web app: {step}", spread(review[step] for review in reviews))
        with ThreadPoolExecutor(_USERS) as users:
            times = users.map(partial(seconds, _paste, client), together)
            bench.row(f"Web app: paste a note, {_USERS} users at once", spread(times))

    saved, options = f"{len(reviews)} saved patients", ("--workspace", workspace)
    bench.command(f"`news`, {saved}", "news", "--index", bench.index(), *options, once=True)
    export = ("export-judgments", bench.scratch / "judgments", *options)
    bench.command(f"`export-judgments`, {saved}", *export, once=True)


@contextmanager
def _serving(index: Path, workspace: Path) -> Iterator[httpx.Client]:
    """A client that has signed in, and raises an error at any refusal."""
    options = ["--index", index, "--workspace", workspace, "--port", "0", "--no-browser"]
    with subprocess.Popen(
        [*TRIALSIEVE, "serve", *options], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            base, _, query = server.stdout.readline().strip().partition("?")
            hooks = {"response": [lambda reply: reply.is_error and reply.raise_for_status()]}
            with httpx.Client(
                base_url=base,
                follow_redirects=True,
                timeout=120,
                trust_env=False,
                event_hooks=hooks,
            ) as client:
                client.get(f"/?{query}")
                yield client
        finally:
            server.terminate()


def _time_api(bench: Bench, client: httpx.Client, notes: list[str]) -> None:
    def post(path: str, **fields: object) -> float:
        return seconds(partial(client.post, f"/api/{path}", json=fields))

    ids = list(map(trial_id, range(len(notes))))
    match = partial(post, "match", any_status=True)
    bench.row("`POST /api/match`", spread(match(note=note) for note in notes))
    for name, file in patients.write_large_records(bench.scratch).items():
        bench.row(f"`POST /api/match`, {name}", duration(match(files=[_upload(file)])))
    pairs = zip(notes, ids, strict=True)
    bench.row("`POST /api/check`", spread(post("check", note=n, trial=t) for n, t in pairs))
    bench.row("`GET /api/trial`", spread(seconds(client.get, f"/api/trial/{t}") for t in ids))
    files = list(map(_upload, patients.write_notes(bench.scratch / "notes", notes)))
    taken = post("screen", files=files, trials=ids[:1])
    bench.row(f"`POST /api/screen`, {len(files)} notes", duration(taken))


def _upload(file: Path) -> dict[str, str]:
    return {"name": file.name, "content": b64encode(file.read_bytes()).decode()}


def _paste(client: httpx.Client, note: str) -> None:
    client.post("/patients", data={"note": note})


def _review(client: httpx.Client, note: str) -> dict[str, float]:
    """The seconds that each step takes, until its page has come."""
    steps = {}

    def step(name: str, path: str, **fields: str) -> httpx.Response:
        start = time.perf_counter()
        reply = client.post(path, data=fields)
        steps[name] = time.perf_counter() - start
        return reply

    case = step("paste a note", "/patients", note=note).url.path
    step("take in closed trials", f"{case}/filters", status="any")
    page = lxml.html.fromstring(step("add a fact", f"{case}/answer", answer="ECOG 1").text)
    step("save", f"{case}/save")
    # A decision on the first trial, if there is one, gives `export-judgments` something to write.
    for button in page.xpath("//*[@data-dialog='mark-dialog']")[:1]:
        [version] = page.xpath("//*[@id='mark-dialog']//input[@name='version']/@value")
        fields = json.loads(button.get("data-fill")) | {"mark": "candidate", "version": version}
        client.post(f"{case}/decide", data=fields)
    return steps
