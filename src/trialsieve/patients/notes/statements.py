"""Habits, reproductive states, and statements that close a whole scope."""

from collections.abc import Iterator, Sequence

from trialsieve.clinical.mentions import Mention
from trialsieve.patients.facts import Blanket, Scope, Section, Status, Topic, Use
from trialsieve.patients.notes.conditions import follows_other
from trialsieve.patients.notes.cues import Cue, Role
from trialsieve.patients.notes.note import Note, When, concept_named, starting_in
from trialsieve.clinical.dates import Time

_ROLES: dict[Topic, Role] = {
    Topic.SMOKING: "smoking",
    Topic.ALCOHOL: "alcohol",
    Topic.DRUG_USE: "drug_use",
    Topic.PREGNANCY: "pregnancy",
    Topic.BREASTFEEDING: "breastfeeding",
    Topic.MENOPAUSE: "menopause",
    Topic.STERILITY: "sterility",
    Topic.CONTRACEPTION: "contraception",
}
_HABITS = (Topic.SMOKING, Topic.ALCOHOL, Topic.DRUG_USE)
_FILLERS = frozenset(
    "any other known significant relevant notable major past prior previous regular current "
    "chronic prescription prescribed daily home take takes taking on of history positive had has "
    "received a underlying serious additional pertinent use".split()
)
_OPENERS = frozenset(
    [
        "no",
        "not",
        "denies",
        "denied",
        "without",
        "never",
        "nil",
        "nor",
        "or",
        ",",
        "t",
        "\n",
        ".",
        "",
    ]
)
_NARROWERS = frozenset(
    "of to with for that which known changes change related errors reactions".split()
)
_SECTION_SCOPES = {
    Section.HISTORY: Scope.CONDITIONS,
    Section.PROBLEMS: Scope.CONDITIONS,
    Section.MEDICATIONS: Scope.MEDICATIONS,
    Section.ALLERGIES: Scope.ALLERGIES,
}


def read_statuses(note: Note, times: Sequence[Time]) -> Iterator[Status]:
    for topic, role in _ROLES.items():
        for cue in note.cues.all(role):
            context = note.context(cue)
            if cue.value == "none" or context.other_person or context.uncertain:
                continue
            if context.hypothetical and cue.value != "planned":
                continue
            use = _habit(note, cue) if topic in _HABITS else _reproductive(note, topic, cue)
            if use is not None:
                when = _since_quitting(note, cue, times) if use is Use.PRIOR else None
                yield Status(
                    topic=topic, use=use, heavy=_heavy(note, topic, cue), **note.basis(cue, when)
                )


def _habit(note: Note, cue: Cue) -> Use | None:
    opens, closes = note.clause(cue.first)
    if cue.value in ("never", "not_now"):
        return Use(cue.value)
    if note.context(cue).negated and cue.value != "prior":
        if cue.value == "heavy":  # "No alcohol abuse" says nothing of drinking.
            return None
        if note.cues.within("quit", opens, cue.first) and not note.cues.within(
            "earlier", opens, cue.first
        ):
            return Use.PRIOR
        ever = (
            cue.value == "ever"
            or "never" in note.words[opens:closes][: cue.last - opens + 2]
            or note.cues.within("earlier", opens, cue.first)
        )
        return Use.NEVER if ever else Use.NOT_NOW
    if cue.value == "prior":
        if note.context(cue).negated and note.words[cue.first] == "smoked":
            return Use.NEVER if "never" in note.words[opens : cue.first] else Use.NOT_NOW
        if note.words[cue.first] != "smoked" or note.word(cue.first - 1) != "has":
            return Use.PRIOR
    quits = note.cues.within(
        "quit",
        max(note.phrase(cue)[0], cue.first - 4),
        min(note.sentence(cue.first)[1], cue.last + 12),
    )
    for quit in quits:
        trailing_adjective = (
            quit.first > cue.first
            and note.words[quit.first] in ("past", "previous", "remote")
            and note.word(quit.first - 1) != "the"
        )
        if not trailing_adjective and not note.cues.within("wish", quit.first - 3, quit.first):
            return Use.PRIOR
    # Pack-years and "a history of smoking" leave open whether it goes on.
    past = note.context(cue).past and note.sections[cue.first] not in (
        Section.SOCIAL,
        Section.HISTORY,
    )
    return Use.MENTIONED if cue.value == "ever" or past else Use.CURRENT


def _reproductive(note: Note, topic: Topic, cue: Cue) -> Use | None:
    context = note.context(cue)
    opens, closes = note.clause(cue.first)
    if cue.value != "current":
        return None if context.negated and cue.value == "planned" else Use(cue.value)
    if topic is Topic.PREGNANCY:
        earlier = (
            context.past
            or note.cues.within("birth", opens, closes)
            or note.cues.within("earlier", cue.first - 2, cue.first)
        )
        if (
            earlier
            or note.word(cue.first - 1) in ("during", "after", "the")
            and note.words[cue.first] == "pregnancy"
        ):
            return None
    if context.negated:
        return None if topic is Topic.STERILITY else Use.NOT_NOW
    return (
        Use.PRIOR
        if context.past and topic in (Topic.BREASTFEEDING, Topic.CONTRACEPTION)
        else Use.CURRENT
    )


def _heavy(note: Note, topic: Topic, cue: Cue) -> bool | None:
    if topic not in (Topic.ALCOHOL, Topic.DRUG_USE) or note.context(cue).negated:
        return None
    if cue.value == "heavy":
        return True
    return False if note.cues.within("light", *note.phrase(cue)) else None


def _since_quitting(note: Note, cue: Cue, times: Sequence[Time]) -> When | None:
    closes = min(note.sentence(cue.first)[1], cue.last + 16)
    for time in starting_in(times, cue.first, closes):
        if time.kind in ("until", "between"):
            return When(ended=time.ended)
        if note.cues.within("quit", time.first - 3, time.first) and time.began:
            return When(ended=time.began)
    return None


def read_blankets(note: Note, covered: Sequence[Mention | None]) -> Iterator[Blanket]:
    for cue in note.cues.all("blanket"):
        context = note.context(cue)
        if not (context.other_person or context.hypothetical):
            scope, _, name = cue.value.partition(":")
            concept = concept_named(name) if name else ""
            if concept is not None:
                yield Blanket(scope=Scope(scope), concept=concept, **note.basis(cue))
    for cue in note.cues.all("scope"):
        if _closes_scope(note, cue, covered):
            yield Blanket(scope=Scope(cue.value), **note.basis(cue))
    for part in note.parts:
        body = note.token_at(part.body)
        while note.word(body) in ("\n", "-", "*", "•"):
            body += 1
        answer = note.cues.at("answer", body)
        closed = _SECTION_SCOPES.get(part.section)
        heading = note.words[note.token_at(part.start) : body]
        if closed and answer and answer.value != "unknown" and note.ends_field(answer.last):
            if {"psychiatric", "obstetric", "birth", "drugs"}.isdisjoint(heading):
                drugs_only = closed is Scope.ALLERGIES and not {"drug", "medication"}.isdisjoint(
                    heading
                )
                yield Blanket(
                    scope=Scope.DRUG_ALLERGIES if drugs_only else closed, **note.basis(answer)
                )


def _closes_scope(note: Note, cue: Cue, covered: Sequence[Mention | None]) -> bool:
    """ "No regular medicines" does; "no cardiac medicines" and "no allergy to latex" do not."""
    context = note.context(cue)
    if not context.negated or context.other_person or context.hypothetical:
        return False
    mention = covered[cue.first]
    if mention and (mention.first < cue.first or mention.last > cue.last):
        return False
    before = cue.first - 1
    while note.word(before) in _FILLERS:
        before -= 1
    opens, closes = note.clause(cue.first)
    if before >= opens and note.word(before) not in _OPENERS:
        return False
    if note.word(before) == "or" and not (
        covered[before - 1] or follows_other(note, cue.first) or note.word(before - 1).endswith("s")
    ):
        return False  # "No cardiac or psychotropic medications" is handled above; this is "no heart or other disease".
    if cue.value == "treatment":
        soon = note.cues.within("then", cue.last, min(closes, cue.last + 3))
        return (
            not (soon and soon[0].value == "planned")
            and not note.cues.within("lately", opens, min(closes, cue.last + 3))
            and "on" not in note.words[before + 1 : cue.first]
            and note.word(cue.last)
            not in ("with", "changes", "related", "-", "options", "response", "in", "within")
        )
    return note.word(cue.last) not in _NARROWERS or note.words[cue.last : cue.last + 2] == [
        "of",
        "note",
    ]
