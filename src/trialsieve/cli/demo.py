"""`demo`: the main job, offline, on invented data."""

from typing import Annotated

import typer

from trialsieve.cli.console import output_to, tell
from trialsieve.cli.formats import MatchFormat, refuse_binary_on_terminal, write_matches
from trialsieve.cli.options import Output

app = typer.Typer()


@app.command()
def demo(
    everyone: Annotated[bool, typer.Option("--all", help="Match every demo patient.")] = False,
    format: MatchFormat = "table",
    output: Output = None,
) -> None:
    """Try it offline, on an invented patient and trials."""
    from trialsieve import demo as invented
    from trialsieve.matching.api import Index
    from trialsieve.patients.reading import read_patients
    from trialsieve.reports.shapes import report_of

    refuse_binary_on_terminal(format, output)
    tell("The patients and the protocols of this demo are invented.")
    index = Index.of_trials(invented.trials())
    files = invented.patient_files()[: None if everyone else 1]
    patients = read_patients(files, as_of=invented.AS_OF)
    with output_to(output) as stream:
        write_matches((report_of(index.match(patient)) for patient in patients), format, stream)
