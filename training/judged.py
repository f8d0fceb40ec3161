"""The judged topics that the problem model and the ranker learn from."""

import random
from datetime import date
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.data import CACHE, TREC, registry
from trialsieve.common.errors import stop
from trialsieve.evaluation.corpus import trials_in_pool
from trialsieve.evaluation.judgments import Grades, read_judgments
from trialsieve.evaluation.training import FOLDS
from trialsieve.index.reader import TrialStore
from trialsieve.index.writer import update_index
from trialsieve.patients.model import Patient
from trialsieve.patients.reading import read_patients
from trialsieve.search.store import has_store
from trialsieve.trials.model import Trial
from trialsieve.trials.reading import find_records

POOLS = ("2021", "sigir")
"""The tracks on which a ranking can be scored."""

_TRACKS = {
    "2021": ("ct/topics2021.xml", "pools/2021.qrels"),
    "sigir": ("sigir2016/topics-2014_2015-description.topics", "pools/sigir.qrels"),
    "2023": ("ct/topics2023.xml", "ct/qrels2023.txt"),
    "pm2017": ("pm/topics2017.xml", "pm/qrels-treceval-trials-2017.txt"),
    "pm2018": ("pm/topics2018.xml", "pm/qrels-treceval-trials-2018.txt"),
}
_AS_OF = date(2027, 1, 1)


class Topic(NamedTuple):
    track: str
    patient: Patient
    grades: Grades
    fold: int


def judgments_file(track: str) -> Path:
    return TREC / _TRACKS[track][1]


def load_topics() -> list[Topic]:
    topics = []
    for track, (topics_file, _) in _TRACKS.items():
        grades = read_judgments(judgments_file(track)).grades
        judged = [p for p in read_patients(TREC / topics_file, as_of=_AS_OF) if p.id in grades]
        topics += [Topic(track, p, grades[p.id], at % FOLDS) for at, p in enumerate(judged)]
    return topics


def judged_store(name: str) -> TrialStore:
    """`whole` has every judged trial as it is; `masked` has them with fields hidden at random.

    Which fields a copy has depends on where it was found, so the ranker must learn nothing from it.
    """
    folder = CACHE / "judged" / name
    if not has_store(folder):
        trials = _judged_trials()
        update_index(folder, map(_masked, trials) if name == "masked" else trials)
    return TrialStore.open(folder)


def pool_of(track: str) -> frozenset[str]:
    return frozenset(read_judgments(judgments_file(track)).documents)


@cache
def _judged_trials() -> list[Trial]:
    judged = frozenset().union(*map(pool_of, _TRACKS))
    records = find_records([registry("full"), registry("partial")])
    return list(trials_in_pool(records, judged, stop))


def _masked(trial: Trial) -> Trial:
    chance = random.Random(trial.id).random
    if chance() < 0.7 and (trial.title or trial.summary):
        trial = replace(trial, criteria="")
    if chance() < 0.5 and trial.title:
        trial = replace(trial, conditions=(), keywords=(), mesh_terms=(), interventions=())
    if chance() < 0.5:
        trial = replace(trial, minimum_age=None, maximum_age=None, sex=None, purpose="")
    return trial
