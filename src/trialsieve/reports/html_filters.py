"""The small computations that templates need."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from trialsieve.common.text import counted, one_line
from trialsieve.eligibility.results import CriterionResult, Outcome, Side
from trialsieve.patients.facts import ENTERED_BY_USER, Evidence
from trialsieve.reports.shapes import NOT_THE_PATIENTS, FactSummary, TrialMatch
from trialsieve.reports.wording import sections

_AGE_OR_SEX = re.compile(r"(?i)\b(?:aged?|years|sex|gender|male|female|adults?)\b")
_PHONE = re.compile(r"\+?\d[\d ().-]{5,24}\d")
_EMAIL = re.compile(r"[\w.+'-]{1,64}@[\w.-]{1,255}")


def tally(criteria: Sequence[CriterionResult]) -> list[tuple[Outcome, int]]:
    counts = Counter(criterion.outcome for criterion in criteria)
    return [(outcome, counts[outcome]) for outcome in Outcome if counts[outcome]]


def met(match: TrialMatch) -> list[str]:
    """The inclusions that the record bears out. Age and sex say least, so they come last."""
    texts = (
        one_line(criterion.text)
        for criterion in match.criteria
        if (criterion.side, criterion.outcome) == (Side.INCLUSION, Outcome.PASS)
    )
    return sorted(texts, key=lambda text: bool(_AGE_OR_SEX.search(text[:60])))


def usual_date(facts: Sequence[FactSummary]) -> str:
    """The date of the document, which is said once and not after each fact."""
    noted = Counter(fact.when for fact in facts if fact.when.startswith("noted"))
    undated = any(not fact.when and fact.evidence.source != ENTERED_BY_USER for fact in facts)
    return noted.most_common(1)[0][0] if noted and not undated else ""


def missing(match: TrialMatch) -> list[str]:
    unknown = (criterion for criterion in match.criteria if criterion.outcome is Outcome.UNKNOWN)
    return list(dict.fromkeys(fact for criterion in unknown for fact in criterion.missing))


def spans(quotes: Iterable[Evidence]) -> str:
    return " ".join(f"{quote.start}-{quote.end}" for quote in quotes)


def tel(phone: str) -> str:
    """A link for the number without its extension; empty if there is no plain number."""
    found = _PHONE.match(phone.lstrip("("))
    return "tel:" + re.sub(r"[^\d+]", "", found[0]) if found else ""


def mailto(address: str) -> str:
    return f"mailto:{address}" if _EMAIL.fullmatch(address) else ""


def fact_groups(facts: Sequence[FactSummary]) -> list[str]:
    return sorted(dict.fromkeys(fact.group for fact in facts), key=NOT_THE_PATIENTS.__eq__)


def outermost(quotes: Iterable[Evidence]) -> list[Evidence]:
    """In the record's order, without those that lie within another."""
    kept: list[Evidence] = []
    for quote in sorted(quotes, key=lambda quote: (quote.start, -quote.end)):
        if not kept or quote.end > kept[-1].end:
            kept.append(quote)
    return kept


FILTERS = (
    counted,
    sections,
    tally,
    met,
    missing,
    usual_date,
    spans,
    tel,
    mailto,
    fact_groups,
    outermost,
)
