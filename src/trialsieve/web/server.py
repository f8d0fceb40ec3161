"""Running the application on loopback, with logs that cannot hold patient text."""

import logging
import socket
import threading
import traceback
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


class PlacesOnly(logging.Formatter):
    """Says where an exception was raised and of what kind, but not its message."""

    def format(self, record: logging.LogRecord) -> str:
        kind, _, trace = record.exc_info or (None, None, None)
        # The form parser's warnings quote bytes of the upload.
        message = record.getMessage() if record.name.startswith("uvicorn") else record.name
        places = f"\n{''.join(traceback.format_tb(trace))}{kind.__name__}" if kind else ""
        return f"{record.levelname.lower()}: {message.strip()}{places}"


def listen(port: int | None) -> socket.socket:
    """Without a port, the usual one, or any free one if that is taken."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, DEFAULT_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError:
        raise TrialsieveError(f"port {port} is in use or not allowed: choose another") from None


def warm_up(index_folder: Path) -> None:
    """Load the tables and models now, so that the first page is as quick as the rest."""
    compile_templates()
    if has_store(index_folder):
        patient = next(read_patients(demo.patient_files()[0], as_of=demo.AS_OF))
        for match in Index.open(index_folder).match(patient, top=3):
            _ = match.details


def run(app: ASGIApp, listener: socket.socket) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(PlacesOnly())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    threading.excepthook = lambda failure: logging.error("", exc_info=failure.exc_value)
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
