"""What facts mean beside each other: which is newer, and which one narrows another."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import TypeVar

from msgspec.structs import replace

from trialsieve.clinical.times import shift
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.patients.facts import (
    Activity,
    Blanket,
    Condition,
    Fact,
    Measurement,
    Scope,
    Status,
    Topic,
    Treatment,
    Use,
)
from trialsieve.patients.notes.note import basis_of, concept_named
from trialsieve.patients.notes.reader import Findings

OUTDATED = timedelta(365)
"""A document this much older than the newest entry no longer tells how things stand."""
_UNDATED_AGE = timedelta(30)
_LONGEST_PREGNANCY = timedelta(305)
_THEN = {Use.CURRENT: Use.PRIOR, Use.PRIOR: Use.PRIOR}

Some = TypeVar("Some", bound=Fact)


def outdated(found: Findings) -> Findings:
    """What an old document affirms becomes history, and what it denies may have changed."""
    facts: list[Fact] = []
    for fact in found.facts:
        past = replace(fact.context, past=True)
        if isinstance(fact, Treatment):
            facts.append(replace(fact, use=_THEN.get(fact.use, Use.MENTIONED), context=past))
        elif isinstance(fact, Condition):
            facts += [] if fact.context.negated else [replace(fact, context=past, activity=None)]
        elif not (isinstance(fact, Blanket) or _is_passing(fact)):
            facts.append(fact)
    return Findings(facts, [replace(p, past=True) for p in found.passages], found.deceased)


def _is_passing(fact: Fact) -> bool:
    passing = (Topic.PREGNANCY, Topic.BREASTFEEDING, Topic.CONTRACEPTION)
    return isinstance(fact, Status) and fact.topic in passing


def reconciled(
    conditions: tuple[Condition, ...], blankets: tuple[Blanket, ...]
) -> tuple[tuple[Condition, ...], tuple[Blanket, ...]]:
    """ "No cancer history", in a note on lung cancer, means no other cancer."""
    affirmed = {c.concept for c in conditions if c.context.affirmed and c.kind is Kind.CONDITION}
    broader = frozenset().union(*map(vocabulary().ancestors, affirmed)) - affirmed
    kept, closed = [], list(blankets)
    for fact in conditions:
        denied = fact.context.negated and not fact.context.other_person and not fact.entered
        is_narrowed = fact.activity or fact.severity or fact.began
        if denied and fact.concept in broader and not is_narrowed:
            closed.append(Blanket(scope=Scope.CONDITIONS, concept=fact.concept, **basis_of(fact)))
        else:
            kept.append(fact)
    return tuple(kept), tuple(closed)


def without_past_pregnancies(facts: list[Fact], as_of: date) -> list[Fact]:
    """A pregnancy that began more than ten months ago is over."""

    def is_over(fact: Fact) -> bool:
        is_pregnancy = (isinstance(fact, Status) and fact.topic is Topic.PREGNANCY) or (
            isinstance(fact, Condition) and fact.concept == concept_named("pregnancy")
        )
        if not is_pregnancy or fact.began is None or not fact.context.affirmed:
            return False
        return as_of - fact.began.latest > _LONGEST_PREGNANCY

    over = {fact.start for fact in facts if is_over(fact)}
    return [
        replace(fact, activity=Activity.RESOLVED, context=replace(fact.context, past=True))
        if isinstance(fact, Condition) and is_over(fact)
        else fact
        for fact in facts
        if not (isinstance(fact, Status) and fact.topic is Topic.PREGNANCY and fact.start in over)
    ]


def own_statuses(statuses: tuple[Status, ...], cannot_bear: bool) -> list[Status]:
    """In an infant's note, the pregnancy and the breastfeeding are the mother's."""
    topics_stated = {status.topic for status in statuses if status.use is not Use.MENTIONED}
    return [
        status
        for status in statuses
        if not (cannot_bear and status.topic in ("pregnancy", "breastfeeding", "menopause"))
        and (status.use is not Use.MENTIONED or status.topic not in topics_stated)
    ]


def oldest_first(facts: Sequence[Some], as_of: date) -> tuple[Some, ...]:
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
            day = max(shift(written, -lag.days, "day"), last_dated.get(series, date.min))
        superseded = isinstance(fact, Measurement) and fact.earlier
        ranks.append((fact.entered, not superseded, date.min if fact.entered else day, fact.start))
    return tuple(facts[index] for index in sorted(range(len(facts)), key=ranks.__getitem__))
