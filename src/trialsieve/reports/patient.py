"""What was read of a patient, as a table or as JSON."""

from collections.abc import Iterable
from itertools import groupby
from typing import TextIO

import msgspec
from rich import box
from rich.console import Console
from rich.table import Table

from trialsieve.common.notice import SCREENING_ONLY
from trialsieve.patients.model import Patient
from trialsieve.reports.criteria import printable
from trialsieve.reports.patient_facts import FactLine, current_lines, summary

_QUOTE_WIDTH = 90


def print_patient(console: Console, patient: Patient, *, list_unused: bool = False) -> None:
    console.print(
        printable(f"Patient {patient.id}: {summary(patient)}, as of {patient.as_of}"), style="bold"
    )
    redacted = patient.redacted_text()
    table = Table("Fact", "Read as", "When", "Evidence", box=box.SIMPLE_HEAD, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for group, lines in groupby(current_lines(patient), key=lambda line: line.group):
        table.add_row(group, style="bold")
        for line in lines:
            quote = _excerpt(redacted, line)
            table.add_row(*map(printable, (line.name, line.reading, line.when, quote)))
        table.add_section()
    console.print(table if table.rows else "No clinical facts were found.")
    if patient.private:
        kinds = sorted({span.kind.replace("_", " ") for span in patient.private})
        console.print(f"Kept out of searches: {', '.join(kinds)}.")
    _print_unused(console, patient, list_unused)
    console.print(f"{SCREENING_ONLY}\n", style="dim")


def write_patients_json(patients: Iterable[Patient], stream: TextIO) -> None:
    """An array, written a patient at a time."""
    separator = "\n"
    stream.write("[")
    for patient in patients:
        fields = {"id": patient.id, "age_years": patient.age_years} | msgspec.structs.asdict(
            patient
        )
        stream.write(separator + msgspec.json.format(msgspec.json.encode(fields)).decode())
        separator = ",\n"
    stream.write("\n]\n")


def _excerpt(text: str, line: FactLine) -> str:
    evidence = line.fact.evidence
    start = max(
        evidence.start, min(line.fact.start - _QUOTE_WIDTH // 3, evidence.end - _QUOTE_WIDTH)
    )
    end = min(evidence.end, start + _QUOTE_WIDTH)
    return "…" * (start > evidence.start) + text[start:end] + "…" * (end < evidence.end)


def _print_unused(console: Console, patient: Patient, listed: bool) -> None:
    count = sum(item.count for item in patient.unused)
    if listed:
        console.print(f"Not used: {count}")
        for item in patient.unused:
            times = f" × {item.count}" if item.count > 1 else ""
            console.print(printable(f"  {item.what}{times}: {item.reason} ({item.source})"))
    elif count:
        console.print(f"Not used: {count}. List them with --unused.")
