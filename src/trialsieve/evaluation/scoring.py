"""A run scored against judgments: each topic's figures and their summaries."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, structs

from trialsieve.common.errors import InputError, TrialsieveError, require_extra
from trialsieve.common.text import some_of
from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.funnel import funnel_figures
from trialsieve.evaluation.inferred import INFERRED_DEPTH, inferred_figures
from trialsieve.evaluation.judgments import Judgments
from trialsieve.evaluation.measures import Figure, ranking_figures
from trialsieve.evaluation.runs import Answer, Run
from trialsieve.evaluation.topics import match_topics

_TOPICS_NAMED = 8


class Meaning(Struct, frozen=True):
    convention: Convention
    level: int | None
    """The lowest grade that is relevant; None where the measure does not ask."""
    topics: int
    """How many topics have a value."""


class Evaluation(Struct, frozen=True, kw_only=True):
    """Each mapping goes by the measure's name. A figure that cannot be had is None."""

    run: str
    judgments: str
    convention: Convention
    level: int
    topics: int
    mean: dict[str, float | None]
    median: dict[str, float | None]
    ci95: dict[str, tuple[float, float] | None]
    measures: dict[str, Meaning]
    per_topic: dict[str, dict[str, float | None]]
    notes: list[str]
    tracks: list["Evaluation"] = []
    """The parts of a pooled evaluation."""

    def values(self, measure: str) -> dict[str, float]:
        """By topic, for the topics that have one."""
        by_topic = ((topic, values.get(measure)) for topic, values in self.per_topic.items())
        return {topic: value for topic, value in by_topic if value is not None}


def evaluate(
    run: Run,
    judgments: Judgments,
    convention: Convention = Convention.OFFICIAL,
    level: int | None = None,
    inferred_depth: int = INFERRED_DEPTH,
) -> Evaluation:
    """Every judged topic counts, and one with no output scores 0."""
    level = level or judgments.default_level
    answers = judged_answers(run, judgments)
    rankings = {topic: answers.get(topic, Answer()).ranking for topic in judgments.grades}
    figures = [
        *(inferred_figures(rankings, judgments, level, inferred_depth) if judgments.strata else ()),
        *ranking_figures(rankings, judgments.grades, convention, level),
        *funnel_figures(answers, judgments.grades),
    ]
    notes = list(_notes(run, answers, judgments, level))
    return summarise(figures, run.name, judgments.name, convention, level, notes)


def judged_answers(run: Run, judgments: Judgments) -> dict[str, Answer]:
    """The run's answers to judged topics, under the judgments' names for them."""
    names = match_topics(judgments.grades, run.answers)
    if not names:
        example = next(iter(judgments.grades))
        raise InputError(
            run.name, f"answers no topic of {judgments.name}, whose topics are named like {example}"
        )
    return {topic: run.answers[name] for topic, name in names.items()}


def pool(tracks: Sequence[Evaluation]) -> Evaluation:
    """Summaries over all the tracks' topics, so a larger track weighs more."""
    first = tracks[0]
    if len(tracks) == 1:
        return first
    if len({(track.convention, track.level) for track in tracks}) > 1:
        raise TrialsieveError("the tracks have different relevance levels: choose one with --level")
    figures = [
        Figure(
            name,
            meaning.convention,
            meaning.level,
            {
                f"{number}:{topic}": values[name]
                for number, track in enumerate(tracks, 1)
                for topic, values in track.per_topic.items()
            },
        )
        for name, meaning in first.measures.items()
        if all(name in track.measures for track in tracks)
    ]
    runs = " + ".join(track.run for track in tracks)
    judgments = " + ".join(track.judgments for track in tracks)
    pooled = summarise(figures, runs, judgments, first.convention, first.level)
    return structs.replace(pooled, tracks=list(tracks))


def summarise(
    figures: Sequence[Figure],
    run: str,
    judgments: str,
    convention: Convention,
    level: int,
    notes: Sequence[str] = (),
) -> Evaluation:
    known = {f.name: [value for value in f.values.values() if value is not None] for f in figures}
    return Evaluation(
        run=run,
        judgments=judgments,
        convention=convention,
        level=level,
        topics=len(figures[0].values),
        mean={name: statistics.fmean(v) if v else None for name, v in known.items()},
        median={name: statistics.median(v) if v else None for name, v in known.items()},
        ci95={name: confidence_interval(values) for name, values in known.items()},
        measures={f.name: Meaning(f.convention, f.level, len(known[f.name])) for f in figures},
        per_topic={t: {f.name: f.values[t] for f in figures} for t in figures[0].values},
        notes=list(notes),
    )


def confidence_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Student's 95% interval for the mean."""
    if len(values) < 2:
        return None
    require_extra("eval", "scipy")
    from scipy.special import stdtrit  # scipy.stats takes three times as long to import.

    mean = statistics.fmean(values)
    error = statistics.stdev(values) / math.sqrt(len(values))
    margin = float(stdtrit(len(values) - 1, 0.975)) * error
    return mean - margin, mean + margin


def _notes(
    run: Run, answers: Mapping[str, Answer], judgments: Judgments, level: int
) -> Iterator[str]:
    judged = judgments.grades
    groups = {
        "Topics with no output, scored 0": [
            topic for topic in judged if not answers.get(topic, Answer()).ranking
        ],
        "Topics with no judgments, left out": sorted(
            run.answers.keys() - match_topics(judged, run.answers).values()
        ),
        f"Topics with nothing of grade {level} or above, whose precision and recall are 0": [
            topic for topic, grades in judged.items() if max(grades.values()) < level
        ],
    }
    for what, topics in groups.items():
        if topics:
            yield f"{what}: {some_of(topics, _TOPICS_NAMED)}."
    if all(judged[topic].keys().isdisjoint(answer.ranking) for topic, answer in answers.items()):
        yield "Nothing that the run returned is judged. Are these the judgments for its track?"
