"""The patient's own measurements, markers and stages, each with its date."""

from collections.abc import Iterator, Sequence

from trialsieve.clinical.dates import Time
from trialsieve.clinical.marker_finder import MarkerMention
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.readings import Reading
from trialsieve.clinical.stage_finder import StageMention
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.patients.facts import Condition, MarkerResult, Measurement, Staging
from trialsieve.patients.notes.note import (
    REACH,
    Note,
    Spanned,
    When,
    concept_named,
    is_a,
    starting_in,
)
from msgspec.structs import replace

_AIMS = frozenset("goal target aim aiming keep maintain threshold if unless".split())
_BACK_THEN = frozenset("previously initially baseline formerly prior previous nadir peak".split())
_LINKS = frozenset(
    "( , - was were assessed measured drawn taken recorded done as of dated ) on".split()
)


def read_measurements(
    note: Note, readings: Sequence[Reading], times: Sequence[Time]
) -> Iterator[Measurement]:
    for reading in readings:
        context = note.context(reading)
        opens = note.phrase(reading)[0]
        lead_in = note.words[max(opens, reading.first - 3) : reading.first]
        if context.other_person or not _AIMS.isdisjoint(lead_in):
            continue
        is_bound = reading.amount.value is None
        if (context.hypothetical or context.negated) and (
            is_bound or context.cue.lower() in ("if", "unless", "should")
        ):
            continue
        when = _date_of(note, reading, readings, times)
        if when.began and when.began.earliest > note.origin.as_of:
            when = When()
        yield Measurement(
            measure=reading.measure,
            amount=reading.amount,
            normal=reading.normal,
            earlier=reading.earlier or (when.began is None and not _BACK_THEN.isdisjoint(lead_in)),
            **note.basis(reading, when, replace(context, negated=False, hypothetical=False)),
        )


def read_markers(
    note: Note, found: Sequence[MarkerMention], times: Sequence[Time]
) -> Iterator[MarkerResult | Condition]:
    for mention in found:
        context, marker = note.context(mention), mention.marker
        if context.other_person or context.uncertain or context.hypothetical:
            continue
        if (
            context.negated
            and marker.state == "positive"
            and (not mention.stated or _denied_ahead(note, mention))
        ):
            marker = marker.negated()
        context = replace(context, negated=False)
        yield MarkerResult(
            marker=marker, **note.basis(mention, _date_of(note, mention, found, times), context)
        )
        concept = concept_named(mention.condition) if mention.condition else None
        if concept and marker.state in ("positive", "negative"):
            context = replace(context, negated=marker.state == "negative")
            yield Condition(
                concept=concept,
                name=vocabulary().name(concept),
                **note.basis(mention, None, context),
            )


def _denied_ahead(note: Note, span: Spanned) -> bool:
    return note.word(span.first - 1) in ("no", "not", "without")


def read_stages(
    note: Note, found: Sequence[StageMention], mentions: Sequence[Mention], times: Sequence[Time]
) -> Iterator[Staging]:
    diseases = [m for m in mentions if m.kind in (Kind.CONDITION, Kind.FINDING)]
    for mention in found:
        context, stage = note.context(mention), mention.stage
        if context.other_person or context.uncertain or context.hypothetical:
            continue
        if context.negated and stage.present:
            if stage.axis not in ("extent", "site", "course"):
                continue
            stage = stage.negated()
        yield Staging(
            stage=stage,
            disease=_disease_of(note, mention, diseases),
            **note.basis(
                mention, _date_of(note, mention, found, times), replace(context, negated=False)
            ),
        )


def _disease_of(note: Note, stage: StageMention, diseases: Sequence[Mention]) -> str:
    opens, closes = note.sentence(stage.first)
    near = [
        mention
        for mention in starting_in(
            diseases, max(opens, stage.first - REACH), min(closes, stage.last + 6)
        )
        if not note.context(mention).negated and not _is_spread(mention.concept)
    ]

    def distance(mention: Mention) -> float:
        return max(mention.first - stage.last, stage.first - mention.last + 0.5, 0)

    def is_beside(mention: Mention) -> bool:
        return distance(mention) < 1 and stage.stage.axis in ("stage", "grade", "course", "extent")

    fitting = [m for m in near if is_beside(m) or is_a(m.concept, "neoplasm")]
    return min(fitting, key=distance).concept if fitting else ""


def _is_spread(concept: str) -> bool:
    return "metastas" in vocabulary().name(concept).lower()


def _date_of(note: Note, span: Spanned, peers: Sequence[Spanned], times: Sequence[Time]) -> When:
    """The date that follows it, else one that heads its sentence or its list."""
    opens, closes = note.sentence(span.first)
    last = span.last
    for peer in starting_in(peers, span.last, min(closes, span.last + REACH)):
        if note.words[last : peer.first] != ["and"]:
            break
        last = peer.last
    for time in starting_in(times, span.first, min(closes, last + 6)):
        gap = note.words[last : time.first]
        heads_next = note.word(time.last) == ":" or (
            "," in gap and starting_in(peers, time.last, time.last + 2)
        )
        if (
            time.kind == "at"
            and not heads_next
            and (set(gap) <= _LINKS or (len(gap) <= 2 and "," not in gap))
            and not starting_in(peers, last, time.first)
        ):
            return When(time.began, time.ended)
    for time in reversed(starting_in(times, max(opens, span.first - 8 * REACH), span.first)):
        if time.kind == "at":
            trails_peer = any(
                0 <= time.first - p.last <= 2
                and note.word(time.first - 1) != ","
                and note.word(time.last) != ":"
                for p in starting_in(peers, max(opens, time.first - 16), time.first)
            )
            heads = note.word(time.last) == ":" or time.first - opens <= 6
            if not trails_peer and (heads or span.first - time.last <= 4):
                return When(time.began, time.ended)
    return _date_of_list(note, opens, times)


def _date_of_list(note: Note, opens: int, times: Sequence[Time]) -> When:
    """ "Labs 2026-12-20:" above lines of results."""
    if note.word(opens - 1) != "\n" and note.word(opens) != "\n":
        return When()
    for time in starting_in(times, max(0, opens - 8 * REACH), opens)[-1:]:
        after = time.last + (note.word(time.last) == ")")
        lines = note.tokens.text[note.tokens.ends[time.last - 1] : note.tokens.starts[opens] + 1]
        if (
            time.kind == "at"
            and note.words[after : after + 2] == [":", "\n"]
            and "\n\n" not in lines[4:]
        ):
            return When(time.began, time.ended)
    return When()
