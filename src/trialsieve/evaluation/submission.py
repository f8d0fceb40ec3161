"""Checking a run file against TREC's rules for submission."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from trialsieve.evaluation.judgments import Judgments
from trialsieve.evaluation.rows import number_in, one_file
from trialsieve.evaluation.runs import RUN_COLUMNS, RUN_DEPTH, wrong_width

_RUN_NAME = re.compile(r"[A-Za-z0-9]{1,12}")
_LEADING_ZERO = re.compile(r"0\d+")
_RISING_SCORE = "the score is higher than the one before it; trec_eval orders by score, not by rank"


class Fault(Struct, frozen=True):
    line: int | None
    """None for a fault of the whole file."""
    cause: str
    warning: bool = False
    """The run would be accepted, but may not be scored as its maker expects."""


@dataclass
class _Topic:
    lines: dict[str, int] = field(default_factory=dict)
    """Where each ID was first listed."""
    rows: int = 0
    rank: int = 0
    score: float = float("inf")


def check_submission(
    path: Path, judgments: Judgments | None = None, corpus: Container[str] | None = None
) -> list[Fault]:
    """Stricter than reading for scores: TREC's own scripts forgive no header and no comma."""
    checker = _Checker(judgments, corpus)
    faults = [
        Fault(number, cause, warning=cause == _RISING_SCORE)
        for number, line in enumerate(one_file(path).read_text().split("\n"), 1)
        if line.strip()
        for cause in checker.faults_of(line.split(), number)
    ]
    return [*faults, *checker.gaps()]


class _Checker:
    def __init__(self, judgments: Judgments | None, corpus: Container[str] | None) -> None:
        self.judged = judgments.grades if judgments else {}
        self.corpus = corpus
        self.topics: dict[str, _Topic] = {}
        self.names: set[str] = set()

    def faults_of(self, cells: list[str], line: int) -> Iterator[str]:
        if len(cells) != len(RUN_COLUMNS):
            yield wrong_width(cells)
            return
        topic, literal, document, rank, score, name = cells
        if topic not in self.topics:
            yield from self._new_topic(topic)
        state = self.topics.setdefault(topic, _Topic())
        state.rows += 1
        if state.rows == RUN_DEPTH + 1:
            yield f"topic {topic} has more than {RUN_DEPTH:,} rows"
        if literal != "Q0":
            yield "the second column must be Q0"
        if (first := state.lines.setdefault(document, line)) != line:
            yield f"{document} is already listed for topic {topic}, on line {first}"
        if self.corpus is not None and document not in self.corpus:
            yield f"{document} is not in the corpus"
        yield from _order_faults(state, rank, score)
        if name not in self.names:
            yield from self._new_name(name)

    def gaps(self) -> Iterator[Fault]:
        if not self.topics:
            yield Fault(None, "it holds no results")
            return
        answered = {*self.topics, *(topic.lstrip("0") for topic in self.topics)}
        for topic in self.judged:
            if topic not in answered:
                yield Fault(None, f"topic {topic} has no rows, and will score 0", warning=True)

    def _new_topic(self, topic: str) -> Iterator[str]:
        if topic in self.judged:
            return
        if _LEADING_ZERO.fullmatch(topic):
            yield f"topic {topic} has a leading zero"
        elif self.judged:
            yield f"topic {topic} is not in the judgments"

    def _new_name(self, name: str) -> Iterator[str]:
        if self.names:
            yield f"the run's name changes to {name}; a file holds one run"
        if not _RUN_NAME.fullmatch(name):
            yield f"the run's name, {name}, must be at most 12 letters and digits"
        self.names.add(name)


def _order_faults(state: _Topic, written_rank: str, written_score: str) -> Iterator[str]:
    state.rank += 1
    rank, score = number_in(written_rank), number_in(written_score)
    if rank is None or not written_rank.isdigit():
        yield "the rank is not a whole number"
    elif rank != state.rank:
        yield f"the rank is {written_rank}, not {state.rank}: ranks go from 1 without gaps"
        state.rank = int(rank)  # One slip is one fault, not one for each row after it.
    if score is None:
        yield "the score is not a finite number"
        return
    if score > state.score:
        yield _RISING_SCORE
    state.score = score
