"""`serve`: the web app and HTTP API."""

import os
from pathlib import Path
from typing import Annotated

import typer

from trialsieve.cli.console import tell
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
