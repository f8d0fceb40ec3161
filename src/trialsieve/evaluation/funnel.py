"""Where relevant trials are lost: in retrieval, by the shortlist's depth, or by its selection."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.judgments import Grades, relevant_in
from trialsieve.evaluation.measures import (
    RECALL_CUTOFFS,
    RECALL_LEVELS,
    Figure,
    at_level,
)
from trialsieve.evaluation.runs import Answer

CANDIDATE_RECALL = "candidate_recall"


def recall(documents: Iterable[str], relevant: set[str]) -> float:
    return len(relevant.intersection(documents)) / len(relevant) if relevant else 0.0


def funnel_figures(answers: Mapping[str, Answer], judged: Mapping[str, Grades]) -> Iterator[Figure]:
    """A topic without an answer is empty at every stage that the run records."""
    has_candidates = any(answer.candidates is not None for answer in answers.values())
    has_shortlists = any(answer.shortlist is not None for answer in answers.values())
    if not (has_candidates or has_shortlists):
        return
    nothing = Answer({}, {} if has_candidates else None, [] if has_shortlists else None)
    complete = {topic: answers.get(topic, nothing) for topic in judged}
    yield from _figures({topic: _sizes(answer) for topic, answer in complete.items()}, None)
    for level in RECALL_LEVELS:
        by_topic = {
            topic: _recalls(answer, relevant_in(judged[topic], level), level)
            for topic, answer in complete.items()
        }
        yield from _figures(by_topic, level)


def _sizes(answer: Answer) -> dict[str, float | None]:
    stages = {"candidate_count": answer.candidates, "shortlist_size": answer.shortlist}
    return {name: None if stage is None else len(stage) for name, stage in stages.items()}


def _recalls(answer: Answer, relevant: set[str], level: int) -> dict[str, float | None]:
    def of(stage: Iterable[str] | None, depth: int | None = None) -> float | None:
        return None if stage is None else recall(islice(stage, depth), relevant)

    found, shortlisted = of(answer.candidates), of(answer.shortlist)
    at_size = None if answer.shortlist is None else of(answer.candidates, len(answer.shortlist))
    stages = {
        CANDIDATE_RECALL: found,
        "shortlist_recall": shortlisted,
        "ranking_recall": of(answer.ranking),
        "funnel_depth_loss": _difference(found, at_size),
        "shortlist_selection_delta": _difference(shortlisted, at_size),
    }
    return {at_level(name, level): value for name, value in stages.items()} | {
        at_level(CANDIDATE_RECALL, level, k): of(answer.candidates, k) for k in RECALL_CUTOFFS
    }


def _difference(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second


def _figures(by_topic: dict[str, dict[str, float | None]], level: int | None) -> Iterator[Figure]:
    for name in next(iter(by_topic.values())):
        values = {topic: found[name] for topic, found in by_topic.items()}
        yield Figure(name, Convention.OFFICIAL, level, values)
