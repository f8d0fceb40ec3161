"""Signs that a fact is no longer true of the patient. Such a fact rules nobody out."""

import re
from datetime import timedelta
from functools import cache
from typing import Literal

from msgspec import Struct

from trialsieve.clinical.amounts import NORMAL, Amount
from trialsieve.clinical.comparing import compare
from trialsieve.clinical.measures import measure
from trialsieve.clinical.times import Window
from trialsieve.clinical.tokens import words_of
from trialsieve.clinical.vocabulary import Kind
from trialsieve.common.knowledge import load_table
from trialsieve.eligibility.chart import LIVE, Chart, once_for_a_fact
from trialsieve.eligibility.kinship import is_kind_of
from trialsieve.eligibility.lexicon import DATA, phrase_at
from trialsieve.patients.facts import Activity, Condition, Fact, Measurement, Section, Treatment

Cue = Literal[
    "over", "changed", "earlier", "former", "extreme", "given", "adjusted", "for_now", "ongoing",
    "preventive",
]  # fmt: skip

_LATELY = timedelta(days=30)
_SEASON_DAYS = 90
_YEAR_DAYS = 365
_NEVER_REPEATED = frozenset(
    {"apgar", "birth_weight", "breslow", "gleason", "grade_group", "ki67", "recurrence_score"}
)
_FLEETING = frozenset({"dbp", "heart_rate", "respiratory_rate", "sbp", "spo2", "temperature"})
_SENTENCE = re.compile(r"(?:[^.\n]|\.(?=\d)){0,100}")
_UP_TO_A_NUMBER = re.compile(r"[^.\n\d]{0,70}")
_A_LATER_VALUE = re.compile(r"(?<=[,;] )[\d.]+ ?\S* (?:since|now|today|after|on repeat)\b")
_IN_A_YEAR = re.compile(r"\b(?<!diagnosed )in (?:\w+ )?((?:19|20)\d\d)\b")
_NONE_SINCE = re.compile(r"\b(?:no|none|nothing)\b[^,.;]{0,40}\bsince\b", re.IGNORECASE)
_CANCELLERS = "not|never|n't|not yet|not been|not fully|be|until|diagnosed|started|began"
"""A cue says nothing after one of these: "not resolved", "diagnosed in childhood"."""
_ADJECTIVE_ENDINGS = ("ive", "al", "ic", "ous", "ary", "ar", "ed")


class _Cues(Struct):
    cue: Cue
    phrases: tuple[str, ...]


@cache
def _patterns() -> dict[Cue, re.Pattern[str]]:
    start = r"\b" + "".join(f"(?<!{words} )" for words in _CANCELLERS.split("|"))
    return {
        row.cue: re.compile(rf"{start}(?:{'|'.join(map(re.escape, row.phrases))})\b", re.IGNORECASE)
        for row in load_table(DATA / "doubts.tsv", _Cues)
    }


def _has(cue: Cue, text: str) -> bool:
    return _patterns()[cue].search(text) is not None


def _goes_on(fact: Fact) -> bool:
    return _has("ongoing", _NONE_SINCE.sub("", fact.evidence.quote))


def _after(chart: Chart, fact: Fact) -> str:
    """The rest of its sentence, up to the next fact of its sort."""
    found = _SENTENCE.match(chart.patient.text, fact.end, chart.next_start(fact, type(fact)))
    return found[0] if found else ""


def _before(fact: Fact) -> str:
    return fact.evidence.quote[: max(0, fact.start - fact.evidence.start)]


@once_for_a_fact
def is_said_to_be_over(chart: Chart, fact: Fact) -> bool:
    return _has("over", _after(chart, fact))


@once_for_a_fact
def is_said_to_have_changed(chart: Chart, fact: Fact) -> bool:
    was_uncontrolled = type(fact) is Condition and fact.activity is Activity.UNCONTROLLED
    return _has("changed", _after(chart, fact)) or (was_uncontrolled and is_history(chart, fact))


def is_history(chart: Chart, fact: Fact) -> bool:
    """As in "oxycodone after knee surgery in 2021", where the date is read as the surgery's."""
    sentence = _SENTENCE.match(chart.patient.text, fact.end)
    year = _IN_A_YEAR.search(sentence[0]) if sentence else None
    is_past = year is not None and int(year[1]) < (chart.patient.as_of - _LATELY).year
    return is_past and not _goes_on(fact)


def is_an_episode(chart: Chart, fact: Condition) -> bool:
    """Notes say "pericarditis in 2014" of what is past, and "since 2014" of what stays."""
    is_dated = fact.began is not None and _after(chart, fact).startswith((" in ", " at "))
    return is_dated and not _goes_on(fact)


def may_have_ended_before(chart: Chart, fact: Condition, window: Window) -> bool:
    """It has no end on record, and so would fall in any window that reaches today."""
    if fact.began is None:
        return may_have_passed(chart, fact)
    if window.holds(fact.began, chart.patient.as_of) or fact.activity in LIVE:
        return False
    return is_said_to_be_over(chart, fact) or not _goes_on(fact)


def is_an_earlier_one(chart: Chart, pregnancy: Fact) -> bool:
    """Such as "two pregnancies" or "her last pregnancy"."""
    is_plural = chart.patient.text[pregnancy.start : pregnancy.end].endswith("ies")
    return is_plural or _has("earlier", " ".join(_before(pregnancy).split()[-2:]))


@once_for_a_fact
def may_have_passed(chart: Chart, fact: Condition) -> bool:
    denials = chart.denied.exactly.get(fact.concept)
    is_denied_since = denials is not None and denials[-1].start > fact.start
    is_disproved = fact.concept in chart.disproved and not fact.entered
    if is_denied_since or is_disproved or is_said_to_be_over(chart, fact):
        return True
    if "chronic" in fact.qualifiers or is_kind_of(fact.concept, "lasting"):
        return False
    days = chart.days_since(fact.began)
    is_short_lived = is_kind_of(fact.concept, "short_lived")
    if is_short_lived and days > _YEAR_DAYS:  # Problem lists keep a pneumonia "active" for years.
        return True
    if days > _YEAR_DAYS and is_an_episode(chart, fact):
        return True
    passes = is_short_lived or fact.kind is Kind.FINDING or is_kind_of(fact.concept, "passing")
    passes = passes or is_kind_of(fact.concept, "event")
    passes = passes or (fact.began is None and fact.concept in chart.cancer_concepts)
    if not passes or fact.duration or fact.activity is Activity.ACTIVE:
        return False
    if fact.began is None:
        return is_history(chart, fact)
    return days > _LATELY.days and not _goes_on(fact)


@once_for_a_fact
def may_have_stopped(chart: Chart, fact: Treatment) -> bool:
    if fact.kind is Kind.PROCEDURE and is_said_to_be_over(chart, fact):
        return True
    is_taken = fact.section is Section.MEDICATIONS or _before(fact).lower().split()[-1:] == ["on"]
    was_given = _has("given", _before(fact)[-80:]) and not _goes_on(fact)
    return not is_taken and (is_history(chart, fact) or (was_given and not fact.began))


def is_for_another_cancer(chart: Chart, fact: Treatment) -> bool:
    """Most bars on earlier treatment are about the cancer under study, which is named first."""
    if not is_kind_of(fact.concept, "cancer_therapy"):
        return False
    named = chart.origins_by_clause.get(fact.evidence.start)
    return named is not None and named.isdisjoint(next(iter(chart.origins_by_clause.values())))


def was_met_before(chart: Chart, value: Measurement, asked: Amount) -> bool:
    """A fever that a trial asks for is not undone by the paracetamol that followed it."""
    if value.measure not in _FLEETING or not compare(value.measure, value.amount, NORMAL).holds:
        return False
    return any(
        chart.days_since(other.began or other.recorded) <= _LATELY.days
        and compare(value.measure, other.amount, asked).holds
        for other in chart.measurements[value.measure][-5:]
    )


@once_for_a_fact
def is_preventive(chart: Chart, fact: Treatment) -> bool:
    """A bar on a class of drugs seldom means prophylaxis."""
    beside = [*_before(fact).split()[-1:], *_after(chart, fact).split(",")[0].split()[:4]]
    return _has("preventive", " ".join(beside))


def is_dose_adjusted(chart: Chart, fact: Treatment) -> bool:
    return _has("adjusted", _before(fact)[-20:] + _after(chart, fact))


@once_for_a_fact
def is_outdated(chart: Chart, value: Measurement) -> bool:
    """Screening repeats its tests."""
    if value.measure in _NEVER_REPEATED:
        return False
    lasts = _SEASON_DAYS if value.measure in _FLEETING else _YEAR_DAYS
    if chart.days_since(value.began or value.recorded) > lasts:
        return True
    known = measure(value.measure)
    if known is None or known.kind == "score":  # Trials ask for the first or the premorbid one.
        return False
    text, end = chart.patient.text, chart.next_start(value, Measurement)
    found = _UP_TO_A_NUMBER.match(text, value.end, end)
    after = found[0] if found else ""
    own = _before(value)[-14:] + text[value.start : value.end]
    return (
        value.earlier
        or _A_LATER_VALUE.match(text, value.end + len(after), end) is not None
        or _has("over", after[: chart.next_start(value, Condition) - value.end])
        or _has("former", own + after)
        or _has("extreme", own)
    )


@once_for_a_fact
def is_partial_denial(chart: Chart, denial: Condition) -> bool:
    """Such as "no obstructive pancreatitis", "no CMV retinitis" or "no seizures since May"."""
    word = words_of(_before(denial))[-1:]
    if word and word[0].endswith(_ADJECTIVE_ENDINGS):
        is_known = word[0] in denial.context.cue.lower() or phrase_at(word, 0)
        if not is_known:
            return True
    after = _after(chart, denial)
    is_old = chart.days_since(denial.began or chart.test_dates.get(denial.start)) > _SEASON_DAYS
    return after == " " or is_old or _has("for_now", _before(denial) + after)
