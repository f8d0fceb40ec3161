"""Writing match reports in the format that the user chose."""

import sys
from collections.abc import Iterable
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.console import console, output_to
from trialsieve.common.errors import TrialsieveError

if TYPE_CHECKING:
    from trialsieve.reports.shapes import MatchReport


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    TREC = "trec"
    HTML = "html"
    XLSX = "xlsx"
    FHIR = "fhir"


ChosenFormat = Annotated[Format, typer.Option("--format", help="How to write the result.")]


def write_reports(reports: Iterable["MatchReport"], format: Format, output: Path | None) -> None:
    from trialsieve.reports import rows

    if format is Format.XLSX and output is None and sys.stdout.isatty():
        raise TrialsieveError("an XLSX workbook needs --output PATH")
    reports = iter(reports)
    first = next(reports, None)
    if first is None:  # An earlier result at this path is worth more than an empty one.
        return
    reports = chain([first], reports)
    with output_to(output) as stream:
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
