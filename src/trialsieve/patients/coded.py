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
from trialsieve.clinical.measures import by_loinc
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
    Treatment,
    Use,
)
from trialsieve.patients.model import Passage
from trialsieve.patients.notes.events import is_anticancer
from trialsieve.patients.notes.note import Basis, Origin
from trialsieve.patients.notes.reader import Findings, read_note
from trialsieve.patients.notes.treatments import with_components
from trialsieve.patients.record import Entry, EntryKind, State
from trialsieve.patients.terms import observation_wording, without_tags

_HEADINGS = {
    EntryKind.CONDITION: ("Condition", Section.PROBLEMS),
    EntryKind.FAMILY: ("Family history", Section.FAMILY),
    EntryKind.DRUG: ("Medication", Section.MEDICATIONS),
    EntryKind.PROCEDURE: ("Procedure", Section.PROCEDURES),
    EntryKind.ALLERGY: ("Allergy", Section.ALLERGIES),
    EntryKind.OBSERVATION: ("Result", Section.RESULTS),
}
_ACTIVITIES = {
    State.ACTIVE: Activity.ACTIVE,
    State.REMISSION: Activity.REMISSION,
    State.RESOLVED: Activity.RESOLVED,
}
_USES = {State.ENDED: Use.PRIOR, State.PLANNED: Use.PLANNED, State.ABSENT: Use.NOT_NOW}
_YES_OR_NO = frozenset(
    ["", "yes", "no", "positive", "negative", "detected", "not detected", "present", "absent"]
)
_STRENGTH = re.compile(r"(?i)tablet|capsule|solution|suspension|inject|/\s?ml|actuat|patch")
_LABEL_NOISE = re.compile(
    r" \[[^\]]*\]| (?:in|by) (?:Tissue|Blood|Serum|Cancer specimen|Breast cancer specimen)\b.*"
)


def render(entry: Entry) -> str:
    """The entry's line of `patient.text`."""
    if entry.kind is EntryKind.NOTE:
        return entry.text
    if entry.began and entry.ended and entry.began != entry.ended:
        when = f"{entry.began} to {entry.ended}"
    elif entry.began or entry.ended:
        when = str(entry.began) if entry.began else f"until {entry.ended}"
    else:
        when = f"recorded {entry.recorded}" if entry.recorded else ""
    remarks = ", ".join(filter(None, (entry.state, when)))
    return f"{_HEADINGS[entry.kind][0]}: {_wording(entry)}" + (f" ({remarks})" if remarks else "")


def read_coded(entry: Entry, line: str, origin: Origin) -> Findings:
    start, end = origin.offset, origin.offset + len(line)
    basis = Basis(
        evidence=Evidence(line, start, end, entry.source), start=start, end=end, context=Context(),
        section=_HEADINGS[entry.kind][1], began=entry.began, ended=entry.ended, duration=None,
        recorded=entry.recorded or entry.began,
    )  # fmt: skip
    if entry.kind is EntryKind.OBSERVATION:
        facts = list(_observed(entry, basis, origin.as_of))
    elif entry.kind in (EntryKind.DRUG, EntryKind.PROCEDURE):
        facts = list(_given(entry, basis, origin.as_of))
    elif entry.kind is EntryKind.ALLERGY:
        facts = list(_allergies(entry, basis, origin.as_of))
    else:
        facts = list(_diagnosed(entry, basis, origin.as_of))
    return Findings(facts, list(_passages(entry, facts, basis)))


def _label(entry: Entry) -> str:
    if entry.text.strip():
        return without_tags(entry.text)
    if entry.kind is EntryKind.OBSERVATION and (known := by_loinc(_loinc(entry))):
        return known.name
    concept = _concept(entry)
    return vocabulary().name(concept) if concept else f"code {entry.codes[0].code}"


def _wording(entry: Entry) -> str:
    detail = without_tags(entry.detail)
    if entry.kind is not EntryKind.OBSERVATION:
        joint = " " if entry.kind is EntryKind.DRUG else ", "
        return joint.join(filter(None, (_label(entry), detail)))
    result = detail
    if entry.value is not None:
        unit = "" if entry.unit.startswith("{") or entry.unit == "1" else entry.unit
        result = f"{detail}{entry.value:.6g} {unit}".strip()
        if entry.low is not None and entry.high is not None:
            result += f" (ref {entry.low:g}-{entry.high:g})"
    if wording := observation_wording(code.code for code in entry.codes):
        repeats = wording.startswith("Stage") and "stage" in result.lower()
        return result if repeats else wording.format(result)
    return f"{_label(entry)}: {result}" if result else _label(entry)


def _concept(entry: Entry) -> str | None:
    return next(filter(None, (vocabulary().from_code(c.system, c.code) for c in entry.codes)), None)


def _loinc(entry: Entry) -> str:
    return next((c.code for c in entry.codes if "loinc" in c.system.lower() or not c.system), "")


@lru_cache(maxsize=4096)
def _worded(text: str, section: Section, as_of: date) -> tuple[Fact, ...]:
    """Labels recur, within a record and across an export."""
    return tuple(read_note(text, text, Origin(as_of, section=section)).facts)


def _placed(fact: Fact, basis: Basis) -> Fact:
    return replace(fact, **{**basis, "context": fact.context})


def _diagnosed(entry: Entry, basis: Basis, as_of: date) -> Iterator[Fact]:
    text = _label(entry) if entry.kind is EntryKind.FAMILY else _wording(entry)
    worded = [_placed(fact, basis) for fact in _worded(text, basis["section"], as_of)]
    conditions = [fact for fact in worded if isinstance(fact, Condition)]
    named = vocabulary().lookup(_label(entry))
    for concept in dict.fromkeys(filter(None, (named, _concept(entry)))):
        kind = vocabulary().kind(concept)
        if kind not in (Kind.DRUG, Kind.PROCEDURE, Kind.GENE) and not any(
            vocabulary().is_a(c.concept, concept) for c in conditions
        ):
            # It replaces the vaguer words of its label, and keeps what they said of it.
            vaguer = [c for c in conditions if vocabulary().is_a(concept, c.concept)]
            like = next(iter(vaguer or conditions), None) or Condition(concept="", name="", **basis)
            context = like.context if vaguer else Context(other_person=like.context.other_person)
            coded = replace(
                like, concept=concept, name=vocabulary().name(concept), kind=kind, context=context
            )
            conditions = [coded, *(c for c in conditions if c not in vaguer)]
    if entry.state is State.ABSENT:
        conditions = conditions[:1]  # What is ruled out is the whole, not each word of its name.
    yield from (_in_state(condition, entry, as_of) for condition in conditions)
    if entry.kind is EntryKind.CONDITION and entry.state not in (State.ABSENT, State.SUSPECTED):
        for fact in worded:
            if isinstance(fact, Status) and _is_over(entry, as_of) and fact.use is Use.CURRENT:
                yield from [replace(fact, use=Use.PRIOR)] * (fact.topic != "pregnancy")
            elif isinstance(fact, Staging):
                yield replace(
                    fact,
                    disease=conditions[0].concept if conditions else "",
                    began=None,
                    ended=None,
                    context=Context(past=_is_over(entry, as_of)),
                )
            elif isinstance(fact, Treatment):
                yield replace(
                    fact,
                    use=Use.PRIOR
                    if fact.kind is Kind.PROCEDURE and fact.use is Use.PRIOR
                    else Use.MENTIONED,
                    began=None,
                    ended=None,
                )
            elif not isinstance(fact, Condition | Measurement) or (
                isinstance(fact, Measurement)
                and not fact.amount.unit
                and fact.amount.value is not None
            ):
                yield fact


def _is_over(entry: Entry, as_of: date) -> bool:
    if entry.ended:
        return entry.ended.latest < as_of and entry.state is not State.ACTIVE
    return entry.state in (State.REMISSION, State.RESOLVED)


def _in_state(condition: Condition, entry: Entry, as_of: date) -> Condition:
    is_over = _is_over(entry, as_of)
    activity = _ACTIVITIES.get(entry.state, Activity.RESOLVED if is_over else None)
    if activity is Activity.ACTIVE or activity is None:
        activity = condition.activity or (None if condition.context.past else activity)
    context = replace(
        condition.context,
        negated=condition.context.negated or entry.state is State.ABSENT,
        uncertain=condition.context.uncertain or entry.state is State.SUSPECTED,
        other_person=condition.context.other_person or entry.kind is EntryKind.FAMILY,
        past=condition.context.past or is_over,
    )
    return replace(condition, context=context, activity=None if context.negated else activity)


def _given(entry: Entry, basis: Basis, as_of: date) -> Iterator[Fact]:
    worded = _worded(_wording(entry), basis["section"], as_of)
    given = [fact for fact in worded if isinstance(fact, Treatment) and not fact.regimen]
    concept = _concept(entry)
    if not given and concept and vocabulary().kind(concept) in (Kind.DRUG, Kind.PROCEDURE):
        given = [
            Treatment(
                concept=concept,
                name=vocabulary().name(concept),
                kind=vocabulary().kind(concept),
                **basis,
            )
        ]
    use = _use(entry, as_of)
    for treatment in given:
        dose = treatment.dose
        if entry.detail or _STRENGTH.search(entry.text):  # A tablet's strength is not the dose.
            dosed = _worded(f"{treatment.name} {entry.detail}", Section.MEDICATIONS, as_of)
            dose = next((fact.dose for fact in dosed if isinstance(fact, Treatment)), None)
        context = Context(past=use is Use.PRIOR, negated=use is Use.NOT_NOW)
        yield from with_components(
            replace(treatment, **{**basis, "context": context}, use=use, dose=dose)
        )
    if use in (Use.CURRENT, Use.PRIOR):
        yield from (
            _placed(f, basis) for f in worded if isinstance(f, Status) and f.topic == "sterility"
        )


def _use(entry: Entry, as_of: date) -> Use:
    if entry.began and entry.began.earliest > as_of:
        return Use.PLANNED
    if entry.state in _USES:
        return _USES[entry.state]
    if entry.ended:
        return (
            Use.PRIOR
            if entry.ended.latest < as_of or entry.kind is EntryKind.PROCEDURE
            else Use.CURRENT
        )
    return Use.CURRENT if entry.kind is EntryKind.DRUG or entry.state is State.ACTIVE else Use.PRIOR


def _allergies(entry: Entry, basis: Basis, as_of: date) -> Iterator[Fact]:
    label = _label(entry)
    worded = _worded(label, Section.ALLERGIES, as_of)
    context = Context(
        negated=entry.state is State.ABSENT,
        past=_is_over(entry, as_of),
        uncertain=entry.state is State.SUSPECTED,
    )
    found = [fact for fact in worded if isinstance(fact, Allergy | Blanket)]
    for fact in found or [Allergy(concept=_concept(entry) or "", name=label, **basis)]:
        yield replace(
            _placed(fact, basis), context=fact.context if fact.context.negated else context
        )


def _observed(entry: Entry, basis: Basis, as_of: date) -> Iterator[Fact]:
    loinc, label = _loinc(entry), _label(entry)
    is_measure = by_loinc(loinc) is not None
    if not is_measure:
        wording = (
            _LABEL_NOISE.sub("", label) + _wording(entry).removeprefix(label)
            if _wording(entry).startswith(label)
            else _wording(entry)
        )
        facts = [
            fact for fact in _worded(wording, Section.RESULTS, as_of) if _is_result(fact, entry)
        ]
        yield from (_placed(fact, basis) for fact in facts)
        if facts:
            return
    value = (
        entry.detail
        if entry.value is None
        else f"{entry.detail}{entry.value}"
        if entry.detail
        else entry.value
    )
    if value != "" and (
        reading := reading_of(label, value, entry.unit, loinc, entry.low, entry.high)
    ):
        yield Measurement(measure=reading[0], amount=reading[1], normal=reading[2], **basis)


def _is_result(fact: Fact, entry: Entry) -> bool:
    """A questionnaire's wording names many things that the patient does not have."""
    if isinstance(fact, Condition | Treatment | Allergy | Blanket):
        return (
            entry.value is None
            and entry.detail.lower() in _YES_OR_NO
            and (bool(entry.detail) or not _loinc(entry))
        )
    if isinstance(fact, Status):
        return (
            entry.value is None
            and len(entry.text) < 60
            and (bool(entry.detail) or not _loinc(entry))
        )
    return isinstance(fact, MarkerResult | Staging | TherapyLines) and (
        entry.value is not None or bool(entry.detail) or not _loinc(entry)
    )


def _passages(entry: Entry, facts: list[Fact], basis: Basis) -> Iterator[Passage]:
    """Problems, markers, stage and telling treatments. The names of lab tests are no topics."""
    start, end, section = basis["start"], basis["end"], basis["section"]
    if entry.kind is EntryKind.CONDITION:
        first = next((fact for fact in facts if isinstance(fact, Condition)), None)
        context = first.context if first else None
        if context and not (context.negated or context.other_person or context.hypothetical):
            section = Section.HISTORY if context.past else section
            yield Passage(_wording(entry), start, end, section, context.past, context.uncertain)
        elif (
            not facts
            and "(finding)" not in entry.text
            and "(situation)" not in entry.text
            and entry.text
            and entry.state in (State.ACTIVE, State.UNSTATED)
            and not entry.ended
        ):
            yield Passage(_wording(entry), start, end, section)
        return
    for fact in facts:
        if (isinstance(fact, MarkerResult) and fact.marker.state == "positive") or (
            isinstance(fact, Staging) and fact.stage.present
        ):
            yield Passage(_wording(entry), start, end, section)
            return
        if isinstance(fact, Treatment) and (
            fact.use is Use.CURRENT or (fact.use is Use.PRIOR and is_anticancer(fact.concept))
        ):
            yield Passage(fact.name, start, end, section, fact.use is Use.PRIOR)
