"""`demo`: the main job, offline, on invented data."""

from typing import Annotated

import typer

from trialsieve.cli.console import tell
from trialsieve.cli.formats import ChosenFormat, Format, write_reports
from trialsieve.cli.options import Output

app = typer.Typer()


@app.command()
def demo(
    everyone: Annotated[bool, typer.Option("--all", help="Match every demo patient.")] = False,
    format: ChosenFormat = Format.TABLE,
    output: Output = None,
) -> None:
    """Match an invented patient against invented protocols, offline."""
    from trialsieve import demo as invented
    from trialsieve.matching.api import Index
    from trialsieve.patients.reading import read_patients
    from trialsieve.reports.shapes import report_of

    tell("The patients and the protocols of this demo are invented.")
    index = Index.of_trials(invented.trials())
    files = invented.patient_files()[: None if everyone else 1]
    patients = read_patients(files, as_of=invented.AS_OF)
    write_reports((report_of(index.match(patient)) for patient in patients), format, output)
