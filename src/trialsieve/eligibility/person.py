"""Age, sex, habits and reproductive states."""

import re
from functools import lru_cache
from math import floor

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.vocabulary import Kind
from trialsieve.eligibility import doubts
from trialsieve.eligibility.chart import Chart
from trialsieve.eligibility.kinship import anchor, is_kind_of
from trialsieve.eligibility.logic import (
    NO,
    PRESUMED_NO,
    PRESUMED_YES,
    UNKNOWN,
    YES,
    Finding,
    level_of,
    when_silent,
)
from trialsieve.eligibility.states import fit_states
from trialsieve.eligibility.tree import AgeIs, HasStatus, SexIs
from trialsieve.eligibility.wording import states_in
from trialsieve.patients.facts import Fact, Status, Topic, Use
from trialsieve.patients.model import Age, Evidence, Patient

_WEANED_YEARS = 2
_LAPSED_DAYS = 365
_LONGEST_PREGNANCY_DAYS = 305
_FERTILE_YEARS = (10, 58)
_MENOPAUSE_YEARS = (40, 60)
"""Before the first it is presumed not to have come, and from the second it has."""
_TOPICS = {
    "alcohol_misuse": Topic.ALCOHOL,
    "drug_misuse": Topic.DRUG_USE,
    "former_smoking": Topic.SMOKING,
    "pregnancy_test": Topic.PREGNANCY,
}
_HABITS = ("smoking", "alcohol", "alcohol_misuse", "drug_misuse")
_WORDS_BEFORE = re.compile(r"(?:\w+ )?\w+ $")
_WORD_AFTER = re.compile(r"[ ,(:-]{1,3}\w+(?=[,.;)\n]|$)")
_OF_WOMEN = ("pregnancy", "pregnancy_test", "breastfeeding", "menopause")


def _quoted(evidence: Evidence | None) -> tuple[Evidence, ...]:
    return (evidence,) if evidence else ()


def find_age(patient: Patient, leaf: AgeIs, wanted: bool) -> Finding:
    if patient.age is None:
        return Finding(UNKNOWN)
    is_whole = not ((leaf.amount.low or 0) % 1 or (leaf.amount.high or 0) % 1)
    age = (_completed if is_whole else Age.in_unit)(patient.age, leaf.amount.unit)
    level = level_of(age.within(leaf.amount))
    if level == NO and leaf.amount.low_open and age.value == leaf.amount.low and wanted:
        level = UNKNOWN  # Some mean by "over 55" the day after the 55th birthday.
    if level == NO and leaf.at_most and age.within(leaf.at_most) is not False:
        level = UNKNOWN
    return Finding(
        level,
        _quoted(patient.age_evidence),
        lambda: f"The patient is {patient.age} old; the criterion says {leaf.amount}",
    )


@lru_cache(maxsize=16)
def _completed(age: Age, unit: str) -> Amount:
    exact = age.in_unit(unit)
    last = (exact.high or 0) - (1e-4 if exact.high_open else 0)
    return Amount(floor(exact.low or 0), floor(last))


def find_sex(patient: Patient, leaf: SexIs) -> Finding:
    if patient.sex is None:
        return Finding(UNKNOWN)
    holds = patient.sex == leaf.sex
    working = f"The patient is {patient.sex}"
    return Finding(level_of(holds), _quoted(patient.sex_evidence), working, inapplicable=not holds)


def find_healthy(chart: Chart) -> Finding:
    ill = (f for f in chart.diagnoses if f.kind is Kind.CONDITION and not f.context.past)
    if cancer := next(
        (
            fact
            for fact in chart.cancers
            if not (fact.context.past or doubts.is_history(chart, fact))
        ),
        None,
    ):
        return Finding(NO, (cancer.evidence,), f"The patient has {cancer.name}")
    if fact := next(ill, None):
        return Finding(PRESUMED_NO, (fact.evidence,), f"The patient has {fact.name}")
    return Finding(PRESUMED_YES)


def speaks_of(chart: Chart, topic: str) -> bool:
    return topic == "fertility" or bool(find_status(chart, HasStatus(topic), True).evidence)


def find_status(chart: Chart, leaf: HasStatus, wanted: bool) -> Finding:
    patient, found = chart.patient, _find_status(chart, leaf, wanted)
    if leaf.topic not in _HABITS:
        return found
    told = [s for s in patient.statuses if s.topic == _TOPICS.get(leaf.topic, leaf.topic)]
    if found.level == NO and wanted and leaf.topic.endswith("misuse") and not leaf.window:
        for status in told:
            if status.heavy and chart.days_since(status.ended) <= _LAPSED_DAYS:
                return Finding(UNKNOWN, (status.evidence,), "The diagnosis may outlast the use")
    if found.level == YES and leaf.severity:
        stated = frozenset(state for each in told for state in _states_beside(patient, each))
        return Finding(fit_states(leaf.severity, stated, False), found.evidence)
    return found


def _states_beside(patient: Patient, status: Status) -> frozenset[str]:
    """Of "severe alcohol dependence" and "alcohol use disorder, mild"."""
    before = _WORDS_BEFORE.search(patient.text[max(0, status.start - 30) : status.start])
    after = _WORD_AFTER.match(patient.text, status.end)
    return states_in(" ".join(found[0] for found in (before, after) if found))


def _find_status(chart: Chart, leaf: HasStatus, wanted: bool) -> Finding:
    patient, topic = chart.patient, leaf.topic
    is_infant = patient.age_years is not None and patient.age_years < _WEANED_YEARS
    if wanted and is_infant and topic in _OF_WOMEN:
        return Finding(UNKNOWN)  # It is asked of the mother.
    if wanted and topic == "pregnancy_test" and patient.sex == "male":
        return Finding(PRESUMED_YES)  # Only a misplaced "negative" asks a man for a positive one.
    if topic in _OF_WOMEN and patient.sex == "male":
        return Finding(NO, _quoted(patient.sex_evidence), "The patient is male", inapplicable=True)
    if topic == "fertility":
        return _fertility(chart)
    status = _latest(patient, _TOPICS.get(topic) or Topic(topic))
    told = status and Finding(_fit(chart, status, leaf, wanted), (status.evidence,))
    if told and (told.level != UNKNOWN or topic == "pregnancy"):
        return told
    for fact in (f for concept in anchor(topic) for f in chart.conditions.under(concept)):
        is_over = fact.context.past or _may_be_over(chart, topic, fact)
        is_sure = not fact.context.uncertain and (leaf.tense == "ever" or not is_over)
        return Finding(YES if is_sure and not leaf.window else UNKNOWN, (fact.evidence,))
    if told:
        return told
    if topic == "menopause":
        return _menopause_by_age(patient) or when_silent(leaf, wanted)
    barren = _barren(chart) if topic in _OF_WOMEN and leaf.tense != "ever" else None
    return barren or when_silent(leaf, wanted)


def _may_be_over(chart: Chart, topic: str, fact: Fact) -> bool:
    if not topic.startswith("pregnancy"):
        return doubts.is_said_to_be_over(chart, fact)
    is_past_term = chart.days_since(fact.began or fact.recorded) > _LONGEST_PREGNANCY_DAYS
    return is_past_term or doubts.is_an_earlier_one(chart, fact)


def _fertility(chart: Chart) -> Finding:
    pregnancy = _latest(chart.patient, Topic.PREGNANCY)
    if pregnancy and pregnancy.use is Use.CURRENT:
        return Finding(YES, (pregnancy.evidence,))
    return _barren(chart) or Finding(PRESUMED_YES)


def _menopause_by_age(patient: Patient) -> Finding | None:
    before, after = _MENOPAUSE_YEARS
    if patient.age_years is None or before <= patient.age_years < after:
        return None
    level = YES if patient.age_years >= after else PRESUMED_NO
    return Finding(level, _quoted(patient.age_evidence), f"The patient is {patient.age} old")


def _latest(patient: Patient, topic: Topic) -> Status | None:
    known = [s for s in patient.statuses if s.topic is topic and s.use is not Use.MENTIONED]
    actual = [status for status in known if status.use is not Use.PLANNED]
    present = [status for status in actual if status.use is not Use.PRIOR]
    is_habit = topic in (Topic.SMOKING, Topic.ALCOHOL, Topic.DRUG_USE)
    if is_habit and actual and actual[-1].use is Use.NOT_NOW:  # "Quit in 2010. Does not smoke."
        actual = [status for status in actual if status.use is Use.PRIOR] or actual
    telling = (actual if is_habit else present or actual) or known
    return telling[-1] if telling else None


def _barren(chart: Chart) -> Finding | None:
    patient = chart.patient
    first, last = _FERTILE_YEARS
    age = patient.age_years
    if age is not None and (age < first or (age > last and patient.sex == "female")):
        working = f"The patient is {patient.age} old"
        return Finding(NO, _quoted(patient.age_evidence), working, inapplicable=True)
    for topic in (Topic.MENOPAUSE, Topic.STERILITY):
        status = _latest(patient, topic)
        if status and status.use in (Use.CURRENT, Use.PRIOR):
            return Finding(NO, (status.evidence,), inapplicable=True)
    for fact in chart.treatments.facts:
        if fact.use is not Use.PLANNED and is_kind_of(fact.concept, "sterilising"):
            return Finding(NO, (fact.evidence,), inapplicable=True)
    return None


def _fit(chart: Chart, status: Status, leaf: HasStatus, wanted: bool) -> int:
    patient, use = chart.patient, status.use
    if leaf.tense == "planned":
        plans = (s for s in patient.statuses if s.topic is status.topic and s.use is Use.PLANNED)
        return YES if any(plans) else when_silent(leaf, wanted).level
    if use is Use.NEVER or (leaf.topic.endswith("misuse") and status.heavy is False):
        return NO
    if leaf.topic == "former_smoking" and not (leaf.window and use is Use.PRIOR):
        return {Use.PRIOR: YES, Use.CURRENT: NO}.get(use, UNKNOWN)
    if use in (Use.NOT_NOW, Use.PLANNED):
        return when_silent(leaf, wanted).level if leaf.tense == "ever" or leaf.window else NO
    means_misuse = leaf.topic.endswith("misuse") or (leaf.topic == "alcohol" and not wanted)
    ceiling = UNKNOWN if means_misuse and not status.heavy else YES
    window = leaf.window
    if window and window.kind == "lasting" and leaf.topic != "former_smoking":
        lasted = window.lasted(status.duration) if status.duration else None
        since = window.holds(status.began, patient.as_of) if status.began else lasted
        return min(ceiling, level_of(since))
    if use is Use.CURRENT:
        is_over = (
            leaf.tense != "ever"
            and leaf.topic not in ("menopause", "sterility")
            and _may_be_over(chart, leaf.topic, status)
        )
        return UNKNOWN if is_over else ceiling
    if window:
        ended = window.holds(status.ended, patient.as_of) if status.ended else None
        return min(ceiling, level_of(ended))
    return ceiling if leaf.tense == "ever" or leaf.topic == "sterility" else NO
