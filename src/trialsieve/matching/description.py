"""What is true of a patient, as weighted search terms. Nothing negated or private is among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trialsieve.clinical.comparing import implied_finding
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.index.encoding import concept_terms, encoder
from trialsieve.patients.facts import Condition, Fact, Section, Use
from trialsieve.patients.model import Patient
from trialsieve.search.collection import Mask
from trialsieve.search.terms import Floats, Terms, pairs_of, terms_of_text

_BACKGROUND = 0.5
_BACKGROUND_SECTIONS = frozenset(
    {Section.HISTORY, Section.MEDICATIONS, Section.PROCEDURES, Section.SOCIAL, Section.ALLERGIES}
)
_TAKEN = frozenset({Use.CURRENT, Use.PRIOR, Use.PLANNED})
_AGE_WORDS = ((0.1, "newborn"), (1.5, "infant"), (12, "child"), (18, "adolescent"), (70, "adult"))


class Finding(NamedTuple):
    """A condition, an abnormal value or a treatment that the patient has."""

    concept: str
    name: str
    fact: Fact


@dataclass(frozen=True, repr=False)
class Description:
    terms: Terms
    """Stems, two-word phrases and concepts; distinct and sorted."""
    weights: Floats
    is_stem: Mask
    conditions: list[Finding]
    treatments: list[Finding]

    @cached_property
    def vector(self) -> Floats:
        return encoder().encode(self.terms, self.weights)


def describe(patient: Patient) -> Description:
    conditions = [
        Finding(c.concept, c.name, c)
        for c in patient.conditions
        if is_had(c) and not _is_allergy(patient, c)
    ]
    conditions += _abnormal_values(patient)
    treatments = [Finding(t.concept, t.name, t) for t in patient.treatments if t.use in _TAKEN]

    stems: dict[int, float] = {}
    others: dict[int, float] = {}
    for text, weight in dict.fromkeys(_texts(patient, conditions)):
        found = terms_of_text(text)
        _keep_greatest(stems, found, weight)
        _keep_greatest(others, pairs_of(found), weight)
    for concept, _, fact in conditions + treatments:
        _keep_greatest(others, concept_terms([concept]), _weight(fact.section, fact.context.past))

    terms = np.fromiter((*stems, *others), np.uint64)
    weights = np.fromiter((*stems.values(), *others.values()), np.float32)
    order = np.argsort(terms)
    return Description(terms[order], weights[order], order < len(stems), conditions, treatments)


def is_had(condition: Condition) -> bool:
    """A suspected condition counts here: it is worth searching for."""
    context = condition.context
    return not (context.negated or context.hypothetical or context.other_person)


def demographic_words(age_years: float | None, sex: str | None) -> str:
    if age_years is None:
        return sex or ""
    return (
        f"{next((word for below, word in _AGE_WORDS if age_years < below), 'elderly')} {sex or ''}"
    )


def _is_allergy(patient: Patient, condition: Condition) -> bool:
    """The "allergic" of "allergic to penicillin" is no problem to find a trial for."""
    return condition.name == "allergy" and bool(patient.allergies)


def _texts(patient: Patient, conditions: list[Finding]) -> Iterator[tuple[str, float]]:
    yield demographic_words(patient.age_years, patient.sex), 1.0
    for passage in patient.passages:
        yield passage.text, _weight(passage.section, passage.past)
    for _, name, fact in conditions:  # Spells out abbreviations, codes and abnormal values.
        yield name, _weight(fact.section, fact.context.past)


def _abnormal_values(patient: Patient) -> Iterator[Finding]:
    latest = {measurement.measure: measurement for measurement in patient.measurements}
    for value in latest.values():
        name = implied_finding(
            value.measure,
            value.amount,
            normal=value.normal,
            sex=patient.sex,
            age_years=patient.age_years,
        )
        if name and (concept := vocabulary().lookup(name)):
            yield Finding(concept, name, value)


def _weight(section: Section, past: bool) -> float:
    return _BACKGROUND if past or section in _BACKGROUND_SECTIONS else 1.0


def _keep_greatest(weights: dict[int, float], terms: Terms, weight: float) -> None:
    for term in terms.tolist():
        if weight > weights.get(term, 0.0):
            weights[term] = weight
