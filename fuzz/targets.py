"""What is fuzzed. A target may refuse its input with a `TrialsieveError`; all else is a fault."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from unittest import mock

from fuzz import material
from trialsieve.common.errors import TrialsieveError
from trialsieve.eligibility import compiler
from trialsieve.eligibility.screening import Screener
from trialsieve.evaluation.judgments import read_judgments
from trialsieve.evaluation.reading import read_run
from trialsieve.patients.model import Patient
from trialsieve.trials.model import Trial

TODAY = date(2027, 1, 2)
CRITERIA = """Inclusion Criteria:
- Women aged 18 to 75 years with stage III or IV cancer, or type 2 diabetes for at least 6 months
- EGFR mutation or PD-L1 of 50% or more, after at most two lines of therapy
- ECOG 0-1, BMI 18-35, hemoglobin >= 9 g/dL, ALT <= 2.5 x ULN and creatinine clearance > 50 mL/min
Exclusion Criteria:
- Myocardial infarction, surgery or chemotherapy within 4 weeks
- Prednisone above 10 mg daily, or allergy to penicillin
- Pregnancy, current smoking, brain metastases or uncontrolled hypertension
"""
RUNS = [
    "1 Q0 NCT00000001 1 2.5 run\n1 Q0 NCT00000002 2 -1e-3 run\n2 Q0 NCT00000001 1 0 run\n",
    '# A comment\ntopic,Q0,ID,rank,score,name\n"1",Q0,"a",1,0.5,run\r\n',
    "1 0 NCT00000001 2\n1 0 NCT00000002 0\n10 0 PMC1 1\n",
    "1 0 123 1 -1\n1 0 124 2 1\n",
    "query-id\tcorpus-id\tscore\nsigir-20141\tNCT00000001\t2\n",
]


@dataclass(frozen=True)
class Target:
    read: Callable[[str], None]
    seeds: Callable[[], list[str]]
    words: Callable[[], list[str]]

    def __call__(self, text: str) -> None:
        with suppress(TrialsieveError):
            self.read(text)


def read_note(text: str) -> None:
    _screen(Patient.from_note(text, as_of=TODAY), *_compiled_trial())


def read_criteria(text: str) -> None:
    trial = Trial(id="fuzz", criteria=text, conditions=("Lung cancer",))
    # The compiler turns its own faults into an unread criterion. Here they must show.
    with mock.patch.object(compiler, "Unread", _raise_again):
        compiled = compiler.compile_trial(trial)
    for patient in _patients():
        _screen(patient, trial, compiled)


def read_run_and_judgments(text: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.txt")
        path.write_bytes(text.encode())
        with suppress(TrialsieveError):
            read_run(path)
        read_judgments(path)


def _screen(patient: Patient, trial: Trial, compiled: bytes) -> None:
    screener = Screener(patient)
    if screener.screen(compiled).verdict != screener.assess(trial, compiled).verdict:
        raise AssertionError("the quick verdict differs from the full one")


def _raise_again(*_: object, **__: object) -> None:
    raise


@cache
def _compiled_trial() -> tuple[Trial, bytes]:
    trial = Trial(id="fuzz", criteria=CRITERIA)
    return trial, compiler.compile_trial(trial)


@cache
def _patients() -> list[Patient]:
    return [Patient.from_note(note, as_of=TODAY) for note in material.demo_notes()[:2]]


TARGETS = {
    "note": Target(
        read_note,
        lambda: material.case_texts("note") + material.demo_notes(),
        lambda: material.phrases("clinical", "patients"),
    ),
    "criteria": Target(
        read_criteria,
        lambda: [*material.case_texts("criteria"), CRITERIA],
        lambda: material.phrases("clinical", "eligibility"),
    ),
    "run": Target(read_run_and_judgments, lambda: RUNS, material.phrases),
}
