"""`match`: the trials that fit each patient."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli import filters as filter_options
from trialsieve.cli.batch import Scheduler, running
from trialsieve.cli.console import ErrorTally, tell
from trialsieve.cli.formats import ChosenFormat, Format, refuse_binary_on_terminal, write_matches
from trialsieve.cli.options import AsOf, IndexFolder, Output, PatientFiles, Workers
from trialsieve.cli.patient import CaseField, OnePatient, TopicField
from trialsieve.cli.reader import DEFAULT_POLICY, with_policy, with_reader
from trialsieve.common.errors import InputError, TrialsieveError
from trialsieve.common.paths import index_folder
from trialsieve.matching.shortlist import Policy

if TYPE_CHECKING:
    from trialsieve.matching.reader.api import SecondReader

app = typer.Typer()

_SHOWN, _RUN_DEPTH = 20, 1000


@app.command()
@with_policy
@with_reader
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
    workers: Workers = None,
    scheduler: Scheduler = None,
    reader: "SecondReader | None" = None,
    policy: Policy = DEFAULT_POLICY,
) -> None:
    """Find the trials that fit each patient, with every criterion checked."""
    from trialsieve.matching.api import Index
    from trialsieve.matching.batch.runner import run_batch
    from trialsieve.matching.filters import missing_from_index
    from trialsieve.patients.reading import find_records
    from trialsieve.reports.match_jobs import IndexState, RankingJob, ReportJob
    from trialsieve.reports.rows import trec_rows

    refuse_binary_on_terminal(format, output)
    if reader and (scheduler or (workers or 1) > 1):
        raise TrialsieveError("--llm runs in one process: use --llm-concurrency to speed it up")
    filters = filter_options.build_filters(
        near, within, country, phase, study_type, status, portfolio
    )
    trials, errors, day = Index.open(index), ErrorTally(), as_of or date.today()
    if filters.ids and (missing := missing_from_index(trials.store.collection, filters.ids)):
        if len(missing) == len(filters.ids):  # It may be a patient's file, so nothing is quoted.
            raise InputError(str(portfolio), "lists no trial that is in the index")
        tell(f"warning: the index lacks these trials of the portfolio: {', '.join(missing)}")
    state = IndexState.of(index_folder(index))
    options = any_status, filters, tuple(problem or ()), reader, policy
    # A second reader has one budget, and resumes from its own cache, which keeps no failure.
    run = running(files, output, errors, 1 if reader else workers, scheduler, resumable=not reader)
    with run as (batch, stream):
        records = find_records(files, errors, field=field, one_patient=one_patient)
        if format is not Format.TREC:
            reports = run_batch(ReportJob(state, top or _SHOWN, *options), records, day, batch)
            write_matches(reports, format, stream)
            return
        for found in run_batch(RankingJob(state, top or _RUN_DEPTH, *options), records, day, batch):
            for notice in found.notices:
                tell(f"{found.patient}: {notice}")
            stream.writelines(trec_rows(found.patient, found.scores))
