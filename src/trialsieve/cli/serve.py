"""`serve`: the web app and HTTP API. `news` and `export-judgments`: its saved patients."""

import os
from pathlib import Path
from typing import Annotated

import typer

from trialsieve.cli.console import ErrorTally, tell
from trialsieve.cli.options import IndexFolder
from trialsieve.common.errors import TrialsieveError

app = typer.Typer()

TOKEN_VARIABLE = "TRIALSIEVE_TOKEN"
_SHORTEST_TOKEN = 16

WorkspaceFolder = Annotated[
    Path | None,
    typer.Option(
        "--workspace", metavar="DIR", help="Saved patients. Default: in your data folder."
    ),
]


@app.command()
def serve(
    index: IndexFolder = None,
    workspace: WorkspaceFolder = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="Default: 8765, or else a free one."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in your browser.")] = True,
) -> None:
    """Run the web app and the HTTP API, on this machine only.

    It prints its address with a new token. To choose the token, set TRIALSIEVE_TOKEN.
    """
    import threading
    import webbrowser
    from urllib.parse import quote

    from trialsieve.common.paths import index_folder
    from trialsieve.web import server
    from trialsieve.web.app import create_app
    from trialsieve.web.guard import Keys
    from trialsieve.workspace.store import Workspace

    chosen = os.environ.get(TOKEN_VARIABLE, "").strip()
    if chosen and (len(chosen) < _SHORTEST_TOKEN or not chosen.isascii()):
        raise TrialsieveError(f"{TOKEN_VARIABLE} needs {_SHORTEST_TOKEN} or more ASCII characters")
    keys, folder = Keys(chosen) if chosen else Keys(), index_folder(index)
    application = create_app(folder, Workspace.open(workspace), keys)
    server.warm_up(folder)
    with server.listen(port) as listener:
        address = f"http://{server.HOST}:{listener.getsockname()[1]}/"
        # A token that the user chose may last for years, so it stays out of the output.
        print(address if chosen else f"{address}?token={quote(keys.token)}", flush=True)
        tell("Open this address. Ctrl+C stops the server, and forgets patients that are not saved.")
        if browser:
            link = f"{address}?token={keys.ticket}"
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.run(application, listener)


@app.command()
def news(
    index: IndexFolder = None,
    workspace: WorkspaceFolder = None,
    repeat: Annotated[
        bool, typer.Option("--all", help="Also what was printed before, until it is dismissed.")
    ] = False,
) -> None:
    """List the trials that have opened or closed for each saved patient.

    Each is printed once, and no news prints nothing, so it suits cron: run it after sync.
    """
    from trialsieve.common.notice import SCREENING_ONLY
    from trialsieve.common.text import printable
    from trialsieve.matching.api import Index
    from trialsieve.workspace.news import Newsroom, mark_printed, news_of
    from trialsieve.workspace.store import Workspace

    saved, errors = Workspace.open(workspace, create=False), ErrorTally()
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
