"""Writing results in the format that the user chose."""

import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from trialsieve.cli.console import console, output_to, tell
from trialsieve.common.errors import TrialsieveError

if TYPE_CHECKING:
    from trialsieve.reports.cohort_shapes import CohortReport
    from trialsieve.reports.shapes import MatchReport


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    TREC = "trec"
    HTML = "html"
    XLSX = "xlsx"
    FHIR = "fhir"


class CohortFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    TREC = "trec"
    HTML = "html"
    XLSX = "xlsx"


ChosenFormat = Annotated[Format, typer.Option("--format", help="How to write the result.")]


def refuse_binary_on_terminal(format: Format | CohortFormat, output: Path | None) -> None:
    if format == "xlsx" and output is None and sys.stdout.isatty():
        raise TrialsieveError("an XLSX workbook needs --output PATH")


def write_reports(reports: Iterable["MatchReport"], format: Format, output: Path | None) -> None:
    refuse_binary_on_terminal(format, output)
    with output_to(output) as stream:
        write_matches(reports, format, stream)


def write_matches(reports: Iterable["MatchReport"], format: Format, stream: TextIO) -> None:
    from trialsieve.reports import rows

    reports = iter(reports)
    first = next(reports, None)
    if first is None:  # An earlier result at this path is worth more than an empty one.
        return
    reports = chain([first], reports)
    if format is Format.TABLE:
        from trialsieve.reports.terminal import print_report

        for report in reports:
            print_report(console(stream), report)
    elif format is Format.JSON:
        rows.write_json(reports, stream)
    elif format is Format.CSV:
        rows.write_csv(rows.COLUMNS, chain.from_iterable(map(rows.match_rows, reports)), stream)
    elif format is Format.TREC:
        for report in reports:
            ranking = {match.id: match.score for match in report.matches}
            stream.writelines(rows.trec_rows(report.patient.id, ranking))
    elif format is Format.HTML:
        from trialsieve.reports.html import write_html

        write_html(reports, stream)
    elif format is Format.XLSX:
        from trialsieve.reports.xlsx import write_xlsx

        write_xlsx(reports, stream.buffer)
    else:
        from trialsieve.reports.fhir import write_fhir

        write_fhir(reports, stream)


def write_cohorts(reports: Sequence["CohortReport"], format: CohortFormat, stream: TextIO) -> None:
    from trialsieve.reports import cohort_rows, rows

    if format is CohortFormat.TABLE:
        from trialsieve.reports.cohort_terminal import print_cohort

        for report in reports:
            print_cohort(console(stream), report)
    elif format is CohortFormat.JSON:
        cohort_rows.write_cohorts_json(reports, stream)
    elif format is CohortFormat.CSV:
        rows.write_csv(cohort_rows.COLUMNS, cohort_rows.patient_rows(reports), stream)
    elif format is CohortFormat.TREC:
        for report in reports:
            for notice in report.notices:
                tell(f"{report.trial.id}: {notice}")
            stream.writelines(cohort_rows.run_rows(report))
    elif format is CohortFormat.HTML:
        from trialsieve.reports.html import write_page

        write_page("screen.html", stream, reports=reports)
    else:
        cohort_rows.write_cohorts_xlsx(reports, stream.buffer)
