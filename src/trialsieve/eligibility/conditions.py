"""Whether the patient has a condition, in the state and at the time that a rule asks about."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

from trialsieve.clinical.times import Window
from trialsieve.clinical.vocabulary import Kind
from trialsieve.eligibility import doubts, under_study
from trialsieve.eligibility.absence import find_absence
from trialsieve.eligibility.chart import LIVE, OVER, Chart, once_for_a_fact
from trialsieve.eligibility.kinship import anchor, is_kind_of, lineage, seats_of
from trialsieve.eligibility.logic import (
    NO,
    PRESUMED_NO,
    UNKNOWN,
    YES,
    Finding,
    Scope,
    level_of,
    when_silent,
)
from trialsieve.eligibility.mentions import counts_as, dated, fit_count, is_ongoing, most_telling
from trialsieve.eligibility.states import denied_by, fit_states
from trialsieve.eligibility.tree import HasCondition
from trialsieve.eligibility.wording import quote_has, states_in
from trialsieve.patients import facts
from trialsieve.patients.facts import Activity, Condition, Fact, Section

_LONG_AGO_DAYS = 730
_NOT_BY_BLOOD = re.compile(
    r"\b(?:husband|wife|spouse|partner|(?:boy|girl)?friend|in-law|adopt\w+)\b", re.IGNORECASE
)


def find_condition(chart: Chart, leaf: HasCondition, wanted: bool, scope: Scope) -> Finding:
    if leaf.in_family:
        return _in_family(chart, leaf, wanted)
    if candidates := _candidates(chart, leaf, wanted, scope):
        level, fact = most_telling(candidates, lambda fact: _fit(chart, fact, leaf, wanted))
        if level == YES and not wanted and under_study.may_be(chart, fact, leaf, scope):
            level = UNKNOWN
        if (
            level == YES
            and not (wanted or fact.entered)
            and (denial := _denial_beside(chart, leaf))
        ):
            return Finding(UNKNOWN, (fact.evidence, denial.evidence), "The record also denies it")
        is_open = level == UNKNOWN and not wanted
        return Finding(level, (fact.evidence,), partial(_working, chart, fact, leaf, is_open))
    if not leaf.concept or (wanted and ("suspected",) in leaf.states):
        return when_silent(leaf, wanted)
    if implied := chart.implied.under(leaf.concept):
        plain = (
            not (leaf.states or leaf.unread or leaf.window or scope.excepted)
            and implied[0].concept == leaf.concept
        )
        working = f"This suggests {implied[0].name}"
        return Finding(YES if plain else UNKNOWN, (implied[0].evidence,), working)
    return find_absence(chart, leaf, wanted, scope) or when_silent(leaf, wanted)


def _denial_beside(chart: Chart, leaf: HasCondition) -> Fact | None:
    """Who writes "no heart disease" beside a floppy valve does not count it as one."""
    if leaf.other or leaf.tense == "ever" or leaf.concept in anchor("cancer"):
        return None
    denials: list[Fact] = [
        denial
        for denial in chart.denied.exactly.get(leaf.concept, ())
        if denial.context.negated
        and not (denial.qualifiers or denial.activity or doubts.is_partial_denial(chart, denial))
    ]
    blanket = chart.blanket(facts.Scope.CONDITIONS, leaf.concept)
    denials += [blanket] if blanket and blanket.concept == leaf.concept else []
    return next((fact for fact in denials if not quote_has(fact.evidence, ["other"])), None)


def speaks_of(chart: Chart, concept: str) -> bool:
    if not concept or concept in chart.conditions.kinds or concept in chart.implied.kinds:
        return True
    kinds = lineage(concept)
    return bool(
        not kinds.isdisjoint(chart.vague_diagnoses.named)
        or not kinds.isdisjoint(chart.denied.named)
        or (seats_of(concept) and chart.rival(concept))
        or chart.blanket(facts.Scope.CONDITIONS, concept)
    )


def depends_on_studied(chart: Chart, leaf: HasCondition, wanted: bool) -> bool:
    """The diseases under study may excuse a rival of what is wanted, or a thing that is barred."""
    if not leaf.concept:
        return True
    if leaf.concept in chart.conditions.kinds:
        return not wanted
    return wanted and chart.rival(leaf.concept) is not None


def _in_family(chart: Chart, leaf: HasCondition, wanted: bool) -> Finding:
    for fact in chart.family.under(leaf.concept):
        if not fact.context.negated:
            is_sure = not leaf.unread and not _NOT_BY_BLOOD.search(fact.evidence.quote)
            return Finding(YES if is_sure else UNKNOWN, (fact.evidence,))
    for fact in chart.family.over(leaf.concept):
        if fact.context.negated:
            return Finding(NO, (fact.evidence,))
    return when_silent(leaf, wanted)


def _candidates(
    chart: Chart, leaf: HasCondition, wanted: bool, scope: Scope
) -> Sequence[Condition]:
    if not leaf.concept:
        return under_study.mentions_of(chart, leaf, wanted, scope)
    found = chart.conditions.under(leaf.concept)
    if found and not wanted:
        found = under_study.others_among(chart, found, leaf, scope)
    if scope.excepted:
        found = [
            fact
            for fact in found
            if lineage(fact.concept).isdisjoint(scope.excepted)
            and fact.concept not in chart.conditions.narrowed
        ]
    denials = chart.denied.exactly.get(leaf.concept)
    is_denied_since = found and denials and denials[-1].start > found[-1].start
    return () if is_denied_since and all(fact.context.uncertain for fact in found) else found


def _fit(chart: Chart, fact: Condition, leaf: HasCondition, wanted: bool) -> int:
    states = leaf.states and tuple(g for g in leaf.states if g not in (("suspected",), ("onset",)))
    levels = [YES]
    if fact.context.uncertain and ("suspected",) not in leaf.states:
        levels.append(UNKNOWN)
    if not wanted and fact.concept != leaf.concept and _is_stretch(fact, leaf):
        levels.append(UNKNOWN)
    if states:
        is_live = is_ongoing(fact) and not _is_dated_in_the_past(chart, fact)
        stated = (_states_in_favour if wanted else _states_of)(chart, fact)
        levels.append(fit_states(states, stated, is_live))
    if leaf.window:
        levels.append(_fit_window(chart, fact, leaf, leaf.window, wanted))
    elif leaf.tense != "ever" and not (states and any("remission" in group for group in states)):
        levels.append(_fit_present(fact, leaf, wanted))
    if leaf.unread and not quote_has(fact.evidence, leaf.unread):
        levels.append(UNKNOWN)
    if leaf.count:
        levels.append(fit_count(chart, fact, leaf.count))
    level = min(levels)
    if wanted:
        is_unclear = fact.context.uncertain or (leaf.window and leaf.unread)
        return max(level, PRESUMED_NO) if is_unclear else level
    return UNKNOWN if level == YES and _may_no_longer_hold(chart, fact, leaf) else level


def _may_no_longer_hold(chart: Chart, fact: Condition, leaf: HasCondition) -> bool:
    if leaf.window:
        is_open_ended = leaf.window.kind == "ago" and not fact.ended
        return is_open_ended and doubts.may_have_ended_before(chart, fact, leaf.window)
    if leaf.tense == "ever":
        return False
    if leaf.states and doubts.is_said_to_have_changed(chart, fact):
        return True
    # With no tense, "stroke" and "cancer" bar a past one too.
    leaves_a_mark = is_kind_of(fact.concept, "cancer") or is_kind_of(fact.concept, "scarring")
    bars_a_past_one = leaves_a_mark and not (leaf.tense or leaf.states)
    return not bars_a_past_one and doubts.may_have_passed(chart, fact)


def _is_dated_in_the_past(chart: Chart, fact: Condition) -> bool:
    """Diagnosed long ago, or a "recent" event: it may well be over."""
    if chart.days_since(fact.began) > _LONG_AGO_DAYS:
        return True
    return is_kind_of(fact.concept, "event") and "recent" in states_in(fact.evidence.quote)


@once_for_a_fact
def _states_of(chart: Chart, fact: Condition) -> frozenset[str]:
    stated = {*fact.qualifiers, *filter(None, (fact.severity, fact.activity))}
    drugs, reach = chart.current_drug_starts, min(fact.evidence.end, fact.end + 40)
    if bisect_left(drugs, fact.end) < bisect_left(drugs, reach):
        stated.add("under_treatment")
    if stated.isdisjoint(("treated", "untreated")) and is_ongoing(fact):
        is_cancer = fact.concept in chart.cancer_concepts and not fact.context.uncertain
        if is_cancer and chart.cancer_therapies:
            stated.add("treated")
        elif chart.blanket(facts.Scope.TREATMENT):
            stated.add("untreated")
    if fact.activity is None and chart.has_progressed and chart.cancers[:1] == [fact]:
        stated.add("active")
    return frozenset(stated)


@once_for_a_fact
def _states_in_favour(chart: Chart, fact: Condition) -> frozenset[str]:
    """The whole clause is read only where that can help the patient."""
    stated = _states_of(chart, fact)
    return stated | (states_in(fact.evidence.quote) - denied_by(stated) - {"mild"})


def _fit_present(fact: Condition, leaf: HasCondition, wanted: bool) -> int:
    is_lifelong = fact.activity is Activity.REMISSION and not is_kind_of(fact.concept, "tumor")
    if is_lifelong and not leaf.tense:
        return YES
    if fact.activity in OVER:
        return UNKNOWN if wanted or (not leaf.tense and fact.activity is Activity.REMISSION) else NO
    passes = fact.kind is Kind.FINDING or is_kind_of(fact.concept, "passing")
    passes = passes or (leaf.tense == "now" and is_kind_of(fact.concept, "event"))
    is_past = not is_ongoing(fact) and fact.activity is None
    if is_past and not wanted and (passes or (leaf.tense == "now" and fact.ended)):
        return UNKNOWN
    return YES


def _fit_window(
    chart: Chart, fact: Condition, leaf: HasCondition, window: Window, wanted: bool
) -> int:
    as_of = chart.patient.as_of
    if window.kind == "lasting":
        is_free = any("remission" in group or "controlled" in group for group in leaf.states)
        since = (fact.ended or fact.began) if is_free else fact.began
        if since:
            return level_of(window.holds(since, as_of))
        return level_of(window.lasted(fact.duration)) if fact.duration else UNKNOWN
    asks_onset = ("onset",) in leaf.states or window.amount.low is not None
    when = (fact.began or fact.ended) if asks_onset else (fact.ended or fact.began)
    level = level_of(window.holds(when, as_of)) if when else UNKNOWN
    if asks_onset or level == YES or not window.anchored:
        return level
    if fact.ended or fact.activity in OVER:
        return level
    if when and is_kind_of(fact.concept, "event"):
        return UNKNOWN if wanted and when.latest.year > when.earliest.year else level
    # It has not ended, so it falls in any window that reaches today.
    is_live = fact.activity in LIVE or "acute" in fact.qualifiers
    is_lasting = not is_kind_of(fact.concept, "event")
    may_be_over = not states_in(fact.evidence.quote).isdisjoint(("remission", "treated"))
    return YES if (is_live or (is_lasting and not may_be_over)) and is_ongoing(fact) else UNKNOWN


def _working(chart: Chart, fact: Condition, leaf: HasCondition, is_open: bool) -> str:
    steps = [counts_as(fact, leaf.concept), dated(fact, leaf.window) if leaf.window else ""]
    if is_open and _may_no_longer_hold(chart, fact, leaf):
        steps.append("it may be over, or have changed")
    return "; ".join(filter(None, steps))


def _is_stretch(fact: Condition, leaf: HasCondition) -> bool:
    """A bruise is no bleeding disorder, and few who bar "vascular disease" mean hypertension."""
    if leaf.concept not in anchor("vague"):
        return False
    is_sign = fact.kind is Kind.FINDING or fact.section in (Section.EXAM, Section.REVIEW)
    return is_sign or leaf.concept in anchor("vaguest")
