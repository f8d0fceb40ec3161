"""Fit the problem model: which of a patient's conditions, stated or inferred, needs a trial."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy.optimize import minimize
from scipy.special import softmax

from training.conditions import AS_OF
from training.judged import Topic
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.common.knowledge import load_table
from trialsieve.index.reader import TrialStore
from trialsieve.matching.candidates import Candidate, Signs, find_candidates
from trialsieve.matching.description import describe
from trialsieve.matching.features import Candidates
from trialsieve.matching.queries import NO_QUERY, problem_query
from trialsieve.matching.results import Problem
from trialsieve.patients.model import Patient
from trialsieve.search.terms import Floats

_NOTES = Path(__file__).parent / "notes" / "problems.tsv"
_SHARPNESS = 15
_NOTE_WEIGHT = 0.1
_SHRINKAGE = 0.02
_FOR = "meaning wording familiarity cancer mentions early leading_section presenting diagnosed"
_AGAINST = "misfit unsupported echo symptom measured background listed quiet years_old"
_BOUNDS = [
    (0 if name in _FOR.split() else None, 0 if name in _AGAINST.split() else None)
    for name in Signs._fields
]
# The training notes each tell one story. A long record lists old, settled and minor conditions side
# by side, so these weights are held close to what a clinician would set.
_HELD = {
    "cancer": 3.6,
    "early": 0.4,
    "background": -0.4,
    "quiet": -2.0,
    "years_old": -0.5,
    "unsupported": -2.0,
}
_PRIOR = Signs(**_HELD)
_FIRMNESS = np.array([1000 if name in _HELD else 1 for name in Signs._fields])


class LabelledNote(Struct, frozen=True):
    problem: str
    stated: str
    note: str


class Choice(NamedTuple):
    """One patient's candidates, and the share of belief that each should get."""

    signs: Floats
    wanted: Floats
    weight: float


def topic_choice(topic: Topic, store: TrialStore) -> Choice | None:
    """A candidate is as good as the order into which it alone would put the judged trials."""
    candidates = _candidates(topic.patient)
    numbers = store.numbers_among(topic.grades)
    gains = np.array([topic.grades[name.decode()] for name in store.collection.ids[numbers]])
    if not candidates or not gains.any():
        return None
    queries = [problem_query(Problem(c.name, 1, concept=c.concept)) for c in candidates]
    likeness = (
        Candidates(store.collection, numbers, frozenset()).likeness(queries, NO_QUERY).overall
    )
    discounts = 1 / np.arange(5, len(gains) + 5)
    merit = gains[np.argsort(-likeness)] @ discounts / (np.sort(gains)[::-1] @ discounts)
    return Choice(np.array([c.signs for c in candidates]), softmax(_SHARPNESS * merit), 1.0)


def note_choices() -> Iterator[tuple[LabelledNote, Choice]]:
    """`wanted` is all zeros where the labelled problem is not among the candidates."""
    words = vocabulary()
    for row in load_table(_NOTES, LabelledNote):
        label = words.lookup(row.problem)
        candidates = _candidates(Patient.from_note(row.note, AS_OF))
        right = np.array(
            [
                c.name == row.problem
                or (
                    bool(label and c.concept)
                    and (words.is_a(c.concept, label) + 0.15 * (c.concept in words.parents(label)))
                )
                for c in candidates
            ],
            float,
        )
        signs = np.array([c.signs for c in candidates])
        yield row, Choice(signs, right / max(right.sum(), 1), _NOTE_WEIGHT)


def fit_problem_weights(choices: Sequence[Choice]) -> Signs:
    """A conditional logit."""
    signs = np.concatenate([choice.signs for choice in choices])
    wanted = np.concatenate([choice.wanted * choice.weight for choice in choices])
    owners = np.repeat(np.arange(len(choices)), [len(choice.signs) for choice in choices])
    mass = np.bincount(owners, wanted)[owners]

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(signs @ weights)
        shares = odds / np.bincount(owners, odds)[owners]
        pull = _SHRINKAGE * _FIRMNESS * (weights - _PRIOR)
        value = -wanted @ np.log(shares) + pull @ (weights - _PRIOR) / 2
        return value, signs.T @ (shares * mass - wanted) + pull

    fitted = minimize(loss, np.array(_PRIOR), jac=True, bounds=_BOUNDS).x
    return Signs(*fitted.round(3).tolist())


def _candidates(patient: Patient) -> list[Candidate]:
    return find_candidates(patient, describe(patient))
