"""One patient against one trial, criterion by criterion."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TextIO

import msgspec
from rich.console import Console
from rich.table import Table
from rich.text import Text

from trialsieve.common.notice import SCREENING_ONLY
from trialsieve.eligibility.questions import what_to_find_out
from trialsieve.eligibility.results import Assessment, CriterionResult, Decider, Outcome, Side
from trialsieve.matching.reader.report import ReaderReport
from trialsieve.patients.model import Patient
from trialsieve.trials.model import Trial

_STYLES = {Outcome.PASS: "green", Outcome.FAIL: "bold red", Outcome.UNKNOWN: "yellow"}


def printable(text: str) -> str:
    """Neither a record nor a trial can send control codes to the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def section_title(side: Side, cohorts: tuple[str, ...]) -> str:
    return printable(side.capitalize() + (f": {', '.join(cohorts)}" if cohorts else ""))


def reason(assessment: Assessment) -> str:
    """Why a trial is ruled out, in one line; empty if it is not."""
    if not assessment.reasons:
        return ""
    first = min(assessment.reasons, key=lambda result: bool(result.cohorts))
    criterion = " ".join(first.text.split())
    criterion = criterion if len(criterion) <= 120 else f"{criterion[:119]}…"
    because = first.working or " … ".join(f'"{quote.quote}"' for quote in first.evidence[:2])
    if first.decided_by is Decider.MODEL:
        because = f'says the model, citing "{first.evidence[0].quote}"'
    verb = "Excludes" if first.side is Side.EXCLUSION else "Requires"
    return " ".join(printable(f"{verb}: {criterion} ({because})").split())


def print_check(
    console: Console,
    patient: Patient,
    trial: Trial,
    assessment: Assessment,
    reader: ReaderReport | None = None,
) -> None:
    console.print(printable(f"{trial.id} {trial.title}".strip()), style="bold")
    cohort = f" ({assessment.cohort})" if assessment.cohort else ""
    verdict = f"Patient {patient.id}, as of {patient.as_of}: {assessment.verdict.label}{cohort}"
    console.print(printable(verdict), style="bold")
    print_assessment(console, assessment)
    if questions := what_to_find_out({trial.id: assessment}, limit=12):
        console.print(printable(f"\nTo find out: {'; '.join(q.fact for q in questions)}."))
    for notice in reader.notices() if reader else ():
        console.print(printable(f"\n{notice}"), style="yellow")
    console.print(f"\n{SCREENING_ONLY}", style="dim")


def print_assessment(console: Console, assessment: Assessment) -> None:
    for (side, cohorts), results in groupby(assessment.criteria, lambda c: (c.side, c.cohorts)):
        console.print(f"\n{section_title(side, cohorts)}", style="bold")
        table = Table.grid(padding=(0, 2))
        table.add_column(width=len("not applicable"), no_wrap=True)
        table.add_column(overflow="fold")
        for result in results:
            outcome = Text(result.outcome.replace("_", " "), _STYLES.get(result.outcome, "dim"))
            table.add_row(outcome, _details(result))
        console.print(table)


def _details(result: CriterionResult) -> Text:
    details = Text(printable(result.text))
    for evidence in result.evidence:
        details.append(printable(f'\n  "{" ".join(evidence.quote.split())}"'), "cyan")
    notes = [result.working]
    if result.missing:
        notes.append(f"Missing: {'; '.join(result.missing)}")
    if result.decided_by is not Decider.RULE:
        notes.append(f"Decided by the {result.decided_by}")
    for note in filter(None, notes):
        details.append(printable(f"\n  {note}"), "dim")
    return details


def write_checks_json(
    trial: Trial,
    checks: Sequence[tuple[Patient, Assessment]],
    stream: TextIO,
    read: Mapping[str, ReaderReport] | None = None,
) -> None:
    """An object for one patient, and an array for a file of several."""
    objects = [
        {"patient": patient.id, "trial": trial.id, "as_of": patient.as_of}
        | msgspec.structs.asdict(assessment)
        | ({"reader": read[patient.id]} if read else {})
        | {"notice": SCREENING_ONLY}
        for patient, assessment in checks
    ]
    write_json(objects[0] if len(objects) == 1 else objects, stream)


def write_json(content: object, stream: TextIO) -> None:
    stream.write(msgspec.json.format(msgspec.json.encode(content)).decode() + "\n")
