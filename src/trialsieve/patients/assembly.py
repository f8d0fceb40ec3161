"""From a record's entries to one patient: one text, one age, and facts in order."""

from collections.abc import Iterable, Sequence
from datetime import date

from msgspec import Struct

from trialsieve.clinical.times import Interval
from trialsieve.common.errors import InputError
from trialsieve.patients.coded import read_coded
from trialsieve.patients.facts import (
    ENTERED_BY_USER,
    Allergy,
    Blanket,
    Condition,
    Evidence,
    Fact,
    MarkerResult,
    Measurement,
    Staging,
    Status,
    TherapyLines,
    Treatment,
)
from trialsieve.patients.model import Passage, Patient, Private, Unused, blank
from trialsieve.patients.notes.header import Header, birth_interval, read_header
from trialsieve.patients.notes.lines import count_lines
from trialsieve.patients.notes.note import Origin
from trialsieve.patients.notes.people import Found, Value
from trialsieve.patients.notes.private import read_address
from trialsieve.patients.notes.reader import Findings, read_note
from trialsieve.patients.record import Entry, EntryKind, Record, Strike
from trialsieve.patients.rendering import render
from trialsieve.patients.weighing import (
    OUTDATED,
    Some,
    oldest_first,
    outdated,
    own_statuses,
    reconciled,
    without_past_pregnancies,
)

MAX_TEXT_CHARACTERS = 5_000_000
"""About 1,500 pages."""
_NEVER_AHEAD = (EntryKind.CONDITION, EntryKind.OBSERVATION)

Document = tuple[Origin, Header]


class _Piece(Struct):
    """An entry, and its place in the patient's text."""

    entry: Entry
    text: str
    origin: Origin
    header: Header | None


def assemble(record: Record, as_of: date) -> Patient:
    pieces, unused = _lay_out(record, as_of)
    text = "\n".join(piece.text for piece in pieces)
    documents = [(piece.origin, piece.header) for piece in pieces if piece.header]
    ages = [(origin, header.age) for origin, header in sorted(documents, key=_age_rank)]
    sexes = [(origin, header.sex) for origin, header in sorted(documents, key=_is_on_file)]
    (age, age_evidence), (sex, sex_evidence) = _best(text, ages), _best(text, sexes)
    private = [
        Private(span.kind, span.start + origin.offset, span.end + origin.offset)
        for origin, header in documents
        for span in header.private
    ]
    found = _read(pieces, birth_interval(age, as_of) if age else None, unused)
    facts, dropped = _corrected(without_past_pregnancies(found.facts, as_of), record.struck)
    conditions, blankets = reconciled(_only(facts, Condition), _only(facts, Blanket))
    treatments = _only(facts, Treatment)
    stated_lines = oldest_first(_only(facts, TherapyLines), as_of)
    cannot_bear = sex == "male" or (age is not None and age.years < 9)
    return Patient(
        id=record.id,
        as_of=as_of,
        text=text,
        source=record.source,
        age=age,
        age_evidence=age_evidence,
        sex=sex,
        sex_evidence=sex_evidence,
        deceased=record.deceased or found.deceased,
        address=record.address or read_address(text, private),
        question=record.question,
        conditions=conditions,
        treatments=treatments,
        allergies=_only(facts, Allergy),
        measurements=oldest_first(_only(facts, Measurement), as_of),
        markers=oldest_first(_only(facts, MarkerResult), as_of),
        stages=oldest_first(_only(facts, Staging), as_of),
        statuses=oldest_first(own_statuses(_only(facts, Status), cannot_bear), as_of),
        blankets=blankets,
        therapy_lines=stated_lines[-1] if stated_lines else count_lines(treatments, blankets),
        passages=tuple(_without(found.passages, dropped, text, private)),
        private=tuple(private),
        unused=tuple(unused),
        entered_from=next(
            (piece.origin.offset for piece in pieces if piece.entry.source == ENTERED_BY_USER), None
        ),
        warnings=record.warnings,
    )


def _lay_out(record: Record, as_of: date) -> tuple[list[_Piece], list[Unused]]:
    pieces, unused, offset = [], list(record.unused), 0
    for entry in record.entries:
        text = render(entry)
        if offset + len(text) > MAX_TEXT_CHARACTERS:
            limit = f"is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"
            raise InputError(record.source or "the note", limit)
        header = None
        if entry.is_prose:
            header = read_header(text, as_of, entry.recorded, record.identifiers)
        origin = Origin(as_of, offset, entry.source, header.recorded if header else entry.recorded)
        pieces.append(_Piece(entry, text, origin, header))
        offset += len(text) + 1
    return pieces, unused


def _read(pieces: list[_Piece], born: Interval | None, unused: list[Unused]) -> Findings:
    days = (piece.origin.recorded or piece.entry.began for piece in pieces)
    newest = max((day.earliest for day in days if day), default=date.min)
    whole = Findings()
    searched: set[tuple[str, bool]] = set()
    for piece in pieces:
        entry, origin = piece.entry, piece.origin
        if entry.kind is EntryKind.PERSON:
            continue
        if piece.header:
            found = read_note(piece.text, piece.header.blanked, origin, born)
            if origin.recorded and min(newest, origin.as_of) - origin.recorded.latest > OUTDATED:
                found = outdated(found)
            is_demographic = piece.header.age or piece.header.sex
            if entry.source == ENTERED_BY_USER and not (found.facts or is_demographic):
                unused.append(Unused(piece.text, "it was not understood", entry.source))
        elif entry.began and entry.began.earliest > origin.as_of and entry.kind in _NEVER_AHEAD:
            unused.append(Unused(piece.text, "it is dated after the as-of date", entry.source))
            continue
        else:
            found = read_coded(entry, piece.text, origin)
            if not found.facts:
                unused.append(Unused(piece.text, "no known term or code", entry.source))
        whole.facts += found.facts
        # What ten years of entries repeat should not outweigh the rest in a search.
        whole.passages += [p for p in found.passages if (p.text, p.past) not in searched]
        searched.update((passage.text, passage.past) for passage in found.passages)
        whole.deceased |= found.deceased
    return whole


def _is_on_file(document: Document) -> bool:
    return document[0].source != ENTERED_BY_USER


def _age_rank(document: Document) -> tuple[bool, bool, int]:
    """The user's word, then a birth date, then the newest document."""
    origin, header = document
    return (
        _is_on_file(document),
        header.born is None,
        -origin.anchor.toordinal() - (0 if _is_on_file(document) else origin.offset),
    )


def _best(
    text: str, ranked: Iterable[tuple[Origin, Found[Value] | None]]
) -> tuple[Value | None, Evidence | None]:
    for origin, found in ranked:
        if found:
            start, end = origin.offset + found.start, origin.offset + found.end
            return found.value, Evidence(text[start:end], start, end, origin.source)
    return None, None


def _only(facts: Sequence[Fact], kind: type[Some]) -> tuple[Some, ...]:
    return tuple(fact for fact in facts if isinstance(fact, kind))


def _corrected(facts: list[Fact], struck: Sequence[Strike]) -> tuple[list[Fact], list[Fact]]:
    """The facts that stand, and those that the user struck out or overruled."""
    overruling = {_subject(fact): fact for fact in facts if fact.entered and _subject(fact)}
    if not struck and not overruling:
        return facts, []
    kept: list[Fact] = []
    dropped: list[Fact] = []
    for fact in facts:
        latest = overruling.get(_subject(fact), fact)
        gone = Strike.of(fact) in struck or latest.evidence != fact.evidence
        (dropped if gone else kept).append(fact)
    return kept, dropped


def _subject(fact: Fact) -> tuple[type[Fact], str] | None:
    """Facts on the same subject can contradict each other."""
    if isinstance(fact, Condition | Treatment | Allergy) and not fact.context.other_person:
        return type(fact), fact.concept
    return (Status, fact.topic) if isinstance(fact, Status) else None


def _without(
    passages: list[Passage], dropped: list[Fact], text: str, private: list[Private]
) -> Iterable[Passage]:
    if not dropped:
        return passages
    kept = blank(
        text, sorted([(f.start, f.end) for f in dropped] + [(p.start, p.end) for p in private])
    )
    return (
        Passage(
            " ".join(kept[p.start : p.end].split()), p.start, p.end, p.section, p.past, p.uncertain
        )
        if any(p.start <= fact.start < p.end for fact in dropped)
        else p
        for p in passages
    )
