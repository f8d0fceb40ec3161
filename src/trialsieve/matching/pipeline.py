"""From a patient to ranked, screened trials."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from trialsieve.eligibility.results import Screening, Verdict
from trialsieve.eligibility.screening import Screener
from trialsieve.index.audience import StudyKind
from trialsieve.index.columns import members
from trialsieve.index.reader import TrialStore
from trialsieve.matching import features
from trialsieve.matching.description import Description, describe
from trialsieve.matching.filters import Filters, apply_filters
from trialsieve.matching.ordering import NO_PROBLEM, main_problems, related_trials, ruled_out_last
from trialsieve.matching.overlap import Overlap
from trialsieve.matching.problems import find_problems, joined, named_problem
from trialsieve.matching.queries import Queries, build_queries
from trialsieve.matching.ranker import ranker_for
from trialsieve.matching.results import Details, Match, Matches, Problem
from trialsieve.matching.retrieval import retrieve
from trialsieve.matching.settings import Settings, Stage
from trialsieve.matching.sites import nearest_site
from trialsieve.patients.model import Patient
from trialsieve.search.segment import Rows

_UNSCREENED = Screening(Verdict.NEEDS_INFORMATION)


class Screened(NamedTuple):
    """Candidates by ascending number, with all that is known of each before it is ranked."""

    numbers: Rows
    verdicts: list[Verdict]
    features: features.Features
    problems: Rows
    """Which of the patient's problems each is about."""


def match(
    store: TrialStore,
    patient: Patient,
    top: int,
    any_status: bool,
    filters: Filters,
    given: Sequence[str | Problem],
    whole_ranking: bool,
    settings: Settings,
) -> Matches:
    trials = store.collection
    if patient.deceased or not len(trials):
        return Matches(patient, searched=len(trials), registry_date=store.registry_date)

    queries = understand(patient, given, settings)
    problems = tuple(query.problem for query in queries.problems)
    allowed, removed = apply_filters(trials, patient, filters, any_status)
    count = max(top, settings.candidates)
    found, found_scores, overlap = retrieve(trials, patient, queries, allowed, count, settings.off)
    screener = Screener(patient)
    screened = screen(store, patient, screener, queries, overlap, found, settings.off)

    if Stage.RANKER in settings.off:
        scores = 1 / (1 + np.exp(-found_scores[np.argsort(found)]))
    else:
        scores = (settings.ranker or ranker_for(store.folder)).chances(screened.features)
    ruled_out = screened.features["ruled_out"]
    has_fit, related = related_trials(scores, screened.problems, ruled_out, problems)
    scores = ruled_out_last(scores, screened.problems, ruled_out)
    ids = trials.ids[screened.numbers]
    order = np.lexsort((ids, -scores))

    def details(number: int) -> Details:
        trial = store.trial(number)
        assessment = screener.assess(trial, store.rules(number))
        return Details(trial, assessment, nearest_site(trial, patient, filters))

    matches = tuple(
        Match(
            ids[place].decode(),
            float(scores[place]),
            screened.verdicts[place],
            None if screened.problems[place] == NO_PROBLEM else problems[screened.problems[place]],
            members(StudyKind, int(trials.column("kinds")[screened.numbers[place]])),
            partial(details, int(screened.numbers[place])),
        )
        for place in (order if whole_ranking else order[related[order]])[:top].tolist()
    )
    candidates = dict(
        zip(map(bytes.decode, trials.ids[found].tolist()), found_scores.tolist(), strict=True)
    )
    return Matches(
        patient,
        matches,
        problems,
        len(trials),
        removed,
        candidates,
        store.registry_date,
        has_fit,
    )


def understand(patient: Patient, given: Sequence[str | Problem], settings: Settings) -> Queries:
    description = describe(patient)
    return build_queries(patient, description, _problems(patient, description, given, settings))


def screen(
    store: TrialStore,
    patient: Patient,
    screener: Screener,
    queries: Queries,
    overlap: Overlap,
    numbers: Rows,
    off: frozenset[Stage],
) -> Screened:
    numbers = np.sort(numbers)
    candidates = features.Candidates(store.collection, numbers, off)
    likeness = candidates.likeness(queries.problems, queries.markers)
    screenings = [screener.screen(store.rules(number)) for number in numbers.tolist()]
    counted = [_UNSCREENED] * len(numbers) if Stage.SCREENING in off else screenings
    shared = overlap.among(numbers)
    seen = features.pair_features(candidates, patient, queries, likeness, shared, counted)
    verdicts = [screening.verdict for screening in screenings]
    return Screened(numbers, verdicts, seen, main_problems(likeness.overall))


def _problems(
    patient: Patient, description: Description, given: Sequence[str | Problem], settings: Settings
) -> list[Problem]:
    found = [named_problem(name) for name in given if isinstance(name, str)]
    if not found and Stage.PROBLEMS not in settings.off:
        infer = Stage.INFERENCE not in settings.off
        found = find_problems(patient, description, settings.problem_weights, infer)
    return joined(found, [problem for problem in given if isinstance(problem, Problem)])
