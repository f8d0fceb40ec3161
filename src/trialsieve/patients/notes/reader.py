"""A document in, its facts out."""

from collections.abc import Sequence

from msgspec import Struct

from trialsieve.clinical.dates import find_times
from trialsieve.clinical.marker_finder import MarkerMention, find_markers
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.quantities import find_doses
from trialsieve.clinical.readings import Reading, find_readings
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.vocabulary import Kind
from trialsieve.patients.facts import Allergy, Condition, Fact, Section, Status, Treatment, Use
from trialsieve.patients.model import Passage
from trialsieve.clinical.times import Interval
from trialsieve.patients.notes.conditions import read_conditions, read_denied_systems
from trialsieve.patients.notes.events import find_events
from trialsieve.patients.notes.lines import read_stated_lines
from trialsieve.patients.notes.note import Note, Origin, covering
from trialsieve.patients.notes.passages import read_passages
from trialsieve.patients.notes.results import read_markers, read_measurements, read_stages
from trialsieve.patients.notes.statements import read_blankets, read_statuses
from trialsieve.patients.notes.treatments import read_treatments

_GRADED = frozenset("stage class grade to of up , ( i ii iii iv".split())


class Findings(Struct):
    facts: list[Fact] = []
    passages: list[Passage] = []
    deceased: bool = False


def read_note(written: str, blanked: str, origin: Origin, born: Interval | None = None) -> Findings:
    """`blanked` is `written` with what is private blanked out."""
    note = Note(written, blanked, origin)
    tokens, size = note.tokens, len(note.words)
    times = find_times(tokens, origin.anchor, born)
    markers = find_markers(tokens)
    mentions = [mention for mention in note.mentions if mention.kind is not Kind.GENE]
    readings = _measured(note, find_readings(tokens), covering(mentions, size))
    mentions = _named(note, mentions, readings, markers)
    covered = covering(mentions, size)
    events = find_events(note, mentions, times, readings)
    has_treatment = any(event.is_treatment for event in events)

    statuses = list(read_statuses(note, times))
    facts: list[Fact] = [
        *read_conditions(note, events),
        *read_denied_systems(note, covered),
        *read_treatments(note, events, find_doses(tokens) if has_treatment else ()),
        *read_measurements(note, readings, times),
        *read_markers(note, markers, times),
        *read_stages(note, find_stages(tokens), mentions, times),
        *read_blankets(note, covered),
        *read_stated_lines(note),
        *statuses,
    ]
    facts = _without_habit_words(facts, statuses)
    untrue = [
        (note.token_at(fact.start - origin.offset), note.token_at(fact.end - origin.offset))
        for fact in facts
        if _is_untrue(fact)
    ]
    untrue += [(m.first, m.last) for m in markers if _is_absent(note, m, covered)]
    died = any(note.context(cue).affirmed for cue in note.cues.all("death"))
    return Findings(facts, list(read_passages(note, untrue)), died)


def _measured(
    note: Note, readings: list[Reading], named: Sequence[Mention | None]
) -> list[Reading]:
    """Without "metformin 500", which only looks like a result."""

    def is_dose(reading: Reading) -> bool:
        mention = named[reading.first]
        listed = note.sections[reading.first] is Section.MEDICATIONS
        return bool(mention and mention.kind is Kind.DRUG and (listed or not reading.known))

    return [reading for reading in readings if not is_dose(reading)]


def _named(
    note: Note, mentions: list[Mention], readings: list[Reading], markers: list[MarkerMention]
) -> list[Mention]:
    """Without the words that are part of a test's name: "calcium 9.4", "HIV negative"."""
    in_reading = covering([reading for reading in readings if reading.known], len(note.words))
    in_marker = covering(markers, len(note.words))

    def is_test_name(mention: Mention) -> bool:
        reading, marker = in_reading[mention.first], in_marker[mention.first]
        if marker and mention.last <= marker.last:
            return (
                bool(marker.condition)
                and marker.stated
                or mention.kind in (Kind.DRUG, Kind.PROCEDURE)
            )
        if reading and mention.last <= reading.last:
            return (
                mention.kind is not Kind.CONDITION
                and mention.kind is not Kind.FINDING
                or note.word(mention.last) not in _GRADED
                and mention.last < reading.last
            )
        return False

    return [mention for mention in mentions if not is_test_name(mention)]


def _without_habit_words(facts: list[Fact], statuses: list[Status]) -> list[Fact]:
    """An ex-smoker has no finding "smoker", and a glass of wine is not a drug."""
    status_at = {offset: s for s in statuses for offset in range(s.start, s.end)}

    def is_habit_word(fact: Fact) -> bool:
        status = status_at.get(fact.start)
        if status is None or fact.end > status.end or status.heavy:
            return False
        if isinstance(fact, Treatment):
            return status.topic in ("smoking", "alcohol")
        return (
            isinstance(fact, Condition)
            and status.use is not Use.CURRENT
            and not fact.context.negated
        )

    return [fact for fact in facts if not is_habit_word(fact)]


def _is_untrue(fact: Fact) -> bool:
    if isinstance(fact, Treatment | Status):
        return fact.use in (Use.NEVER, Use.NOT_NOW)
    return isinstance(fact, Allergy) or (isinstance(fact, Condition) and fact.context.negated)


def _is_absent(note: Note, marker: MarkerMention, covered: Sequence[Mention | None]) -> bool:
    """ "ALK negative" is no search term, but "HER2-negative breast cancer" names a disease."""
    names_disease = marker.last < len(covered) and covered[marker.last] is not None
    return marker.marker.state in ("negative", "untested") and not names_disease
