"""From a record's entries to one patient: one text, one age, and facts in order."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import TypeVar

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.common.errors import InputError
from trialsieve.patients.coded import read_coded, render
from trialsieve.patients.facts import (
    ENTERED_BY_USER,
    Allergy,
    Blanket,
    Condition,
    Evidence,
    Fact,
    MarkerResult,
    Measurement,
    Scope,
    Staging,
    Status,
    TherapyLines,
    Treatment,
    Use,
)
from trialsieve.patients.model import Passage, Patient, Private, Unused
from trialsieve.patients.notes.demographics import Found, Value
from trialsieve.patients.notes.header import Header, birth_interval, read_header
from trialsieve.patients.notes.lines import count_lines
from trialsieve.patients.notes.note import Origin
from trialsieve.patients.notes.private import blank, read_address
from trialsieve.patients.notes.reader import read_note
from trialsieve.patients.record import EntryKind, Record, Strike

MAX_TEXT_CHARACTERS = 5_000_000
"""About 1,500 pages."""
_UNDATED_AGE = timedelta(30)

Some = TypeVar("Some", bound=Fact)
Document = tuple[Origin, Header]


def assemble(record: Record, as_of: date) -> Patient:
    lines = [render(entry) for entry in record.entries]
    if sum(map(len, lines)) > MAX_TEXT_CHARACTERS:
        raise InputError(
            record.source or "the note",
            f"is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters",
        )
    text = "\n".join(lines)
    origins: list[Origin] = []
    headers: dict[int, Header] = {}
    offset = 0
    for number, (entry, line) in enumerate(zip(record.entries, lines, strict=True)):
        if entry.kind is EntryKind.NOTE:
            headers[number] = read_header(line, as_of, entry.recorded, record.identifiers)
        recorded = headers[number].recorded if number in headers else entry.recorded
        origins.append(Origin(as_of, offset, entry.source, recorded))
        offset += len(line) + 1
    documents = [(origins[number], header) for number, header in headers.items()]
    age, age_evidence = _best(text, [(o, h.age) for o, h in sorted(documents, key=_age_rank)])
    sex, sex_evidence = _best(text, [(o, h.sex) for o, h in sorted(documents, key=_is_on_file)])
    born = birth_interval(age, as_of) if age else None

    facts: list[Fact] = []
    passages: list[Passage] = []
    unused = list(record.unused)
    deceased = record.deceased
    for number, (entry, line, origin) in enumerate(
        zip(record.entries, lines, origins, strict=True)
    ):
        if header := headers.get(number):
            found = read_note(line, header.blanked, origin, born)
        else:
            found = read_coded(entry, line, origin)
            if not found.facts:
                unused.append(Unused(line, "no known term or code", entry.source))
        facts += found.facts
        passages += found.passages
        deceased |= found.deceased

    facts, dropped = _corrected(facts, record.struck)
    private = [
        Private(s.kind, s.start + o.offset, s.end + o.offset)
        for o, h in documents
        for s in h.private
    ]
    conditions, blankets = _reconciled(_only(facts, Condition), _only(facts, Blanket))
    treatments = _only(facts, Treatment)
    stated_lines = _oldest_first(_only(facts, TherapyLines), as_of)
    is_child = age is not None and age.years < 9
    return Patient(
        id=record.id,
        as_of=as_of,
        text=text,
        source=record.source,
        age=age,
        age_evidence=age_evidence,
        sex=sex,
        sex_evidence=sex_evidence,
        deceased=deceased,
        address=record.address or read_address(text, private),
        question=record.question,
        conditions=conditions,
        treatments=treatments,
        allergies=_only(facts, Allergy),
        measurements=_oldest_first(_only(facts, Measurement), as_of),
        markers=_oldest_first(_only(facts, MarkerResult), as_of),
        stages=_oldest_first(_only(facts, Staging), as_of),
        statuses=_oldest_first(
            _own_statuses(_only(facts, Status), is_child or sex == "male"), as_of
        ),
        blankets=blankets,
        therapy_lines=stated_lines[-1] if stated_lines else count_lines(treatments, blankets),
        passages=tuple(_without(passages, dropped, text, private)),
        private=tuple(private),
        unused=tuple(unused),
        warnings=record.warnings,
    )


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
    kept = blank(text, sorted((span.start, span.end) for span in [*dropped, *private]))
    return (
        Passage(
            " ".join(kept[p.start : p.end].split()), p.start, p.end, p.section, p.past, p.uncertain
        )
        if any(p.start <= fact.start < p.end for fact in dropped)
        else p
        for p in passages
    )


def _reconciled(
    conditions: tuple[Condition, ...], blankets: tuple[Blanket, ...]
) -> tuple[tuple[Condition, ...], tuple[Blanket, ...]]:
    """ "No cancer history", in a note on lung cancer, means no other cancer."""
    affirmed = {c.concept for c in conditions if c.context.affirmed and c.kind == "condition"}
    broader = frozenset().union(*map(vocabulary().ancestors, affirmed))
    kept, closed = [], list(blankets)
    for fact in conditions:
        denied = fact.context.negated and not fact.context.other_person and not fact.entered
        if (
            denied
            and fact.concept in broader
            and fact.concept not in affirmed
            and not fact.activity
            and not fact.severity
        ):
            closed.append(
                Blanket(
                    scope=Scope.CONDITIONS,
                    concept=fact.concept,
                    evidence=fact.evidence,
                    start=fact.start,
                    end=fact.end,
                    context=fact.context,
                    section=fact.section,
                    recorded=fact.recorded,
                )
            )
        else:
            kept.append(fact)
    return tuple(kept), tuple(closed)


def _own_statuses(statuses: tuple[Status, ...], cannot_bear: bool) -> list[Status]:
    """In an infant's note, the pregnancy and the breastfeeding are the mother's."""
    topics_stated = {status.topic for status in statuses if status.use is not Use.MENTIONED}
    return [
        status
        for status in statuses
        if not (cannot_bear and status.topic in ("pregnancy", "breastfeeding", "menopause"))
        and (status.use is not Use.MENTIONED or status.topic not in topics_stated)
    ]


def _oldest_first(facts: Sequence[Some], as_of: date) -> tuple[Some, ...]:
    """An undated result is as new as its document, but yields to one dated in the month before."""
    last_dated: dict[tuple[object, ...], date] = {}
    ranks = []
    for fact in facts:
        series = fact.recorded, getattr(fact, "measure", "")
        if fact.began:
            day = last_dated[series] = fact.began.latest
        else:
            written = fact.recorded.latest if fact.recorded else as_of
            lag = timedelta(0) if fact.recorded else _UNDATED_AGE
            day = max(written - lag, last_dated.get(series, date.min))
        superseded = isinstance(fact, Measurement) and fact.earlier
        ranks.append((fact.entered, not superseded, date.min if fact.entered else day, fact.start))
    return tuple(facts[index] for index in sorted(range(len(facts)), key=ranks.__getitem__))
