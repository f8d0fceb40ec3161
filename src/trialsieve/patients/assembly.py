"""From a record's entries to one patient: one text, one age, and facts in order."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cache
from itertools import chain

from msgspec import Struct

from trialsieve.clinical.times import Interval
from trialsieve.patients.coded import read_coded
from trialsieve.patients.corrections import corrected, without_spans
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
from trialsieve.patients.model import Patient, Private, Unused
from trialsieve.patients.notes.header import Header, birth_interval, read_header
from trialsieve.patients.notes.lines import count_lines
from trialsieve.patients.notes.note import Origin
from trialsieve.patients.notes.people import Found, Value
from trialsieve.patients.notes.private import find_private, read_address, without_overlaps
from trialsieve.patients.notes.reader import Findings, read_note
from trialsieve.patients.notes.repeats import Identifiers
from trialsieve.patients.record import MAX_TEXT_CHARACTERS, Entry, EntryKind, Record, check_length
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

_NEVER_AHEAD = (EntryKind.CONDITION, EntryKind.OBSERVATION)

Document = tuple[Origin, Header]


class _Piece(Struct):
    """An entry, and its place in the patient's text."""

    entry: Entry
    text: str
    origin: Origin
    header: Header | None
    private: list[Private]
    legible: list[Private]
    """Those of `private` that the readers of facts still see."""


def assemble(record: Record, as_of: date) -> Patient:
    pieces, unused = list(_lay_out(record, as_of)), list(record.unused)
    text = "\n".join(piece.text for piece in pieces)
    documents = [(piece.origin, piece.header) for piece in pieces if piece.header]
    ages = [(origin, header.age) for origin, header in sorted(documents, key=_age_rank)]
    sexes = [(origin, header.sex) for origin, header in sorted(documents, key=_is_on_file)]
    (age, age_evidence), (sex, sex_evidence) = _best(text, ages), _best(text, sexes)
    private = [span for piece in pieces for span in piece.private]
    found = _read(pieces, birth_interval(age, as_of) if age else None, unused)
    facts, dropped = corrected(without_past_pregnancies(found.facts, as_of), record.struck)
    conditions, blankets = reconciled(_only(facts, Condition), _only(facts, Blanket))
    treatments = _only(facts, Treatment)
    stated_lines = oldest_first(_only(facts, TherapyLines), as_of)
    unsearched: list[Fact | Private] = [
        *dropped,
        *(span for piece in pieces for span in piece.legible),
    ]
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
        passages=tuple(without_spans(found.passages, text, unsearched, private)),
        private=tuple(private),
        unused=tuple(unused),
        entered_from=next(
            (piece.origin.offset for piece in pieces if piece.entry.source == ENTERED_BY_USER), None
        ),
        warnings=record.warnings,
    )


def _lay_out(record: Record, as_of: date) -> Iterator[_Piece]:
    texts = list(map(render, record.entries))
    check_length(record.source, max(map(len, texts), default=0))
    check_length(record.source, sum(map(len, texts)), MAX_TEXT_CHARACTERS)
    marked = [
        find_private(text) if entry.is_prose else []
        for entry, text in zip(record.entries, texts, strict=True)
    ]
    # What any document marks as a name or a number is masked in all of them.
    known = Identifiers(
        [
            *record.identifiers,
            *(
                text[span.start : span.end]
                for text, spans in zip(texts, marked, strict=True)
                for span in spans
                if span.kind in ("name", "number")
            ),
        ]
    )
    is_named_in = cache(lambda label: any(known.find(label)))  # Labels recur.
    offset = 0
    for entry, text, spans in zip(record.entries, texts, marked, strict=True):
        header = None
        legible: list[Private] = []
        if entry.is_prose:
            certain, legible = known.find(text)
            spans = without_overlaps([*spans, *certain])
            header = read_header(text, as_of, entry.recorded, spans)
        elif is_named_in(entry.text) or is_named_in(entry.detail):
            legible = list(chain(*known.find(text)))
        origin = Origin(as_of, offset, entry.source, header.recorded if header else entry.recorded)
        private = without_overlaps([*spans, *legible])
        yield _Piece(entry, text, origin, header, _moved(private, offset), _moved(legible, offset))
        offset += len(text) + 1


def _moved(spans: list[Private], offset: int) -> list[Private]:
    return [Private(span.kind, span.start + offset, span.end + offset) for span in spans]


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
