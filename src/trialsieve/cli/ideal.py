"""`ideal-candidates`: where the trial that a patient was written for is ranked."""

from pathlib import Path
from typing import Annotated

import typer

from trialsieve.cli.console import ErrorTally, progress
from trialsieve.cli.experiments import (
    WORKDIR,
    CorpusFiles,
    ReadyIndex,
    StagesOff,
    Workdir,
    settings_with,
    trial_corpus,
)
from trialsieve.cli.formats import AsJson, write_result
from trialsieve.cli.options import AsOf, Workers

app = typer.Typer()


@app.command("ideal-candidates")
def ideal_candidates(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help='JSON Lines of {"trial": ID, "note": TEXT}; or a CSV of ranks, to summarise.',
        ),
    ],
    corpus: CorpusFiles = None,
    index: ReadyIndex = None,
    workdir: Workdir = WORKDIR,
    as_of: AsOf = None,
    off: StagesOff = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The CSV's column of ranks.")
    ] = None,
    workers: Workers = None,
    json: AsJson = False,
) -> None:
    """Rank the trial that each patient was written to fit."""
    from trialsieve.common.tables import TABLE_SUFFIXES
    from trialsieve.evaluation import ideal
    from trialsieve.evaluation.rows import one_file
    from trialsieve.evaluation.systems import bm25, matcher
    from trialsieve.reports.benchmarks import print_ideal

    errors = ErrorTally()
    if one_file(file).suffix in TABLE_SUFFIXES:
        report = ideal.summarise_table(file, column)
    else:
        cases, settings = ideal.read_cases(file), settings_with(off)
        trials = trial_corpus(corpus or [], index, None, workdir, errors, workers)
        systems = [matcher(trials, settings), bm25(trials)]
        with progress("Patients", len(cases)) as advance:
            report = ideal.rank_sources(cases, trials, systems, as_of, advance)
    write_result(report, print_ideal, json)
    errors.exit_if_any()
