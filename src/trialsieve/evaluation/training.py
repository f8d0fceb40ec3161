"""Refitting the ranker on a user's judgments, and testing whether that helps."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple
from urllib.parse import unquote

from trialsieve.common.errors import TrialsieveError
from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.judgments import Judgments
from trialsieve.evaluation.runs import Answer, Run
from trialsieve.evaluation.scoring import evaluate
from trialsieve.evaluation.topics import match_topics
from trialsieve.index.reader import TrialStore
from trialsieve.matching.fitting import UNJUDGED, Lesson, fit_ranker, lesson_of
from trialsieve.matching.ranker import Ranker, ranker_for
from trialsieve.matching.settings import Settings
from trialsieve.patients.model import Patient

FOLDS = 5


class Refit(NamedTuple):
    ranker: Ranker
    patients: int
    judgments: int
    before: float | None
    after: float | None
    """Condensed nDCG@10, cross-validated by patient. None with fewer patients than folds."""


def refit(
    store: TrialStore,
    patients: Iterable[Patient],
    judgments: Judgments,
    advance: Callable[[int], None] = lambda _: None,
) -> Refit:
    """It always starts from the shipped ranker, so the same judgments give the same result."""
    by_id = {patient.id: patient for patient in patients}
    # In a run that `match` wrote, and so in its judgments, a space is written %20.
    judged = {t if t in by_id else unquote(t): grades for t, grades in judgments.grades.items()}
    lessons = []
    for topic, patient_id in match_topics(judged, by_id).items():
        grades = {unquote(trial): grade for trial, grade in judged[topic].items()}
        if len(store.numbers_among(grades)):
            lessons.append(lesson_of(store, by_id[patient_id], grades, Settings()))
        advance(1)
    if not any((lesson.grades > 0).any() for lesson in lessons):
        raise TrialsieveError(
            "there is nothing to learn from: no judgment above 0 names both one of these patients "
            "and a trial in the index"
        )
    shipped = ranker_for(None)
    before = after = None
    if len(lessons) >= FOLDS:
        rankers = [
            fit_ranker([lesson for at, lesson in enumerate(lessons) if at % FOLDS != fold], shipped)
            for fold in range(FOLDS)
        ]
        before, after = _quality(lessons, [shipped] * FOLDS), _quality(lessons, rankers)
    count = sum(int((lesson.grades != UNJUDGED).sum()) for lesson in lessons)
    return Refit(fit_ranker(lessons, shipped), len(lessons), count, before, after)


def _quality(lessons: Sequence[Lesson], rankers: Sequence[Ranker]) -> float:
    answers, grades = {}, {}
    for at, lesson in enumerate(lessons):
        scores = rankers[at % FOLDS].chances(lesson.features).tolist()
        answers[str(at)] = Answer({str(row): score for row, score in enumerate(scores)})
        grades[str(at)] = {str(row): g for row, g in enumerate(lesson.grades.tolist()) if g >= 0}
    scored = evaluate(Run("refit", answers), Judgments("given", grades), Convention.CONDENSED)
    return fmean(scored.values("nDCG@10").values())
