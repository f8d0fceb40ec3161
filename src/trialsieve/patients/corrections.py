"""What the user struck out or overruled leaves the facts, and the text that is searched."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from trialsieve.patients.facts import Allergy, Condition, Fact, Status, Treatment
from trialsieve.patients.model import Passage, Private, blank
from trialsieve.patients.record import Strike


def corrected(facts: list[Fact], strikes: Sequence[Strike]) -> tuple[list[Fact], list[Fact]]:
    """The facts that stand, and those that do not."""
    overruling = {_subject(fact): fact for fact in facts if fact.entered and _subject(fact)}
    if not (struck := set(strikes)) and not overruling:
        return facts, []
    kept: list[Fact] = []
    dropped: list[Fact] = []
    for fact in facts:
        latest = overruling.get(_subject(fact), fact)
        gone = Strike.of(fact) in struck or latest.evidence != fact.evidence
        (dropped if gone else kept).append(fact)
    return kept, dropped


def without_spans(
    passages: list[Passage], text: str, spans: Sequence[Fact | Private], private: list[Private]
) -> Iterator[Passage]:
    """A passage that holds one of the spans is cut from the text again, with nothing private."""
    starts = sorted(span.start for span in spans)
    kept = blank(text, sorted((s.start, s.end) for s in (*spans, *private))) if spans else text
    for passage in passages:
        if bisect_left(starts, passage.start) == bisect_left(starts, passage.end):
            yield passage
        elif words := kept[passage.start : passage.end].split():
            yield replace(passage, text=" ".join(words))


def _subject(fact: Fact) -> tuple[type[Fact], str] | None:
    """Facts on the same subject can contradict each other."""
    if isinstance(fact, Condition | Treatment | Allergy) and not fact.context.other_person:
        return type(fact), fact.concept
    return (Status, fact.topic) if isinstance(fact, Status) else None
