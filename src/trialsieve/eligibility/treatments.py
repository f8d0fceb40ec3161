"""Whether the patient has had, has, or will have a drug or a procedure."""

import re
from functools import partial

from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.doses import compare_doses
from trialsieve.clinical.times import DAYS_IN, Window
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.eligibility import doubts
from trialsieve.eligibility.chart import Chart
from trialsieve.eligibility.kinship import anchor, is_kind_of, lineage, steroid_factors
from trialsieve.eligibility.logic import (
    NO,
    PRESUMED_NO,
    PRESUMED_YES,
    UNKNOWN,
    YES,
    Finding,
    Scope,
    level_of,
    when_silent,
)
from trialsieve.eligibility.mentions import counts_as, dated, fit_count, most_telling
from trialsieve.eligibility.tree import HadLines, HasTreatment
from trialsieve.eligibility.wording import quote_has, states_in
from trialsieve.patients import facts
from trialsieve.patients.facts import Blanket, Response, Section, Treatment, Use

_LOCAL_ROUTES = frozenset({"topical", "inhaled", "intranasal", "ophthalmic", "intra-articular"})
_REPLACEMENT_DOSE = Amount(None, 10, "mg/day")
_LONG_TERM = Window("lasting", Amount(3, None, "month"))
_SHORT_WASHOUT_DAYS = 62
_FOR_SPREAD = re.compile(
    r"metastatic|palliative|\b(?:for|at) (?:\w+ ){0,2}(?:met|recurren|relaps|advanced)",
    re.IGNORECASE,
)
_MOST_REGIMENS = 3
_TREATMENT_BLANKETS = (facts.Scope.TREATMENT, facts.Scope.MEDICATIONS, facts.Scope.PROCEDURES)
_PAST_SECTIONS = (Section.HISTORY, Section.PROCEDURES)
_EARLY_SETTINGS = frozenset({"adjuvant", "neoadjuvant"})


def find_treatment(chart: Chart, leaf: HasTreatment, wanted: bool, scope: Scope) -> Finding:
    # Only with cancer is it plain which treatments are for the disease.
    given = chart.treatments.under(leaf.concept) if leaf.concept else chart.cancer_therapies
    given = [fact for fact in given if (fact.use is Use.PLANNED) == (leaf.tense == "planned")]
    if scope.excepted:
        given = [fact for fact in given if not _may_be_excepted(chart, fact, scope)]
    if given:
        level, fact = most_telling(
            given,
            lambda fact: _fit(chart, fact, leaf, wanted),
            lambda fact: fact.ended or fact.dose,
        )
        if level == (NO if wanted else YES) and leaf.dose and _dose_varies(chart, fact, leaf):
            return Finding(UNKNOWN, (fact.evidence,), f"{_working(fact, leaf)}; it has changed")
        if level == YES and not (wanted or fact.entered) and (denial := _own_denial(chart, leaf)):
            return Finding(UNKNOWN, (fact.evidence, denial.evidence), "The record also denies it")
        if level == YES and not wanted and _may_wash_out(fact, leaf):
            working = f"{_working(fact, leaf)}; a washout may be possible"
            return Finding(PRESUMED_YES, (fact.evidence,), working)
        return Finding(level, (fact.evidence,), partial(_working, fact, leaf))
    if leaf.tense == "planned":
        return when_silent(leaf, wanted)
    if absence := _denial(chart, leaf):
        # A treatment that is required with no tense may be the one that the study will give.
        may_come = wanted and not (leaf.tense or leaf.window or _asks_response(leaf))
        return Finding(UNKNOWN if may_come or (wanted and leaf.unread) else NO, (absence.evidence,))
    for vague in chart.vague_drugs.over(leaf.concept):
        if vague.concept != leaf.concept and _fit(chart, vague, leaf, wanted) > NO:
            working = f"The record gives {vague.name}, but not which"
            return Finding(UNKNOWN, (vague.evidence,), working)
    return when_silent(leaf, wanted)


def _may_be_excepted(chart: Chart, fact: Treatment, scope: Scope) -> bool:
    """In "gemcitabine, her only chemotherapy", the class is only another name for the drug."""
    return not lineage(fact.concept).isdisjoint(scope.excepted) or any(
        fact.concept in lineage(concept) and chart.treatments.under(concept)
        for concept in scope.excepted
    )


def _may_wash_out(fact: Treatment, leaf: HasTreatment) -> bool:
    """A short washout runs to the study's start, so only a named drug's last dose settles it."""
    window = leaf.window
    if not window or window.kind != "ago" or fact.kind is not Kind.DRUG:
        return False
    is_unnamed = fact.concept in anchor("commonplace")
    longest, days = window.amount.high, DAYS_IN.get(window.amount.unit)
    is_short = bool(longest and days and longest * days <= _SHORT_WASHOUT_DAYS)
    return is_unnamed or (is_short and fact.ended is None)


def _dose_varies(chart: Chart, fact: Treatment, leaf: HasTreatment) -> bool:
    if leaf.tense == "ever":
        return False
    later = (f for f in chart.treatments.exactly[fact.concept] if f.start > fact.start and f.dose)
    return doubts.is_dose_adjusted(chart, fact) or any(
        other.use is Use.CURRENT and other.dose != fact.dose for other in later
    )


def speaks_of(chart: Chart, concept: str) -> bool:
    if not concept:
        return bool(chart.cancers) or chart.has_blanket(facts.Scope.TREATMENT)
    kinds = lineage(concept)
    return (
        concept in chart.treatments.kinds
        or not kinds.isdisjoint(chart.vague_drugs.named)
        or not kinds.isdisjoint(chart.withheld.named)
        or (
            chart.has_blanket(*_TREATMENT_BLANKETS)
            and any(chart.blanket(scope, concept) for scope in _TREATMENT_BLANKETS)
        )
    )


def _own_denial(chart: Chart, leaf: HasTreatment) -> Treatment | None:
    """One that names the treatment, and does not say "no other"."""
    denial = _denial(chart, leaf) if chart.withheld.over(leaf.concept) else None
    if type(denial) is not Treatment or quote_has(denial.evidence, ["other"]):
        return None
    return denial


def _denial(chart: Chart, leaf: HasTreatment) -> Treatment | Blanket | None:
    concept = leaf.concept
    about_now = leaf.tense != "ever" and not leaf.window and not _asks_response(leaf)
    withheld = chart.withheld.over(concept)
    if not concept and chart.cancers:
        broadest = anchor("any_cancer_therapy")
        withheld = [fact for fact in chart.withheld.facts if fact.concept in broadest]
    for fact in withheld:
        asked = {state for group in leaf.states for state in group}
        if (fact.use is Use.NEVER or about_now) and asked.issuperset(fact.qualifiers):
            return fact
    is_drug = bool(concept) and vocabulary().kind(concept) is Kind.DRUG
    for_cancer = is_kind_of(concept, "cancer_therapy") or is_kind_of(concept, "local_therapy")
    naive = chart.blanket(facts.Scope.TREATMENT, concept)
    if naive and (not concept or for_cancer or naive.concept or _asks_response(leaf)):
        return naive
    if is_drug and about_now:
        return chart.blanket(facts.Scope.MEDICATIONS, concept)
    return (
        chart.blanket(facts.Scope.PROCEDURES, concept) if is_kind_of(concept, "surgery") else None
    )


def _asks_response(leaf: HasTreatment) -> bool:
    return any("failed" in group or "not_tolerated" in group for group in leaf.states)


def _fit(chart: Chart, fact: Treatment, leaf: HasTreatment, wanted: bool) -> int:
    levels = [max(_fit_state(chart, fact, state) for state in group) for group in leaf.states]
    if leaf.window and fact.use is Use.PLANNED:
        levels.append(
            level_of(replace(leaf.window, kind="ahead").holds(fact.began, chart.patient.as_of))
            if fact.began
            else UNKNOWN
        )
    elif leaf.window:
        levels.append(_fit_window(chart, fact, leaf.window, wanted))
    elif fact.use is Use.PRIOR and leaf.tense != "ever" and not _asks_response(leaf):
        levels.append(_fit_prior(fact, leaf, wanted))
    if leaf.dose:
        dose = _dose(fact, leaf)
        levels.append(level_of(compare_doses(dose, leaf.dose)) if dose else UNKNOWN)
    if leaf.count:
        # A record counts cycles, and a bar on so few means regimens.
        is_of_regimens = not wanted and (leaf.count.low or 0) <= _MOST_REGIMENS
        is_unlike = is_of_regimens and is_kind_of(leaf.concept, "cancer_therapy")
        levels.append(UNKNOWN if is_unlike else fit_count(chart, fact, leaf.count))
    if leaf.unread and not quote_has(fact.evidence, leaf.unread):
        levels.append(UNKNOWN)
    if not wanted and not leaf.states and _LOCAL_ROUTES.intersection(fact.qualifiers):
        levels.append(UNKNOWN)
    level = min(levels, default=YES)
    if wanted and leaf.window and leaf.unread:  # The window may be for the words not read.
        return max(level, PRESUMED_NO)
    if wanted or level != YES:
        return level
    if fact.concept != leaf.concept and doubts.is_preventive(chart, fact):
        return UNKNOWN
    is_about_now = (
        leaf.tense in ("", "now") and not (fact.ended and leaf.window) and not _asks_response(leaf)
    )
    is_doubtful = (is_about_now and _may_be_over(chart, fact)) or doubts.is_for_another_cancer(
        chart, fact
    )
    return UNKNOWN if is_doubtful else YES


def _may_be_over(chart: Chart, fact: Treatment) -> bool:
    if _lasts(fact):
        return is_kind_of(fact.concept, "reversible") and doubts.is_said_to_be_over(chart, fact)
    return doubts.may_have_stopped(chart, fact)


def _lasts(fact: Treatment) -> bool:
    """An operation leaves the patient changed; dialysis or a transfusion does not."""
    return fact.kind is Kind.PROCEDURE and not is_kind_of(fact.concept, "temporary")


def _dose(fact: Treatment, leaf: HasTreatment) -> Amount | None:
    """A limit on steroids as a class is in milligrams of prednisone."""
    factors = steroid_factors()
    if not fact.dose or leaf.concept in factors or not is_kind_of(leaf.concept, "steroid"):
        return fact.dose
    factor = factors.get(fact.concept)
    return fact.dose.mapped(factor.__mul__, fact.dose.unit) if factor else None


def _fit_prior(fact: Treatment, leaf: HasTreatment, wanted: bool) -> int:
    """A treatment that is over, against a rule that does not say "prior"."""
    if leaf.tense == "now":
        return NO if fact.kind is Kind.DRUG and (fact.ended or not wanted) else UNKNOWN
    # A procedure is taken for a past one by default, but an undated ventilation may well go on.
    is_over = fact.began or fact.ended or is_kind_of(fact.concept, "local_therapy")
    may_go_on = fact.kind is Kind.PROCEDURE and not is_over and fact.section not in _PAST_SECTIONS
    return YES if wanted or _lasts(fact) or may_go_on else UNKNOWN


def _fit_state(chart: Chart, fact: Treatment, state: str) -> int:
    if state in fact.qualifiers or state == fact.response:
        return YES
    match state:
        case "systemic" | "oral" | "intravenous" | "topical" | "inhaled" | "intra-articular":
            return _fit_route(fact, state)
        case "replacement" if is_kind_of(fact.concept, "steroid") and fact.dose:
            dose = _dose(fact, HasTreatment(min(anchor("steroid"))))
            return level_of(compare_doses(dose, _REPLACEMENT_DOSE)) if dose else UNKNOWN
        case "chronic" if fact.duration or fact.began:
            return _fit_window(chart, fact, _LONG_TERM, False)
        case "failed":
            stated = "failed" in states_in(fact.evidence.quote)
            progressed = chart.has_progressed and fact.kind is Kind.DRUG
            return (
                YES
                if stated or (progressed and fact.response is not Response.NOT_TOLERATED)
                else UNKNOWN
            )
        case "advanced_setting":
            if _EARLY_SETTINGS.intersection(fact.qualifiers):
                return NO
            for_spread = fact.line or _FOR_SPREAD.search(fact.evidence.quote)
            return YES if for_spread else UNKNOWN
        case "adjuvant" | "neoadjuvant" if fact.line:
            return NO
        case "active":
            return level_of(fact.use is Use.CURRENT)
        case "controlled" if fact.began and fact.use is Use.CURRENT:
            return UNKNOWN if doubts.is_dose_adjusted(chart, fact) else YES
        case "chronic" | "controlled" | "recent" | "major" | "treated":
            return YES if state in states_in(fact.evidence.quote) else UNKNOWN
    return UNKNOWN


def _fit_route(fact: Treatment, route: str) -> int:
    """For a route that the record does not name. A drug is taken by mouth unless it says so."""
    is_local = not _LOCAL_ROUTES.isdisjoint(fact.qualifiers)
    if route in _LOCAL_ROUTES:
        return YES if is_local and route == "topical" else NO if fact.dose else PRESUMED_NO
    if is_local or (route == "oral" and "intravenous" in fact.qualifiers):
        return NO
    return UNKNOWN if route == "intravenous" else YES


def _fit_window(chart: Chart, fact: Treatment, window: Window, wanted: bool) -> int:
    as_of = chart.patient.as_of
    if window.kind == "lasting":
        if fact.began and window.amount.high is None and window.holds(fact.began, as_of) is False:
            return NO  # It began too lately, whether or not it goes on.
        if fact.began and fact.began == fact.ended and not fact.duration:
            # One date gives no duration, but the state that an operation leaves goes on.
            lasts = wanted and is_kind_of(fact.concept, "surgery")
            return YES if lasts and window.holds(fact.began, as_of) else UNKNOWN
        if fact.began and fact.ended and fact.began != fact.ended:
            days = fact.began.days_before(fact.ended.latest)
            spread = (fact.ended.latest - fact.ended.earliest).days
            return level_of(window.lasted(Amount((days.low or 0) - spread, days.high, "day")))
        if fact.began and fact.use is Use.CURRENT:
            return level_of(window.holds(fact.began, as_of))
        return level_of(window.lasted(fact.duration)) if fact.duration else UNKNOWN
    if window.kind == "ahead" or not window.anchored:
        return UNKNOWN
    if fact.use is Use.CURRENT and not fact.ended and not _lasts(fact):
        return YES if window.amount.low is None else UNKNOWN
    if fact.ended:
        return level_of(window.holds(fact.ended, as_of))
    # Only the start is known, and the end came later.
    return (
        YES
        if fact.began and window.amount.low is None and window.holds(fact.began, as_of)
        else UNKNOWN
    )


def _working(fact: Treatment, leaf: HasTreatment) -> str:
    parts = [counts_as(fact, leaf.concept)]
    if leaf.window:
        is_current = fact.use is Use.CURRENT and not fact.ended and leaf.window.kind == "ago"
        parts.append(
            f"{fact.name} is still being given" if is_current else dated(fact, leaf.window)
        )
    if leaf.dose:
        dose = _dose(fact, leaf)
        as_prednisone = f" ({dose} of prednisone)" if dose and dose != fact.dose else ""
        parts.append(f"the dose is {fact.dose or 'not given'}{as_prednisone}; asked: {leaf.dose}")
    return "; ".join(filter(None, parts))


def find_lines(chart: Chart, leaf: HadLines, wanted: bool) -> Finding:
    lines = chart.patient.therapy_lines
    naive = chart.blanket(facts.Scope.TREATMENT)
    fact = lines or naive
    if fact is None:
        return when_silent(leaf, wanted)
    count = lines.count if lines else Amount.exactly(0)
    if leaf.unread:  # Lines of one kind may be any number up to the total.
        count = Amount(0, count.high)
    working = f"Lines of therapy: {count}; the criterion says {leaf.count}"
    level = level_of(count.within(leaf.count))
    is_estimate = lines is not None and lines.count.value is None
    if level == NO and wanted and is_estimate and leaf.count.high is None:
        level = PRESUMED_NO  # A story of treatments may leave some out.
    return Finding(level, (fact.evidence,), working)
