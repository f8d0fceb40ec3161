"""How many lines of cancer therapy a patient has had."""

from collections.abc import Iterator, Sequence

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.quantities import read_quantity
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.patients.facts import Blanket, Response, Scope, TherapyLines, Treatment, Use
from trialsieve.patients.notes.cues import word_set
from trialsieve.patients.notes.events import is_anticancer
from trialsieve.patients.notes.note import Note, Span, basis_of, concept_named

_COUNTED = frozenset(["lines", "line", "regimens", "regimen", "therapies"])
_ADJECTIVES = word_set("prior previous systemic treatment chemotherapy therapy different")
_NOT_A_LINE = frozenset(["adjuvant", "neoadjuvant", "maintenance", "local", "topical"])
_SAME_REGIMEN_GAP = 12
"""Characters between two drugs that are named together."""


def read_stated_lines(note: Note) -> Iterator[TherapyLines]:
    """ "Three prior lines", "prior lines of therapy: 2"."""
    for index, word in enumerate(note.words):
        if word not in _COUNTED or note.contexts[index].other_person:
            continue
        first = index
        while note.word(first - 1) in _ADJECTIVES:
            first -= 1
        after = index + 1
        while note.word(after) == "of" or note.word(after) in _ADJECTIVES:
            after += 1
        if after == index + 1 and first == index and word != "lines":
            continue
        if note.word(after) == ":":
            starts = [after + 1] if after + 1 < len(note.words) and word.endswith("s") else []
        else:
            starts = list(range(max(0, first - 3), first))
        for start in starts:
            quantity = read_quantity(note.tokens, start)
            if quantity and (start > index or quantity.last == first) and not quantity.amount.unit:
                if (quantity.amount.low or 0) < 20 and not note.contexts[index].hypothetical:
                    span = Span(min(start, first), max(after, quantity.last))
                    yield TherapyLines(count=quantity.amount, **note.basis(span))
                break


def count_lines(
    treatments: Sequence[Treatment], blankets: Sequence[Blanket]
) -> TherapyLines | None:
    """From the regimens on record. Those that may not count as a line widen the range."""
    regimens = _regimens(treatments)
    if not regimens:
        whole = ("", concept_named("systemic therapy"))
        untreated = (b for b in blankets if b.scope is Scope.TREATMENT and b.concept in whole)
        naive = next(untreated, None)
        return _lines(naive, Amount.exactly(0), stated=True) if naive else None
    numbered = max(regimen[0].line or 0 for regimen in regimens)
    full = [regimen for regimen in regimens if _NOT_A_LINE.isdisjoint(regimen[0].qualifiers)]
    failed = sum(any(drug.response is Response.FAILED for drug in regimen) for regimen in full)
    leads = [regimen[0] for regimen in full]
    dated = len({d.began for d in leads if d.began and d.ended and d.began != d.ended})
    low = max(numbered, failed, dated, min(1, len(full)))
    unnumbered = sum(_most_lines(regimen) for regimen in regimens if regimen[0].line is None)
    high = max(low, numbered + unnumbered)
    return _lines(regimens[-1][0], Amount(low, high), stated=False)


def _most_lines(regimen: list[Treatment]) -> int:
    """ "Failed imatinib, dasatinib and ponatinib" and "FOLFOX, FOLFIRI" may list several."""
    first, quoted = regimen[0], regimen[0].evidence
    is_list = "," in quoted.quote[first.end - quoted.start : regimen[-1].start - quoted.start]
    named = sum(bool(vocabulary().components(drug.concept)) for drug in regimen)
    return len(regimen) if is_list and (named or first.response) else max(1, named)


def _regimens(treatments: Sequence[Treatment]) -> list[list[Treatment]]:
    given = [
        drug
        for drug in treatments
        if drug.kind is Kind.DRUG and drug.use in (Use.PRIOR, Use.CURRENT) and not drug.regimen
        if is_anticancer(drug.concept)
    ]
    groups: list[list[Treatment]] = []
    for drug in given:
        last = groups[-1][-1] if groups else None
        if last and _together(last, drug):
            groups[-1].append(drug)
        else:
            groups.append([drug])
    # A regimen that is named again, or by its class ("chemotherapy"), is not another one.
    distinct: list[list[Treatment]] = []
    seen: set[str] = set()
    for group in groups:
        concepts = {drug.concept for drug in group}
        if not concepts <= seen or (
            group[0].line and all(group[0].line != g[0].line for g in distinct)
        ):
            distinct.append(group)
        seen |= concepts.union(*(vocabulary().ancestors(concept) for concept in concepts))
    return distinct


def _together(first: Treatment, second: Treatment) -> bool:
    same_dates = (first.began, first.ended, first.line) == (second.began, second.ended, second.line)
    return same_dates and (first.began is not None or second.start - first.end <= _SAME_REGIMEN_GAP)


def _lines(fact: Treatment | Blanket, count: Amount, *, stated: bool) -> TherapyLines:
    return TherapyLines(count=count, stated=stated, **basis_of(fact))
