"""Whether the patient is allergic to what a rule names."""

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility import doubts
from trialsieve.eligibility.chart import Chart
from trialsieve.eligibility.kinship import are_kin, lineage
from trialsieve.eligibility.logic import NO, UNKNOWN, YES, Finding, when_silent
from trialsieve.eligibility.tree import HasAllergy
from trialsieve.eligibility.wording import quote_has
from trialsieve.patients.facts import Scope


def speaks_of(chart: Chart) -> bool:
    has_none = chart.has_blanket(Scope.ALLERGIES, Scope.DRUG_ALLERGIES)
    return has_none or bool(chart.patient.allergies or chart.allergic_conditions)


def find_allergy(chart: Chart, leaf: HasAllergy, wanted: bool) -> Finding:
    allergies = [fact for fact in chart.patient.allergies if fact.context.affirmed]
    for fact in allergies:
        if leaf.concept and fact.concept and are_kin(fact.concept, leaf.concept):
            is_over = doubts.is_said_to_be_over(chart, fact)
            is_sure = leaf.concept in lineage(fact.concept) and not is_over
            return Finding(YES if is_sure else UNKNOWN, (fact.evidence,))
        if leaf.unread and quote_has(fact.evidence, leaf.unread):
            return Finding(YES, (fact.evidence,))
    name = (vocabulary().name(leaf.concept),) if leaf.concept else leaf.unread
    for condition in chart.allergic_conditions if name else ():
        if all(word in condition.name.lower() for word in name):
            return Finding(YES, (condition.evidence,))
    for fact in chart.patient.allergies:
        if fact.context.negated and fact.concept in lineage(leaf.concept):
            return Finding(NO, (fact.evidence,))
    none = chart.blanket(Scope.ALLERGIES)
    if none := none or (None if leaf.unread else chart.blanket(Scope.DRUG_ALLERGIES)):
        return Finding(NO, (none.evidence,))
    return when_silent(leaf, wanted)
