"""Facts from the coded entries of a structured record.

A code gives a concept, and the label is read as a one-line note. The entry's own status and dates
then replace what the wording would suggest.
"""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache

from msgspec.structs import replace

from trialsieve.clinical.context import Context
from trialsieve.clinical.measures import by_loinc, measure
from trialsieve.clinical.readings import reading_of
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.patients.facts import (
    Activity,
    Allergy,
    Blanket,
    Condition,
    Evidence,
    Fact,
    MarkerResult,
    Measurement,
    Section,
    Staging,
    Status,
    TherapyLines,
    Topic,
    Treatment,
    Use,
)
from trialsieve.patients.model import Passage
from trialsieve.patients.notes.events import is_anticancer
from trialsieve.patients.notes.note import TREATMENTS, Basis, Origin
from trialsieve.patients.notes.reader import Findings, read_note
from trialsieve.patients.notes.treatments import with_components
from trialsieve.patients.record import Entry, EntryKind, State
from trialsieve.patients.rendering import coded_concept, label, loinc, wording

_SECTIONS = {
    EntryKind.CONDITION: Section.PROBLEMS,
    EntryKind.FAMILY: Section.FAMILY,
    EntryKind.DRUG: Section.MEDICATIONS,
    EntryKind.PROCEDURE: Section.PROCEDURES,
    EntryKind.ALLERGY: Section.ALLERGIES,
    EntryKind.OBSERVATION: Section.RESULTS,
}
_ACTIVITIES = {
    State.ACTIVE: Activity.ACTIVE,
    State.REMISSION: Activity.REMISSION,
    State.RESOLVED: Activity.RESOLVED,
}
_USES = {State.ENDED: Use.PRIOR, State.PLANNED: Use.PLANNED, State.ABSENT: Use.NOT_NOW}
_YES_OR_NO = re.compile(r"(?i)|yes|no|positive|negative|(?:not )?detected|present|absent")
_STRENGTH = re.compile(r"(?i)tablet|capsule|solution|suspension|inject|/\s?ml|actuat|patch")
_SNOMED = re.compile(r"(?i)snomed|113883\.6\.96")


def read_coded(entry: Entry, line: str, origin: Origin) -> Findings:
    reader = _Reader(entry, line, origin)
    facts = list(reader.facts())
    return Findings(facts, list(reader.passages(facts)))


@lru_cache(maxsize=4096)
def _worded(text: str, section: Section, as_of: date) -> tuple[Fact, ...]:
    """Labels recur, within a record and across an export."""
    return tuple(read_note(text, text, Origin(as_of, section=section)).facts)


class _Reader:
    def __init__(self, entry: Entry, line: str, origin: Origin) -> None:
        self.entry, self.as_of, self.section = entry, origin.as_of, _SECTIONS[entry.kind]
        start, end = origin.offset, origin.offset + len(line)
        self.basis = Basis(
            evidence=Evidence(line, start, end, entry.source),
            start=start,
            end=end,
            context=Context(),
            section=self.section,
            began=entry.began,
            ended=entry.began if entry.kind is EntryKind.OBSERVATION else entry.ended,
            duration=None,
            recorded=entry.recorded or entry.began,
        )
        has_ended = entry.ended is not None and entry.ended.latest < self.as_of
        is_closed = entry.state in (State.REMISSION, State.RESOLVED)
        self.is_over = is_closed or (has_ended and entry.state is not State.ACTIVE)

    def facts(self) -> Iterator[Fact]:
        match self.entry.kind:
            case EntryKind.OBSERVATION:
                return self._observed()
            case EntryKind.DRUG | EntryKind.PROCEDURE:
                return self._given()
            case EntryKind.ALLERGY:
                return self._allergies()
        return self._diagnosed()

    def passages(self, facts: list[Fact]) -> Iterator[Passage]:
        """Problems, markers, stage and telling treatments. The names of lab tests are no topics."""
        entry, place = self.entry, (self.basis["start"], self.basis["end"])
        if entry.kind is EntryKind.CONDITION:
            context = facts[0].context if facts else self._in_state(Context())
            is_true = not (context.negated or context.other_person or context.hypothetical)
            if is_true and (facts or _may_be_disease(entry)):
                section = Section.HISTORY if context.past else self.section
                yield Passage(wording(entry), *place, section, context.past, context.uncertain)
        elif any(map(_describes_tumour, facts)):
            yield Passage(wording(entry), *place, self.section)
        for fact in facts:
            if isinstance(fact, Treatment) and entry.kind is not EntryKind.CONDITION:
                was_given = fact.use is Use.PRIOR and is_anticancer(fact.concept)
                if fact.use is Use.CURRENT or was_given:
                    yield Passage(fact.name, *place, self.section, was_given)

    def _read(self, text: str) -> list[Fact]:
        return [
            replace(fact, **{**self.basis, "context": fact.context})
            for fact in _worded(text, self.section, self.as_of)
        ]

    def _in_state(self, context: Context) -> Context:
        return replace(
            context,
            negated=context.negated or self.entry.state is State.ABSENT,
            uncertain=context.uncertain or self.entry.state is State.SUSPECTED,
            other_person=context.other_person or self.entry.kind is EntryKind.FAMILY,
            past=context.past or self.is_over,
        )

    def _diagnosed(self) -> Iterator[Fact]:
        entry = self.entry
        worded = self._read(label(entry) if entry.kind is EntryKind.FAMILY else wording(entry))
        conditions = [fact for fact in worded if isinstance(fact, Condition)]
        for concept in (vocabulary().lookup(label(entry)), coded_concept(entry)):
            conditions = self._with_concept(conditions, concept) if concept else conditions
        activity = _ACTIVITIES.get(entry.state, Activity.RESOLVED if self.is_over else None)
        # What is ruled out is the whole, not each word of its name.
        for condition in conditions[:1] if entry.state is State.ABSENT else conditions:
            as_worded = condition.activity or (None if condition.context.past else activity)
            context = self._in_state(condition.context)
            stated = activity if self.is_over else as_worded
            yield replace(condition, context=context, activity=None if context.negated else stated)
        if self._in_state(Context()).affirmed:
            disease = conditions[0].concept if conditions else ""
            yield from filter(None, (self._beside_condition(fact, disease) for fact in worded))

    def _with_concept(self, conditions: list[Condition], concept: str) -> list[Condition]:
        """The concept replaces the vaguer words of its label, and keeps what they said of it."""
        terms = vocabulary()
        kind = terms.kind(concept)
        if kind in (*TREATMENTS, Kind.GENE) or any(
            terms.is_a(c.concept, concept) for c in conditions
        ):
            return conditions
        vaguer = [c for c in conditions if terms.is_a(concept, c.concept)]
        like = next(iter(vaguer or conditions), None) or Condition(
            concept="", name="", **self.basis
        )
        context = like.context if vaguer else Context(other_person=like.context.other_person)
        coded = replace(like, concept=concept, name=terms.name(concept), kind=kind, context=context)
        return [coded, *(c for c in conditions if c not in vaguer)]

    def _beside_condition(self, fact: Fact, disease: str) -> Fact | None:
        """What else a problem's name says. The problem's onset is not the date of that."""
        undated = replace(fact, began=None, ended=None)
        match undated:
            case Condition():
                return None
            case Staging():
                return replace(undated, disease=disease, context=Context(past=self.is_over))
            case Status(use=Use.CURRENT) if self.is_over:
                return None if undated.topic is Topic.PREGNANCY else replace(undated, use=Use.PRIOR)
            case Treatment(kind=Kind.DRUG):  # "Heparin-induced thrombocytopenia"
                return replace(undated, use=Use.MENTIONED)
            case Measurement():  # A stage or a class, not "BMI 30+" as it was at the onset.
                return undated if undated.amount.value is not None and not self.is_over else None
        return undated

    def _given(self) -> Iterator[Fact]:
        entry, terms, use = self.entry, vocabulary(), self._use()
        worded = self._read(wording(entry))
        given = [fact for fact in worded if isinstance(fact, Treatment) and not fact.regimen]
        concept = coded_concept(entry)
        if not given and concept and (kind := terms.kind(concept)) in TREATMENTS:
            given = [Treatment(concept=concept, name=terms.name(concept), kind=kind, **self.basis)]
        context = Context(past=use is Use.PRIOR, negated=use is Use.NOT_NOW)
        for treatment in given:
            dose = treatment.dose
            if entry.detail or _STRENGTH.search(entry.text):  # A tablet's strength is not the dose.
                dosed = self._read(f"{treatment.name} {entry.detail}")
                dose = next((fact.dose for fact in dosed if isinstance(fact, Treatment)), None)
            yield from with_components(replace(treatment, context=context, use=use, dose=dose))
        if use in (Use.CURRENT, Use.PRIOR):
            yield from (f for f in worded if isinstance(f, Status) and f.topic is Topic.STERILITY)

    def _use(self) -> Use:
        entry = self.entry
        if entry.began and entry.began.earliest > self.as_of:
            return Use.PLANNED
        if entry.state in _USES:
            return _USES[entry.state]
        if entry.ended and entry.ended.latest < self.as_of:
            return Use.PRIOR
        goes_on = entry.kind is EntryKind.DRUG or entry.state is State.ACTIVE
        return Use.CURRENT if goes_on else Use.PRIOR

    def _allergies(self) -> Iterator[Fact]:
        name = label(self.entry)
        found = [fact for fact in self._read(name) if isinstance(fact, Allergy | Blanket)]
        unlisted = Allergy(concept=coded_concept(self.entry) or "", name=name, **self.basis)
        for fact in found or [unlisted]:
            yield replace(fact, context=self._in_state(fact.context))

    def _observed(self) -> Iterator[Fact]:
        entry, code = self.entry, loinc(self.entry)
        if by_loinc(code) is None and (
            facts := list(filter(self._is_result, self._read(wording(entry))))
        ):
            yield from facts
            return
        value: float | str = entry.detail
        if entry.value is not None:
            value = f"{entry.detail}{entry.value}" if entry.detail else entry.value
        if value != "" and (
            found := reading_of(label(entry), value, entry.unit, code, entry.low, entry.high)
        ):
            yield Measurement(measure=found[0], amount=found[1], normal=found[2], **self.basis)

    def _is_result(self, fact: Fact) -> bool:
        """A questionnaire's wording names many things that the patient does not have."""
        entry = self.entry
        if entry.value is not None:
            return isinstance(fact, MarkerResult | Staging | TherapyLines)
        if not entry.detail and loinc(entry):  # A question with no answer.
            return False
        if isinstance(fact, Condition | Treatment | Allergy | Blanket):
            return bool(_YES_OR_NO.fullmatch(entry.detail))
        if isinstance(fact, Measurement):
            return measure(fact.measure) is not None
        return not isinstance(fact, Status) or len(entry.text) < 60


def _may_be_disease(entry: Entry) -> bool:
    """Problem lists also hold SNOMED CT findings such as "Full-time employment"."""
    is_snomed = any(_SNOMED.search(code.system) for code in entry.codes)
    return bool(entry.text) and (not is_snomed or "(disorder)" in entry.text)


def _describes_tumour(fact: Fact) -> bool:
    if isinstance(fact, MarkerResult):
        return fact.marker.state == "positive"
    return isinstance(fact, Staging) and fact.stage.present
