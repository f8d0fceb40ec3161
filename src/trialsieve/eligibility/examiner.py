"""Answers each leaf for one patient, once: the same test recurs in thousands of trials."""

from trialsieve.eligibility import conditions, person, treatments, values
from trialsieve.eligibility.chart import Chart
from trialsieve.eligibility.logic import NO, UNKNOWN, YES, Finding, Scope, when_silent
from trialsieve.eligibility.tree import (
    Adequate,
    AgeIs,
    Formality,
    HadLines,
    HasAllergy,
    HasCondition,
    HasLabel,
    HasMarker,
    HasStage,
    HasStatus,
    HasTreatment,
    Healthy,
    Leaf,
    Measurable,
    Measured,
    SexIs,
    Unread,
)
from trialsieve.eligibility.wording import stem
from trialsieve.patients.model import Patient

_ALWAYS = "*"
_NO_SCOPE = Scope()


def subject_of(leaf: Leaf) -> str:
    """What the record must speak of for the leaf to be anything but `when_silent`."""
    match leaf:
        case HasCondition():
            return f"c{leaf.concept}"
        case HasTreatment():
            return f"t{leaf.concept}"
        case Unread():
            return f"w{stem(max(leaf.unread, key=len))}"
        case Measured():
            return f"m{leaf.measure}"
        case Formality():
            return ""
        case HasStage():
            return "s"
    return _ALWAYS


class Spoken(dict[str, bool]):
    """By subject, whether the record speaks of it."""

    def __init__(self, chart: Chart) -> None:
        super().__init__({"": False, _ALWAYS: True, "s": bool(chart.patient.stages)})
        self._chart = chart

    def __missing__(self, subject: str) -> bool:
        kind, name = subject[0], subject[1:]
        if kind == "w":
            spoken = name in self._chart.wording.places
        else:
            module = conditions if kind == "c" else treatments if kind == "t" else values
            spoken = module.speaks_of(self._chart, name)
        self[subject] = spoken
        return spoken


class Examiner:
    def __init__(self, patient: Patient) -> None:
        self.chart = Chart(patient)
        self.spoken = Spoken(self.chart)
        self._findings: dict[tuple[Leaf, bool, Scope], Finding] = {}

    def __call__(self, leaf: Leaf, wanted: bool, scope: Scope) -> Finding:
        if not self.spoken[subject_of(leaf)]:
            return when_silent(leaf, wanted)
        scoped = type(leaf) in (HasCondition, HasTreatment, HasStage)
        key = leaf, wanted, scope if scoped else _NO_SCOPE
        finding = self._findings.get(key)
        if finding is None:
            finding = self._examine(leaf, wanted, scope)
            if not finding.evidence and finding.level in (NO, YES):
                finding = Finding(UNKNOWN)  # Nothing is settled without a quote to show for it.
            self._findings[key] = finding
        return finding

    def _examine(self, leaf: Leaf, wanted: bool, scope: Scope) -> Finding:
        chart = self.chart
        match leaf:
            case HasCondition():
                return conditions.find_condition(chart, leaf, wanted, scope)
            case HasTreatment():
                return treatments.find_treatment(chart, leaf, wanted, scope)
            case AgeIs():
                return person.find_age(chart.patient, leaf)
            case SexIs():
                return person.find_sex(chart.patient, leaf)
            case HasStatus():
                return person.find_status(chart, leaf, wanted)
            case Measured():
                return values.find_measure(chart, leaf)
            case HasMarker():
                return values.find_marker(chart, leaf, wanted)
            case HasStage():
                return values.find_stage(chart, leaf, wanted, scope)
            case HasAllergy():
                return treatments.find_allergy(chart, leaf, wanted)
            case HadLines():
                return treatments.find_lines(chart, leaf, wanted)
            case Adequate():
                return values.find_adequate(chart, leaf)
            case Measurable():
                return values.find_measurable(chart)
            case HasLabel():
                return values.find_label(chart, leaf, wanted)
            case Healthy():
                return person.find_healthy(chart)
        return self._find_words(leaf, wanted)

    def _find_words(self, leaf: Unread | Formality, wanted: bool) -> Finding:
        found = self.chart.wording.find(leaf.unread) if isinstance(leaf, Unread) else None
        if found is None or not isinstance(leaf, Unread):
            return when_silent(leaf, wanted)
        holds, evidence = found
        # One word is too easily used in another sense to rule anyone out.
        is_telling = holds == wanted or (len(leaf.unread) > 1 and not leaf.pressing)
        if holds is None or not is_telling:
            return Finding(UNKNOWN, (evidence,), "The record uses some of these words")
        return Finding(YES if holds else NO, (evidence,), "Matched by its words")
