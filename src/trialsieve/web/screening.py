"""Patients for a trial: what the page and the API share, and the page."""

import re
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse
from msgspec import Struct
from msgspec.structs import replace

from trialsieve.common.errors import TrialsieveError
from trialsieve.matching.batch.runner import Batch
from trialsieve.matching.cohort import screen_cohort
from trialsieve.matching.cohort_trials import trials_in
from trialsieve.patients.reading import records_in
from trialsieve.patients.record import Record
from trialsieve.reports.cohort_rows import write_cohorts_xlsx
from trialsieve.reports.cohort_shapes import CohortReport, cohort_report
from trialsieve.reports.html import write_page
from trialsieve.trials.model import Trial
from trialsieve.web.bodies import Posted, bounded, pasted
from trialsieve.web.desk import Desk, Screening, TheDesk
from trialsieve.web.pages import download, page

router = APIRouter(prefix="/screen", include_in_schema=False)

MAX_PAIRS = 20_000


class _Asked(Struct):
    ids: str = ""
    criteria: str = ""
    saved: bool = False
    as_of: date | None = None


def screened(
    trials: Sequence[Trial],
    records: Sequence[Record],
    as_of: date | None,
    batch: Batch,
    top: int | None = None,
) -> list[CohortReport]:
    if len(trials) * len(records) > MAX_PAIRS:
        raise TrialsieveError(
            f"trials times patients is more than the limit of {MAX_PAIRS:,}: use the screen command"
        )
    return list(map(cohort_report, screen_cohort(trials, records, as_of, top=top, batch=batch)))


@router.get("")
def ask(desk: TheDesk) -> Response:
    return page("screen_form.html", saved=len(desk.saved.listed()))


@router.post("")
def run(desk: TheDesk, form: Posted) -> Response:
    asked, index = form.read(_Asked), desk.library.index_or_demo
    trials = [index().trial(name.strip()) for name in re.findall(r"[^,;\s][^,;\n]*", asked.ids)]
    sources = bounded(form.files.get("protocols", []))
    if asked.criteria:
        sources.append(pasted("pasted criteria.txt", asked.criteria))
    trials += [trial for source in sources for trial in trials_in(source, index)]
    if not trials:
        raise TrialsieveError("give a trial's ID, paste its criteria, or choose a file")

    errors: list[TrialsieveError] = []
    warnings: list[str] = []
    records = list(records_in(bounded(form.files.get("files", [])), errors.append))
    if asked.saved:
        records += _saved_records(desk, records, asked.as_of or date.today())
    if not records:
        raise errors[0] if errors else TrialsieveError("choose the patients to screen")
    batch = Batch(workers=None, on_error=errors.append, on_warning=warnings.append)
    reports = screened(trials, records, asked.as_of, batch)
    key = secrets.token_hex(8)
    desk.screenings.put(key, Screening(reports, [*map(str, errors), *warnings]))
    return RedirectResponse(f"/screen/{key}", 303)


@router.get("/{key}")
def show(key: str, desk: TheDesk) -> Response:
    return page("screen_result.html", key=key, screening=_held(desk, key))


@router.get("/{key}/report")
def report(key: str, desk: TheDesk) -> Response:
    reports, name = _held(desk, key).reports, f"patients-{date.today()}.html"
    return download(name, lambda stream: write_page("screen.html", stream, reports=reports))


@router.get("/{key}/xlsx")
def spreadsheet(key: str, desk: TheDesk) -> Response:
    reports, name = _held(desk, key).reports, f"patients-{date.today()}.xlsx"
    return download(name, lambda stream: write_cohorts_xlsx(reports, stream.buffer))


def _saved_records(desk: Desk, uploaded: Sequence[Record], as_of: date) -> Iterator[Record]:
    """Patients of the same name are told apart by the key in their page's address."""
    listed = desk.saved.listed()
    names = Counter([*(item.name for item in listed), *(record.id for record in uploaded)])
    for item in listed:
        record = desk.saved.case(item.key).corrected_record(as_of)
        yield replace(record, id=f"{item.name} ({item.key})") if names[item.name] > 1 else record


def _held(desk: Desk, key: str) -> Screening:
    if screening := desk.screenings.get(key):
        return screening
    raise HTTPException(404, "this result is no longer held: screen the patients again")
