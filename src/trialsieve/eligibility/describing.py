"""Rules in plain words."""

from collections.abc import Iterator

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.measures import measure
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility import tree
from trialsieve.eligibility.lexicon import labels
from trialsieve.eligibility.tree import Leaf, Rule

_TENSES = {"": "", "now": "current", "ever": "past or present", "planned": "planned"}
_PLAIN: dict[type, str] = {
    tree.Healthy: "healthy",
    tree.Measurable: "measurable disease",
    tree.AllOf: "all of",
    tree.AnyOf: "any of",
    tree.Not: "not",
    tree.Unsure: "for the study team to judge",
}
_FACTS: dict[type, str] = {
    tree.AgeIs: "Age",
    tree.SexIs: "Sex",
    tree.Measurable: "Measurable disease",
    tree.HadLines: "Number of lines of therapy",
    tree.HasAllergy: "Allergies",
}
_STAGE_FACTS = {"extent": "Extent of disease", "course": "Course of disease", "grade": "Grade"}


def describe(rule: Rule, depth: int = 0) -> Iterator[str]:
    """One line for each node, indented by depth."""
    indent = "  " * depth
    parts = [part for part, _ in tree.branches(rule, True)]
    match rule:
        case tree.Not() if not tree.branches(rule.rule, True):
            yield f"{indent}not: {next(describe(rule.rule))}"
            return
        case tree.Unless():
            labels = ["this", "unless"]
        case tree.If():
            labels = ["if", "then", "otherwise"]
        case tree.Defined():
            labels = ["this", "defined as"]
        case tree.AllOf() | tree.AnyOf() | tree.AtLeast() | tree.Not() | tree.Unsure():
            yield f"{indent}{_heading(rule)}"
            for part in parts:
                yield from describe(part, depth + 1)
            return
        case _:
            unread = " ".join(getattr(rule, "unread", ()))
            text = " ".join(filter(None, [_leaf(rule), unread and f"[not understood: {unread}]"]))
            yield indent + text
            return
    for label, part in zip(labels, parts, strict=False):
        first, *rest = describe(part, depth)
        yield f"{indent}{'' if label == 'this' else f'{label}: '}{first.lstrip()}"
        yield from rest


def _heading(rule: Rule) -> str:
    if isinstance(rule, tree.AtLeast):
        return f"at least {rule.count} of"
    return _PLAIN[type(rule)]


def _leaf(leaf: Leaf) -> str:
    states = [" or ".join(group).replace("_", " ") for group in getattr(leaf, "states", ())]
    parts: list[object]
    match leaf:
        case tree.HasCondition():
            whose = "family history of" if leaf.in_family else "other" if leaf.other else ""
            name = _name(leaf.concept, "the disease under study")
            parts = [_TENSES[leaf.tense], whose, *states, name, _times(leaf.count), leaf.window]
        case tree.HasTreatment():
            name = _name(leaf.concept, "treatment for the disease")
            parts = [_TENSES[leaf.tense], *states, name, leaf.dose, _times(leaf.count), leaf.window]
        case tree.HasStatus():
            severity = map(" or ".join, leaf.severity)
            parts = [_TENSES[leaf.tense], *severity, leaf.topic.replace("_", " "), leaf.window]
        case tree.HasAllergy():
            parts = [
                "allergy to",
                _name(leaf.concept, "" if leaf.unread else "the study's products"),
            ]
        case tree.AgeIs():
            parts = ["age", leaf.amount]
        case tree.HasLabel():
            parts = [leaf.label]
        case tree.SexIs():
            parts = [leaf.sex]
        case tree.Measured():
            parts = [_measure_name(leaf.measure), leaf.amount, leaf.window]
        case tree.Adequate():
            parts = ["adequate", ", ".join(map(_measure_name, leaf.measures))]
        case tree.HasMarker():
            parts = [leaf.marker]
        case tree.HasStage():
            parts = [*states, leaf.stage]
        case tree.HadLines():
            parts = ["lines of therapy:", leaf.count]
        case tree.Formality():
            parts = [f"{leaf.kind} (to confirm at screening)"]
        case _:
            parts = [_PLAIN.get(type(leaf), "")]
    return " ".join(str(part) for part in parts if part)


def missing_fact(leaf: Leaf) -> str:
    """What to find out, in words that are the same for every trial; empty if that is unclear."""
    match leaf:
        case tree.Measured():
            return _measure_name(leaf.measure)
        case tree.Adequate():
            return (
                "Blood count, liver and kidney tests"
                if len(leaf.measures) > 1
                else _measure_name(leaf.measures[0])
            )
        case tree.HasMarker():
            return f"{leaf.marker.gene} status"
        case tree.HasStage() if leaf.stage.axis == "site":
            return "Sites of metastasis"
        case tree.HasStage():
            return _STAGE_FACTS.get(leaf.stage.axis, "Stage")
        case tree.HasCondition() if leaf.concept:
            detail = (
                "Date of"
                if leaf.window
                else "Severity and state of"
                if leaf.states
                else "Whether there is"
            )
            return f"{'Family history of' if leaf.in_family else detail} {_name(leaf.concept)}"
        case tree.HasTreatment():
            detail = "Dates of" if leaf.window else "Dose of" if leaf.dose else "History of"
            detail = "Plans for" if leaf.tense == "planned" else detail
            return f"{detail} {_name(leaf.concept, 'treatment')}"
        case tree.HasLabel():
            return labels()[leaf.label].group.capitalize()
        case tree.HasStatus():
            return leaf.topic.replace("_", " ").capitalize()
    return _FACTS.get(type(leaf), "")


def _name(concept: str, otherwise: str = "") -> str:
    return vocabulary().name(concept) if concept else otherwise


def _measure_name(key: str) -> str:
    known = measure(key)
    return known.name if known else key


def _times(count: Amount | None) -> str:
    return f"({count} times)" if count else ""
