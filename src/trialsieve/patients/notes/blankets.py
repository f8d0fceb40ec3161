"""Statements that close a whole scope: "no past medical history", "NKDA", "treatment-naive"."""

from collections.abc import Iterator

from trialsieve.patients.facts import Blanket, Scope, Section
from trialsieve.patients.notes.cues import Cue, word_set
from trialsieve.patients.notes.layout import Part
from trialsieve.patients.notes.note import Note, concept_named

_FILLERS = word_set(
    "any other known significant relevant notable major past prior previous regular current "
    "chronic prescription prescribed daily home take takes taking on of history positive had has "
    "received a underlying serious additional pertinent use"
)
_OPENERS = word_set("no not denies denied without never nil nor or , t")
_NARROWERS = word_set(
    "of to with for that which known changes change related errors reactions - options response "
    "in within during affecting causing requiring interfering likely since this has have had was "
    "were helped helps worked works adjustments adherence compliance side"
)
_AUXILIARIES = word_set("has have had was were been yet ever")
_STATED = word_set("given started reported noted taken received recorded")
_RELAPSE = word_set("relapse recurrence progression")
_PARTIAL_HEADINGS = word_set("psychiatric obstetric birth drugs")
_SECTION_SCOPES = {
    Section.HISTORY: Scope.CONDITIONS,
    Section.PROBLEMS: Scope.CONDITIONS,
    Section.MEDICATIONS: Scope.MEDICATIONS,
    Section.ALLERGIES: Scope.ALLERGIES,
}


def read_blankets(note: Note) -> Iterator[Blanket]:
    fixed = [
        cue
        for cue in note.cues.all("blanket")
        if _is_own(note, cue) and not _is_narrowed(note, cue)
    ]
    negated = [cue for cue in note.cues.all("scope") if _is_own(note, cue) and _closes(note, cue)]
    answered = filter(None, (_closed_section(note, part) for part in note.parts))
    for cue in (*fixed, *negated, *answered):
        scope, _, name = cue.value.partition(":")
        concept = concept_named(name) if name else ""
        if concept is not None:
            yield Blanket(scope=Scope(scope), concept=concept, **note.basis(cue))


def is_for_relapse(note: Note, index: int) -> bool:
    """ "No chemotherapy | for the recurrence" leaves open what was given before it."""
    rest = note.words[index : index + 3]
    return rest[:1] == ["for"] and not _RELAPSE.isdisjoint(rest)


def _is_own(note: Note, cue: Cue) -> bool:
    context = note.context(cue)
    is_kin = cue.first > note.clause(cue.first)[0] and note.contexts[cue.first - 1].other_person
    return not (context.other_person or context.hypothetical or is_kin)


def _is_narrowed(note: Note, cue: Cue) -> bool:
    """ "Not in good health", "never treated with insulin", "nothing given for relapse"."""
    if cue.value == "treatment" and is_for_relapse(note, cue.last):
        return True
    names_treatment = note.words[cue.last - 1] == "treated" and note.word(cue.last) == "with"
    return names_treatment or note.word(cue.first - 1) == "not"


def _closes(note: Note, cue: Cue) -> bool:
    """ "No regular medicines" does; "no cardiac medicines" and "no allergy to latex" do not."""
    mention = note.named[cue.first]
    if note.word(cue.last) == ":" and note.sections[cue.first] in _SECTION_SCOPES:
        return False  # A heading: its answer is read with its section.
    if not note.context(cue).negated or (
        mention and mention.last - mention.first > cue.last - cue.first
    ):
        return False
    opens, closes = note.clause(cue.first)
    before = cue.first - 1
    while before >= opens and note.words[before] in _FILLERS:
        before -= 1
    if before >= opens and note.words[before] not in _OPENERS:
        return False
    if note.word(before) in ("or", ",") and note.cues.at("system", before - 1):
        return False  # "No heart or other conditions of that kind" shares its noun.
    if cue.value == "conditions" and "recent" in note.words[max(opens, before - 3) : before]:
        return False  # "No recent infections or illness"
    following = note.words[cue.last : cue.last + 2]
    if cue.value.startswith(("treatment", "procedures")):
        if _is_limited_in_time(note, opens, closes) or "on" in note.words[before + 1 : cue.first]:
            return False
        if following[:1] == ["for"] and cue.value.startswith("treatment"):
            return not (any(note.named[cue.last : cue.last + 4]) or is_for_relapse(note, cue.last))
    verb = [word for word in note.words[cue.last : cue.last + 4] if word not in _AUXILIARIES]
    if verb and verb[0] in _STATED:  # "No treatment has been given"
        return True
    return _NARROWERS.isdisjoint(following[:1]) or following in (["of", "note"], ["to", "date"])


def _is_limited_in_time(note: Note, first: int, last: int) -> bool:
    if note.cues.within("lately", first, last):
        return True
    is_ahead = any(cue.value == "planned" for cue in note.cues.within("then", first, last))
    return is_ahead and not note.cues.within("ever", first, last)


def _closed_section(note: Note, part: Part) -> Cue | None:
    """ "Medications: none", "PSH: tonsillectomy only"."""
    body, end = note.token_at(part.body), note.token_at(part.end)
    first = note.token_at(part.start)
    if note.cues.within("vaccine", first, body):
        return None
    scope = _scope_of(part.section, set(note.words[first:body]))
    while note.word(body) in ("\n", "-", "*", "•"):
        body += 1
    if scope is None or body >= end:
        return None
    answer = note.cues.at("answer", body)
    if answer and answer.value != "unknown" and note.ends_field(answer.last):
        return Cue(scope, answer.first, answer.last)
    for index in range(body, min(end, note.clause(body)[1])):
        if note.words[index] == "only" and (index == body or note.ends_field(index + 1)):
            return Cue(scope, index, index + 1)
    return None


def _scope_of(section: Section, heading: set[str]) -> Scope | None:
    if heading & _PARTIAL_HEADINGS:
        return None
    if section is Section.ALLERGIES and heading & {"drug", "medication"}:
        return Scope.DRUG_ALLERGIES
    if section is not Section.PROCEDURES:
        return _SECTION_SCOPES.get(section)
    if heading & word_set("treatment treatments therapy therapies rx"):
        return Scope.TREATMENT
    return None if "medications" in heading else Scope.PROCEDURES
