"""What a system returned for each topic, and TREC's six-column file of it."""

from array import array
from collections.abc import Iterator, Mapping

from msgspec import Struct

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.evaluation.rows import bad_line, number_in, read_rows
from trialsieve.matching.reader.report import ReaderReport
from trialsieve.matching.shortlist import Decision

Ranking = dict[str, float]
"""Each document's score, in the order that they were returned."""

RUN_DEPTH = 1000
RUN_COLUMNS = ("topic", "Q0", "ID", "rank", "score", "name")


class Answer(Struct, frozen=True, omit_defaults=True):
    """One topic's results. A stage that was not recorded is None, not empty."""

    ranking: Ranking = {}
    candidates: dict[str, float | None] | None = None
    """What retrieval found, best first, with its score where that was recorded."""
    shortlist: list[str] | None = None
    """What was handed to the reader."""
    seconds: float | None = None
    decision: Decision | None = None
    """How the shortlist's depth was chosen."""
    reader: ReaderReport | None = None


class Run(Struct, frozen=True):
    name: str
    answers: dict[str, Answer]
    whole_corpus: bool | None = None
    """Whether the track's whole corpus was searched; None where the files do not say."""


def read_trec_run(source: Source) -> Run:
    rankings: dict[str, Ranking] = {}
    for line, cells in read_rows(source):
        if len(cells) != len(RUN_COLUMNS):
            raise bad_line(source, line, wrong_width(cells))
        topic, _, document, _, written_score, _ = cells
        if (score := number_in(written_score)) is None:
            raise bad_line(source, line, "the score is not a finite number with a decimal point")
        ranking = rankings.setdefault(topic, {})
        if document in ranking:
            raise bad_line(source, line, f"{document} is listed twice for topic {topic}")
        ranking[document] = score
    if not rankings:
        raise InputError(source.name, "holds no results")
    return Run(source.name, {topic: Answer(ranking) for topic, ranking in rankings.items()})


def wrong_width(cells: list[str]) -> str:
    return f"has {len(cells)} columns; a run has six: {', '.join(RUN_COLUMNS)}"


def trec_lines(answers: Mapping[str, Answer], name: str) -> Iterator[str]:
    for topic, answer in answers.items():
        for rank, (document, score) in enumerate(answer.ranking.items(), 1):
            yield f"{topic} Q0 {document} {rank} {score!r} {name}\n"


def in_trec_order(ranking: Ranking) -> Ranking:
    """By score and then ID, both descending. As in trec_eval, scores have single precision."""
    pairs = sorted(zip(array("f", ranking.values()), ranking, strict=True), reverse=True)
    return {document: score for score, document in pairs}


def scored_by_place(documents: Ranking | list[str]) -> Ranking:
    """Scores that keep this order, whatever the rule for ties."""
    return {document: float(-place) for place, document in enumerate(dict.fromkeys(documents))}
