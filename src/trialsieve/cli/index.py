"""`index`: add trials from files."""

from pathlib import Path
from typing import Annotated

import typer

from trialsieve.cli.console import ErrorTally, progress, tell
from trialsieve.cli.options import IndexFolder, Workers
from trialsieve.common.errors import TrialsieveError

app = typer.Typer()


@app.command()
def index(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="SOURCE...", help="Files, folders or archives of trials."),
    ],
    index: IndexFolder = None,
    workers: Workers = None,
) -> None:
    """Add trials to the index. Of two copies of a trial, the newer is kept."""
    from trialsieve.common.paths import index_folder
    from trialsieve.index.writer import update_index
    from trialsieve.trials.reading import find_records

    folder, errors = index_folder(index), ErrorTally()
    with progress("Indexing") as advance:
        records = find_records(sources, errors)
        changes = update_index(folder, records, on_error=errors, advance=advance, workers=workers)
    if not (changes.added or changes.replaced or changes.outdated or errors.count):
        raise TrialsieveError(f"no trials were found in {', '.join(map(str, sources))}")
    tell(
        f"{changes.added:,} trials added, {changes.replaced:,} replaced, "
        f"{changes.outdated:,} older copies passed over, {errors.count:,} broken. "
        f"The index in {folder} holds {changes.total:,}."
    )
    errors.exit_if_any()
