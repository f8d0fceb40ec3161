"""Agreement with the TrialGPT study's physicians, who labelled criteria one by one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Literal

from msgspec import Struct

from trialsieve.common.errors import InputError
from trialsieve.eligibility.results import Assessment, Outcome, Side, Verdict, conclude
from trialsieve.eligibility.screening import check
from trialsieve.evaluation.rows import one_file
from trialsieve.evaluation.saved import read_json
from trialsieve.matching.reader.api import SecondReader
from trialsieve.matching.reader.report import Fault, Usage
from trialsieve.patients.model import Patient
from trialsieve.trials.model import Trial

Label = Literal[
    "included", "not included", "excluded", "not excluded",
    "not enough information", "not applicable",
]  # fmt: skip

RULES, BOTH, MODEL = "rules", "rules, then the model", "the model, where it gave an outcome"

_AS_OF = date(2027, 1, 2)
"""Fixed, so that the figures do not drift."""
_FAILS = ("not included", "excluded")
_SENTENCE_NUMBER = re.compile(r"^\d+\. ", re.MULTILINE)


class LabelledCriterion(Struct, frozen=True):
    note: str
    criterion_type: Side
    criterion_text: str
    expert_eligibility: Label
    trial_title: str = ""

    @property
    def trial(self) -> Trial:
        criteria = f"{self.criterion_type.capitalize()} Criteria:\n\n* {self.criterion_text}"
        return Trial("case", self.trial_title, criteria)


class Agreement(Struct, frozen=True):
    labels: int
    agreed: int
    fails: int
    """How many the physicians say rule the patient out."""
    fails_found: int
    false_fails: int


class LabelReport(Struct, frozen=True):
    systems: dict[str, Agreement]
    usage: Usage | None
    failures: dict[Fault, int]


def read_labels(path: Path) -> list[LabelledCriterion]:
    rows: list[LabelledCriterion] = read_json(one_file(path), list[LabelledCriterion])
    if not rows:
        raise InputError(str(path), "holds no labels")
    return rows


def label_of(assessment: Assessment, side: Side) -> Label:
    """A one-criterion assessment in the physicians' words."""
    if assessment.verdict is Verdict.NEEDS_INFORMATION:
        return "not enough information"
    if assessment.verdict is Verdict.RULED_OUT:
        return "not included" if side is Side.INCLUSION else "excluded"
    if all(result.outcome is Outcome.NOT_APPLICABLE for result in assessment.criteria):
        return "not applicable"
    return "included" if side is Side.INCLUSION else "not excluded"


def score_labels(rows: Iterable[LabelledCriterion], reader: SecondReader | None) -> LabelReport:
    by_note = defaultdict(list)
    for row in rows:
        by_note[row.note].append(row)
    found: dict[str, list[tuple[LabelledCriterion, Assessment]]] = defaultdict(list)
    usage, failures = Usage(), Counter[Fault]()
    for note, group in by_note.items():
        patient = Patient.from_note(_SENTENCE_NUMBER.sub("", note).replace("\n", " "), _AS_OF)
        if reader is None:
            found[RULES] += [(row, check(patient, row.trial)) for row in group]
            continue
        readings, report = reader.check(patient, [row.trial for row in group])
        usage += report.usage
        for row, reading in zip(group, readings, strict=True):
            failures.update(set(reading.faults))
            found[RULES].append((row, reading.by_rules))
            found[BOTH].append((row, reading.assessment))
            if reading.opinions:
                found[MODEL].append((row, conclude(reading.opinions.values())))
    systems = {name: _agreement(pairs) for name, pairs in found.items()}
    return LabelReport(systems, usage if reader else None, dict(failures))


def _agreement(found: Sequence[tuple[LabelledCriterion, Assessment]]) -> Agreement:
    pairs = [(row.expert_eligibility, label_of(ours, row.criterion_type)) for row, ours in found]
    fails = Counter((theirs in _FAILS, ours in _FAILS) for theirs, ours in pairs)
    return Agreement(
        labels=len(pairs),
        agreed=sum(theirs == ours for theirs, ours in pairs),
        fails=fails[True, True] + fails[True, False],
        fails_found=fails[True, True],
        false_fails=fails[False, True],
    )
