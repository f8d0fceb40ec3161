"""What `match` and `screen` share: many patients in, one result out, and a way to resume."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from trialsieve.cli.console import ErrorTally, output_to, progress, tell
from trialsieve.common.errors import InputError, TrialsieveError

if TYPE_CHECKING:
    from trialsieve.matching.batch.runner import Batch

Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Send the records to this Dask cluster to be worked on."),
]


@contextmanager
def running(
    inputs: Sequence[Path],
    output: Path | None,
    errors: ErrorTally,
    workers: int | None,
    scheduler: str | None,
    *,
    resumable: bool = True,
) -> Iterator[tuple["Batch", TextIO]]:
    """How to run the batch, and where to write. It ends with a non-zero exit after a bad record."""
    from trialsieve.matching.batch.runner import Batch

    if workers and scheduler:
        raise TrialsieveError("give --workers or --scheduler, not both")
    if output and output.is_file() and any(p.exists() and output.samefile(p) for p in inputs):
        raise InputError(str(output), "is an input: choose another --output")
    with ExitStack() as stack:
        journal = None
        if output and resumable and (file := _plain_file(output)):
            from trialsieve.matching.batch.journal import open_journal

            journal = stack.enter_context(open_journal(file.with_name(f".{file.name}.resume")))
        stream = stack.enter_context(replacing(output))
        batch = Batch(workers, scheduler, journal, errors, lambda text: tell(f"warning: {text}"))
        if sys.stderr.isatty() and not stream.isatty():
            batch = replace(batch, advance=stack.enter_context(progress("Patients")))
        yield batch, stream
    if journal and journal.reused:
        tell(f"Resumed: {journal.reused:,} of the records were done by an earlier run.")
    errors.exit_if_any()


@contextmanager
def replacing(output: Path | None) -> Iterator[TextIO]:
    """As `output_to`, but an earlier file gives way only to a finished result that is not empty."""
    file = output and _plain_file(output)
    if not file:
        with output_to(output) as stream:
            yield stream
        return
    prefix = f".{file.name}.partial-"
    try:
        descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=prefix)
    except OSError as fault:
        raise InputError(str(output), f"cannot be written: {fault.strerror}") from None
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
            yield stream
            stream.flush()
            os.fsync(descriptor)
        if partial.stat().st_size:
            partial.replace(file)
        for left_by_a_kill in file.parent.glob(f"{escape(prefix)}*"):
            left_by_a_kill.unlink(missing_ok=True)
    finally:
        partial.unlink(missing_ok=True)


def _plain_file(output: Path) -> Path | None:
    """None for a pipe or a device, which can only be written to in place."""
    is_special = output.is_relative_to("/dev") and not output.is_relative_to("/dev/shm")
    return None if is_special or (output.exists() and not output.is_file()) else output.resolve()
