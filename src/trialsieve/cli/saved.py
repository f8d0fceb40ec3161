"""The web app's saved patients: `news` and `export-judgments`."""

from pathlib import Path
from typing import Annotated

import typer

from trialsieve.cli.console import ErrorTally, tell
from trialsieve.cli.options import IndexFolder
from trialsieve.cli.serve import WorkspaceFolder

app = typer.Typer()


@app.command()
def news(
    index: IndexFolder = None,
    workspace: WorkspaceFolder = None,
    repeat: Annotated[
        bool, typer.Option("--all", help="Also what was printed before, until it is dismissed.")
    ] = False,
) -> None:
    """List trials that opened or closed for each saved patient.

    Each is printed once, and no news prints nothing, so it suits cron: run it after sync.
    """
    from trialsieve.common.notice import SCREENING_ONLY
    from trialsieve.common.text import printable
    from trialsieve.matching.api import Index
    from trialsieve.workspace.news import Newsroom, mark_printed, news_of
    from trialsieve.workspace.store import Workspace

    # Having saved nobody yet is no error, but a mistyped folder is.
    saved, errors = Workspace.open(workspace, create=workspace is None), ErrorTally()
    Newsroom(saved, Index.open(index)).check_all(errors)
    lines: list[str] = []
    numbers: list[int] = []
    for patient in saved.listed():
        if items := news_of(saved, patient.key, unprinted=not repeat):
            numbers += items
            lines.append(patient.name)
            lines += (f"  {n.label}: {n.trial_id} {n.title} ({n.detail})" for n in items.values())
    if lines:
        print(printable("\n".join([*lines, SCREENING_ONLY])), flush=True)
        mark_printed(saved, numbers)
    errors.exit_if_any()


@app.command()
def export_judgments(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write.")],
    workspace: WorkspaceFolder = None,
) -> None:
    """Write saved patients' decisions as judgments for train."""
    from trialsieve.common.replacing import remove_staged, write_atomically
    from trialsieve.workspace import judgments
    from trialsieve.workspace.store import Workspace

    export = judgments.export_judgments(Workspace.open(workspace, create=False))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, content in export.files.items():
        remove_staged(folder / name)
        write_atomically(folder / name, content)
    tell(f"Wrote {folder}. Judgments: {export.judgments}. Patients: {export.patients}.")
    if export.outdated:
        tell(f"Made before the record last changed, and flagged in the app: {export.outdated}.")
