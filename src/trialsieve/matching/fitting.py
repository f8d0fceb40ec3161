"""Fitting the ranker to judgments. Needs SciPy."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from trialsieve.eligibility.screening import Screener
from trialsieve.index.columns import WORD_SLOTS
from trialsieve.index.reader import TrialStore
from trialsieve.matching import pipeline
from trialsieve.matching.features import AGAINST, EITHER_WAY, Features
from trialsieve.matching.ranker import WORDS, Ranker, chance_of, word_scales
from trialsieve.matching.retrieval import retrieve
from trialsieve.matching.settings import Settings
from trialsieve.patients.model import Patient
from trialsieve.search.arrays import Array
from trialsieve.search.collection import Mask

UNJUDGED = -1
ELIGIBLE = 2

_EXCLUDED_WORTH = 0.25
"""A trial on the right problem that excludes the patient still belongs above an unrelated one."""
_UNJUDGED_SAMPLE = 100
_LEAST_UNJUDGED_RANK = 30
"""An unjudged trial above this rank may well be relevant, so it is no safe negative."""
_UNJUDGED_WEIGHT = 0.3
_ATTENDED_RANKS = 100
_FEATURE_PULL, _WORD_PULL, _PATIENT_PULL = 2.0, 1.2, 0.3
_FEATURE_PULL_TO_PRIOR = 10.0
_LEAST_WORD_WEIGHT = 0.01
_SET_WEIGHTS = {"criteria_addressed": 20.0}
"""It matters for a work-up that was written with a trial in mind, which judged topics never are."""


class Lesson(NamedTuple):
    """One patient's judged trials, and a sample of unjudged candidates."""

    features: Features
    grades: Array
    ranks: Array
    """In retrieval, from 0."""
    weight: float = 1.0


def lesson_of(
    store: TrialStore,
    patient: Patient,
    grades: Mapping[str, int],
    settings: Settings,
    allowed: Mask | None = None,
    sampled: bool = True,
) -> Lesson:
    trials = store.collection
    allowed = trials.live if allowed is None else allowed
    queries = pipeline.understand(patient, (), settings)
    found, _, overlap = retrieve(
        trials, patient, queries, allowed, settings.candidates, settings.off
    )
    judged = store.numbers_among(grades)
    sample = found[_LEAST_UNJUDGED_RANK :: max(1, len(found) // _UNJUDGED_SAMPLE)]
    numbers = np.union1d(judged, sample if sampled else found)
    screener = Screener(patient)
    screened = pipeline.screen(store, patient, screener, queries, overlap, numbers, settings.off)
    ranks = np.full(len(allowed), settings.candidates)
    ranks[found] = np.arange(len(found))
    labels = [grades.get(name.decode(), UNJUDGED) for name in trials.ids[numbers].tolist()]
    return Lesson(screened.features, np.minimum(np.array(labels, int), ELIGIBLE), ranks[numbers])


def fit_ranker(lessons: Sequence[Lesson], prior: Ranker | None = None) -> Ranker:
    """Logistic regression with an intercept for each patient, so it learns the order within one.

    With a `prior`, weights move from the prior's only as far as the judgments warrant.
    """
    names = [name for name in lessons[0].features if name not in (WORDS, *_SET_WEIGHTS)]
    table = sparse.hstack(
        [
            sparse.vstack([_table(lesson.features, names) for lesson in lessons]),
            sparse.block_diag([np.ones((len(lesson.grades), 1)) for lesson in lessons]),
        ],
        format="csr",
    )
    grades = np.concatenate([lesson.grades for lesson in lessons])
    start = np.zeros(table.shape[1])
    if prior:
        known = [prior.bias, *(prior.weights.get(name, 0) for name in names), *prior.word_weights]
        start[: len(known)] = known
    pull = np.repeat(
        [1e-3, _FEATURE_PULL_TO_PRIOR if prior else _FEATURE_PULL, _WORD_PULL, _PATIENT_PULL],
        [1, len(names), WORD_SLOTS, len(lessons)],
    )
    bounds = [(None, None), *map(_bounds, names), *[(None, None)] * (WORD_SLOTS + len(lessons))]
    worth = np.select([grades == ELIGIBLE, grades > 0], [1, _EXCLUDED_WORTH])
    attention = np.concatenate(list(map(_attention, lessons)))
    fitted = _logistic(table, worth, attention, start, pull, bounds)

    words = fitted[1 + len(names) : -len(lessons)]
    return Ranker(
        round(float(fitted[0]), 3),
        dict(zip(names, fitted[1:].round(3).tolist(), strict=False))
        | {name: (prior.weights if prior else _SET_WEIGHTS)[name] for name in _SET_WEIGHTS},
        {
            slot: round(float(words[slot]), 2)
            for slot in np.flatnonzero(np.abs(words) >= _LEAST_WORD_WEIGHT).tolist()
        },
        prior.ceiling if prior else 1.0,
    )


def calibrated(ranker: Ranker, lessons: Sequence[Lesson]) -> Ranker:
    """The same order, with scores that estimate the chance of a trial being judged eligible."""
    odds = np.concatenate([ranker.log_odds(lesson.features) for lesson in lessons])
    eligible = np.concatenate([lesson.grades == ELIGIBLE for lesson in lessons])

    def loss(point: Array) -> float:
        chances = chance_of(point[0] + point[1] * odds, point[2])
        return float(-np.log(np.where(eligible, chances, 1 - chances)).sum())

    limits = [(None, None), (0.1, 3), (0.1, 0.99)]
    shift, slope, ceiling = minimize(loss, [0, 1, 0.6], bounds=limits).x.tolist()
    return Ranker(
        round(shift + slope * ranker.bias, 3),
        {name: round(slope * weight, 3) for name, weight in ranker.weights.items()},
        {slot: round(slope * weight, 2) for slot, weight in ranker.words.items()},
        round(ceiling, 3),
    )


def _table(features: Features, names: Sequence[str]) -> sparse.csr_matrix:
    words = features[WORDS]
    rows, places = np.nonzero(words)
    counts = sparse.csr_matrix(
        (word_scales(words)[rows], (rows, words[rows, places])), (len(words), WORD_SLOTS)
    )
    dense = np.column_stack([np.ones(len(words)), *(features[name] for name in names)])
    return sparse.hstack([sparse.csr_matrix(dense), counts], format="csr")


def _attention(lesson: Lesson) -> Array:
    """The order matters most near the top."""
    near_top = 0.15 + 0.85 / (1 + (lesson.ranks / _ATTENDED_RANKS) ** 2)
    weights: Array = near_top * np.where(lesson.grades == UNJUDGED, _UNJUDGED_WEIGHT, 1)
    return lesson.weight * weights


def _bounds(name: str) -> tuple[float | None, float | None]:
    """Whatever the judgments, a met criterion never lowers a trial, nor a failed one lifts it."""
    if name.startswith(EITHER_WAY):
        return None, None
    return (None, 0) if name in AGAINST else (0, None)


def _logistic(
    table: Array,
    wanted: Array,
    weights: Array,
    start: Array,
    pull: Array,
    bounds: Sequence[tuple[float | None, float | None]],
) -> Array:
    def loss(point: Array) -> tuple[float, Array]:
        odds, moved = table @ point, point - start
        value = weights @ (np.logaddexp(0, odds) - wanted * odds) + pull @ moved**2 / 2
        return value, table.T @ (weights * (expit(odds) - wanted)) + pull * moved

    fitted: Array = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 250}).x
    return fitted
