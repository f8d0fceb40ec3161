"""What the ranker sees of a patient and a trial.

Each feature depends on that pair alone: not on the size of the index, nor on dates or IDs.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from trialsieve.eligibility.results import Screening, Verdict
from trialsieve.index.audience import Setting, StudyKind, settings_of
from trialsieve.index.columns import bits
from trialsieve.matching.population import age_gap, other_sex, outside_bounds
from trialsieve.matching.queries import ProblemQuery, Queries, Query
from trialsieve.matching.ranker import WORDS
from trialsieve.matching.settings import Stage
from trialsieve.patients.model import Patient
from trialsieve.search.arrays import Array
from trialsieve.search.collection import Collection
from trialsieve.search.segment import Rows
from trialsieve.search.terms import Floats

Features = dict[str, Array]

AGAINST = frozenset(
    [
        "heading_unmet",
        "marker_lacking",
        "outside_bounds",
        "outside_group",
        "not_for_children",
        "strictness",
        "setting_opposed",
        "setting_unmet",
        "ruled_out",
        "disease_failed",
        "inclusions_failed",
        "exclusions_hit",
        "exclusions_suspected",
        "inclusions_doubted",
    ]
)
EITHER_WAY = "is_"
"""The prefix of features that may count for a trial or against it. The rest count for it."""

_OPPOSITES = ((Setting.EARLY, Setting.ADVANCED), (Setting.UNTREATED, Setting.RELAPSED))
_ADULT_YEARS = 18
_NAMED = 0.55
_ADDRESSED_BY_CHANCE = 0.14
_MOST_ADDRESSED = 0.25
_OFF_TOPIC, _ON_TOPIC = 0.15, 0.55


class Likeness(NamedTuple):
    """How much each trial (a column) is about each problem (a row), in four ways."""

    meaning: Floats
    wording: Floats
    concept: Floats
    exact: Floats

    @property
    def overall(self) -> Floats:
        """About 1 for a trial that is plainly on the problem, and about 0 for one that is not."""
        overall: Floats = 0.5 * self.meaning.clip(0) + 0.2 * self.wording + 0.4 * self.concept
        return overall


class Candidates:
    """Some trials of a collection, by ascending number."""

    def __init__(self, trials: Collection, numbers: Rows, off: frozenset[Stage]) -> None:
        self._trials = trials
        self.numbers = numbers
        self._off = off
        self._vectors = trials.gather("vector", numbers) * (Stage.DENSE not in off)

    def column(self, name: str) -> Array:
        return self._trials.gather(name, self.numbers)

    def cosines(self, vector: Floats) -> Floats:
        cosines: Floats = self._vectors @ vector
        return cosines

    def products(self, stage: Stage, *queries: Query) -> list[Floats]:
        """For each query, its weight times the trial's: a row to a term, a column to a trial."""
        terms = np.concatenate([query.terms for query in queries])
        weights = np.concatenate([query.weights for query in queries]) * (stage not in self._off)
        table = self._trials.weights(terms, self.numbers) * weights[:, None]
        return np.split(table, np.cumsum([len(query.terms) for query in queries])[:-1])

    def likeness(self, problems: Sequence[ProblemQuery], markers: Query) -> Likeness:
        likeness = Likeness(*np.zeros((4, len(problems), len(self.numbers)), np.float32))
        if not problems:
            return likeness
        words = self.products(Stage.LEXICAL, *(query.words for query in problems))
        parts = (part for q in problems for part in (q.exact, q.narrower, q.broader))
        concepts = [table.max(0, initial=0) for table in self.products(Stage.CONCEPTS, *parts)]
        # A trial for any solid tumour is about this one, above all if it asks for its marker.
        marked = self.products(Stage.CONCEPTS, markers)[0].max(0, initial=0)
        basket = (self.column("kinds") & bits([StudyKind.BASKET]) != 0) * (0.4 + 0.6 * (marked > 0))
        for row, query in enumerate(problems):
            exact, narrower, broader = concepts[3 * row : 3 * row + 3]
            likeness.meaning[row] = self.cosines(query.vector)
            likeness.wording[row] = words[row].sum(0)
            likeness.concept[row] = np.maximum(exact, 0.8 * np.maximum(narrower, broader))
            likeness.exact[row] = exact
            # The encoder has no vector for the rarest names, but they still match as they are.
            named = np.maximum(exact, likeness.wording[row] ** 2)
            likeness.meaning[row] = np.maximum(likeness.meaning[row], _NAMED * named)
            if query.is_solid_tumour and Stage.CONCEPTS not in self._off:
                for way in (likeness.meaning, likeness.concept):
                    way[row] = np.maximum(way[row], 0.7 * basket)
        return likeness


def heading_covered(met: Floats, demand: Floats) -> Floats:
    """The share of what a trial's title asks for that the record has."""
    return met / (demand + np.float32(0.05))


def topic_features(candidates: Candidates, queries: Queries, likeness: Likeness) -> Features:
    weights = np.array([query.problem.weight for query in queries.problems], np.float32)
    relative = weights / weights.max(initial=1e-6)
    words, heading, criteria = (
        table.sum(0)
        for table in candidates.products(
            Stage.LEXICAL, queries.words, queries.heading, queries.criteria
        )
    )
    demand, meaning = candidates.column("demand"), candidates.cosines(queries.vector)
    conditions, markers, treatments = candidates.products(
        Stage.CONCEPTS, queries.conditions, queries.markers, queries.treatments
    )
    marker = markers.max(0, initial=0)
    return {
        "record_meaning": meaning,
        "record_wording": words,
        "heading_covered": heading_covered(heading, demand),
        "heading_unmet": np.log1p(4 * np.maximum(demand - heading, 0)),
        "criteria_addressed": np.clip(criteria - _ADDRESSED_BY_CHANCE, 0, _MOST_ADDRESSED)
        * np.interp(meaning, (_OFF_TOPIC, _ON_TOPIC), (0, 1)),
        "conditions_covered": conditions.sum(0),
        "problem_meaning": weights @ likeness.meaning,
        "problem_wording": weights @ likeness.wording,
        "problem_concept": weights @ likeness.concept,
        "problem_exact": weights @ likeness.exact,
        "best_problem": (np.sqrt(relative)[:, None] * likeness.overall).max(0, initial=0),
        "marker": marker,
        "marker_lacking": np.where(marker > 0, 0, candidates.column("marker_need")),
        "treatment": treatments.max(0, initial=0),
    }


def audience_features(candidates: Candidates, patient: Patient) -> Features:
    kinds, settings = candidates.column("kinds"), candidates.column("settings")
    has = settings_of(fact.stage for fact in patient.stages)
    clash = np.zeros(len(settings), bool)
    for one, other in (*_OPPOSITES, *(pair[::-1] for pair in _OPPOSITES)):
        if one in has and other not in has:
            clash |= settings & bits([one, other]) == bits([other])
    ages, hinted = candidates.column("ages"), candidates.column("hinted_ages")
    is_child = patient.age_years is not None and patient.age_years < _ADULT_YEARS
    for_children = (ages[:, 0] > 0) & (ages[:, 0] < _ADULT_YEARS)
    for_children |= (ages[:, 1] < _ADULT_YEARS + 8) | (hinted[:, 0] < 11) & (hinted[:, 1] < 200)
    return {
        "outside_bounds": outside_bounds(patient, ages, candidates.column("sex")),
        "outside_group": age_gap(patient.age_years, hinted)
        + other_sex(patient, candidates.column("hinted_sex")),
        "not_for_children": is_child & ~for_children,
        "strictness": candidates.column("strictness"),
        WORDS: candidates.column("words"),
        "setting_shared": settings & bits(has) != 0,
        "setting_opposed": clash,
        "setting_unmet": (settings != 0) & (settings & bits(has) == 0),
        **{f"is_{kind}": kinds & bits([kind]) != 0 for kind in StudyKind},
    }


def screening_features(screenings: Sequence[Screening]) -> Features:
    def counts(name: str) -> Floats:
        return np.fromiter(map(attrgetter(name), screenings), np.float32)

    met = counts("specific_met")
    flags = ("disease_met", "disease_failed", "inclusions_failed", "exclusions_hit")
    tallies = ("exclusions_suspected", "inclusions_doubted", "inclusions_partly_met")
    return {
        "ruled_out": np.array([s.verdict is Verdict.RULED_OUT for s in screenings], bool),
        "share_met": met / (met + counts("inclusions_unknown") + 1),
        **{name: counts(name) > 0 for name in flags},
        **{name: np.sqrt(counts(name)) for name in ("specific_met", "exclusions_passed", *tallies)},
    }
