"""An invented patient, and trials with a criterion that the rules cannot read."""

from datetime import date

from tests.reader.mock import judgement
from trialsieve import Patient, Trial
from trialsieve.trials.model import Status

NOTE = (
    "A 58-year-old woman with severe asthma.\nShe keeps two parrots at home.\nCreatinine 0.8 mg/dL."
)
OPEN = "Household contains only furry pets, none with feathers"
CRITERIA = f"Inclusion Criteria:\n\n* Age 18 years or older\n* {OPEN}\n"
FAILS = judgement("fail", [2], "keeps two parrots")


def patient(note=NOTE):
    return Patient.from_note(note, date(2027, 1, 2))


def trial(name="T", condition="asthma", criteria=CRITERIA):
    title = f"Drug {name} for {condition}"
    return Trial(name, title, criteria, conditions=(condition,), status=Status.RECRUITING)
