"""What the ranker sees of a patient and a trial.

Each feature depends on that pair alone: not on the size of the index, nor on dates or IDs.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from trialsieve.eligibility.results import Screening, Verdict
from trialsieve.index.audience import ANY_AGE, StudyKind, settings_of
from trialsieve.index.columns import VECTOR_STEP, bits, word_slots
from trialsieve.matching.overlap import Overlap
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
    {
        *("heading_unmet", "outside_bounds", "outside_group", "not_for_children", "strictness"),
        *("setting_unmet", "ruled_out", "disease_failed", "inclusions_failed", "exclusions_hit"),
        *("exclusions_suspected", "inclusions_doubted"),
    }
)
EITHER_WAY = "is_"
"""The prefix of features that may count for a trial or against it. The rest count for it."""

_CHILD_YEARS, _ADULT_YEARS, _YOUNG_YEARS = 11, 18, 26
_UNCONFIRMED = 0.4
_NAMED = 0.55
_OFF_TOPIC, _ON_TOPIC = 0.15, 0.55


class Likeness(NamedTuple):
    """How much each trial (a column) is about each problem (a row), in three ways."""

    meaning: Floats
    wording: Floats
    concept: Floats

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
        self._vectors = trials.gather("vector", numbers) * (VECTOR_STEP * (Stage.DENSE not in off))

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
        likeness = Likeness(*np.zeros((3, len(problems), len(self.numbers)), np.float32))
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
            # The encoder has no vector for the rarest names, but they still match as they are.
            named = np.maximum(exact, likeness.wording[row] ** 2)
            likeness.meaning[row] = np.maximum(likeness.meaning[row], _NAMED * named)
            if query.is_solid_tumour and Stage.CONCEPTS not in self._off:
                for way in (likeness.meaning, likeness.concept):
                    way[row] = np.maximum(way[row], 0.7 * basket)
        return likeness


def pair_features(
    candidates: Candidates,
    patient: Patient,
    queries: Queries,
    likeness: Likeness,
    overlap: Overlap,
    screenings: Sequence[Screening],
) -> Features:
    found = (
        _topic_features(candidates, queries, likeness)
        | _heading_features(overlap)
        | _audience_features(candidates, patient)
        | _screening_features(screenings)
    )
    # Words shared with the criteria tell only on topic, and where the rules bear them out.
    found["criteria_addressed"] = (
        overlap.criteria_addressed
        * np.interp(found["record_meaning"], (_OFF_TOPIC, _ON_TOPIC), (0, 1))
        * np.select([found["ruled_out"], found["exclusions_passed"] > 0], [0, 1], _UNCONFIRMED)
    )
    return found


def _topic_features(candidates: Candidates, queries: Queries, likeness: Likeness) -> Features:
    weights = np.array([query.problem.weight for query in queries.problems], np.float32)
    # Several guesses at one illness share its weight, and together outweigh an unrelated disease.
    vectors = np.array([query.vector for query in queries.problems]).reshape(
        -1, len(queries.vector)
    )
    backed = (vectors @ vectors.T).clip(0) @ weights
    relative = backed / backed.max(initial=1e-6)
    conditions, markers, genes = candidates.products(
        Stage.CONCEPTS, queries.conditions, queries.markers, queries.altered_genes
    )
    return {
        "record_meaning": candidates.cosines(queries.vector),
        "best_problem": (relative[:, None] * likeness.overall).max(0, initial=0),
        "conditions_covered": conditions.sum(0),
        "marker": markers.max(0, initial=0),
        "altered_gene": np.sqrt(genes.max(0, initial=0)),
        WORDS: _other_words(candidates.column("words"), queries),
    }


def _heading_features(overlap: Overlap) -> Features:
    return {
        "heading_covered": overlap.heading_covered,
        "heading_unmet": np.log1p(4 * np.maximum(overlap.demand - overlap.met, 0)),
    }


def _other_words(words: Array, queries: Queries) -> Array:
    """Without the problems' own names: a disease must not count against its own trials."""
    names = [word_slots(query.words.terms) for query in queries.problems]
    return np.where(np.isin(words, np.concatenate([[0], *names])), 0, words)


def _audience_features(candidates: Candidates, patient: Patient) -> Features:
    kinds, settings = candidates.column("kinds"), candidates.column("settings")
    shares_setting = settings & bits(settings_of(fact.stage for fact in patient.stages)) != 0
    ages, hinted = candidates.column("ages"), candidates.column("hinted_ages")
    is_child = patient.age_years is not None and patient.age_years < _ADULT_YEARS
    for_children = (ages[:, 0] > 0) & (ages[:, 0] < _ADULT_YEARS) | (ages[:, 1] < _YOUNG_YEARS)
    for_children |= (hinted[:, 0] < _CHILD_YEARS) & (hinted[:, 1] < ANY_AGE)
    return {
        "outside_bounds": outside_bounds(patient, ages, candidates.column("sex")),
        "outside_group": age_gap(patient.age_years, hinted)
        + other_sex(patient, candidates.column("hinted_sex")),
        "not_for_children": is_child & ~for_children,
        "strictness": candidates.column("strictness"),
        "setting_shared": shares_setting,
        "setting_unmet": (settings != 0) & ~shares_setting,
        **{f"is_{kind}": kinds & bits([kind]) != 0 for kind in StudyKind},
    }


def _screening_features(screenings: Sequence[Screening]) -> Features:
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
