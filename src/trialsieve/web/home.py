"""The start page, and what concerns all patients: the demo, sync, news and judgments."""

import zipfile
from collections.abc import Sequence
from datetime import datetime
from typing import TextIO

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from msgspec import Struct

from trialsieve import demo
from trialsieve.common.errors import TrialsieveError
from trialsieve.patients.reading import find_records
from trialsieve.patients.record import Record
from trialsieve.registry.scope import Scope
from trialsieve.web.bodies import Posted
from trialsieve.web.desk import Desk, TheDesk
from trialsieve.web.intake import PASTED, Intake, posted_records
from trialsieve.web.pages import download, page
from trialsieve.workspace.judgments import export_judgments
from trialsieve.workspace.model import Case
from trialsieve.workspace.news import dismiss, news_of

router = APIRouter(include_in_schema=False)


class _SyncScope(Struct):
    conditions: str = ""
    countries: str = ""
    everywhere: bool = False


class _Dismissal(Struct):
    up_to: int


@router.get("/")
def home(desk: TheDesk) -> Response:
    return _home(desk)


@router.post("/patients")
def open_patients(desk: TheDesk, form: Posted) -> Response:
    errors: list[TrialsieveError] = []
    as_of = form.read(Intake).as_of
    records = posted_records(form, errors.append)
    if not records:
        raise errors[0] if errors else TrialsieveError("no patient was found in the files")
    cases = [Case(name=_name(record), record=record, as_of=as_of) for record in records]
    if len(cases) == 1 and not errors:
        desk.match(cases[0])  # A record that cannot be read is refused while the form is in view.
        desk.open(cases)
        return RedirectResponse(f"/patients/{cases[0].key}", 303)
    desk.open(cases)
    return _home(desk, errors, opened=len(cases))


@router.post("/demo")
def open_demo(desk: TheDesk) -> Response:
    held = {item.name: item.key for item in desk.unsaved.listed()}
    cases = [
        Case(name=f"Demo {record.id}", record=record, as_of=demo.AS_OF, demo=True)
        for record in find_records(demo.patient_files())
    ]
    desk.open([case for case in cases if case.name not in held])
    return RedirectResponse(f"/patients/{held.get(cases[0].name, cases[0].key)}", 303)


@router.get("/sync")
def sync_page(desk: TheDesk) -> Response:
    library = desk.library
    return page("sync.html", job=library.job, index=None if library.is_empty else library.index())


@router.post("/sync")
def start_sync(desk: TheDesk, form: Posted) -> Response:
    asked = form.read(_SyncScope)
    conditions = tuple(filter(str.strip, asked.conditions.split(";")))
    scope = Scope(conditions, (asked.countries,) if asked.countries else ()).normalised()
    if asked.everywhere and scope != Scope():
        raise TrialsieveError("either name conditions or countries, or choose every open trial")
    desk.library.start_sync(
        scope if asked.everywhere or scope != Scope() else None, desk.gather_news
    )
    return RedirectResponse("/sync", 303)


@router.get("/news")
def news(desk: TheDesk) -> Response:
    errors = desk.gather_news()
    patients = [(item, news_of(desk.saved, item.key)) for item in desk.saved.listed()]
    return page("news.html", patients=patients, errors=errors)


@router.post("/news/{key}/dismiss")
def dismiss_news(key: str, desk: TheDesk, form: Posted) -> Response:
    dismiss(desk.saved, key, form.read(_Dismissal).up_to)
    return RedirectResponse("/news", 303)


@router.get("/judgments.zip")
def judgments(desk: TheDesk) -> Response:
    def write(stream: TextIO) -> None:
        with zipfile.ZipFile(stream.buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in export_judgments(desk.saved).files.items():
                archive.writestr(name, content)  # It unpacks with mode 600.

    return download("judgments.zip", write)


def _home(desk: Desk, errors: Sequence[TrialsieveError] = (), opened: int = 0) -> Response:
    newsroom = desk.newsroom()
    return page(
        "home.html",
        index=desk.library.index() if newsroom else None,
        unsaved=desk.unsaved.listed(),
        saved=[(item, news_of(desk.saved, item.key)) for item in desk.saved.listed()],
        due=len(newsroom.due()) if newsroom else 0,
        errors=errors,
        opened=opened,
    )


def _name(record: Record) -> str:
    return f"Note of {datetime.now():%Y-%m-%d %H:%M:%S}" if record.id == PASTED else record.id
