"""Fit what is learned from judgments: the problem model and the ranker, whole and fold by fold."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from benchmarks.data import CACHE
from training.judged import POOLS, Topic, judged_store, load_topics, pool_of
from training.problems import fit_problem_weights, note_choices, topic_choice
from trialsieve.evaluation.training import FOLDS
from trialsieve.index.reader import TrialStore
from trialsieve.matching.candidates import Signs
from trialsieve.matching.fitting import Lesson, calibrated, fit_ranker, lesson_of
from trialsieve.matching.problems import WEIGHTS_FILE
from trialsieve.matching.ranker import SHIPPED_FILE, Ranker, save_ranker
from trialsieve.matching.settings import Settings

FOLD_MODELS = CACHE / "judged" / "folds.json"

# Questionnaires and gene topics are unlike notes, and there are many judgments for each.
_TRACK_WEIGHTS = {"2021": 1.0, "sigir": 1.0, "2023": 0.15, "pm2017": 0.3, "pm2018": 0.3}
_COPIES = ("whole", "masked")


class Models(NamedTuple):
    problem_weights: Signs
    ranker: Ranker


class _Taught(NamedTuple):
    topic: Topic
    lesson: Lesson
    natural: Lesson | None
    """Every candidate of a pool, which is what scores are calibrated on."""


def train_ranker() -> None:
    topics = load_topics()
    stores = [judged_store(name) for name in _COPIES]
    notes = [choice for _, choice in note_choices()]
    choices = [(t.fold, topic_choice(t, stores[0])) for t in topics if t.track in POOLS]
    # The fold after the last holds nothing out: that one is shipped.
    weights = [
        fit_problem_weights([c for fold, c in choices if c and fold != held_out] + notes)
        for held_out in range(FOLDS + 1)
    ]
    taught = [each for store in stores for each in _lessons(store, topics, weights)]
    models = [
        Models(weights[held_out], _ranker([t for t in taught if t.topic.fold != held_out]))
        for held_out in range(FOLDS + 1)
    ]
    shipped = models.pop()
    WEIGHTS_FILE.write_bytes(
        msgspec.json.format(msgspec.json.encode(shipped.problem_weights._asdict())) + b"\n"
    )
    save_ranker(shipped.ranker, SHIPPED_FILE)
    SHIPPED_FILE.chmod(0o644)  # A user's own ranker is private; this one is for everyone.
    FOLD_MODELS.write_bytes(msgspec.json.encode(models))


def fold_models() -> list[Models]:
    """For each fold, models that were fitted without its topics."""
    if not FOLD_MODELS.exists():
        raise SystemExit("run 'python -m training ranker' first")
    return msgspec.json.decode(FOLD_MODELS.read_bytes(), type=list[Models])


def _lessons(store: TrialStore, topics: Sequence[Topic], weights: Sequence[Signs]) -> list[_Taught]:
    pools = {track: store.collection.has_id(pool_of(track)) for track in _TRACK_WEIGHTS}
    taught = []
    for topic in topics:
        settings = Settings(problem_weights=weights[topic.fold])
        given = (store, topic.patient, topic.grades, settings, pools[topic.track])
        lesson = lesson_of(*given)._replace(weight=_TRACK_WEIGHTS[topic.track] / len(_COPIES))
        calibrates = topic.track == POOLS[0] and store.folder.name == _COPIES[0]
        taught.append(
            _Taught(topic, lesson, lesson_of(*given, sampled=False) if calibrates else None)
        )
    return taught


def _ranker(taught: Sequence[_Taught]) -> Ranker:
    ranker = fit_ranker([each.lesson for each in taught])
    return calibrated(ranker, [each.natural for each in taught if each.natural])
