"""Which date belongs to a measurement, a marker or a stage."""

from collections.abc import Sequence

from trialsieve.clinical.dates import Time
from trialsieve.clinical.measures import measure
from trialsieve.clinical.reading_model import Reading
from trialsieve.clinical.vocabulary import Kind
from trialsieve.patients.notes.cues import word_set
from trialsieve.patients.notes.note import (
    REACH,
    Note,
    Spanned,
    When,
    starting_in,
)

_LINKS = word_set("( , - was were assessed measured drawn taken recorded done as of dated ) on")
_DURING = word_set("with during when while after at in on before following from")
_LONGEST_PANEL = 8 * REACH


def date_of(note: Note, span: Spanned, peers: Sequence[Spanned], times: Sequence[Time]) -> When:
    """The date that follows it, else one that heads its sentence or its list."""
    time = (
        _date_after(note, span, peers, times)
        or _date_before(note, span, peers, times)
        or _date_above(note, span, times)
    )
    if time is None or time.began is None or time.began.earliest > note.origin.as_of:
        return When()
    return When(time.began, time.ended)


def date_of_episode(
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
