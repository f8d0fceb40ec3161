"""Responses: pages, downloads and refusals."""

import io
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TextIO

from jinja2 import Environment
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from trialsieve.reports.html import environment
from trialsieve.trials.model import Phase
from trialsieve.workspace.answers import is_yes_or_no
from trialsieve.workspace.model import Mark, criterion_key

_MEDIA_TYPES = {
    ".html": "text/html",
    ".json": "application/fhir+json",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}


def page(template: str, status: int = 200, **values: object) -> Response:
    return HTMLResponse(_templates().get_template(template).render(values), status)


def written(write: Callable[[TextIO], None], media_type: str = "application/json") -> Response:
    """What one of the command line's writers gives. A binary one writes to the stream's buffer."""
    with io.TextIOWrapper(content := io.BytesIO(), "utf-8", "replace", newline="") as stream:
        write(stream)
        stream.flush()
        return Response(content.getvalue(), media_type=media_type)


def download(name: str, write: Callable[[TextIO], None]) -> Response:
    """`name` goes into a header and the browser's history, so it must be the program's own."""
    response = written(write, _MEDIA_TYPES[Path(name).suffix])
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
    return response


def is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/openapi.json")))


def refusal(request: Request, status: int, reason: str) -> Response:
    if is_api(request):
        return JSONResponse({"error": reason}, status)
    return page("refusal.html", status, reason=reason)


def compile_templates() -> None:
    for name in _templates().list_templates():
        _templates().get_template(name)


@cache
def _templates() -> Environment:
    pages = environment(Path(__file__).parent / "templates")
    pages.globals.update(Mark=Mark, Phase=Phase)
    pages.filters.update(criterion_key=criterion_key, sentence=_sentence)
    pages.tests.update(yes_or_no=is_yes_or_no)
    return pages


def _sentence(message: object) -> str:
    text = str(message)
    first, _, _ = text.partition(" ")
    # A message that opens with a file's name keeps its spelling.
    return f"{text[:1].upper() if first.isalpha() else text[:1]}{text[1:].rstrip('.')}."
