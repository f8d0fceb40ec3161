"""Which dates belong to which conditions and treatments."""

from bisect import bisect_right
from collections.abc import Sequence

from msgspec import Struct, field

from trialsieve.clinical.dates import Time
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.readings import Reading
from trialsieve.clinical.vocabulary import Kind
from trialsieve.patients.notes.note import Note, When, is_a, starting_in

_JOINERS = frozenset("/ + & - ( ) and or with plus x × weekly daily cycles concurrent".split())
_DOSE_WORDS = frozenset("mg g mcg m2 kg auc gy bid tid qd q3w q2w".split())
_OBSERVED = frozenset(": shows showed showing revealed reveals demonstrated demonstrates".split())
_FURTHEST_DATE = 14


class Event(Struct):
    """Mentions that share their dates: "carboplatin and pemetrexed", "fever and cough"."""

    mentions: list[Mention]
    when: When = field(default_factory=When)

    @property
    def first(self) -> int:
        return self.mentions[0].first

    @property
    def last(self) -> int:
        return self.mentions[-1].last

    @property
    def is_treatment(self) -> bool:
        return self.mentions[0].kind in (Kind.DRUG, Kind.PROCEDURE)


def is_anticancer(concept: str) -> bool:
    return is_a(concept, "anticancer therapy") or is_a(concept, "antineoplastic agent")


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
        place = bisect_right(firsts, time.first)
        before = events[max(0, place - 4) : place]
        for event in _owners(note, time, before, events[place : place + 1], readings):
            _date(note, event, time)
    return events


def _joined(note: Note, left: Mention, right: Mention) -> bool:
    if right.first - left.last > 8 or note.clause(left.first)[1] <= right.first:
        return False
    gap = note.words[left.last : right.first]
    if left.kind is right.kind is Kind.FINDING:
        return all(word in (",", "and") for word in gap)
    if Kind.DRUG not in (left.kind, right.kind) or {left.kind, right.kind} - {
        Kind.DRUG,
        Kind.PROCEDURE,
    }:
        return left.kind is right.kind is Kind.PROCEDURE and gap in (["and"], ["with"], ["+"])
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


def _owners(
    note: Note, time: Time, before: list[Event], after: list[Event], readings: Sequence[Reading]
) -> list[Event]:
    opens, closes = note.clause(time.first)
    previous = before[-1] if before and before[-1].last > opens else None
    following = after[0] if after and after[0].first < closes else None
    gap = note.words[time.last : following.first] if following else []
    edge = _edge(note, time, previous.last if previous else opens)
    if following and _leads(note, time, gap, alone=previous is None, has_edge=bool(edge)):
        observed = not following.is_treatment and not _OBSERVED.isdisjoint(gap)
        return [] if observed or starting_in(readings, time.last, following.first) else [following]
    if edge and note.word(edge[1]) in ("last", "final"):  # "Last dose 12 May" may come later on.
        drugs = [event for event in before if event.mentions[0].kind is Kind.DRUG]
        if (
            drugs
            and time.first - drugs[-1].last < 2 * _FURTHEST_DATE
            and note.word(edge[1] + 1)
            in (
                "dose",
                "infusion",
                "injection",
                "cycle",
                "given",
                "taken",
                "treatment",
                "administered",
                "received",
            )
        ):
            return drugs[-1:]
    if previous is None and edge and before and before[-1].last > note.sentence(time.first)[0]:
        previous = before[-1]
    if previous is None or time.first - previous.last > _FURTHEST_DATE:
        return []
    between = note.words[previous.last : time.first]
    if (
        any(reading.known for reading in starting_in(readings, previous.last, time.first))
        and not edge
    ):
        return []
    if "," in between[:-1] and not edge and not previous.is_treatment:
        return []
    if len(before) > 1 and before[-2].is_treatment and not previous.is_treatment:
        if note.words[before[-2].last : previous.first][:1] == [
            "for"
        ]:  # "colectomy for cancer in 2019"
            return [before[-2]]
    return [previous]


def _leads(note: Note, time: Time, gap: list[str], *, alone: bool, has_edge: bool) -> bool:
    """ "In 2019 he had a stroke", "two weeks of cough"."""
    if time.kind == "for" and (
        note.word(time.last - 1) in ("of", "history") or gap[:1] in (["of"], ["history"], ["h"])
    ):
        return len(gap) <= 6
    if alone:
        return len(gap) <= (4 if has_edge else 8) and "," not in gap[1:]
    opens_phrase = note.word(time.first - 1) in (",", "and", "then", "but")
    return opens_phrase and len(gap) <= 4 and "," not in gap and not has_edge


def _edge(note: Note, time: Time, opens: int) -> tuple[str, int] | None:
    cues = note.cues.within("edge", max(opens, time.first - 6), time.first + 1)
    return (cues[-1].value, cues[-1].first) if cues else None


def _date(note: Note, event: Event, time: Time) -> None:
    when = event.when
    opens = note.clause(time.first)[0]
    edge = _edge(note, time, max(opens, event.last) if event.last <= time.first else opens)
    if edge is None and event.last <= time.first:  # "Stopped metformin in May"
        leading = note.cues.within("edge", max(opens, event.first - 4), event.first)
        if leading and note.word(leading[-1].last) != "line" and note.word(leading[-1].last) != "-":
            edge = (leading[-1].value, leading[-1].first)
    side = edge[0] if edge else ""
    if time.kind == "for":
        when.duration = when.duration or time.duration
        when.began = when.began or time.began
    elif time.kind == "between":
        when.began, when.ended = when.began or time.began, time.ended
    elif time.kind == "until" or side == "ended":
        if when.duration and when.ended is None:  # Its start was reckoned back from today.
            when.began = None
        when.ended, when.ongoing = time.ended or time.began, False
    elif time.kind == "since" or side == "began":
        when.began = when.began if when.began and not when.duration else time.began
        when.ongoing = time.kind == "since" and when.ended is None
    elif when.began is None or when.duration:
        when.began = time.began
        when.ended = when.ended or (time.ended if event.is_treatment else None)
    elif (
        event.is_treatment
        and time.ended
        and time.ended.latest > when.began.latest
        and not when.ongoing
    ):
        when.ended = time.ended  # "TACE 14 Oct and 25 Nov"
