"""A document in, its facts out."""

from msgspec import Struct

from trialsieve.clinical.dates import find_times
from trialsieve.clinical.doses import find_doses
from trialsieve.clinical.marker_finder import MarkerMention, find_markers
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.reading_model import Reading
from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.times import Interval
from trialsieve.clinical.vocabulary import Kind
from trialsieve.patients.facts import (
    Allergy,
    Condition,
    Fact,
    Scope,
    Section,
    Status,
    Topic,
    Treatment,
    Use,
)
from trialsieve.patients.model import Passage
from trialsieve.patients.notes.blankets import read_blankets
from trialsieve.patients.notes.conditions import (
    read_absences,
    read_conditions,
    read_denied_systems,
    with_non,
    with_sites,
)
from trialsieve.patients.notes.cues import word_set
from trialsieve.patients.notes.events import find_events
from trialsieve.patients.notes.forms import mark_answers, mark_boxes
from trialsieve.patients.notes.gestation import read_gestation
from trialsieve.patients.notes.habits import read_statuses
from trialsieve.patients.notes.lines import read_stated_lines
from trialsieve.patients.notes.namesakes import (
    mark_drug_tests,
    mark_infection_tests,
    mark_levels,
    mark_vaccines,
)
from trialsieve.patients.notes.note import TREATMENTS, Note, Origin, covering, is_a
from trialsieve.patients.notes.passages import read_passages
from trialsieve.patients.notes.relatives import has_died, mark_relatives
from trialsieve.patients.notes.results import read_markers, read_measurements, read_stages
from trialsieve.patients.notes.shorthand import mark_examples, mark_recoveries, mark_shorthand
from trialsieve.patients.notes.treatments import read_treatments, read_unlisted_allergies

_GRADED = word_set("stage class grade to of up , ( i ii iii iv")
_AFTER_DEPARTMENT = word_set(". / review follow admission referral office visit")
_AMENDMENTS = (
    mark_shorthand, mark_drug_tests, mark_levels, mark_vaccines, mark_relatives, mark_examples,
    mark_answers, mark_boxes, mark_recoveries,
)  # fmt: skip


class Findings(Struct):
    facts: list[Fact] = []
    passages: list[Passage] = []
    deceased: bool = False


def read_note(written: str, blanked: str, origin: Origin, born: Interval | None = None) -> Findings:
    """`blanked` is `written` with what is private blanked out."""
    note = Note(written, blanked, origin)
    for amend_contexts in _AMENDMENTS:
        amend_contexts(note)
    tokens = note.tokens
    times = find_times(tokens, origin.anchor, born)
    markers = find_markers(tokens)
    mark_infection_tests(note, markers)
    readings = [reading for reading in find_readings(tokens) if not _is_dose(note, reading)]
    mentions = [with_non(note, mention) for mention in _named(note, readings, markers)]
    events = find_events(note, with_sites(note, mentions), times, readings)
    doses = find_doses(tokens) if any(event.is_treatment for event in events) else []
    statuses = list(read_statuses(note, times))
    blankets = list(read_blankets(note))
    untreated = any(b.scope is Scope.TREATMENT and b.context.negated for b in blankets)

    facts: list[Fact] = [
        *read_conditions(note, events),
        *read_denied_systems(note),
        *read_absences(note),
        *read_unlisted_allergies(note),
        *read_treatments(note, events, doses, untreated=untreated),
    ]
    facts = [
        *_without_habit_words(facts, statuses),
        *read_gestation(note),
        *read_measurements(note, readings, times),
        *read_markers(note, markers, times),
        *read_stages(note, find_stages(tokens), times),
        *read_stated_lines(note),
        *blankets,
        *_without_undone_operations(statuses, facts),
    ]
    untrue = [
        (note.token_at(fact.start - origin.offset), note.token_at(fact.end - origin.offset))
        for fact in facts
        if _is_untrue(fact)
    ]
    untrue += [(marker.first, marker.last) for marker in markers if _is_absent(note, marker)]
    return Findings(facts, list(read_passages(note, untrue)), has_died(note))


def _is_dose(note: Note, reading: Reading) -> bool:
    """ "Metformin 500" only looks like a result."""
    mention = note.named[reading.first]
    is_listed = note.sections[reading.first] is Section.MEDICATIONS
    return bool(mention and mention.kind is Kind.DRUG and (is_listed or not reading.known))


def _named(note: Note, readings: list[Reading], markers: list[MarkerMention]) -> list[Mention]:
    """Without the names of tests and departments: "calcium 9.4", "radiotherapy clinic"."""
    in_reading = covering([reading for reading in readings if reading.known], len(note.words))
    in_marker = covering(markers, len(note.words))
    headings = {index for first, last in note.headings() for index in range(first, last)}

    def is_meant(mention: Mention) -> bool:
        reading, marker = in_reading[mention.first], in_marker[mention.first]
        is_treatment = mention.kind in TREATMENTS
        if mention.kind is Kind.GENE or mention.first in headings:
            return False
        if _is_namesake(note, mention):
            return False
        if marker and mention.last <= marker.last:
            return not (is_treatment or (marker.condition and marker.stated))
        if reading and mention.last <= reading.last:
            is_graded = note.word(mention.last) in _GRADED or mention.last == reading.last
            return is_graded and not is_treatment
        return not note.cues.at("service", mention.last) and not _only_modifies(note, mention)

    return list(filter(is_meant, note.mentions))


def _is_namesake(note: Note, mention: Mention) -> bool:
    """An everyday word, or the department that heads the note: "Thoracic surgery."."""
    if decoy := note.cues.at("decoy", mention.first):
        return decoy.last == mention.last
    department = note.cues.at("department", 0)
    if department is None or department.last != mention.last:
        return False
    is_title = note.word(mention.last) in _AFTER_DEPARTMENT or note.word(mention.last) == "\n"
    has_body = note.sentence(0)[1] < len(note.words)
    return is_title and has_body and note.origin.section is Section.NARRATIVE


def _only_modifies(note: Note, mention: Mention) -> bool:
    """ "No other cancer drug" and "no asthma medication" say nothing of the disease."""
    scope = note.cues.at("scope", mention.first)
    if scope and scope.last > mention.last:
        return True
    if mention.kind is Kind.DRUG:  # "Insulin antibodies"
        return note.word(mention.last) in ("antibodies", "autoantibodies", "resistance")
    is_denied = mention.kind not in TREATMENTS and note.context(mention).negated
    head = next(iter(note.named[mention.last : mention.last + 1]), None)
    if is_denied and head and head.kind is Kind.CONDITION and is_a(mention.concept, "infection"):
        return True  # "No CMV retinitis"
    allergy = note.cues.at("allergy", mention.first)  # "No allergy to latex" denies only that one.
    names_cause = allergy is not None and allergy.value == "before" and allergy.last > mention.last
    return is_denied and (names_cause or note.cues.at("attribute", mention.last) is not None)


def _without_habit_words(facts: list[Fact], statuses: list[Status]) -> list[Fact]:
    """An ex-smoker has no finding "smoker", and a glass of wine is not a drug."""
    status_at = {offset: s for s in statuses for offset in range(s.start, s.end)}

    def is_habit_word(fact: Fact) -> bool:
        status = status_at.get(fact.start)
        if status is None or fact.end > status.end or status.heavy:
            return False
        if isinstance(fact, Treatment):
            return status.topic in (Topic.SMOKING, Topic.ALCOHOL)
        return status.use is not Use.CURRENT and not fact.context.negated

    return [fact for fact in facts if not is_habit_word(fact)]


def _without_undone_operations(statuses: list[Status], facts: list[Fact]) -> list[Status]:
    """A hysterectomy that is booked, or was never done, has made no one sterile."""
    undone = {f.start for f in facts if isinstance(f, Treatment) and f.use is not Use.PRIOR}
    return [s for s in statuses if s.topic is not Topic.STERILITY or s.start not in undone]


def _is_untrue(fact: Fact) -> bool:
    if isinstance(fact, Treatment | Status):
        return fact.use in (Use.NEVER, Use.NOT_NOW)
    return isinstance(fact, Allergy) or (isinstance(fact, Condition) and fact.context.negated)


def _is_absent(note: Note, marker: MarkerMention) -> bool:
    """ "ALK negative" is no search term, but "HER2-negative breast cancer" names a disease."""
    names_disease = any(note.named[marker.last : marker.last + 1])
    return marker.marker.state in ("negative", "untested") and not names_disease
