"""`match`: the trials that fit each patient."""

from typing import Annotated

import typer

from trialsieve.cli import filters as filter_options
from trialsieve.cli.console import ErrorTally, output_to, tell
from trialsieve.cli.formats import ChosenFormat, Format, write_reports
from trialsieve.cli.options import AsOf, IndexFolder, Output, PatientFiles
from trialsieve.cli.patient import CaseField, OnePatient, TopicField

app = typer.Typer()

_SHOWN, _RUN_DEPTH = 20, 1000


@app.command()
def match(
    files: PatientFiles,
    index: IndexFolder = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many trials. Default: 20, or 1,000 for trec."),
    ] = None,
    any_status: Annotated[bool, typer.Option("--any-status", help="Closed trials too.")] = False,
    as_of: AsOf = None,
    problem: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Search for this, not for the problems found. Repeatable."
        ),
    ] = None,
    near: filter_options.Near = None,
    within: filter_options.Within = None,
    country: filter_options.Countries = None,
    phase: filter_options.Phases = None,
    study_type: filter_options.StudyTypes = None,
    status: filter_options.Statuses = None,
    portfolio: filter_options.Portfolio = None,
    format: ChosenFormat = Format.TABLE,
    output: Output = None,
    one_patient: OnePatient = False,
    field: TopicField = CaseField.DESCRIPTION,
) -> None:
    """Find the trials that fit each patient, with every criterion checked."""
    from trialsieve.matching.api import Index
    from trialsieve.patients.reading import read_patients
    from trialsieve.reports.rows import trec_rows
    from trialsieve.reports.shapes import report_of

    filters = filter_options.build_filters(
        near, within, country, phase, study_type, status, portfolio
    )
    trials, errors = Index.open(index), ErrorTally()
    whole = format is Format.TREC
    results = (
        trials.match(
            patient,
            top or (_RUN_DEPTH if whole else _SHOWN),
            any_status,
            filters=filters,
            problems=problem or (),
            whole_ranking=whole,
        )
        for patient in read_patients(
            files, as_of=as_of, on_error=errors, field=field, one_patient=one_patient
        )
    )
    if whole:
        with output_to(output) as stream:
            for matches in results:
                for notice in matches.notices:
                    tell(f"{matches.patient.id}: {notice}")
                stream.writelines(trec_rows(matches.patient.id, {m.id: m.score for m in matches}))
    else:
        write_reports(map(report_of, results), format, output)
    errors.exit_if_any()
