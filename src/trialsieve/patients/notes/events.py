"""Which dates belong to which conditions and treatments."""

from bisect import bisect_right
from collections.abc import Sequence

from msgspec import Struct, field

from trialsieve.clinical.dates import Time
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.reading_model import Reading
from trialsieve.clinical.vocabulary import Kind
from trialsieve.patients.notes.cues import Cue, word_set
from trialsieve.patients.notes.note import (
    REACH,
    TREATMENTS,
    Note,
    When,
    concept_named,
    is_a,
    starting_in,
)

_JOINERS = word_set("/ + & - ( ) and or with plus x × weekly daily cycles concurrent")
_DOSE_WORDS = word_set("mg g mcg m2 kg auc gy bid tid qd q3w q2w")
_OBSERVED = word_set(": shows showed showing revealed reveals demonstrated demonstrates")
_DOSES = word_set("dose infusion injection cycle given taken treatment administered received")
_OTHER_LASTS = word_set("drink cigarette period menstrual visit seen meal")
_PARTING = word_set(", : with and but after when")
_ONE_OPERATION = word_set("and with + sentinel lymph node axillary pelvic bilateral immediate")
_GOES_ON = word_set("since last from started starting began begun commenced diagnosed dx onset")
_FURTHEST_DATE = 14
_LONG_AGO = 60  # days


class Event(Struct):
    """Mentions that share their dates: "carboplatin and pemetrexed", "fever and cough"."""

    mentions: list[Mention]
    when: When = field(default_factory=When)
    bygone: bool = False
    """It is told as part of an episode long ago: "amphotericin for meningitis in 2019"."""

    @property
    def first(self) -> int:
        return self.mentions[0].first

    @property
    def last(self) -> int:
        return self.mentions[-1].last

    @property
    def is_treatment(self) -> bool:
        return self.mentions[0].kind in TREATMENTS


def is_anticancer(concept: str) -> bool:
    return is_a(concept, "anticancer therapy") or concept == concept_named("systemic therapy")


def find_events(
    note: Note, mentions: Sequence[Mention], times: Sequence[Time], readings: Sequence[Reading]
) -> list[Event]:
    events: list[Event] = []
    for mention in mentions:
        if events and _joined(note, events[-1].mentions[-1], mention):
            events[-1].mentions.append(mention)
        else:
            events.append(Event([mention]))
    firsts = [event.first for event in events]
    for time in times:
        if note.word(time.last - 2) == "the" and note.words[time.last - 1].isalpha():
            continue  # "In the summer" may be every summer.
        place = bisect_right(firsts, time.first)
        before = events[max(0, place - 4) : place]
        following = events[place] if place < len(events) else None
        if owner := _owner(note, time, before, following, readings):
            _date(note, owner, time)
            if len(before) > 1 and owner is before[-1] and _was_removed(note, before[-2], owner):
                before[-2].when.began = before[-2].when.began or owner.when.began
    for event in events if times else ():
        event.bygone = _is_bygone(note, event, times)
    return events


def _is_bygone(note: Note, event: Event, times: Sequence[Time]) -> bool:
    """An old date follows in its phrase, or stands anywhere in the clause of a short course."""
    if not starting_in(times, *note.clause(event.first)):
        return False
    is_course = event.is_treatment and event.when.duration is not None
    first, last = note.clause(event.first) if is_course else (event.last, note.phrase(event)[1])
    return any(
        time.kind == "at"
        and time.ended
        and (note.origin.anchor - time.ended.latest).days > _LONG_AGO
        and _is_one_episode(note, event, time)
        for time in starting_in(times, first, last)
    )


def _is_one_episode(note: Note, event: Event, time: Time) -> bool:
    """Not "diabetes with ketoacidosis in 2019" or "aspirin after a stent in 2019"."""
    gap = note.words[event.last : time.first]
    if note.word(event.first - 1) == "chronic" or not _GOES_ON.isdisjoint(gap):
        return False
    if any(word.isdigit() for word in gap):  # A result or a dose stands between.
        return False
    if event.is_treatment:
        return {"with", "after"}.isdisjoint(gap)
    is_treated = any(m and m.kind in TREATMENTS for m in note.named[event.last : time.first])
    return "with" not in gap or is_treated


def _was_removed(note: Note, condition: Event, procedure: Event) -> bool:
    """ "Colon cancer resected in 2011" dates the cancer too."""
    gap = note.words[condition.last : min(procedure.first, condition.last + 4)]
    is_staged = gap[:1] == ["stage"] and len(gap) == 2
    is_next = procedure.is_treatment and not condition.is_treatment and (not gap or is_staged)
    return is_next and note.words[procedure.first].endswith("ed")


def _joined(note: Note, left: Mention, right: Mention) -> bool:
    if right.first - left.last > 8 or note.clause(left.first)[1] <= right.first:
        return False
    gap = note.words[left.last : right.first]
    if left.kind is right.kind is Kind.FINDING:
        return all(word in (",", "and") for word in gap)
    kinds = {left.kind, right.kind}
    if Kind.DRUG not in kinds or not kinds.issubset(TREATMENTS):
        return left.kind is right.kind is Kind.PROCEDURE and _ONE_OPERATION.issuperset(gap)
    if note.context(left).negated != note.context(right).negated:
        return False
    if "," in gap and not (
        len(gap) <= 2 and is_anticancer(left.concept) and is_anticancer(right.concept)
    ):
        return False
    return all(
        word in _JOINERS or word in _DOSE_WORDS or word == "," or _is_count(word) for word in gap
    )


def _is_count(word: str) -> bool:
    return word.lstrip("x").replace(".", "").isdigit() and not (
        len(word) == 4 and word[:2] in ("19", "20") and word != "2000"
    )


def _owner(
    note: Note,
    time: Time,
    before: list[Event],
    following: Event | None,
    readings: Sequence[Reading],
) -> Event | None:
    opens, closes = note.clause(time.first)
    previous = before[-1] if before and before[-1].last > opens else None
    edge = _edge(note, previous.last if previous else opens, time.first)
    if following and following.first < closes and _leads(note, time, following, previous, edge):
        is_seen = not following.is_treatment and not _OBSERVED.isdisjoint(
            note.words[time.last : following.first]
        )
        return None if is_seen or starting_in(readings, time.last, following.first) else following
    word, noun = (note.words[edge.first], note.word(edge.last)) if edge else ("", "")
    if word in ("last", "final") and noun in _DOSES:
        # "The last dose was on 12 May" may come a sentence later.
        drugs = (e for e in reversed(before) if e.mentions[0].kind is Kind.DRUG)
        named = (drug for drug in drugs if note.word(drug.first - 1) != "only")  # "Her only chemo"
        given = (drug for drug in named if not note.context(drug).negated)
        return next((drug for drug in given if time.first - drug.last < REACH), None)
    if word in ("last", "first") and noun in _OTHER_LASTS:
        return None
    if previous is None and edge and edge.value == "onset":
        # "The diagnosis was made in May", "symptom onset 3 hours ago": a sentence of its own.
        near = (
            e
            for e in (*reversed(before), following)
            if e and not e.is_treatment and note.context(e).affirmed
        )
        return next((event for event in near if abs(time.first - event.last) < REACH // 2), None)
    if previous is None and edge and before and before[-1].last > note.sentence(time.first)[0]:
        previous = before[-1]
    if previous is None or time.first - previous.last > _FURTHEST_DATE:
        return None
    if not edge and _is_parted(note, previous, time, readings):
        return None
    is_reason = len(before) > 1 and before[-2].last > opens and not previous.is_treatment
    if is_reason and before[-2].is_treatment:
        # "Colectomy for cancer in 2019" dates the operation.
        is_its_own = not edge or word in ("finished", "completed", "discontinued")
        return (
            before[-2] if note.word(before[-2].last) in ("for", "to") and is_its_own else previous
        )
    return previous


def _is_parted(note: Note, event: Event, time: Time, readings: Sequence[Reading]) -> bool:
    """Something else stands between them, and the date is more likely that thing's."""
    if any(reading.known for reading in starting_in(readings, event.last, time.first)):
        return True
    # "COPD with two flares in 2026" does not date the COPD.
    return not event.is_treatment and not _PARTING.isdisjoint(
        note.words[event.last : time.first - 1]
    )


def _leads(note: Note, time: Time, event: Event, previous: Event | None, edge: Cue | None) -> bool:
    """ "In 2019 he had a stroke", "two weeks of cough"."""
    gap = note.words[time.last : event.first]
    if time.kind == "for" and not {note.word(time.last - 1), *gap[:1]}.isdisjoint(
        ("of", "history", "h")
    ):
        return len(gap) <= 6
    if edge and edge.value == "onset" and event.is_treatment:
        return False
    if any(cue.value == "planned" for cue in note.cues.within("use", time.last, event.first)):
        return False  # "On 3 May the board recommended surgery" dates the advice.
    if previous is None:
        return (
            len(gap) <= (4 if edge else 8)
            and "," not in gap[time.first <= note.clause(time.first)[0] + 1 :]
            and {"when", "and"}.isdisjoint(gap)
        )
    opens_phrase = note.word(time.first - 1) in (",", "and", "then", "but")
    return opens_phrase and len(gap) <= 4 and "," not in gap and not edge


def _edge(note: Note, first: int, last: int) -> Cue | None:
    """The last word in the range, and near its end, that tells a start from an end."""
    cues = note.cues.within("edge", max(first, last - 7), last)
    return next((cue for cue in reversed(cues) if note.word(cue.last) not in ("line", "-")), None)


def _date(note: Note, event: Event, time: Time) -> None:
    when = event.when
    opens = note.clause(time.first)[0]
    trails = event.last <= time.first
    edge = _edge(note, max(opens, event.last) if trails else opens, time.first)
    if edge is None and trails and not (when.began or when.ended):  # "Stopped metformin in May"
        edge = _edge(note, max(opens, event.first - 4), event.first)
    side = edge.value if edge else ""
    if time.kind == "for":
        when.duration = when.duration or time.duration
        when.began = when.began or time.began
    elif time.kind == "between":
        when.began, when.ended = when.began or time.began, time.ended
    elif time.kind == "until" or side == "ended":
        if when.duration and when.ended is None:  # Its start was reckoned back from today.
            when.began = None
        when.ended, when.ongoing = time.ended or time.began, False
    elif time.kind == "since" or side:
        when.began = when.began if when.began and not when.duration else time.began
        when.ongoing = time.kind == "since" and when.ended is None
    elif not (when.began or when.ended) or when.duration:
        when.began = time.began
        when.ended = when.ended or (time.ended if event.is_treatment else None)
    elif when.ended and time.ended and note.word(time.first - 1) in ("and", ","):
        when.ended = max(when.ended, time.ended, key=lambda day: day.latest)  # "14 Oct and 25 Nov"
