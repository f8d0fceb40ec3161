"""The patient's own measurements, markers and stages, each with its date."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from trialsieve.clinical.context import Context
from trialsieve.clinical.dates import Time
from trialsieve.clinical.marker_finder import MarkerMention
from trialsieve.clinical.measures import measure
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.reading_model import Reading
from trialsieve.clinical.staging import StageMention
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.patients.facts import Condition, MarkerResult, Measurement, Staging
from trialsieve.patients.notes.cues import word_set
from trialsieve.patients.notes.note import (
    REACH,
    Note,
    Spanned,
    When,
    concept_named,
    is_a,
    starting_in,
)

_AIMS = word_set("goal target aim aiming keep maintain threshold if unless")
_CHANGES = word_set("lost lose losing gained gain gaining")
_NEEDS = word_set("need needs require requires")
_OTHER_PRESSURES = word_set("pa pulmonary rv eye intraocular exercise")
_BACK_THEN = word_set("previously initially baseline formerly prior previous nadir peak")
_LINKS = word_set("( , - was were assessed measured drawn taken recorded done as of dated ) on")
_DURING = word_set("with during when while after at in on before following from")
_LONGEST_PANEL = 8 * REACH
_SITELESS = ("tumor", "cancer", "carcinoma", "adenocarcinoma", "squamous cell carcinoma")


def read_measurements(
    note: Note, readings: Sequence[Reading], times: Sequence[Time]
) -> Iterator[Measurement]:
    for reading in readings:
        context = note.context(reading)
        lead_in = note.words[max(note.phrase(reading)[0], reading.first - 3) : reading.first]
        if context.other_person or not _AIMS.isdisjoint(lead_in):
            continue
        # A plain value is a result even in "no fever, Hb 12"; a bound there is only a threshold.
        if (
            (context.hypothetical or context.negated)
            and reading.amount.value is None
            and reading.amount.unit != "normal"
        ):
            continue
        if _is_something_else(reading, lead_in):
            continue
        when = _date_of(note, reading, readings, times)
        when = when if when.began else _date_of_episode(note, reading, readings, times)
        is_back_then = lead_in == ["was"] or not _BACK_THEN.isdisjoint(lead_in)
        yield Measurement(
            measure=reading.measure,
            amount=reading.amount,
            normal=reading.normal,
            earlier=reading.earlier or (when.began is None and is_back_then),
            **note.basis(reading, when, Context(past=context.past)),
        )


def _is_something_else(reading: Reading, lead_in: list[str]) -> bool:
    """ "Lost 10 kg weight", "PA pressure 60/25", "needs platelets above 50"."""
    if reading.amount.value is None and not _NEEDS.isdisjoint(lead_in):
        return True
    if reading.measure in ("sbp", "dbp"):
        return not _OTHER_PRESSURES.isdisjoint(lead_in)
    return reading.measure == "weight" and not _CHANGES.isdisjoint(lead_in)


def read_markers(
    note: Note, found: Sequence[MarkerMention], times: Sequence[Time]
) -> Iterator[MarkerResult | Condition]:
    for mention in found:
        context, marker = note.context(mention), mention.marker
        if context.other_person or context.uncertain or context.hypothetical:
            continue
        is_denied = not mention.stated or note.word(mention.first - 1) in ("no", "not", "without")
        if context.negated and is_denied and marker.state == "positive":
            marker = marker.negated()
        when = _date_of(note, mention, found, times)
        yield MarkerResult(marker=marker, **note.basis(mention, when, Context(past=context.past)))
        concept = concept_named(mention.condition) if mention.condition else None
        if concept and marker.state in ("positive", "negative"):
            basis = note.basis(mention, None, replace(context, negated=marker.state == "negative"))
            yield Condition(concept=concept, name=vocabulary().name(concept), **basis)


def read_stages(
    note: Note, found: Sequence[StageMention], times: Sequence[Time]
) -> Iterator[Staging]:
    diseases = (
        [
            m
            for m in note.mentions
            if m.kind in (Kind.CONDITION, Kind.FINDING)
            and "metastas" not in vocabulary().name(m.concept)
        ]
        if found
        else []
    )
    has_tumour = any(is_a(mention.concept, "tumor") for mention in diseases)
    for mention in found:
        context, stage = note.context(mention), mention.stage
        if context.other_person or context.uncertain or context.hypothetical:
            continue
        if (test := note.cues.at("tail", mention.last)) and test.value in ("test", "tests"):
            continue  # "Metastatic screen"
        if context.negated and stage.present:
            if stage.axis not in ("extent", "site", "course"):
                continue
            stage = stage.negated()
        disease = _disease_of(note, mention, diseases)
        is_everyday_word = stage.axis == "grade" or stage.values == ("localized",)
        if disease or has_tumour or not is_everyday_word:
            when = _date_of(note, mention, found, times)
            yield Staging(
                stage=stage,
                disease=disease,
                **note.basis(mention, when, Context(past=context.past)),
            )


def _disease_of(note: Note, stage: StageMention, diseases: Sequence[Mention]) -> str:
    """The condition that the words stand beside, or else the nearest tumour of the sentence."""
    opens, closes = note.sentence(stage.first)
    near = starting_in(diseases, max(opens, stage.first - REACH), min(closes, stage.last + 6))

    def distance(mention: Mention) -> float:
        return max(mention.first - stage.last, stage.first - mention.last + 0.5, 0)

    def fits(mention: Mention) -> bool:
        if any(mention.concept == concept_named(name) for name in _SITELESS):
            return False
        if is_a(mention.concept, "tumor"):
            return not note.context(mention).negated
        gap = note.words[stage.last : mention.first]
        is_beside = distance(mention) < 1 or (
            0 < len(gap) <= 2 and all(len(word) > 4 for word in gap)
        )
        return is_beside and stage.stage.axis in ("stage", "grade", "course", "extent")

    fitting = list(filter(fits, near))
    return min(fitting, key=distance).concept if fitting else ""


def _date_of(note: Note, span: Spanned, peers: Sequence[Spanned], times: Sequence[Time]) -> When:
    """The date that follows it, else one that heads its sentence or its list."""
    time = (
        _date_after(note, span, peers, times)
        or _date_before(note, span, peers, times)
        or _date_above(note, span, times)
    )
    if time is None or time.began is None or time.began.earliest > note.origin.as_of:
        return When()
    return When(time.began, time.ended)


def _date_of_episode(
    note: Note, reading: Reading, peers: Sequence[Reading], times: Sequence[Time]
) -> When:
    """ "Fell to 28 with an AKI in 2024": a lab value takes the date of the illness it came with."""
    known = measure(reading.measure)
    if not known or known.kind not in ("lab", "vital"):
        return When()
    closes = min(note.clause(reading.first)[1], reading.last + 12)
    for time in starting_in(times, reading.last, closes)[:1]:
        gap = note.words[reading.last : time.first]
        is_tied = bool(gap) and gap[0] in _DURING and {",", ";", "but"}.isdisjoint(gap)
        is_over = time.kind == "at" and time.began and time.began.latest < note.origin.as_of
        if is_tied and is_over and not starting_in(peers, reading.last, time.first):
            return When(time.began, time.ended)
    return When()


def _date_after(
    note: Note, span: Spanned, peers: Sequence[Spanned], times: Sequence[Time]
) -> Time | None:
    closes, last = note.clause(span.first)[1], span.last
    for peer in starting_in(peers, last, closes):  # "Hb 9 and platelets 80 on 3 May"
        if note.words[last : peer.first] != ["and"]:
            break
        last = peer.last
    for time in starting_in(times, span.first, min(closes, last + 6)):
        gap = note.words[last : time.first]
        heads_next = note.word(time.last) == ":" or (
            "," in gap and starting_in(peers, time.last, time.last + 2)
        )
        is_linked = set(gap) <= _LINKS or (len(gap) <= 2 and "," not in gap)
        is_dated = time.kind == "at" or (time.kind == "since" and not isinstance(span, Reading))
        if is_dated and is_linked and not heads_next and not starting_in(peers, last, time.first):
            return time
    return None


def _date_before(
    note: Note, span: Spanned, peers: Sequence[Spanned], times: Sequence[Time]
) -> Time | None:
    opens = note.sentence(span.first)[0]
    for time in reversed(starting_in(times, max(opens, span.first - _LONGEST_PANEL), span.first)):
        if time.kind != "at":
            continue
        if note.word(time.last) == ":":
            return time
        earlier = starting_in(peers, max(opens, time.first - 16), time.first)
        if earlier and time.first - earlier[-1].last <= 2 and note.word(time.first - 1) != ",":
            continue  # It is that one's date.
        gap = note.words[time.last : min(span.first, time.last + REACH)]
        is_own = len(gap) <= 4 and "," not in gap
        named = (m for m in note.named[opens : min(time.first, opens + 3)] if m)
        dates_history = note.cues.within("edge", opens, time.first) or any(
            m.kind is not Kind.PROCEDURE for m in named
        )
        if ";" not in gap and (is_own or (time.first - opens <= 3 and not dates_history)):
            return time
    return None


def _date_above(note: Note, span: Spanned, times: Sequence[Time]) -> Time | None:
    """ "Labs 2026-12-20:" above lines of results."""
    opens = note.sentence(span.first)[0]
    for time in starting_in(times, max(0, opens - _LONGEST_PANEL), opens)[-1:]:
        after = time.last + (note.word(time.last) == ")")
        if time.kind == "at" and note.words[after : after + 2] == [":", "\n"]:
            lines = " ".join(note.words[after + 3 : opens + 1])
            return time if "\n \n" not in lines and note.word(opens - 1) == "\n" else None
    return None
