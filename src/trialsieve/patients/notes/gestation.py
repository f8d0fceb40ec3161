"""Weeks of gestation that only their setting marks as such: "G2P1 at 28 wks", "born at 36+4"."""

from collections.abc import Iterator

from trialsieve.clinical.amounts import Amount
from trialsieve.patients.facts import Measurement, Status, Topic, Use
from trialsieve.patients.notes.cues import word_set
from trialsieve.patients.notes.note import Note, Span, Spanned
from trialsieve.patients.notes.people import Scanner

_EARLIER = word_set("first second third last previous previously prior elder eldest")
_GESTATION = r"""\b(?:
    (?:(?P<pregnant>(?-i:G\d\d?\ ?P\d{1,4})|primigravida|multigravida)|born|delivered)
      [^.;\n\d]{0,24}?\bat\ (?P<weeks>\d\d?)(?:\ ?\+\ ?(?P<days>[0-6])\b|\ ?(?:weeks?|wks?|w)\b)
      (?!\ (?:post|after|of\ age|old))
    | ex[-\ ](?P<weeker>\d\d)[-\ ]?(?:weeker|week|wk))"""


def read_gestation(note: Note) -> Iterator[Measurement | Status]:
    for found in Scanner(note.tokens.text).matches(r"at \d|ex[- ]\d", _GESTATION):
        span = Span(note.token_at(found.start()), note.token_at(found.end()))
        weeks = int(found["weeks"] or found["weeker"]) + int(found["days"] or 0) / 7
        if span.first >= span.last or not 4 <= weeks <= 44 or note.context(span).other_person:
            continue
        if is_earlier_birth(note, span):
            continue
        amount = Amount.exactly(round(weeks, 2), "week")
        yield Measurement(measure="gestational_age", amount=amount, **note.basis(span))
        if found["pregnant"] and not note.cues.within("birth", *note.clause(span.first)):
            yield Status(topic=Topic.PREGNANCY, use=Use.CURRENT, **note.basis(span))


def is_earlier_birth(note: Note, span: Spanned) -> bool:
    """In "first baby delivered at 39 weeks", the weeks are those of another pregnancy."""
    opens = note.phrase(span)[0]
    tells_of_birth = bool(note.cues.within("birth", opens, span.last))
    return tells_of_birth and not _EARLIER.isdisjoint(note.words[opens : span.first])
