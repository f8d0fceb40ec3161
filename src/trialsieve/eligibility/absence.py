"""What a record says of a condition that it does not name: a denial, a rival, or a wider term."""

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility import doubts
from trialsieve.eligibility.chart import Chart
from trialsieve.eligibility.kinship import lineage
from trialsieve.eligibility.logic import NO, UNKNOWN, Finding, Scope
from trialsieve.eligibility.states import implied_by
from trialsieve.eligibility.tree import HasCondition
from trialsieve.eligibility.wording import quote_has
from trialsieve.patients import facts
from trialsieve.patients.facts import Condition


def find_absence(chart: Chart, leaf: HasCondition, wanted: bool, scope: Scope) -> Finding | None:
    concept = leaf.concept
    for fact in chart.denied.over(concept):
        if (
            not fact.context.uncertain
            and _reaches(chart, fact.concept, leaf, wanted)
            and _denial_covers(fact, leaf)
            and not (
                wanted
                and (leaf.unread or _is_a_wait(leaf) or doubts.is_partial_denial(chart, fact))
            )
        ):
            return Finding(NO, (fact.evidence,))
    if wanted and (rival := chart.rival(concept, scope.studied)):
        working = f"The record gives {rival.name}, not {vocabulary().name(concept)}"
        return Finding(NO, (rival.evidence,), working)
    for fact in () if chart.rival(concept) else chart.vague_diagnoses.over(concept):
        if fact.concept != concept and (wanted or _is_close(concept, fact.concept)):
            name = vocabulary().name(concept)
            working = f"The record gives {fact.name}, but not whether it is {name}"
            return Finding(UNKNOWN, (fact.evidence,), working, only_wider=True)
    blanket = chart.blanket(facts.Scope.CONDITIONS, concept)
    if blanket is None:
        return None
    if blanket.concept:
        reaches = _reaches(chart, blanket.concept, leaf, wanted)
    else:  # "Healthy" is said of people with one known disease, too.
        reaches = not wanted or not (
            chart.conditions.facts or quote_has(blanket.evidence, ["healthy"])
        )
    return Finding(NO, (blanket.evidence,)) if reaches else None


def _is_a_wait(leaf: HasCondition) -> bool:
    """ "At least 4 weeks since an infection" does not ask for one."""
    return leaf.window is not None and leaf.window.kind == "ago" and leaf.window.amount.high is None


def _reaches(chart: Chart, denied: str, leaf: HasCondition, wanted: bool) -> bool:
    """ "No other cancer" does not tell which cancer the patient's own is."""
    if denied not in chart.conditions.kinds:
        return True
    if wanted or denied == leaf.concept:
        return not wanted
    is_possible = any(
        denied in lineage(own) for own in chart.conditions.named & lineage(leaf.concept)
    )
    return not is_possible and leaf.concept not in chart.conditions.kinds


def _is_close(concept: str, wider: str) -> bool:
    parents = vocabulary().parents(concept)
    return wider in parents and len(lineage(wider)) > 2


def _denial_covers(denial: Condition, leaf: HasCondition) -> bool:
    """ "No active infection" says nothing of an infection in the past."""
    narrowed = {*denial.qualifiers, *filter(None, (denial.severity, denial.activity))}
    if not narrowed:
        return True
    asked = implied_by(state for group in leaf.states for state in group)
    return narrowed <= asked | ({"active"} if leaf.tense != "ever" else set())
