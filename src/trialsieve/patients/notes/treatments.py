"""Drugs and procedures: whether they are taken, were, will be or never were; and allergies."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.quantities import Quantity
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.patients.facts import Allergy, Blanket, Response, Scope, Section, Treatment, Use
from trialsieve.patients.notes.conditions import follows_other
from trialsieve.patients.notes.cues import Cue
from trialsieve.patients.notes.events import Event, is_anticancer
from trialsieve.patients.notes.note import Note, When, starting_in

# These govern only what directly follows them; the other cues run on through a list.
_NEAR_CUES = frozenset(
    "on post after following had now past current active off pre before prior used given add order needs start".split()
)
_LIST_WORDS = frozenset(
    ", and or / + plus also the a an ( ) - daily twice once mg bid weekly".split()
)
_CARRIED_MANNERS = frozenset(["adjuvant", "neoadjuvant", "palliative"])


def read_treatments(
    note: Note, events: Sequence[Event], doses: Sequence[Quantity]
) -> Iterator[Treatment | Allergy | Blanket]:
    previous: tuple[Event, Use] | None = None
    for index, event in enumerate(events):
        if not event.is_treatment:
            continue
        if _is_allergy(note, event):
            yield from (_allergy(note, m) for m in event.mentions if m.kind is Kind.DRUG)
            continue
        later = (other.first for other in events[index + 1 : index + 6] if other.is_treatment)
        ceiling = min(next(later, len(note.words)), note.clause(event.last - 1)[1])
        floor = max(previous[0].last if previous else 0, note.clause(event.first)[0])
        response = _response(note, event, floor, ceiling)
        use = _use(note, event, floor, ceiling, previous, response)
        previous = event, use
        when = _when(event.when, use)
        lines = note.cues.within("line", max(floor, event.first - 8), event.first) or [
            cue
            for cue in note.cues.within("line", event.last, min(ceiling, event.last + 3))
            if note.word(cue.first - 1) in ("as", "(", "in")
        ]
        for mention, until in zip(
            event.mentions, [*(m.first for m in event.mentions[1:]), ceiling], strict=True
        ):
            if use in (Use.NEVER, Use.NOT_NOW) and follows_other(note, mention.first):
                scope = (
                    Scope.TREATMENT
                    if use is Use.NEVER or is_anticancer(mention.concept)
                    else Scope.MEDICATIONS
                )
                yield Blanket(scope=scope, concept=mention.concept, **note.basis(mention))
                continue
            context = note.context(mention)
            if use in (Use.CURRENT, Use.PRIOR):
                context = replace(
                    context, negated=False, hypothetical=False, planned=False, past=use is Use.PRIOR
                )
            yield from with_components(
                Treatment(
                    concept=mention.concept,
                    name=vocabulary().name(mention.concept),
                    kind=mention.kind,
                    use=use,
                    dose=_dose(note, mention, until, doses),
                    response=response,
                    line=int(lines[-1].value) if lines else None,
                    qualifiers=_manner(note, event, mention, until),
                    **note.basis(mention, when, context),
                )
            )


def with_components(treatment: Treatment) -> Iterator[Treatment]:
    yield treatment
    if treatment.use in (Use.NEVER, Use.NOT_NOW):  # Never having had FOLFOX is not never 5-FU.
        return
    for drug in vocabulary().components(treatment.concept):
        name = vocabulary().name(drug)
        yield replace(
            treatment,
            concept=drug,
            name=name,
            regimen=treatment.concept,
            dose=None,
            kind=vocabulary().kind(drug),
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


def _allergy(note: Note, mention: Mention) -> Allergy:
    name = vocabulary().name(mention.concept)
    return Allergy(concept=mention.concept, name=name, **note.basis(mention))


def _response(note: Note, event: Event, floor: int, ceiling: int) -> Response | None:
    before = [
        cue
        for cue in note.cues.within("response", max(floor, event.first - 7), event.first)
        if note.word(cue.last) in ("to", "on", "of", "after", "despite") or cue.last == event.first
    ]
    after = [
        cue
        for cue in note.cues.within("response", event.last, ceiling)
        if note.word(cue.last) not in ("to", "on") or ceiling - cue.last > 3
        if not {"no", "without"} & {note.word(cue.first - 1), note.word(cue.first - 2)}
        if note.words[cue.first] not in ("despite", "failure", "refractory", "resistant")
        or not note.word(cue.last).isalpha()
        if note.words[cue.first] != "failure"
        or note.word(cue.first - 1) in ("treatment", "with", "for", ",", "(")
        if note.words[cue.first] != "pd" or note.word(cue.last) != "-"
    ]
    cues = before[-1:] or after[-1:]
    return Response(cues[0].value) if cues else None


def _use(
    note: Note,
    event: Event,
    floor: int,
    ceiling: int,
    previous: tuple[Event, Use] | None,
    response: Response | None,
) -> Use:
    context, when = note.context(event), event.when
    if context.other_person:
        return Use.MENTIONED
    leading = _leading_cue(note, event, floor)
    trailing = _trailing_cue(note, event, ceiling)
    said = leading.value if leading else ""
    then = trailing.value if trailing else ""
    if note.cues.at("naive", event.last + (note.word(event.last) == "-")):
        return Use.NEVER
    if context.negated:
        if leading and (
            note.words[leading.first : leading.first + 2] == ["no", "longer"]
            or (said == "prior" and note.words[leading.first] in _ENDING)
        ):
            return Use.PRIOR
        if response and note.cues.within("response", max(floor, event.first - 5), event.first):
            return Use.PRIOR
        if not (then == "prior" and trailing and note.words[trailing.first] in _ENDING):
            return _denied(note, event, said, then)
    if "mentioned" in (said, then) or context.uncertain:
        return Use.MENTIONED
    anchor = note.origin.anchor
    if when.began and when.began.earliest > anchor:
        return Use.PLANNED
    dated_past = when.ended is not None and when.ended.earliest <= anchor
    if "planned" in (said, then) and not (
        dated_past and when.ended and when.ended.latest < anchor and then != "planned"
    ):
        return Use.PLANNED
    lasts = event.mentions[0].kind is Kind.DRUG or bool(
        note.cues.within("lasting", event.first - 1, event.last)
    )
    if then == "prior" and not (said == "current" and _is_last_dose(note, trailing)):
        return Use.PRIOR
    if when.ended and when.ended.earliest > anchor:
        return Use.CURRENT
    if then == "current" or (when.ongoing and said != "prior"):
        return Use.CURRENT
    if said == "current" and not (
        dated_past and when.began != when.ended and not _is_last_dose(note, trailing)
    ):
        over = response is Response.FAILED and is_anticancer(event.mentions[0].concept)
        ongoing = lasts or (
            leading is not None
            and note.words[leading.first] in ("undergoing", "receiving", "currently")
        )
        return Use.CURRENT if ongoing and not over else Use.PRIOR
    if (
        said == "started"
        and lasts
        and not response
        and (not dated_past or when.began == when.ended)
    ):
        return Use.CURRENT
    if said == "prior" or dated_past or response:
        return Use.PRIOR
    if not said and previous and _continues_list(note, previous[0], event):
        return previous[1]
    if context.hypothetical:
        return Use.PLANNED if context.planned else Use.MENTIONED
    if context.ended:
        return Use.PRIOR
    return _by_default(note, event, lasts=lasts)


_ENDING = frozenset("stopped discontinued off held completed finished ceased withdrawn".split())


def _is_last_dose(note: Note, cue: Cue | None) -> bool:
    return cue is not None and note.words[cue.first] == "last"


def _by_default(note: Note, event: Event, *, lasts: bool) -> Use:
    section = note.sections[event.first]
    if section is Section.MEDICATIONS:
        return Use.CURRENT
    if section is Section.PLAN:
        return Use.PLANNED
    if not lasts or section is Section.PROCEDURES:
        return Use.PRIOR
    if note.context(event).past and section is not Section.HISTORY:
        return Use.PRIOR
    first = event.mentions[0]
    in_courses = (
        is_anticancer(first.concept)
        or first.concept
        and vocabulary().name(first.concept).lower().endswith("vaccine")
    )
    return (
        Use.PRIOR
        if in_courses and "maintenance" not in _manner(note, event, first, event.last + 3)
        else Use.CURRENT
    )


def _denied(note: Note, event: Event, said: str, then: str) -> Use:
    opens, closes = note.clause(event.first)
    if said == "mentioned" or then == "mentioned":
        return Use.MENTIONED
    ever = note.cues.within("ever", opens, closes)
    lately = note.cues.within("lately", opens, min(closes, event.last + 4))
    if "planned" in (said, then) and not ever:
        return Use.MENTIONED
    limited = event.when.began or event.when.duration or _has_time_limit(note, event.last, closes)
    if "never" in note.words[opens : event.first] or note.context(event).cue == "never":
        return Use.NEVER
    if lately or limited or (said == "current" and not ever):
        return Use.NOT_NOW
    return Use.NEVER if ever or event.mentions[0].kind is Kind.PROCEDURE else Use.NOT_NOW


def _has_time_limit(note: Note, first: int, last: int) -> bool:
    return any(
        word.rstrip("s") in ("day", "week", "month", "year") for word in note.words[first:last]
    )


def _leading_cue(note: Note, event: Event, floor: int) -> Cue | None:
    cues = [
        cue
        for cue in note.cues.within("use", floor, event.first)
        if cue.last <= event.first and _reaches(note, cue, event)
    ]
    if not cues:
        return None
    # In "plan to start on", "declined to take" and "was previously taking", the outer cue decides.
    nearest = cues[-1]
    for outer in reversed(cues[:-1]):
        if (
            nearest.first - outer.last > 2
            or "," in note.words[outer.last : nearest.first]
            or "and" in note.words[outer.last : nearest.first]
        ):
            break
        if (
            outer.value == "mentioned"
            or (
                outer.value == "planned"
                and note.words[nearest.first]
                not in (
                    "continue",
                    "increase",
                    "decrease",
                    "reduce",
                    "stop",
                    "discontinue",
                    "hold",
                    "refill",
                )
            )
            or (
                outer.value in ("prior", "started")
                and note.words[nearest.first] in ("on", "taking", "using")
            )
            or (outer.value == "current" and nearest.value == "treated")
        ):
            nearest = outer
    return nearest


def _reaches(note: Note, cue: Cue, event: Event) -> bool:
    gap = note.words[cue.last : event.first]
    if cue.last - cue.first == 1 and note.words[cue.first] in _NEAR_CUES:
        return (
            len(gap) <= 3
            and "," not in gap
            and not (gap and gap[0][0].isdigit() and cue.value == "current" and "mg" not in gap)
        )
    return len(gap) <= 9 and ("," not in gap or cue.value != "prior")


def _trailing_cue(note: Note, event: Event, ceiling: int) -> Cue | None:
    cues = [
        cue
        for cue in note.cues.within("then", event.last, min(ceiling, event.last + 18))
        # Where another treatment follows at once, the cue is about that one.
        if cue.last + 1 < ceiling
        or ceiling == note.clause(event.first)[1]
        or note.word(cue.last) == ","
        if cue.value == "prior"
        or (cue.first - event.last <= 6 and "," not in note.words[event.last : cue.first - 1])
        if note.word(cue.first - 1) not in ("no", "not", "change", "none")
        or note.context(event).negated
    ]
    return cues[-1] if cues else None


def _continues_list(note: Note, previous: Event, event: Event) -> bool:
    """ "Takes aspirin 81 mg, metformin and ramipril"; "s/p lumpectomy, radiotherapy"."""
    if previous.last < note.clause(event.first)[0] or previous.when.ended:
        return False
    gap = note.words[previous.last : event.first]
    same_kind = previous.mentions[0].kind is event.mentions[0].kind
    plain = sum(word.isalpha() and word not in _LIST_WORDS for word in gap) <= 2
    return (
        plain
        and (same_kind or is_anticancer(event.mentions[0].concept))
        and note.context(previous).negated == note.context(event).negated
    )


def _when(when: When, use: Use) -> When:
    if use is Use.CURRENT and when.began == when.ended:
        return When(when.began, None, when.duration)
    if use is Use.PRIOR and when.duration and when.ended is None:
        return When(duration=when.duration)  # "Took it for six weeks" does not say when.
    return when


def _dose(note: Note, mention: Mention, until: int, doses: Sequence[Quantity]) -> Amount | None:
    after = starting_in(doses, mention.last, min(until, mention.last + 6))
    if after and "," not in note.words[mention.last + 1 : after[0].first]:
        return after[0].amount
    before = starting_in(doses, max(0, mention.first - 8), mention.first)
    if before and note.words[before[-1].last : mention.first] in ([], ["of"]):
        return before[-1].amount
    return None


def _manner(note: Note, event: Event, mention: Mention, until: int) -> tuple[str, ...]:
    opens, closes = note.phrase(mention)
    near = note.cues.within(
        "manner", max(opens, mention.first - 2), min(closes, until, mention.last + 8)
    )
    own = [cue for cue in near if cue.first < mention.last or cue.last < until or until >= closes]
    carried = [
        cue
        for cue in note.cues.within("manner", note.clause(event.first)[0], mention.first)
        if cue.value in _CARRIED_MANNERS
        or (cue.value == "maintenance" and event.first - cue.last <= 2)
    ]
    return tuple(dict.fromkeys(cue.value for cue in [*carried[-1:], *own]))
