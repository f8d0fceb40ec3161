"""Answers each leaf for one patient, once: the same test recurs in thousands of trials."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

from trialsieve.eligibility import allergies, conditions, person, treatments, tree, values
from trialsieve.eligibility.chart import Chart
from trialsieve.eligibility.lexicon import labels
from trialsieve.eligibility.logic import NO, NO_SCOPE, UNKNOWN, YES, Finding, Scope, when_silent
from trialsieve.eligibility.tally import signs_of
from trialsieve.eligibility.tree import Leaf
from trialsieve.eligibility.wording import key_stems
from trialsieve.patients import facts
from trialsieve.patients.model import Patient


@lru_cache(maxsize=2**15)
def _words_subject(words: tuple[str, ...]) -> str:
    return "w" + " ".join(key_stems(words))


# A subject is what the record must speak of for a leaf to be anything but `when_silent`.
# Its first letter picks the test in `_SPEAKS`. Subjects are stored in the index.
SUBJECT_OF: dict[type, Callable[[Any], str]] = {
    tree.HasCondition: lambda leaf: f"{'f' if leaf.in_family else 'c'}{leaf.concept}",
    tree.HasTreatment: lambda leaf: f"t{leaf.concept}",
    tree.Unread: lambda leaf: _words_subject(leaf.unread),
    tree.Measured: lambda leaf: f"m{leaf.measure}",
    tree.Adequate: lambda leaf: "m" + " ".join(leaf.measures),
    tree.HasMarker: lambda leaf: f"g{leaf.condition}",
    tree.HasStatus: lambda leaf: f"u{leaf.topic}",
    tree.HasStage: lambda _: "s",
    tree.HasAllergy: lambda _: "a",
    tree.HadLines: lambda _: "n",
    tree.HasLabel: lambda leaf: f"l{leaf.label}",
    tree.Measurable: lambda _: "z",
    tree.Formality: lambda _: "",
    tree.AgeIs: lambda _: "*",
    tree.SexIs: lambda _: "*",
    tree.Healthy: lambda _: "*",
}
_SPEAKS: dict[str, Callable[[Chart, str], object]] = {
    "c": conditions.speaks_of,
    "f": lambda chart, concept: chart.family.under(concept) or chart.family.over(concept),
    "t": treatments.speaks_of,
    "m": lambda chart, keys: any(values.speaks_of(chart, key) for key in (keys, *keys.split())),
    "g": lambda chart, concept: (
        chart.patient.markers or (concept and conditions.speaks_of(chart, concept))
    ),
    "u": person.speaks_of,
    "s": lambda chart, _: chart.patient.stages,
    "a": lambda chart, _: allergies.speaks_of(chart),
    "n": lambda chart, _: chart.patient.therapy_lines or chart.has_blanket(facts.Scope.TREATMENT),
    "l": lambda chart, label: any(
        f[0].group == labels()[label].group for f in chart.wording.labels
    ),
    "z": lambda chart, _: values.find_measurable(chart).evidence,
    "*": lambda _chart, _: True,
    "": lambda _chart, _: False,
}
_EXAMINE: dict[type, Callable[[Chart, Any, bool, Scope], Finding]] = {
    tree.HasCondition: conditions.find_condition,
    tree.HasTreatment: treatments.find_treatment,
    tree.HasStage: values.find_stage,
    tree.Unread: lambda chart, leaf, wanted, _: _find_words(chart, leaf, wanted),
    tree.HasMarker: lambda chart, leaf, wanted, _: values.find_marker(chart, leaf, wanted),
    tree.HasLabel: lambda chart, leaf, wanted, _: values.find_label(chart, leaf, wanted),
    tree.HasStatus: lambda chart, leaf, wanted, _: person.find_status(chart, leaf, wanted),
    tree.HasAllergy: lambda chart, leaf, wanted, _: allergies.find_allergy(chart, leaf, wanted),
    tree.HadLines: lambda chart, leaf, wanted, _: treatments.find_lines(chart, leaf, wanted),
    tree.Measured: lambda chart, leaf, wanted, _: values.find_measure(chart, leaf, wanted),
    tree.Adequate: lambda chart, leaf, *_: values.find_adequate(chart, leaf),
    tree.Measurable: lambda chart, *_: values.find_measurable(chart),
    tree.AgeIs: lambda chart, leaf, wanted, _: person.find_age(chart.patient, leaf, wanted),
    tree.SexIs: lambda chart, leaf, *_: person.find_sex(chart.patient, leaf),
    tree.Healthy: lambda chart, *_: person.find_healthy(chart),
}


def _speaks_of(chart: Chart, subject: str) -> bool:
    if subject[:1] == "w":  # Two subjects in three.
        return chart.wording.stems.issuperset(subject[1:].split())
    return bool(_SPEAKS[subject[:1]](chart, subject[1:]))


class Examiner:
    def __init__(self, patient: Patient) -> None:
        self._chart = Chart(patient)
        self._answers: dict[tuple[Leaf, bool, Scope], tuple[Finding, int]] = {}
        self.speaks_of = cache(partial(_speaks_of, self._chart))
        self.signs = 0
        """What the evidence in the answers has pointed to, since the caller last cleared this."""

    def ask(self, leaf: Leaf, wanted: bool, scope: Scope) -> Finding:
        if not self.speaks_of(SUBJECT_OF[type(leaf)](leaf)):
            return when_silent(leaf, wanted)
        is_scoped = (
            conditions.depends_on_studied(self._chart, leaf, wanted)
            if type(leaf) is tree.HasCondition
            else type(leaf) is tree.HasStage and values.depends_on_studied(self._chart, leaf)
        )
        key = leaf, wanted, scope if is_scoped or scope.excepted else NO_SCOPE
        answer = self._answers.get(key)
        if answer is None:
            finding = _EXAMINE[type(leaf)](self._chart, *key)
            if not finding.evidence and finding.level in (NO, YES):
                finding = Finding(UNKNOWN)  # Nothing is settled without a quote to show for it.
            answer = self._answers[key] = finding, signs_of(leaf, wanted, finding)
        self.signs |= answer[1]
        return answer[0]


def _find_words(chart: Chart, leaf: tree.Unread, wanted: bool) -> Finding:
    found = chart.wording.find(leaf.unread)
    if found is None:
        return when_silent(leaf, wanted)
    holds, evidence = found
    # Words from the middle of a criterion may not be what it is about.
    # A shared stem ("medical", "medication") is too little to count against the patient.
    is_literal = all(word.rstrip("s") in evidence.quote.lower() for word in leaf.unread)
    is_telling = holds == wanted or (
        leaf.alone and is_literal and not leaf.pressing and (holds or len(leaf.unread) > 1)
    )
    if holds is None or not is_telling:
        return Finding(UNKNOWN, (evidence,), "The record uses some of these words")
    return Finding(YES if holds else NO, (evidence,), "Matched by its words")
