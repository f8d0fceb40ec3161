"""Running the application on loopback."""

import socket
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from trialsieve import demo
from trialsieve.common.errors import TrialsieveError
from trialsieve.matching.api import Index
from trialsieve.patients.reading import read_patients
from trialsieve.search.store import has_store
from trialsieve.web.pages import compile_templates

HOST = "127.0.0.1"
DEFAULT_PORT = 8765
MAX_CONNECTIONS = 200


def listen(port: int | None) -> socket.socket:
    """Without a port, the usual one, or any free one if that is taken."""
    for number in (DEFAULT_PORT, 0) if port is None else (port,):
        with suppress(OSError):
            listener = socket.create_server((HOST, number))
            # asyncio sets this only on sockets of its own. Without it, each reply waits 40 ms.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise TrialsieveError(f"port {number} is in use or not allowed: choose another")


def warm_up(index_folder: Path) -> None:
    """Load the tables and models now, so that the first page is as quick as the rest."""
    compile_templates()
    if has_store(index_folder):
        patient = next(read_patients(demo.patient_files()[0], as_of=demo.AS_OF))
        for match in Index.open(index_folder).match(patient, top=3):
            _ = match.details


def run(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
