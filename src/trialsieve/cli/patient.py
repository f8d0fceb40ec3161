"""`patient`: show what was understood of a record."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.console import ErrorTally, console, output_to, tell
from trialsieve.cli.formats import TableOrJson
from trialsieve.cli.options import AsOf, CaseField, OnePatient, Output, PatientFiles, TopicField

if TYPE_CHECKING:
    from trialsieve.patients.model import Patient

app = typer.Typer()


def with_warnings(patients: Iterable["Patient"]) -> Iterator["Patient"]:
    """Tells each fault of the files once, as the patients go by."""
    told: set[str] = set()
    for found in patients:
        for warning in found.warnings:
            if warning not in told:
                told.add(warning)
                tell(f"warning: {warning}")
        yield found


@app.command()
def patient(
    files: PatientFiles,
    as_of: AsOf = None,
    format: TableOrJson = "table",
    unused: Annotated[bool, typer.Option("--unused", help="List what gave no fact.")] = False,
    one_patient: OnePatient = False,
    field: TopicField = CaseField.DESCRIPTION,
    output: Output = None,
) -> None:
    """Show what was read from a patient's record."""
    from trialsieve.patients.reading import read_patients
    from trialsieve.reports.patient import print_patient, write_patients_json

    errors = ErrorTally()
    patients = with_warnings(
        read_patients(files, as_of=as_of, on_error=errors, field=field, one_patient=one_patient)
    )
    if first := next(patients, None):  # An earlier result is worth more than an empty one.
        patients = chain([first], patients)
        with output_to(output, files) as stream:
            if format == "json":
                write_patients_json(patients, stream)
            else:
                for found in patients:
                    print_patient(console(stream), found, list_unused=unused)
    errors.exit_if_any()
