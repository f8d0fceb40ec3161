"""A trial's patients for other programs: CSV rows and a workbook."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, TextIO

import msgspec

from trialsieve.evaluation.saved import as_json
from trialsieve.reports.cohort_shapes import CohortReport
from trialsieve.reports.match_rows import CRITERION_COLUMNS, criterion_rows, outcome_counts
from trialsieve.reports.rows import Row, trec_rows, write_json
from trialsieve.reports.wording import DIED
from trialsieve.reports.xlsx_file import workbook

COLUMNS = (
    "trial", "rank", "patient", "summary", "score", "verdict", "cohort", "problem", "reason",
    "missing", "passed", "unknown", "failed", "note",
)  # fmt: skip
ATTRITION_COLUMNS = (
    "trial", "side", "cohort", "criterion", "screened", "rules_out", "leaves_open", "remaining",
    "gained_without", "settled_without",
)  # fmt: skip


def patient_rows(reports: Iterable[CohortReport]) -> Iterator[Row]:
    """A patient who has died gets a row too, which says so and has no rank."""
    for report in reports:
        note = " ".join(filter(None, (report.trial.warning, report.caution)))
        for found in report.patients:
            yield (
                *(report.trial.id, found.rank, found.id, found.summary, found.score, found.verdict),
                *(found.cohort, found.problem, found.reason, "; ".join(found.missing)),
                *outcome_counts(found.criteria),
                note,
            )
        for name in report.deceased:
            yield (report.trial.id, "", name, *[""] * (len(COLUMNS) - 4), DIED)


def attrition_rows(reports: Iterable[CohortReport]) -> Iterator[Row]:
    for report in reports:
        for step in report.attrition:
            yield (
                *(report.trial.id, step.side, ", ".join(step.cohorts), step.text, report.screened),
                *(step.rules_out, step.leaves_open, step.remaining),
                *(step.gained_without, step.settled_without),
            )


def run_rows(report: CohortReport) -> Iterator[str]:
    """The trial is the topic. Scores count down, as a TREC tool would reorder those that tie."""
    count = len(report.patients)
    return trec_rows(report.trial.id, {p.id: count + 1.0 - p.rank for p in report.patients})


def write_cohorts_json(reports: Iterable[CohortReport], stream: TextIO) -> None:
    """An array of reports. Thousands of patients are too many to encode in one piece."""
    stream.write("[")
    for place, report in enumerate(reports):
        rest = msgspec.structs.asdict(report)
        patients = rest.pop("patients")
        opened = as_json(rest).removesuffix("\n}\n")
        stream.write(f'{"," if place else ""}\n{opened},\n  "patients": ')
        write_json(patients, stream)
        stream.write("}")
    stream.write("\n]\n")


def write_cohorts_xlsx(reports: Sequence[CohortReport], stream: IO[bytes]) -> None:
    criteria = (
        row
        for report in reports
        for found in report.patients
        for row in criterion_rows(found.id, report.trial.id, found.criteria)
    )
    with workbook(stream) as book:
        book.add_sheet("Patients", COLUMNS, patient_rows(reports))
        book.add_sheet("Attrition", ATTRITION_COLUMNS, attrition_rows(reports))
        book.add_sheet("Criteria", CRITERION_COLUMNS, criteria)
