"""Diseases and findings, with their severity, activity and onset."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.patients.facts import Activity, Blanket, Condition, Scope, Section, Severity
from trialsieve.patients.notes.cues import Cue, Role, word_set
from trialsieve.patients.notes.events import Event
from trialsieve.patients.notes.note import Note, When, concept_named, is_a, starting_in

SITELESS = ("tumor", "cancer", "carcinoma", "adenocarcinoma", "squamous cell carcinoma")
_SPREAD = word_set("metastatic metastasis metastases secondary origin primary")
_BREAKS = word_set(", and or with but ; : ( ) who due from on for")
_LINKS = word_set(
    ", ( : - is are was were has have been now in which that currently remains remain fully "
    "completely complete partial clinically very well and since still"
)
_AFTER_MODIFIER = word_set("on with by since for in and at after off without under")
_DENIALS = word_set("not never no without partially")
_ENDS = word_set("resolved cured healed")
_ENDS_ALONE = word_set("cleared recovered eradicated settled")  # Not "cleared for surgery".
_REPAIRS = word_set("repair stripping")
_STATES = word_set("is are remains remain")
_OVER = (Activity.RESOLVED, Activity.REMISSION)
_ONLY_BEFORE = word_set("new acute current presents presenting admitted being remote")


def read_conditions(note: Note, events: Sequence[Event]) -> Iterator[Condition | Blanket]:
    mentions = [mention for event in events for mention in event.mentions]
    conditions = [m for event in events if not event.is_treatment for m in event.mentions]
    for event in events:
        for mention in () if event.is_treatment else event.mentions:
            yield _blanket(note, mention) or _condition(note, mention, event, mentions, conditions)


def read_denied_systems(note: Note) -> Iterator[Condition]:
    """ "No cardiac, neurologic or bleeding history" denies each system's diseases."""
    for system in note.cues.all("system"):
        if note.named[system.first] or not note.context(system).negated:
            continue
        heads = note.cues.within(
            "trouble", system.last, min(system.last + 10, note.clause(system.first)[1])
        )
        listed = note.word(system.last) in (",", "or", "/", "and")
        concept = concept_named(system.value)
        if concept and heads and (listed or heads[0].first == system.last):
            yield Condition(concept=concept, name=vocabulary().name(concept), **note.basis(system))


def read_absences(note: Note) -> Iterator[Condition]:
    """ "Afebrile" denies fever."""
    for cue in note.cues.all("absence"):
        context = note.context(cue)
        if context.affirmed and (concept := concept_named(cue.value)):
            basis = note.basis(cue, None, replace(context, negated=True))
            yield Condition(
                concept=concept, name=vocabulary().name(concept), kind=Kind.FINDING, **basis
            )


def follows_other(note: Note, first: int) -> bool:
    """ "No other cancers", "no other significant heart disease"."""
    others = note.cues.within("other", max(0, first - 3), first)
    return bool(others) and _BREAKS.isdisjoint(note.words[others[-1].last : first])


def _blanket(note: Note, mention: Mention) -> Blanket | None:
    context = note.context(mention)
    if not context.negated or context.other_person:
        return None
    is_second_cancer = note.cues.at("other", mention.first) and is_a(mention.concept, "tumor")
    if not (is_second_cancer or follows_other(note, mention.first)):
        return None
    concept = (is_second_cancer and concept_named("cancer")) or mention.concept
    return Blanket(scope=Scope.CONDITIONS, concept=concept, **note.basis(mention))


def _condition(
    note: Note, mention: Mention, event: Event, mentions: list[Mention], conditions: list[Mention]
) -> Condition:
    context, when = note.context(mention), event.when
    opens, closes = note.clause(mention.first)
    before = starting_in(mentions, opens, mention.first)
    floor = max(opens, mention.first - 5, before[-1].last if before else 0)
    ceiling, horizon = (
        next((other.first for other in starting_in(others, mention.last, closes)), closes)
        for others in (mentions, conditions)
    )

    def modifiers(role: Role) -> list[Cue]:
        if not note.cues.within(role, floor, max(ceiling, mention.last)):
            return []
        return _leading(note, role, floor, mention) + _trailing(note, role, mention, ceiling)

    severity = next((Severity(cue.value) for cue in modifiers("severity")), None)
    activity = _activity(note, mention, modifiers("activity"), horizon)
    if context.negated and activity in _OVER:
        activity = None
    if (
        (context.ended or _is_over(note, mention, when))
        and activity is None
        and not context.negated
    ):
        activity = Activity.RESOLVED
    if activity in _OVER:
        context = replace(context, past=True)
    elif activity or when.ongoing:
        context = replace(context, past=context.past and context.negated)
    elif event.bygone and when.began is None and context.affirmed and not _is_tumour(mention):
        context = replace(context, past=True)
    if note.sections[mention.first] is Section.ALLERGIES and mention.kind is Kind.FINDING:
        context = replace(context, past=True)  # The rash that a drug once caused.
    return Condition(
        concept=mention.concept,
        name=vocabulary().name(mention.concept),
        kind=mention.kind,
        severity=severity,
        activity=activity,
        qualifiers=tuple(dict.fromkeys(cue.value for cue in modifiers("quality"))),
        **note.basis(mention, when, context),
    )


def _is_tumour(mention: Mention) -> bool:
    return is_a(mention.concept, "tumor") or is_a(mention.concept, "metastasis")


def with_non(note: Note, mention: Mention) -> Mention:
    """ "Non-febrile seizures" are still seizures, though the longest name is the denied one."""
    first = mention.first - 1 - (note.word(mention.first - 1) == "-")
    if (
        note.word(first) != "non"
        or mention.last - mention.first < 2
        or note.contexts[first].negated
    ):
        return mention
    starts, words = note.tokens.starts, vocabulary()
    head = words.lookup(note.tokens.text[starts[mention.first + 1] : mention.end])
    if head is None or not words.is_a(mention.concept, head):
        return mention
    return replace(mention, concept=head, kind=words.kind(head), first=first, start=starts[first])


def with_sites(note: Note, mentions: list[Mention]) -> list[Mention]:
    """ "RUL mass; biopsy: adenocarcinoma" is of the lung, if the note has no other tumour."""
    if not note.cues.all("site"):
        return mentions
    siteless = {concept_named(name) for name in SITELESS}
    tumours = (m for m in mentions if is_a(m.concept, "tumor") and not note.context(m).negated)
    if any(m.concept not in siteless and not note.context(m).other_person for m in tumours):
        return mentions

    def sited(mention: Mention) -> Mention:
        first, last = note.clause(mention.first)
        cues = note.cues.within("site", first - 12, last) if mention.concept in siteless else []
        organs = {cue.value for cue in cues if note.context(cue).affirmed}
        if len(organs) != 1 or not _SPREAD.isdisjoint(note.words[first:last]):
            return mention
        concept = concept_named(f"{organs.pop()} {vocabulary().name(mention.concept)}")
        return replace(mention, concept=concept or mention.concept)

    return list(map(sited, mentions))


def _is_over(note: Note, mention: Mention, when: When) -> bool:
    """ "Two pregnancies", "her last pregnancy", "hernia repair in 2011"."""
    words = note.words[mention.first : mention.last]
    if words == ["pregnancy"]:
        return note.word(mention.first - 1) in ("last", "previous", "prior")
    if note.word(mention.last) in _REPAIRS:
        is_dated = when.began is not None and when.began.latest.year < note.origin.anchor.year - 1
        return is_dated or note.word(mention.first - 1) in ("p", "post", "prior", "previous")
    return words == ["pregnancies"]


def _activity(note: Note, mention: Mention, cues: list[Cue], ceiling: int) -> Activity | None:
    """The last word on it, but "active" yields to anything more telling."""
    stated = [
        Activity(cue.value)
        for cue in cues
        if cue.last <= mention.first or note.words[cue.first] not in _ONLY_BEFORE
        # The "stable" of "stable angina" is part of its name.
        if not mention.first <= cue.first < mention.last or cue.value in ("uncontrolled", "active")
    ]
    # "Melanoma excised in 2018, in remission since": its end may stand further off.
    for cue in note.cues.within("activity", mention.last, ceiling):
        is_over = cue.value == "remission" or note.words[cue.first] in _ENDS
        is_over |= note.words[cue.first] in _ENDS_ALONE and note.ends_field(cue.last)
        if _is_tumour(mention) and note.words[cue.first] in ("recovered", "healed"):
            continue  # From its treatment.
        if cue.value == "remission" and "after" in note.words[cue.first - 2 : cue.first]:
            continue  # "In relapse, a year after reaching remission"
        heads_next = cue.last >= ceiling and ceiling < note.clause(mention.first)[1]
        is_said = cue.value != "active" and note.word(cue.first - 1) in _STATES
        if (is_over or is_said) and not heads_next and not _is_denied(note, cue):
            stated.append(Activity(cue.value))
    telling = [activity for activity in stated if activity is not Activity.ACTIVE]
    return (telling or stated)[-1] if stated else None


def _is_denied(note: Note, cue: Cue) -> bool:
    return not _DENIALS.isdisjoint(note.words[max(0, cue.first - 3) : cue.first])


def _leading(note: Note, role: Role, floor: int, mention: Mention) -> list[Cue]:
    return [
        cue
        for cue in note.cues.within(role, floor, mention.last)
        if _BREAKS.isdisjoint(note.words[cue.last : mention.first])
        or (role == "quality" and note.words[cue.last : mention.first] == [","])
    ]


def _trailing(note: Note, role: Role, mention: Mention, ceiling: int) -> list[Cue]:
    """ "Asthma (mild)", "hypertension, well controlled": not where it describes the next thing."""
    found = []
    for cue in note.cues.within(role, mention.last, min(ceiling, mention.last + 7)):
        gap = note.words[mention.last : cue.first]
        closed = not note.word(cue.last).isalpha() or note.word(cue.last) in _AFTER_MODIFIER
        if closed and note.word(cue.last) != "-" and all(word in _LINKS for word in gap):
            found.append(cue)
    return found
