"""Matches as rows: for CSV, and for a workbook of trials, criteria and patients."""

import gzip
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO

import msgspec

from trialsieve.eligibility.results import CriterionResult, Outcome
from trialsieve.reports.rows import Row
from trialsieve.reports.shapes import MatchReport
from trialsieve.reports.xlsx_file import workbook

COLUMNS = (
    "patient", "rank", "trial", "title", "score", "verdict", "cohort", "why", "reason", "status",
    "phase", "site", "contact", "passed", "unknown", "failed", "url", "note",
)  # fmt: skip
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

    def add(self, row: Row) -> None:
        self._stream.write(msgspec.json.encode(row) + b"\n")

    def rows(self) -> Iterator[Row]:
        self._stream.close()
        self._packed.seek(0)
        return map(msgspec.json.decode, gzip.GzipFile(fileobj=self._packed, mode="rb"))


def match_rows(report: MatchReport) -> Iterator[Row]:
    """A patient with no match still gets a row, which says why."""
    note = " ".join((*report.notices, report.caution))
    if not report.matches:
        yield (report.patient.id, *[""] * (len(COLUMNS) - 2), note)
    for match in report.matches:
        yield (
            *(report.patient.id, match.rank, match.id, match.title, match.score, match.verdict),
            *(match.cohort, match.why, match.reason, match.status, match.phase),
            *((match.site.label, match.site.contact_line) if match.site else ("", "")),
            *outcome_counts(match.criteria),
            *(match.url or "", note),
        )


def write_xlsx(reports: Iterable[MatchReport], stream: IO[bytes]) -> None:
    trials, patients = _Held(), _Held()

    def criteria() -> Iterator[Row]:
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


def outcome_counts(criteria: Iterable[CriterionResult]) -> Row:
    outcomes = Counter(criterion.outcome for criterion in criteria)
    return outcomes[Outcome.PASS], outcomes[Outcome.UNKNOWN], outcomes[Outcome.FAIL]


def criterion_rows(
    patient_id: str, trial_id: str, criteria: Iterable[CriterionResult]
) -> Iterator[Row]:
    for result in criteria:
        yield (
            *(patient_id, trial_id, result.side, result.cohort, result.text, result.outcome),
            " … ".join(evidence.quote for evidence in result.evidence),
            *(result.working, "; ".join(result.missing), result.decided_by),
        )


def _patient_row(report: MatchReport) -> Row:
    return (
        *(report.patient.id, report.patient.as_of.isoformat(), report.patient.summary),
        "; ".join(f"{problem.name} ({problem.origin})" for problem in report.problems),
        "; ".join(question.fact for question in report.questions),
        report.scope,
        " ".join((*report.notices, report.caution)),
    )
