"""Tests and vaccines that go by the name of a drug or a disease: "opiates negative", "hep B x3"."""

import re
from collections.abc import Sequence
from functools import cache

from trialsieve.clinical.cues import read_units
from trialsieve.clinical.marker_finder import MarkerMention
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.vocabulary import Kind
from trialsieve.patients.notes.cues import Role, phrases, word_set
from trialsieve.patients.notes.note import Note, concept_named, covering, is_a, starting_in

_JOINERS = word_set(", / & and or")
_LINKS = word_set(": - ( is are was were all both")
_SPECIMEN_LINKS = word_set(": - ( for")
_STATES = word_set("has known with to from of for active acute")
_STATING: tuple[Role, ...] = ("stating", "found", "use", "activity", "quality", "edge")
_NOT_IN_A_PANEL = word_set("since in : pmh viral load rna dna")
_COUNT = r"(?:\d|one|two|three|four|both|all)"
_COURSE = re.compile(
    rf"(?:[(:-] )?(?:(?:{_COUNT} (?:- |/ \d |of \d )?|[x×] ?\d |# \d )(?:doses?|shots?|jabs?)"
    r"\b(?! of)|(?:dose|#) \d\b|(?:primary )?series"
    r"|(?:is |are )?(?:up (?:- )?to (?:- )?date|utd)\b)"
)
_LEVEL = re.compile(
    r"(?i)(?: level)?(?: of| is| was|:)? [\d.,]{1,7} ?(?:[muµμ]i?u|[np]g|[np]mol)/[md]?l\b"
)
_REPEATED = re.compile(r"(?:\( )?[x×] ?[1-5]\b(?! (?:d|w|m|y|h))")


def mark_drug_tests(note: Note) -> None:
    """The result of "urine cocaine, THC and opiates negative" is that of each substance."""
    for result in note.cues.all("assay"):
        opens, end = note.clause(result.first)[0], result.first
        while end > opens and note.words[end - 1] in _LINKS:
            end -= 1
        start = _first_substance(note, opens, end)
        if not any(note.named[start:end]) or note.word(result.last) == "for":
            continue
        lead = start
        while lead > opens and note.words[lead - 1] in _SPECIMEN_LINKS:
            lead -= 1
        cues = note.cues
        is_tested = any(cue.last == lead for cue in cues.within("specimen", opens, lead))
        is_taken = any(cue.last == start for cue in cues.within("use", opens, start))
        if is_tested and result.value == "denied":
            note.deny(start, end, note.quote(result))
        elif is_tested or (result.value == "denied" and not is_taken and _is_street(note, start)):
            note.leave_unsaid(start, end, note.quote(result))


def mark_levels(note: Note) -> None:
    """ "EPO 9 mIU/mL" is a level in the blood, and shows no treatment."""
    for name in note.mentions:
        if name.kind is Kind.DRUG and _LEVEL.match(note.tokens.text, name.end):
            note.leave_unsaid(name.first, name.last, "level")


def _first_substance(note: Note, opens: int, end: int) -> int:
    """Of the list that ends there. An item that the vocabulary lacks is one word."""
    start = end
    while start > opens:
        name = note.named[start - 1]
        first = name.first if name else start - 1
        is_substance = name is None or name.kind is Kind.DRUG or _is_street(note, first)
        if not (is_substance and note.words[first].isalpha()) or _is_result(note, first):
            break
        end = start = first
        while start > opens and note.words[start - 1] in _JOINERS:
            start -= 1
        if start == end:
            break
    return end


def _is_result(note: Note, index: int) -> bool:
    return bool(note.cues.at("assay", index) or note.cues.at("found", index))


def _is_street(note: Note, index: int) -> bool:
    cue = note.cues.at("drug_use", index) or note.cues.at("alcohol", index)
    return cue is not None and cue.last == index + 1 and note.words[index] != "ivdu"


def mark_infection_tests(note: Note, markers: Sequence[MarkerMention]) -> None:
    """No item of "HIV, CMV IgM and throat culture negative" is an infection that was found."""
    has_result = covering(markers, len(note.words))
    for result in note.cues.all("assay"):
        opens, end = note.clause(result.first)[0], result.first
        if result.value != "denied" or "and" not in note.words[max(opens, end - 6) : end]:
            continue
        stated = (note.cues.within(role, opens, end) for role in _STATING)
        if any(stated) or not _NOT_IN_A_PANEL.isdisjoint(note.words[opens:end]):
            continue
        tested = {u.first for u in read_units(note.tokens, opens, end, ()) if u.role == "tested"}
        names = starting_in(note.mentions, opens, end)
        if all(name.first in tested or name.kind is Kind.ORGANISM for name in names):
            for name in (name for name in names if not has_result[name.first]):
                note.leave_unsaid(name.first, name.last, note.quote(result))


def mark_vaccines(note: Note) -> None:
    """Only a disease's plain name stands for its vaccine: "chronic hepatitis B" never does."""
    names = [name for name in note.mentions if name.concept in _preventable()]
    if not names:
        return
    vaccines: set[Mention] = set()
    ends = [*(part.start for part in note.parts[1:]), len(note.written)]
    for part, end in zip(note.parts, ends, strict=False):
        first, body = note.token_at(part.start), note.token_at(part.body)
        if any(cue.value == "heading" for cue in note.cues.within("vaccine", first, body)):
            block = note.written[part.body : min(end, part.end)].lstrip("\n").partition("\n\n")[0]
            vaccines.update(starting_in(names, body, note.token_at(part.body + len(block))))
    for index in reversed(range(len(names))):
        name, following = names[index], next(iter(names[index + 1 : index + 2]), None)
        is_listed = following in vaccines and following and _is_next(note, name, following.first)
        if is_listed or _is_vaccine(note, name):
            vaccines.add(name)
    for name in vaccines:
        note.leave_unsaid(name.first, name.last, "vaccine")


@cache
def _preventable() -> dict[str | None, str]:
    """`once` for a disease that does not come back, so that "x2" can only count doses."""
    return {concept_named(name): value for value, name in phrases("preventable")}


def _is_next(note: Note, name: Mention, first: int) -> bool:
    """In one list, which no words such as "has" or "due to" open."""
    gap = [word for word in note.words[name.last : first] if word != "b"]  # "Hepatitis A and B"
    is_stated = note.context(name).past or note.word(name.first - 1) in _STATES
    return len(gap) <= 2 and _JOINERS.issuperset(gap) and not is_stated


def _is_vaccine(note: Note, name: Mention) -> bool:
    opens, closes = note.clause(name.first)
    after = " ".join(note.words[name.last : min(closes, name.last + 8)])
    if _COURSE.match(after) or (_preventable()[name.concept] == "once" and _REPEATED.match(after)):
        return True
    before = note.cues.within("vaccine", opens, name.first)
    if before and before[-1].value == "before" and before[-1].last == name.first:
        return True
    following = starting_in(note.mentions, name.last, min(closes, name.last + 4))
    return any(  # "Measles, mumps and rubella vaccine"
        is_a(other.concept, "vaccine") and _is_next(note, name, other.first)
        for other in following[:1]
    )
