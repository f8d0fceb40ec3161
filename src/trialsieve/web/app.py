"""The application: routes behind a guard."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from trialsieve.common.errors import TrialsieveError
from trialsieve.common.notice import SCREENING_ONLY
from trialsieve.index.reader import NoIndexError
from trialsieve.web import api, cases, home, screening
from trialsieve.web.bodies import MAX_PLAIN_FORM_BYTES, Incoming, read_form
from trialsieve.web.desk import Desk
from trialsieve.web.guard import SIGN_IN, Guard, Keys
from trialsieve.web.openapi import describe
from trialsieve.web.pages import refusal
from trialsieve.workspace.database import WorkspaceError
from trialsieve.workspace.store import NoCaseError, Workspace

_STATUS_OF: dict[type[Exception], int] = {NoCaseError: 404, NoIndexError: 409, WorkspaceError: 507}


class _SignIn(Struct):
    token: str = ""


def create_app(index_folder: Path, workspace: Workspace, keys: Keys) -> ASGIApp:
    app = FastAPI(
        title="trialsieve",
        version=version("trialsieve"),
        description=f"Match patients to clinical trials. {SCREENING_ONLY}",
        docs_url=None,  # These two pages load scripts from outside.
        redoc_url=None,
        # Where OpenTelemetry is set up, FastAPI would send it exceptions, which may quote a record.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.desk = Desk(index_folder, workspace)
    app.state.incoming = set()
    for module in (home, cases, screening, api):
        app.include_router(module.router)
    app.mount(
        "/static",
        StaticFiles(packages=[("trialsieve.web", "static"), ("trialsieve.reports", "static")]),
    )
    for kind in (TrialsieveError, HTTPException, ClientDisconnect, MemoryError, Exception):
        app.add_exception_handler(kind, _explain)

    @app.post(SIGN_IN, include_in_schema=False)
    async def sign_in(request: Request, body: Incoming) -> Response:
        form = await read_form(body, MAX_PLAIN_FORM_BYTES)  # Anyone on the machine can send this.
        return keys.sign_in(request, form.read(_SignIn).token)

    describe(app.openapi(), api.SHAPES)
    return Guard(app, keys)


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.status_code, error.detail)
    if isinstance(error, TrialsieveError):
        return refusal(request, _STATUS_OF.get(type(error), 422), str(error))
    if isinstance(error, MemoryError):
        return refusal(request, 413, "there is not enough memory for this: send less at a time")
    return refusal(request, 500, "trialsieve has a fault; the terminal says where")
