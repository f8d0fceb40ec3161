"""The replies that a model may give. One definition makes the JSON schema and checks the reply."""

from functools import cache
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

TOP_SCORE = 100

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


def criterion_label(place: int) -> str:
    return f"C{place + 1}"


@cache
def trial_reply(criteria: int, scored: bool) -> type[Reply]:
    """A field for each criterion, so that none can be left out or answered twice."""
    fields: list[tuple[str, object]] = [(criterion_label(at), Judgement) for at in range(criteria)]
    fields += [("score", _Score)] * scored
    return msgspec.defstruct("TrialReply", fields, bases=(Reply,))  # type: ignore[return-value]


@cache
def schema_of(reply: type[Reply]) -> dict[str, object]:
    """With the object itself at the root, where msgspec would put a reference."""
    parts = msgspec.json.schema(reply)["$defs"]
    root: dict[str, object] = parts.pop(reply.__name__)
    return root | ({"$defs": parts} if parts else {})
