"""Which of a patient's conditions are the disease that a trial studies, and which are others."""

from collections.abc import Iterable, Sequence

from trialsieve.eligibility.chart import OVER, Chart
from trialsieve.eligibility.kinship import anchor, is_kind_of, lineage, origins_of, seats_of
from trialsieve.eligibility.logic import Scope
from trialsieve.eligibility.mentions import is_ongoing
from trialsieve.eligibility.tree import HasCondition
from trialsieve.patients.facts import Condition


def mentions_of(chart: Chart, leaf: HasCondition, wanted: bool, scope: Scope) -> list[Condition]:
    if scope.studied or not wanted:
        kin = _kin_among(chart.conditions.named, scope.studied)
        return [fact for fact in chart.diagnoses if fact.concept in kin]
    if leaf.window:
        return [fact for fact in chart.diagnoses if fact.began and is_ongoing(fact)]
    return chart.diagnoses[:1]


def others_among(
    chart: Chart, found: Sequence[Condition], leaf: HasCondition, scope: Scope
) -> Sequence[Condition]:
    """Without the mentions of the trial's own diseases."""
    own = _not_barred(found, leaf, scope)
    if not own:
        return found
    named = {fact.concept for fact in found}
    cancers = {concept for concept in named if is_kind_of(concept, "cancer")}
    same = _kin_among(named - cancers, own)
    if cancers and (own := [concept for concept in own if is_kind_of(concept, "cancer")]):
        # Where the trial takes many cancers, or not this patient's, their main one is no "other".
        taken = _kin_among(filter(seats_of, chart.cancer_concepts), own)
        taken = taken or set(filter(origins_of, chart.cancer_concepts))
        main = _main([f for f in chart.cancers if f.concept in taken]).concept if taken else ""
        same.update(
            concept
            for concept in cancers
            if not (main and origins_of(concept)) or origins_of(concept) & origins_of(main)
        )
    return [fact for fact in found if fact.concept not in same]


def may_be(chart: Chart, fact: Condition, leaf: HasCondition, scope: Scope) -> bool:
    """A trial does not bar its own disease outright, so it means another or an earlier one."""
    if leaf.other and not is_kind_of(fact.concept, "cancer"):
        is_unnamed = scope.studied and not _kin_among([leaf.concept], scope.studied)
        if is_unnamed or fact in chart.diagnoses[:1]:  # Other than what is not known.
            return True
    if leaf.states or leaf.count or (leaf.window and (fact.began or fact.ended)):
        return False
    recurs = is_kind_of(leaf.concept, "cancer") or is_kind_of(leaf.concept, "event")
    if leaf.tense == "ever" and recurs and is_ongoing(fact):
        return not lineage(leaf.concept).isdisjoint(scope.studied)
    return leaf.concept in scope.studied


def _not_barred(found: Sequence[Condition], leaf: HasCondition, scope: Scope) -> list[str]:
    """A trial of one cancer that bars "malignancy" means the others."""
    concept, studied = leaf.concept, scope.studied
    if leaf.other:
        is_cancer_trial = not studied and is_kind_of(concept, "cancer")
        return [_main(found).concept] if is_cancer_trial else list(studied)
    if narrower := [own for own in studied if own != concept and concept in lineage(own)]:
        return narrower
    is_of_tumors = concept in anchor("cancer") and not anchor("tumor").isdisjoint(studied)
    return [_main(found).concept] if is_of_tumors else []


def _main(found: Sequence[Condition]) -> Condition:
    return next((f for f in found if not f.context.past and f.activity not in OVER), found[0])


def _kin_among(concepts: Iterable[str], others: Sequence[str]) -> set[str]:
    wider = frozenset[str]().union(*map(lineage, others))
    return {c for c in concepts if c in wider or not lineage(c).isdisjoint(others)}
