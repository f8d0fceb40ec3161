"""Match patients to clinical trials. It supports screening and does not decide eligibility."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trialsieve.common.errors import TrialsieveError
    from trialsieve.eligibility.results import Outcome, Verdict
    from trialsieve.eligibility.screening import check
    from trialsieve.matching.api import Index
    from trialsieve.matching.filters import Filters
    from trialsieve.patients.model import Patient
    from trialsieve.patients.reading import read_patients
    from trialsieve.trials.model import Trial
    from trialsieve.trials.reading import read_trials

__all__ = [
    "Filters",
    "Index",
    "Outcome",
    "Patient",
    "Trial",
    "TrialsieveError",
    "Verdict",
    "check",
    "read_patients",
    "read_trials",
]

# Imported on first use, so that `trialsieve --help` starts fast.
_HOMES = {
    "Filters": "matching.filters",
    "Index": "matching.api",
    "Outcome": "eligibility.results",
    "Patient": "patients.model",
    "Trial": "trials.model",
    "TrialsieveError": "common.errors",
    "Verdict": "eligibility.results",
    "check": "eligibility.screening",
    "read_patients": "patients.reading",
    "read_trials": "trials.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trialsieve' has no attribute {name!r}")
    return getattr(import_module(f"trialsieve.{_HOMES[name]}"), name)
