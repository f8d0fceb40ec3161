"""What was read of a patient, as a table or as JSON."""

from collections.abc import Iterable
from itertools import groupby
from typing import TextIO

import msgspec
from rich.console import Console
from rich.text import Text

from trialsieve.common.notice import SCREENING_ONLY
from trialsieve.common.text import one_line
from trialsieve.patients.model import Patient
from trialsieve.reports.drawing import line, print_list, print_notes, say, with_details
from trialsieve.reports.patient_facts import FactLine, current_lines, summary
from trialsieve.reports.rows import write_json

_QUOTE_WIDTH = 70


def print_patient(console: Console, patient: Patient, *, list_unused: bool = False) -> None:
    say(console, f"Patient {patient.id}: {summary(patient)}, as of {patient.as_of}", "bold")
    redacted, facts = patient.redacted_text(), current_lines(patient)
    for group, members in groupby(facts, key=lambda fact: fact.group):
        rows = [
            ("-", with_details(_heading(f), line(_excerpt(redacted, f), "cyan"))) for f in members
        ]
        print_list(console, group, rows)
    notes = [] if facts else ["No clinical facts were found."]
    if patient.private:
        kinds = sorted({span.kind.replace("_", " ") for span in patient.private})
        notes.append(f"Kept out of searches: {', '.join(kinds)}.")
    if patient.unused or list_unused:
        notes.append(_unused(patient, list_unused))
    print_notes(console, notes)
    say(console, f"\n{SCREENING_ONLY}\n", "dim")


def write_patients_json(patients: Iterable[Patient], stream: TextIO) -> None:
    fields = ({"id": p.id, "age_years": p.age_years} | msgspec.structs.asdict(p) for p in patients)
    write_json(fields, stream)


def _heading(fact: FactLine) -> Text:
    when = line(f" ({fact.when})" if fact.when else "", "dim")
    return line(f"{fact.name}: {fact.reading}") + when


def _excerpt(text: str, shown: FactLine) -> str:
    evidence = shown.fact.evidence
    near_the_fact = min(shown.fact.start - _QUOTE_WIDTH // 3, evidence.end - _QUOTE_WIDTH)
    start = max(evidence.start, near_the_fact)
    end = min(evidence.end, start + _QUOTE_WIDTH)
    return "…" * (start > evidence.start) + one_line(text[start:end]) + "…" * (end < evidence.end)


def _unused(patient: Patient, listed: bool) -> str:
    count = f"Not used: {sum(item.count for item in patient.unused)}"
    if not listed:
        return f"{count}. List them with --unused."
    items = (
        f"  {u.what}{f' × {u.count}' if u.count > 1 else ''}: {u.reason} ({u.source})"
        for u in patient.unused
    )
    return "\n".join([count, *items])
