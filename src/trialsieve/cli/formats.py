"""Writing results in the format that the user chose."""

import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO, TypeVar

import typer

from trialsieve.cli.console import console, tell
from trialsieve.common.errors import TrialsieveError

if TYPE_CHECKING:
    from rich.console import Console

    from trialsieve.reports.cohort_shapes import CohortReport
    from trialsieve.reports.shapes import MatchReport

Result = TypeVar("Result")

FORMAT = typer.Option("--format", case_sensitive=False, help="How to write the result.")
TableOrJson = Annotated[Literal["table", "json"], FORMAT]
CohortFormat = Annotated[Literal["table", "json", "csv", "trec", "html", "xlsx"], FORMAT]
MatchFormat = Annotated[Literal["table", "json", "csv", "trec", "html", "xlsx", "fhir"], FORMAT]
AsJson = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]


def refuse_binary_on_terminal(format: str, output: Path | None) -> None:
    if format == "xlsx" and output is None and sys.stdout.isatty():
        raise TrialsieveError("an XLSX workbook needs --output PATH")


def write_result(
    result: Result,
    draw: Callable[["Console", Result], None],
    json: bool,
    stream: TextIO | None = None,
) -> None:
    from trialsieve.evaluation.saved import as_json

    if json:
        print(as_json(result), end="", file=stream)
    else:
        draw(console(stream), result)


def write_matches(reports: Iterable["MatchReport"], format: MatchFormat, stream: TextIO) -> None:
    from trialsieve.reports import match_rows, rows

    reports = iter(reports)
    first = next(reports, None)
    if first is None:  # An earlier result at this path is worth more than an empty one.
        return
    reports = chain([first], reports)
    match format:
        case "table":
            from trialsieve.reports.terminal import print_report

            for report in reports:
                print_report(console(stream), report)
        case "json":
            rows.write_json(reports, stream)
        case "csv":
            listed = chain.from_iterable(map(match_rows.match_rows, reports))
            rows.write_csv(match_rows.COLUMNS, listed, stream)
        case "trec":
            for report in reports:
                ranking = {found.id: found.score for found in report.matches}
                stream.writelines(rows.trec_rows(report.patient.id, ranking))
        case "html":
            from trialsieve.reports.html import write_html

            write_html(reports, stream)
        case "xlsx":
            match_rows.write_xlsx(reports, stream.buffer)
        case "fhir":
            from trialsieve.reports.fhir import write_fhir

            write_fhir(reports, stream)


def write_cohorts(reports: Sequence["CohortReport"], format: CohortFormat, stream: TextIO) -> None:
    from trialsieve.reports import cohort_rows, rows

    match format:
        case "table":
            from trialsieve.reports.cohort_terminal import print_cohort

            for report in reports:
                print_cohort(console(stream), report)
        case "json":
            cohort_rows.write_cohorts_json(reports, stream)
        case "csv":
            rows.write_csv(cohort_rows.COLUMNS, cohort_rows.patient_rows(reports), stream)
        case "trec":
            for report in reports:
                for notice in report.notices:
                    tell(f"{report.trial.id}: {notice}")
                stream.writelines(cohort_rows.run_rows(report))
        case "html":
            from trialsieve.reports.html import write_page

            write_page("screen.html", stream, reports=reports)
        case "xlsx":
            cohort_rows.write_cohorts_xlsx(reports, stream.buffer)
