"""Matching while another process replaces the trials, over and over."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from random import Random

from benchmarks.faults.clinic import AS_OF, DAYS, Clinic, note, ranking, studies, write_studies
from benchmarks.faults.processes import Fork, complete, require, serving
from trialsieve import Index
from trialsieve.index.writer import update_index
from trialsieve.trials.reading import read_trials

Ask = Callable[[], object]


@contextmanager
def _command_line(clinic: Clinic, index: Path, workers: int = 1) -> Iterator[Ask]:
    options = "--index", index, "--as-of", AS_OF, "--workers", workers, "--format", "json"
    yield lambda: _verdicts(complete("match", clinic.notes, "--top", 3, *options).output)


@contextmanager
def _python(_: Clinic, index: Path) -> Iterator[Ask]:
    held = Index.open(index)
    first = ranking(held)

    def ask() -> object:
        require(ranking(held) == first, "an open index did not keep its snapshot")
        return ranking(Index.open(index))

    yield ask


@contextmanager
def _server(clinic: Clinic, index: Path) -> Iterator[Ask]:
    with serving(index, clinic.new_folder()) as (_, client):
        page = client.post("/patients", data={"note": note()}).url.path
        client.post(f"{page}/save")

        def ask() -> object:
            replies = [client.get(path) for path in ("/", page, "/news")]
            replies.append(client.post("/api/match", json={"note": note(), "as_of": str(AS_OF)}))
            for reply in replies:
                require(reply.is_success, f"{reply.url.path} gave HTTP {reply.status_code}")
            return _verdicts(replies[-1].text)

        yield ask


def _verdicts(output: str) -> object:
    return [[(m["id"], m["verdict"]) for m in report["matches"]] for report in json.loads(output)]


FACES = {
    "one command": _command_line,
    "a command with workers": lambda clinic, index: _command_line(clinic, index, workers=2),
    "Python": _python,
    "server": _server,
}


def match_during_updates(face: str, clinic: Clinic, random: Random) -> Iterator[str]:
    """Every answer must be wholly that of one state, and must follow a finished update."""
    index, folder = clinic.copy_of_index(), clinic.new_folder()
    versions = [
        list(read_trials(write_studies(folder / name, studies(range(18), DAYS[1], closing))))
        for name, closing in (("open", 0), ("closed", 12))
    ]

    def update_for_ever() -> None:
        for trials in cycle(versions):
            update_index(index, trials, workers=1)
            time.sleep(random.uniform(0, 0.1))

    with FACES[face](clinic, index) as ask:
        answers = []
        for trials in versions:
            update_index(index, trials, workers=1)
            answers.append(ask())
        require(answers[0] != answers[1], "it did not pick up the update")
        with Fork(update_for_ever):
            while True:
                answer = ask()
                require(answer in answers, "an answer mixed two states")
                yield f"state {answers.index(answer) + 1}"
