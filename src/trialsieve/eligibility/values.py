"""Measurements, markers and stages against the bounds that rules set."""

from trialsieve.clinical import markers, staging
from trialsieve.clinical.amounts import NORMAL, Amount
from trialsieve.clinical.calculators import DERIVABLE, derive
from trialsieve.clinical.comparing import compare
from trialsieve.clinical.measures import measure
from trialsieve.eligibility import doubts
from trialsieve.eligibility.chart import Chart
from trialsieve.eligibility.conditions import find_condition
from trialsieve.eligibility.kinship import are_kin, is_kind_of
from trialsieve.eligibility.lexicon import labels
from trialsieve.eligibility.logic import (
    NO,
    PRESUMED_YES,
    UNKNOWN,
    YES,
    Finding,
    Scope,
    level_of,
    when_silent,
)
from trialsieve.eligibility.states import fit_states
from trialsieve.eligibility.tree import (
    Adequate,
    HasCondition,
    HasLabel,
    HasMarker,
    HasStage,
    Measured,
)
from trialsieve.eligibility.wording import quote_has, states_in
from trialsieve.patients.facts import ENTERED_BY_USER, Measurement, Staging, Topic, Use

HARMLESS_WHEN_LOW = frozenset({"creatinine", "bilirubin", "alt", "ast", "alp", "inr"})
_STALE_DAYS = 90
_SPREAD = frozenset({"advanced", "metastatic", "4"})
_MEASURABLE = Measured("lesion_size", Amount(1, None, "cm"))


def speaks_of(chart: Chart, key: str) -> bool:
    if key in chart.latest:
        return True
    is_worked_out = key in DERIVABLE or key == "pack_years"
    return is_worked_out and bool(find_measure(chart, Measured(key, Amount(0))).evidence)


def find_measure(chart: Chart, leaf: Measured, wanted: bool = True) -> Finding:
    patient = chart.patient
    if leaf.amount == NORMAL and leaf.measure in HARMLESS_WHEN_LOW:
        leaf = Measured(leaf.measure, Amount(None, 1, "xULN"))
    sex, age = patient.sex, chart.age_years
    if value := chart.latest.get(leaf.measure):
        result = compare(
            leaf.measure, value.amount, leaf.amount, normal=value.normal, sex=sex, age_years=age
        )
        if result.holds is False and wanted and _is_misprinted(leaf):
            return Finding(UNKNOWN, (value.evidence,), f"{result.working}, which may be a misprint")
        when = value.began or value.recorded
        working = f"{result.working} (dated {when})" if when else result.working
        if when and leaf.window and leaf.window.holds(when, patient.as_of) is False:
            # A value of a few weeks ago still counts against; it will hardly have changed.
            is_stale = chart.days_since(when) > _STALE_DAYS
            if is_stale or result.holds == wanted:
                return Finding(UNKNOWN, (value.evidence,), f"{working}; it must be {leaf.window}")
        if result.holds is (not wanted) and doubts.is_outdated(chart, value):
            return Finding(UNKNOWN, (value.evidence,), f"{working}; it may have changed since")
        if result.holds is (not wanted) and (other := _passing(chart, value, leaf, wanted)):
            working = f"{working}; the record also gives {other.amount}"
            return Finding(UNKNOWN, (value.evidence, other.evidence), working)
        if wanted and result.holds is False and doubts.was_met_before(chart, value, leaf.amount):
            return Finding(UNKNOWN, (value.evidence,), f"{working}; an earlier value meets it")
        return Finding(level_of(result.holds), (value.evidence,), working)
    for status in patient.statuses if leaf.measure == "pack_years" else ():
        if status.topic is Topic.SMOKING and status.use is Use.NEVER:
            return Finding(level_of(Amount.exactly(0).within(leaf.amount)), (status.evidence,))
    amounts = {key: value.amount for key, value in chart.latest.items()}
    if derived := derive(leaf.measure, amounts, age_years=age, sex=sex):
        result = compare(leaf.measure, derived.amount, leaf.amount, sex=sex, age_years=age)
        inputs = [chart.latest[key] for key in derived.inputs if key in amounts]
        evidence = tuple(value.evidence for value in inputs)
        working = f"{derived.working}. {result.working}"
        changeable = (value for value in inputs if value.measure != "height")
        if result.holds is (not wanted) and any(doubts.is_outdated(chart, v) for v in changeable):
            return Finding(UNKNOWN, evidence, f"{working}; it may have changed since")
        return Finding(level_of(result.holds), evidence, working)
    return Finding(UNKNOWN)


def _passing(chart: Chart, latest: Measurement, leaf: Measured, wanted: bool) -> Measurement | None:
    """Another value that would do, and that the record does not show to be the older."""
    sex, age = chart.patient.sex, chart.age_years
    for other in chart.measurements[leaf.measure][-4:] if not latest.entered else ():
        if other is latest or other.earlier or doubts.is_outdated(chart, other):
            continue
        when, last = other.began or other.recorded, latest.began or latest.recorded
        is_older = when is not None and chart.days_since(when) > chart.days_since(last)
        is_older = is_older or (when is None and last is not None and not chart.days_since(last))
        found = compare(
            leaf.measure, other.amount, leaf.amount, normal=other.normal, sex=sex, age_years=age
        )
        if found.holds is wanted and not is_older:
            return other
    return None


def _is_misprinted(leaf: Measured) -> bool:
    """A ceiling that is a twentieth of the lowest normal value has the wrong unit."""
    known = measure(leaf.measure)
    own = known.converted(leaf.amount, known.unit) if known and leaf.amount.unit else None
    lowest = known.normal.low if known and known.normal else None
    return bool(own and own.high and lowest and own.high * 20 < lowest)


def find_adequate(chart: Chart, leaf: Adequate) -> Finding:
    """With no limits given, normal values will do, and abnormal ones are for the study team."""
    findings = [find_measure(chart, Measured(key, NORMAL)) for key in leaf.measures]
    known = [finding for finding in findings if finding.evidence]
    abnormal = [finding for finding in known if finding.level != YES]
    if abnormal or len(known) * 2 < len(findings):
        evidence = tuple(quote for finding in abnormal for quote in finding.evidence)
        return Finding(UNKNOWN, evidence, "; ".join(finding.explain() for finding in abnormal))
    evidence = tuple(quote for finding in known for quote in finding.evidence)
    level = YES if len(known) == len(findings) else PRESUMED_YES
    return Finding(level, evidence, "The values given are normal")


def find_measurable(chart: Chart) -> Finding:
    if stated := chart.wording.find(["measurable"]):
        return Finding(level_of(stated[0]), (stated[1],))
    size = find_measure(chart, _MEASURABLE)
    return size if size.level == YES else Finding(UNKNOWN)


def find_label(chart: Chart, leaf: HasLabel, wanted: bool) -> Finding:
    asked = labels()[leaf.label]
    stated = [found for found in chart.wording.labels if found[0].group == asked.group]
    stated = [found for found in stated if found[2].source == ENTERED_BY_USER][-1:] or stated
    for label, affirmed, evidence in reversed(stated):
        if label == asked:
            return Finding(level_of(affirmed), (evidence,))
    for label, affirmed, evidence in reversed(stated):
        if affirmed:
            level = UNKNOWN if label.label in asked.overlaps else NO
            return Finding(level, (evidence,), f"The record gives {label.label}")
    return when_silent(leaf, wanted)


def find_marker(chart: Chart, leaf: HasMarker, wanted: bool) -> Finding:
    results = chart.patient.markers
    result = markers.satisfies([fact.marker for fact in results], leaf.marker)
    evidence = (results[result.used].evidence,) if result.used >= 0 else ()
    is_unmet = wanted and result.holds is False and leaf.marker.state == "positive"
    if is_unmet and leaf.condition and chart.days_since(results[result.used].began) > _STALE_DAYS:
        return Finding(UNKNOWN, evidence, f"{result.working}; it may have changed since")
    if result.holds is not None or (evidence and not leaf.condition):
        return Finding(level_of(result.holds), evidence, result.working)
    if leaf.condition and leaf.marker.level is None:
        positive = leaf.marker.state == "positive"
        infected = find_condition(chart, HasCondition(leaf.condition), wanted == positive, Scope())
        if infected.evidence:
            level = infected.level if positive else YES - infected.level
            return Finding(level, infected.evidence, infected.working)
    return when_silent(leaf, wanted)


def find_stage(chart: Chart, leaf: HasStage, wanted: bool, scope: Scope) -> Finding:
    asked = (leaf.disease,) if leaf.disease else scope.studied
    staged = chart.stages
    if asked and leaf.stage.axis != "site":
        others = {disease for disease in chart.staged_diseases if not _may_be(disease, asked)}
        staged = [fact for fact in staged if fact.disease not in others]
    result = staging.satisfies([fact.stage for fact in staged], leaf.stage)
    if result.used < 0:
        return when_silent(leaf, wanted)
    fact = staged[result.used]
    level = level_of(result.holds)
    if level == UNKNOWN and leaf.stage.axis in ("site", "course"):
        return when_silent(leaf, wanted)
    if level == YES and not wanted and _is_only_in_nodes(leaf, staged):
        level = UNKNOWN
    if level > NO and leaf.states:
        same = [other for other in staged if other.stage == fact.stage]
        stated = frozenset[str]().union(*(states_in(other.evidence.quote) for other in same))
        level = min(
            level,
            fit_states(leaf.states, stated, not fact.context.past and "treated" not in stated),
        )
    if level == YES and leaf.states and not wanted and doubts.is_said_to_have_changed(chart, fact):
        level = UNKNOWN
    asks_for_spread = leaf.stage.present and not _SPREAD.isdisjoint(leaf.stage.values)
    if level == NO and wanted and asks_for_spread and doubts.is_history(chart, fact):
        return Finding(UNKNOWN, (fact.evidence,), f"{result.working}; it may have spread since")
    if level == NO and wanted and len(leaf.unread) > 1 and leaf.stage.axis == "course":
        level = UNKNOWN
    if level == YES and leaf.unread and not quote_has(fact.evidence, leaf.unread):
        level = UNKNOWN
    return Finding(level, (fact.evidence,), result.working)


def depends_on_studied(chart: Chart, leaf: HasStage) -> bool:
    return not leaf.disease and leaf.stage.axis != "site" and bool(chart.staged_diseases)


def _may_be(disease: str, asked: tuple[str, ...]) -> bool:
    is_cancer = is_kind_of(disease, "cancer")
    return any(are_kin(disease, one) or (is_cancer and is_kind_of(one, "cancer")) for one in asked)


def _is_only_in_nodes(leaf: HasStage, staged: list[Staging]) -> bool:
    """Spread to lymph nodes is called metastatic, but is seldom what a trial bars."""
    if leaf.stage.values != ("metastatic",) or any(f.stage.axis in ("stage", "M") for f in staged):
        return False
    spread = [
        f for f in staged if f.stage.present and (f.stage.axis == "site" or f.stage == leaf.stage)
    ]
    return all(
        quote_has(f.evidence, ["node"]) and f.stage.values in (("node",), ("metastatic",))
        for f in spread
    )
