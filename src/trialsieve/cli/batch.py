"""What `match` and `screen` share: many patients in, one result out, and a way to resume."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from trialsieve.cli.console import ErrorTally, output_to, plain_file, progress, tell
from trialsieve.common.errors import TrialsieveError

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
    with ExitStack() as stack:
        journal = None
        if output and resumable and (file := plain_file(output)):
            from trialsieve.matching.batch.journal import open_journal

            journal = stack.enter_context(open_journal(file.with_name(f".{file.name}.resume")))
        stream = stack.enter_context(output_to(output, inputs))
        batch = Batch(workers, scheduler, journal, errors, lambda text: tell(f"warning: {text}"))
        if sys.stderr.isatty() and not stream.isatty():
            batch = replace(batch, advance=stack.enter_context(progress("Patients")))
        yield batch, stream
    if journal and journal.reused:
        tell(f"Resumed: {journal.reused:,} of the records were done by an earlier run.")
    errors.exit_if_any()
