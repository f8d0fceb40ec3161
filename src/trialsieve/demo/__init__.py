"""Invented protocols and patients, to try the product offline. All are model-written."""

from datetime import date
from pathlib import Path

from trialsieve.trials.model import Trial
from trialsieve.trials.reading import read_trials

AS_OF = date(2027, 1, 2)
"""The day on which the patients' notes are read, so that their results do not age."""
PROTOCOLS = Path(__file__).parent / "protocols"


def trials() -> list[Trial]:
    return sorted(read_trials(PROTOCOLS), key=lambda trial: trial.id)


def patient_files() -> list[Path]:
    return sorted((Path(__file__).parent / "patients").glob("*.txt"))
