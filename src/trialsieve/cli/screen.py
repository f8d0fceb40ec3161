"""`screen`: the patients that fit a trial."""

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.batch import Scheduler, running
from trialsieve.cli.check import find_trial
from trialsieve.cli.console import ErrorTally
from trialsieve.cli.formats import CohortFormat, refuse_binary_on_terminal, write_cohorts
from trialsieve.cli.options import (
    AsOf,
    CaseField,
    IndexFolder,
    OnePatient,
    Output,
    PatientFiles,
    TopicField,
    Workers,
)
from trialsieve.common.errors import InputError, OnError

if TYPE_CHECKING:
    from trialsieve.trials.model import Trial

app = typer.Typer()

_SHOWN = 100


@app.command()
def screen(
    trial_name: Annotated[
        str,
        typer.Argument(
            metavar="TRIAL", help="An indexed trial's ID, or a file of trials or of their IDs."
        ),
    ],
    files: PatientFiles,
    index: IndexFolder = None,
    top: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help=f"How many patients. Default: all, or {_SHOWN} for table."
        ),
    ] = None,
    as_of: AsOf = None,
    format: CohortFormat = "table",
    output: Output = None,
    one_patient: OnePatient = False,
    field: TopicField = CaseField.DESCRIPTION,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Rank patients for a trial or a portfolio.

    It also shows how many patients each criterion costs.
    """
    from trialsieve.matching.cohort import screen_cohort
    from trialsieve.patients.reading import find_records
    from trialsieve.reports.cohort_shapes import cohort_report

    refuse_binary_on_terminal(format, output)
    errors = ErrorTally()
    trials = _find_trials(trial_name, index, errors)
    top = top or (_SHOWN if format == "table" else None)
    with running([Path(trial_name), *files], output, errors, workers, scheduler) as (batch, stream):
        records = find_records(files, errors, field=field, one_patient=one_patient)
        cohorts = screen_cohort(trials, records, as_of, top=top, batch=batch)
        if cohorts[0].candidates or cohorts[0].deceased:
            write_cohorts(list(map(cohort_report, cohorts)), format, stream)


def _find_trials(name: str, index: Path | None, on_error: OnError) -> list["Trial"]:
    from trialsieve.common.files import Source, find_sources
    from trialsieve.matching.api import Index
    from trialsieve.matching.cohort_trials import trials_in
    from trialsieve.trials.reading import read_trials

    path = Path(name)
    if not name or not path.exists():
        return [find_trial(name, index)]
    first = next(find_sources([path]), None)
    if first and first.named_by_user:
        read_once = Source.of_bytes(str(first.path), first.read_bytes())  # It may be a pipe.
        return trials_in(read_once, cache(partial(Index.open, index)), on_error)
    if trials := list(read_trials(path, on_error)):
        return trials
    raise InputError(name, "holds no trial")
