"""A patient's facts in words, for the terminal and the web app."""

from collections.abc import Iterator

from msgspec import Struct

from trialsieve.clinical.measures import measure
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.patients.facts import (
    Allergy,
    Blanket,
    Condition,
    Fact,
    MarkerResult,
    Measurement,
    Scope,
    Staging,
    Status,
    TherapyLines,
    Topic,
    Treatment,
    Use,
)
from trialsieve.patients.model import Patient

_USES = {
    Use.CURRENT: "current",
    Use.PRIOR: "in the past",
    Use.PLANNED: "planned",
    Use.NOT_NOW: "not now",
    Use.NEVER: "never",
    Use.MENTIONED: "only mentioned",
}
_SCOPES = {
    Scope.CONDITIONS: "conditions",
    Scope.MEDICATIONS: "current medicines",
    Scope.TREATMENT: "earlier treatment",
    Scope.PROCEDURES: "operations",
    Scope.ALLERGIES: "allergies",
    Scope.DRUG_ALLERGIES: "drug allergies",
}


class FactLine(Struct, frozen=True):
    group: str
    name: str
    reading: str
    when: str
    fact: Fact


def summary(patient: Patient) -> str:
    """Such as `58 years, female`."""
    parts = [str(patient.age or "age not known"), patient.sex or "sex not known"]
    return ", ".join([*parts, "deceased"] if patient.deceased else parts)


def fact_lines(patient: Patient) -> Iterator[FactLine]:
    for fact in patient.facts:
        group, name, details = _describe(fact)
        yield FactLine(
            group,
            name,
            ", ".join(str(d).replace("_", " ") for d in details if d),
            _when(fact),
            fact,
        )


def current_lines(patient: Patient) -> list[FactLine]:
    """Each fact once, and of each measure only the value that counts."""
    latest = {fact.measure: fact for fact in patient.measurements}
    distinct: dict[tuple[str, ...], FactLine] = {}
    for line in fact_lines(patient):
        if not isinstance(line.fact, Measurement) or latest[line.fact.measure] is line.fact:
            dated = line.when if line.fact.began or line.fact.ended else ""
            distinct.setdefault((line.group, line.name, line.reading, dated), line)
    return list(distinct.values())


def _describe(fact: Fact) -> tuple[str, str, list[object]]:
    match fact:
        case Condition():
            return (
                "Conditions",
                fact.name,
                [_standing(fact), fact.severity, fact.activity, *fact.qualifiers],
            )
        case Treatment():
            part_of = fact.regimen and f"part of {vocabulary().name(fact.regimen)}"
            line = fact.line and f"line {fact.line}"
            return (
                "Treatments",
                fact.name,
                [_USES[fact.use], fact.dose, line, fact.response, *fact.qualifiers, part_of],
            )
        case Allergy():
            return "Allergies", fact.name, [_standing(fact)]
        case Measurement():
            known = measure(fact.measure)
            normal = fact.normal and f"normal: {fact.normal}"
            return (
                "Measurements",
                known.name if known else fact.measure,
                [fact.amount, normal, fact.earlier and "an earlier value"],
            )
        case MarkerResult():
            return "Markers", fact.marker.gene, [fact.marker]
        case Staging():
            return (
                "Stage",
                vocabulary().name(fact.disease) if fact.disease else "Disease",
                [fact.stage],
            )
        case Status():
            return (
                "Habits and status",
                fact.topic.replace("_", " ").capitalize(),
                [_status(fact), {True: "heavy", False: "light", None: ""}[fact.heavy]],
            )
        case Blanket():
            scope = vocabulary().name(fact.concept) if fact.concept else _SCOPES[fact.scope]
            return "Statements", scope.capitalize(), ["none beyond those listed"]
        case TherapyLines():
            return "Statements", "Lines of therapy", [fact.count, not fact.stated and "counted"]
    raise TypeError(type(fact).__name__)


def _standing(fact: Fact) -> str:
    context = fact.context
    flags = {
        "someone else's": context.other_person,
        "absent": context.negated,
        "uncertain": context.uncertain,
        "hypothetical": context.hypothetical,
        "in the history": context.past and not context.negated,
    }
    return ", ".join(label for label, holds in flags.items() if holds) or "present"


def _status(status: Status) -> str:
    if status.topic is Topic.MENOPAUSE:
        return "postmenopausal" if status.use is Use.CURRENT else "premenopausal"
    return "now or in the past" if status.use is Use.MENTIONED else _USES[status.use]


def _when(fact: Fact) -> str:
    if fact.began and fact.ended:
        return str(fact.began) if fact.began == fact.ended else f"{fact.began} to {fact.ended}"
    if fact.ended:
        return f"until {fact.ended}"
    if fact.duration:
        return f"for {fact.duration}"
    if fact.began:
        return f"from {fact.began}"
    return f"noted {fact.recorded}" if fact.recorded else ""
