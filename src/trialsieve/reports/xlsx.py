"""Matches as a workbook: a sheet each of trials, criteria and patients."""

import gzip
import io
from collections.abc import Iterable, Iterator
from typing import IO

import msgspec

from trialsieve.eligibility.results import CriterionResult
from trialsieve.reports.rows import COLUMNS, Cell, match_rows
from trialsieve.reports.shapes import MatchReport
from trialsieve.reports.xlsx_file import workbook

CRITERION_COLUMNS = (
    "patient", "trial", "side", "cohort", "criterion", "outcome", "evidence", "working", "missing",
    "decided by",
)  # fmt: skip
_PATIENTS = ("patient", "as of", "summary", "problems", "to find out", "searched", "note")


class _Held:
    """Rows that wait, compressed, while another sheet is written."""

    def __init__(self) -> None:
        self._packed = io.BytesIO()
        self._stream = gzip.GzipFile(fileobj=self._packed, mode="wb", compresslevel=3)

    def add(self, row: Iterable[Cell]) -> None:
        self._stream.write(msgspec.json.encode(tuple(row)) + b"\n")

    def rows(self) -> Iterator[list[Cell]]:
        self._stream.close()
        self._packed.seek(0)
        return map(msgspec.json.decode, gzip.GzipFile(fileobj=self._packed, mode="rb"))


def write_xlsx(reports: Iterable[MatchReport], stream: IO[bytes]) -> None:
    trials, patients = _Held(), _Held()

    def criteria() -> Iterator[tuple[Cell, ...]]:
        for report in reports:
            reviews = [str(match.review or "") for match in report.matches] or [""]
            for row, review in zip(match_rows(report), reviews, strict=True):
                trials.add((*row, review))
            patients.add(_patient_row(report))
            for match in report.matches:
                yield from criterion_rows(report.patient.id, match.id, match.criteria)

    with workbook(stream) as book:
        book.add_sheet("Criteria", CRITERION_COLUMNS, criteria())
        book.add_sheet("Trials", (*COLUMNS, "decision"), trials.rows(), first=True)
        book.add_sheet("Patients", _PATIENTS, patients.rows())


def criterion_rows(
    patient_id: str, trial_id: str, criteria: Iterable[CriterionResult]
) -> Iterator[tuple[Cell, ...]]:
    for result in criteria:
        yield (
            *(patient_id, trial_id, result.side, result.cohort, result.text, result.outcome),
            " … ".join(evidence.quote for evidence in result.evidence),
            *(result.working, "; ".join(result.missing), result.decided_by),
        )


def _patient_row(report: MatchReport) -> tuple[Cell, ...]:
    return (
        *(report.patient.id, report.patient.as_of.isoformat(), report.patient.summary),
        "; ".join(f"{problem.name} ({problem.origin})" for problem in report.problems),
        "; ".join(question.fact for question in report.questions),
        report.scope,
        " ".join((*report.notices, report.caution)),
    )
