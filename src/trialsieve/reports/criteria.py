"""One patient against one trial, criterion by criterion."""

from collections.abc import Mapping, Sequence
from typing import TextIO

import msgspec
from rich.console import Console, Group
from rich.text import Text

from trialsieve.common.notice import SCREENING_ONLY
from trialsieve.common.text import one_line
from trialsieve.eligibility.questions import what_to_find_out
from trialsieve.eligibility.results import Assessment, CriterionResult, Decider, Outcome
from trialsieve.evaluation.saved import as_json
from trialsieve.matching.reader.report import ReaderReport
from trialsieve.patients.model import Patient
from trialsieve.reports.drawing import line, print_list, print_notes, say, with_details
from trialsieve.reports.wording import DIED, sections, status_warning
from trialsieve.trials.model import Trial

_STYLES = {Outcome.PASS: "green", Outcome.FAIL: "bold red", Outcome.UNKNOWN: "yellow"}


def print_check(
    console: Console,
    patient: Patient,
    trial: Trial,
    assessment: Assessment,
    reader: ReaderReport | None = None,
) -> None:
    cohort = f" ({assessment.cohort})" if assessment.cohort else ""
    verdict = f"Patient {patient.id}, as of {patient.as_of}: {assessment.verdict.label}{cohort}"
    say(console, f"{trial.id} {trial.title}".strip() + f"\n{verdict}", "bold")
    print_notes(console, _notices(patient, trial, reader), "yellow")
    for title, results in sections(assessment.criteria):
        print_list(console, title, [(_outcome(r.outcome), _details(r)) for r in results])
    if questions := what_to_find_out({trial.id: assessment}, limit=12):
        say(console, f"\nTo find out: {'; '.join(q.fact for q in questions)}.")
    say(console, f"\n{SCREENING_ONLY}\n", "dim")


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
        | {"notices": _notices(patient, trial, read[patient.id] if read else None)}
        | {"caution": SCREENING_ONLY}
        for patient, assessment in checks
    ]
    stream.write(as_json(objects[0] if len(objects) == 1 else objects))


def _notices(patient: Patient, trial: Trial, reader: ReaderReport | None) -> list[str]:
    own = DIED if patient.deceased else "", status_warning(trial.status, bool(trial.url))
    return [*filter(None, own), *(reader.notices() if reader else ())]


def _outcome(outcome: Outcome) -> Text:
    word = outcome.replace("_", " ").ljust(len(Outcome.NOT_APPLICABLE))
    return line(word, _STYLES.get(outcome, "dim"))


def _details(result: CriterionResult) -> Group:
    notes = (
        result.working,
        f"Missing: {'; '.join(result.missing)}" if result.missing else "",
        "" if result.decided_by is Decider.RULE else f"Decided by the {result.decided_by}",
    )
    return with_details(
        line(result.text),
        *(line(f'"{one_line(evidence.quote)}"', "cyan") for evidence in result.evidence),
        *(line(note, "dim") for note in notes),
    )
