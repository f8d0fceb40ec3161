"""The replies that a model may give. One definition makes the JSON schema and checks the reply."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

TOP_SCORE = 100

_SHAPES_KEPT = 256
_Words = Annotated[str, Meta(max_length=200)]
_Names = Annotated[list[Annotated[str, Meta(max_length=80)]], Meta(max_length=5)]
_Score = Annotated[int, Meta(ge=0, le=TOP_SCORE)]


class Reply(Struct, forbid_unknown_fields=True):
    pass


class NamedProblems(Reply):
    problems: _Names
    search_terms: _Names


# The outcome comes last, so that the model has given its grounds before it decides.
class Judgement(Reply):
    reason: _Words
    sentences: Annotated[list[int], Meta(max_length=3)]
    quote: _Words
    outcome: Literal["pass", "fail", "unknown", "presumed", "not_applicable"]


class TrialAnswer(Reply):
    """One trial's share of a reply."""

    judgements: list[Judgement]
    score: _Score | None


def labels(counts: tuple[int, ...]) -> Iterator[tuple[list[str], str]]:
    """For trials with these numbers of criteria, each one's fields for its criteria and score."""
    for trial, (count, last) in enumerate(zip(counts, accumulate(counts), strict=True), 1):
        yield [f"C{number + 1}" for number in range(last - count, last)], f"score{trial}"


@lru_cache(_SHAPES_KEPT)
def trials_reply(counts: tuple[int, ...], scored: bool) -> type[Reply]:
    """A field for each criterion, so that none can be left out or answered twice."""
    fields: list[tuple[str, object]] = []
    for criteria, score in labels(counts):
        fields += [(name, Judgement) for name in criteria] + [(score, _Score)] * scored
    return msgspec.defstruct("TrialsReply", fields, bases=(Reply,))  # type: ignore[return-value]


def answers_in(reply: Reply, counts: tuple[int, ...]) -> list[TrialAnswer]:
    return [
        TrialAnswer([getattr(reply, name) for name in criteria], getattr(reply, score, None))
        for criteria, score in labels(counts)
    ]


@lru_cache(_SHAPES_KEPT)
def schema_of(reply: type[Reply]) -> dict[str, object]:
    """With the object itself at the root, where msgspec would put a reference."""
    parts = msgspec.json.schema(reply)["$defs"]
    root: dict[str, object] = parts.pop(reply.__name__)
    return root | ({"$defs": parts} if parts else {})
