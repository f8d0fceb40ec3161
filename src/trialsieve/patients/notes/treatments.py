"""Drugs and procedures: whether they are taken, were, will be or never were; and allergies."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.context import Context
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.quantities import Quantity
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.patients.facts import Allergy, Blanket, Scope, Section, Treatment, Use
from trialsieve.patients.notes.conditions import follows_other
from trialsieve.patients.notes.cues import word_set
from trialsieve.patients.notes.events import Event
from trialsieve.patients.notes.note import Note, Span, When, starting_in
from trialsieve.patients.notes.usage import Usage

_LIST_ITEM = re.compile(r"(?m)(?:^|,)[ *•-]{0,4}([A-Za-z]{3,20}(?: [a-z]{3,20})?)(?=,|\.| \(| *$)")
_CHANGES = word_set(
    "from tapered weaned reduced decreased lowered increased raised changed down up"
)
_CARRIED_MANNERS = frozenset(["adjuvant", "neoadjuvant", "palliative"])


def read_treatments(
    note: Note, events: Sequence[Event], doses: Sequence[Quantity], *, untreated: bool
) -> Iterator[Treatment | Allergy | Blanket]:
    events = [event for event in events if event.is_treatment]
    previous: tuple[Event, Use] | None = None
    for event, following in zip_longest(events, events[1:]):
        if _is_allergy(note, event):
            yield from (_allergy(note, m) for m in _allergens(note, event))
            continue
        floor = max(previous[0].last if previous else 0, note.clause(event.first)[0])
        ceiling = min(
            following.first if following else len(note.words), note.clause(event.last - 1)[1]
        )
        usage = Usage(note, event, floor, ceiling)
        use = usage.use(previous, untreated=untreated)
        previous = event, use
        limits = [*(mention.first for mention in event.mentions[1:]), ceiling]
        for mention, until in zip(event.mentions, limits, strict=True):
            if blanket := _blanket(note, mention, use):
                yield blanket
                continue
            context = note.context(mention)
            if use in (Use.CURRENT, Use.PRIOR):
                context = Context(past=use is Use.PRIOR)
            yield from with_components(
                Treatment(
                    concept=mention.concept,
                    name=vocabulary().name(mention.concept),
                    kind=mention.kind,
                    use=use,
                    dose=_dose(note, mention, until, doses),
                    response=usage.response,
                    line=_line(note, event, floor, ceiling),
                    qualifiers=_manner(note, event, mention, until),
                    **note.basis(mention, _when(event.when, use), context),
                )
            )


def _blanket(note: Note, mention: Mention, use: Use) -> Blanket | None:
    """ "No other chemotherapy" and "her only anticoagulant" close a class."""
    is_denied = use in (Use.NEVER, Use.NOT_NOW)
    owner, word = note.word(mention.first - 2), note.word(mention.first - 1)
    is_only = word == "only" and owner in ("his", "her", "the")
    if not (follows_other(note, mention.first) if is_denied else is_only):
        return None
    if mention.kind is Kind.PROCEDURE:
        scope = Scope.PROCEDURES
    else:
        scope = Scope.TREATMENT if use in (Use.NEVER, Use.PRIOR) else Scope.MEDICATIONS
    return Blanket(scope=scope, concept=mention.concept, **note.basis(mention))


def _line(note: Note, event: Event, floor: int, ceiling: int) -> int | None:
    before = note.cues.within("line", max(floor, event.first - 8), event.first)
    after = note.cues.within("line", event.last, min(ceiling, event.last + 3))
    cues = before or [cue for cue in after if note.word(cue.first - 1) in ("as", "(", "in")]
    return int(cues[-1].value) if cues else None


def with_components(treatment: Treatment) -> Iterator[Treatment]:
    yield treatment
    if treatment.use in (Use.NEVER, Use.NOT_NOW):  # Never having had FOLFOX is not never 5-FU.
        return
    for drug in vocabulary().components(treatment.concept):
        part = replace(treatment, regimen=treatment.concept, dose=None)
        yield replace(
            part, concept=drug, name=vocabulary().name(drug), kind=vocabulary().kind(drug)
        )


def _is_allergy(note: Note, event: Event) -> bool:
    if all(mention.kind is not Kind.DRUG for mention in event.mentions):
        return False
    opens = note.clause(event.first)[0]
    uses = note.cues.within("use", opens, event.first)
    if note.sections[event.first] is Section.ALLERGIES:
        return not (uses and note.words[uses[-1].first] in ("takes", "taking", "on", "tolerated"))
    for cue in note.cues.within("allergy", max(opens, event.first - 10), event.first):
        if cue.value == "before" and not (uses and uses[-1].first >= cue.last):
            return True
    after = note.cues.at("allergy", event.last + (note.word(event.last) in ("-", "(")))
    return after is not None and after.value == "after"


def _allergens(note: Note, event: Event) -> Iterator[Mention]:
    """ "Sulfonamide antibiotics" are not all antibiotics."""
    ends = {mention.last for mention in event.mentions}
    for mention in event.mentions:
        is_narrowed = mention.first in ends and note.words[mention.first].startswith("anti")
        if mention.kind is Kind.DRUG and not is_narrowed:
            yield mention


def read_unlisted_allergies(note: Note) -> Iterator[Allergy]:
    """The items of an allergy list that the vocabulary lacks: "Allergies: shellfish, tape"."""
    for part in (part for part in note.parts if part.section is Section.ALLERGIES):
        body = note.tokens.text[part.body : part.end]
        for item in _LIST_ITEM.finditer(body):
            first, last = (note.token_at(part.body + offset) for offset in item.span(1))
            is_answer = note.cues.at("answer", first) or note.cues.at("blanket", first)
            span = Span(first, last)
            if not (is_answer or any(note.named[first:last])) and note.context(span).affirmed:
                yield Allergy(concept="", name=item[1], **note.basis(span))


def _allergy(note: Note, mention: Mention) -> Allergy:
    name = vocabulary().name(mention.concept)
    context = note.context(mention)
    cues = note.cues.within("allergy", note.clause(mention.first)[0], mention.first)
    if cues and cues[-1].value == "before" and note.context(cues[-1]).negated:
        is_exception = note.cues.within("turn", cues[-1].last, mention.first)
        context = context if is_exception else note.context(cues[-1])  # "Not allergic to aspirin"
    return Allergy(concept=mention.concept, name=name, **note.basis(mention, None, context))


def _when(when: When, use: Use) -> When:
    if use is Use.CURRENT and when.began == when.ended:
        return When(when.began, None, when.duration)
    if use is Use.PRIOR and when.duration and when.ended is None:
        return When(duration=when.duration)  # "Took it for six weeks" does not say when.
    return when


def _dose(note: Note, mention: Mention, until: int, doses: Sequence[Quantity]) -> Amount | None:
    for dose in reversed(starting_in(doses, mention.last, min(until, mention.last + 16))):
        if _is_new_dose(note, mention, dose):
            return dose.amount
    after = starting_in(doses, mention.last, min(until, mention.last + 6))
    if after and "," not in note.words[mention.last + 1 : after[0].first]:
        return after[0].amount
    before = starting_in(doses, max(0, mention.first - 8), mention.first)
    if before and note.words[before[-1].last : mention.first] in ([], ["of"]):
        return before[-1].amount
    return None


def _is_new_dose(note: Note, mention: Mention, dose: Quantity) -> bool:
    """The second in "tapered from 8 mg to 2 mg", unless the change is still to come."""
    gap = note.words[mention.last : dose.first]
    is_changed = gap[-1:] == ["to"] and not _CHANGES.isdisjoint(gap)
    return is_changed and {"will", "be", "plan", "if"}.isdisjoint(gap)


def _manner(note: Note, event: Event, mention: Mention, until: int) -> tuple[str, ...]:
    opens, closes = note.phrase(mention)
    near = note.cues.within(
        "manner", max(opens, mention.first - 2), min(closes, until, mention.last + 8)
    )
    own = [cue for cue in near if cue.first < mention.last or cue.last < until or until >= closes]
    own = [cue for cue in own if cue.value != "stable" or mention.kind is Kind.DRUG]
    carried = [
        cue
        for cue in note.cues.within("manner", note.clause(event.first)[0], mention.first)
        if cue.value in _CARRIED_MANNERS
        or (cue.value == "maintenance" and event.first - cue.last <= 2)
    ]
    return tuple(dict.fromkeys(cue.value for cue in [*carried[-1:], *own]))
