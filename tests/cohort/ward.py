"""Invented trials and patients."""

from datetime import date

from trialsieve import Trial
from trialsieve.patients.record import Record
from trialsieve.trials.model import Status

AS_OF = date(2027, 1, 2)

CRITERIA = """Inclusion criteria:
- Type 2 diabetes
- Age 18 to 70 years
- HbA1c at least 7%
Exclusion criteria:
- History of stroke
"""
DIABETES = Trial(
    "DM-1",
    "A new tablet for type 2 diabetes",
    CRITERIA,
    conditions=("Type 2 diabetes",),
    status=Status.RECRUITING,
    local=True,
)
OTHERS = [
    Trial(
        "NCT09999991",
        "An inhaler for asthma",
        "Inclusion criteria:\n- Asthma\nExclusion criteria:\n- Pregnancy",
        conditions=("Asthma",),
        status=Status.COMPLETED,
    ),
    Trial(
        "NCT09999992",
        "Walking after stroke",
        "Inclusion criteria:\n- Stroke\n- Age at least 60 years",
        conditions=("Stroke",),
        status=Status.RECRUITING,
    ),
]
NOTES = {
    "asthma": "30-year-old woman with asthma and wheeze.",
    "eligible": "55-year-old man with type 2 diabetes. HbA1c 8.1%.",
    "old": "80-year-old woman with type 2 diabetes. HbA1c 9%.",
    "old-stroke": "82-year-old man with type 2 diabetes. Stroke in 2020.",
    "stroke": "61-year-old man with type 2 diabetes. Stroke in 2021.",
    "untested": "48-year-old woman with type 2 diabetes.",
}
DECEASED = {
    "resourceType": "Patient",
    "id": "late",
    "birthDate": "1970-01-01",
    "deceasedDateTime": "2025-03-01",
}


def records(notes=NOTES):
    return [Record.of_note(name, text) for name, text in notes.items()]


def many_notes(count):
    return {
        f"p{n:03}": f"{20 + n % 65}-year-old man with type 2 diabetes. HbA1c {6 + n / 100:.2f}%."
        for n in range(count)
    }


def write_table(path, notes):
    path.write_text("id,note\n" + "".join(f"{name},{text}\n" for name, text in notes.items()))
    return path
