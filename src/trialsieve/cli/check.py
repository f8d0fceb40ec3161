"""`check`: one patient against one trial. `trial`: how a trial's criteria were understood."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.console import ErrorTally, console, output_to
from trialsieve.cli.formats import TableOrJson
from trialsieve.cli.options import AsOf, IndexFolder, OnePatient, Output
from trialsieve.cli.patient import with_warnings
from trialsieve.cli.reader import with_reader
from trialsieve.common.errors import InputError

if TYPE_CHECKING:
    from trialsieve.matching.reader.api import SecondReader
    from trialsieve.trials.model import Trial

app = typer.Typer()


TrialName = Annotated[
    str,
    typer.Argument(metavar="TRIAL", help="The ID of an indexed trial, or a file with one trial."),
]


def find_trial(name: str, index: Path | None) -> "Trial":
    """The one trial in the file of this name or, if there is no such file, the one with this ID."""
    path = Path(name)
    if name and (path.exists() or path.suffix[1:].isalpha()):
        from trialsieve.trials.reading import read_one_trial

        return read_one_trial(path)

    from trialsieve.matching.api import Index

    return Index.open(index).trial(name)


@app.command()
@with_reader
def check(
    patient_file: Annotated[Path, typer.Argument(metavar="PATIENT", help="A note or a record.")],
    trial_name: TrialName,
    index: IndexFolder = None,
    as_of: AsOf = None,
    one_patient: OnePatient = False,
    format: TableOrJson = "table",
    output: Output = None,
    reader: "SecondReader | None" = None,
) -> None:
    """Check a patient against each criterion of one trial."""
    from trialsieve.eligibility import screening
    from trialsieve.patients.reading import read_patients
    from trialsieve.reports.criteria import print_check, write_checks_json

    found = find_trial(trial_name, index)
    errors = ErrorTally()
    listed = read_patients([patient_file], as_of=as_of, on_error=errors, one_patient=one_patient)
    patients = list(with_warnings(listed))
    if not patients and not errors.count:
        raise InputError(str(patient_file), "holds no patient")
    checks, read = [], {}
    for patient in patients:
        if reader:
            (reading,), read[patient.id] = reader.check(patient, [found])
        checks.append((patient, reading.assessment if reader else screening.check(patient, found)))
    if checks:
        with output_to(output, [patient_file, Path(trial_name)]) as stream:
            if format == "json":
                write_checks_json(found, checks, stream, read)
            else:
                for patient, assessment in checks:
                    print_check(console(stream), patient, found, assessment, read.get(patient.id))
    errors.exit_if_any()


@app.command()
def trial(
    trial_name: TrialName,
    index: IndexFolder = None,
    format: TableOrJson = "table",
    output: Output = None,
) -> None:
    """Show how a trial's criteria were understood."""
    from trialsieve.reports.outline import print_trial, write_trial_json

    found = find_trial(trial_name, index)
    with output_to(output, [Path(trial_name)]) as stream:
        if format == "json":
            write_trial_json(found, stream)
        else:
            print_trial(console(stream), found)
