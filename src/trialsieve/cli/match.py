"""`match`: the trials that fit each patient."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.batch import Scheduler, running
from trialsieve.cli.console import ErrorTally, tell
from trialsieve.cli.filters import check_portfolio, with_filters
from trialsieve.cli.formats import MatchFormat, refuse_binary_on_terminal, write_matches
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
from trialsieve.cli.reader import DEFAULT_POLICY, NEEDS_SERVER, with_policy, with_reader
from trialsieve.common.errors import TrialsieveError
from trialsieve.common.paths import index_folder
from trialsieve.matching.shortlist import Policy

if TYPE_CHECKING:
    from trialsieve.matching.filters import Filters
    from trialsieve.matching.reader.api import SecondReader

app = typer.Typer()

_SHOWN, _RUN_DEPTH = 20, 1000


@app.command()
@with_policy
@with_reader
@with_filters
def match(
    files: PatientFiles,
    filters: "Filters",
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
    format: MatchFormat = "table",
    output: Output = None,
    one_patient: OnePatient = False,
    field: TopicField = CaseField.DESCRIPTION,
    workers: Workers = None,
    scheduler: Scheduler = None,
    reader: "SecondReader | None" = None,
    policy: Policy = DEFAULT_POLICY,
) -> None:
    """Find the trials that fit each patient. Every criterion is checked."""
    from trialsieve.matching.batch.runner import run_batch
    from trialsieve.patients.reading import find_records
    from trialsieve.reports.match_jobs import RankingJob, ReportJob, pin
    from trialsieve.reports.rows import trec_rows

    refuse_binary_on_terminal(format, output)
    if not reader and policy != DEFAULT_POLICY:
        raise TrialsieveError(NEEDS_SERVER)
    if reader and (scheduler or (workers or 1) > 1):
        raise TrialsieveError("--llm runs in one process: use --llm-concurrency to speed it up")
    state, trials = pin(index_folder(index))
    check_portfolio(filters, trials)
    errors, day = ErrorTally(), as_of or date.today()
    options = any_status, filters, tuple(problem or ()), reader, policy
    # A second reader has one budget, and resumes from its own cache, which keeps no failure.
    run = running(files, output, errors, 1 if reader else workers, scheduler, resumable=not reader)
    with run as (batch, stream):
        records = find_records(files, errors, field=field, one_patient=one_patient)
        if format != "trec":
            reports = run_batch(ReportJob(state, top or _SHOWN, *options), records, day, batch)
            write_matches(reports, format, stream)
            return
        for found in run_batch(RankingJob(state, top or _RUN_DEPTH, *options), records, day, batch):
            for notice in found.notices:
                tell(f"{found.patient}: {notice}")
            stream.writelines(trec_rows(found.patient, found.scores))
