"""What a user does on one patient's page. Each action answers with the page as it then is."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse
from msgspec import Meta, Struct
from msgspec.structs import replace

from trialsieve.common.errors import TrialsieveError, stop
from trialsieve.eligibility.results import Outcome
from trialsieve.patients.record import Strike
from trialsieve.reports.fhir import write_fhir
from trialsieve.reports.html import write_html
from trialsieve.reports.match_rows import write_xlsx
from trialsieve.reports.patient_facts import current_lines, fact_lines
from trialsieve.web.bodies import Posted
from trialsieve.web.case_view import case_page, view_of
from trialsieve.web.desk import Desk, TheDesk
from trialsieve.web.intake import Intake, posted_records
from trialsieve.web.pages import download
from trialsieve.workspace.answers import with_answer
from trialsieve.workspace.model import Case, Decision, Mark, Struck, criterion_key

router = APIRouter(prefix="/patients/{key}", include_in_schema=False)

Line = Annotated[str, Meta(max_length=2000)]


class _Answer(Struct):
    answer: Line = ""
    question: Line = ""


class _Correction(Struct):
    version: str
    fact: Annotated[int, Meta(ge=0)]
    instead: Line = ""


class _Undo(Struct):
    version: str
    answer: int | None = None
    struck: int | None = None


class _Problem(Struct):
    problem: Line = ""


class _Filters(Struct):
    near: Line = ""
    within: Line = ""
    phase: tuple[Line, ...] = ()
    status: Line = ""
    top: Annotated[int, Meta(ge=1, le=200)] = 20


class _Decision(Struct):
    trial: str
    version: str
    criteria_version: str
    """The versions that the user saw, so a decision made on an old page is flagged."""
    mark: Mark | None = None
    criterion: str = ""
    outcome: Outcome | None = None
    reason: Line = ""


class _Name(Struct):
    name: Annotated[str, Meta(max_length=200)] = ""


class _Keep(Struct):
    keep_answers: bool = False


@router.get("")
def show(key: str, desk: TheDesk) -> Response:
    return case_page(desk, key)


@router.post("/answer")
def answer(key: str, desk: TheDesk, form: Posted) -> Response:
    given = form.read(_Answer)
    trials = [match.trial for match in desk.match(desk.case(key)).matches]
    desk.change(key, lambda case: with_answer(case, given.answer, given.question, trials))
    return case_page(desk, key, _read_back(desk, key))


@router.post("/correct")
def correct(key: str, desk: TheDesk, form: Posted) -> Response:
    given = form.read(_Correction)

    def edit(case: Case) -> Case:
        patient = desk.match(case).matches.patient
        lines = current_lines(patient)
        if given.version != case.version or given.fact >= len(lines):
            raise _outdated()
        line = lines[given.fact]
        if line.fact.entered:
            raise TrialsieveError("you entered this fact: remove it under 'Your corrections'")
        # The page shows a fact once, however often the record states it.
        alike = (
            other.fact
            for other in fact_lines(patient)
            if (other.group, other.name, other.reading) == (line.group, line.name, line.reading)
            and other.fact.began == line.fact.began
            and not other.fact.entered
        )
        struck = Struck(tuple(map(Strike.of, alike)), f"{line.name}: {line.reading}")
        case = replace(case, struck=(*case.struck, struck))
        return with_answer(case, given.instead) if given.instead else case

    desk.change(key, edit)
    return case_page(desk, key, _read_back(desk, key) if given.instead else "Struck out.")


@router.post("/undo")
def undo(key: str, desk: TheDesk, form: Posted) -> Response:
    given = form.read(_Undo)

    def edit(case: Case) -> Case:
        if given.version != case.version:
            raise _outdated()
        return replace(
            case,
            answers=tuple(item for at, item in enumerate(case.answers) if at != given.answer),
            struck=tuple(item for at, item in enumerate(case.struck) if at != given.struck),
        )

    desk.change(key, edit)
    return case_page(desk, key, "The correction is undone.")


@router.post("/record")
def replace_record(key: str, desk: TheDesk, form: Posted) -> Response:
    if form.files:  # The box still holds the old note.
        form.values.pop("note", None)
    records = posted_records(form, stop)
    if len(records) != 1:
        raise TrialsieveError(f"this needs one patient's record, and {len(records)} were found")
    as_of, keep = form.read(Intake).as_of, form.read(_Keep).keep_answers
    desk.change(key, lambda case: case.with_record(records[0], as_of, keep_answers=keep))
    return case_page(desk, key, "The record is updated.")


@router.post("/problem")
def choose_problem(key: str, desk: TheDesk, form: Posted) -> Response:
    name = form.read(_Problem).problem.strip()
    problems = (name,) if name else ()
    desk.change(key, lambda case: replace(case, search=replace(case.search, problems=problems)))
    return case_page(desk, key, f"Searching for {name or 'the problems in the record'}.")


@router.post("/filters")
def set_filters(key: str, desk: TheDesk, form: Posted) -> Response:
    given = form.read(_Filters)

    def edit(case: Case) -> Case:
        search = replace(
            case.search,
            near=given.near,
            within=given.within,
            phases=given.phase,
            statuses=() if given.status in ("", "any") else (given.status,),
            any_status=given.status == "any",
            top=given.top,
        )
        return replace(case, search=search)

    desk.change(key, edit)
    return case_page(desk, key)


@router.post("/decide")
def decide(key: str, desk: TheDesk, form: Posted) -> Response:
    given = form.read(_Decision)
    view = view_of(desk, key)
    match = next((match for match in view.report.matches if match.id == given.trial), None)
    if match is None:
        raise _outdated()
    if given.outcome:
        texts = {criterion_key(result): result.text for result in match.criteria}
    else:
        overrides = view.trials[match.id].standing.overrides
        texts = {name: override.criterion_text for name, override in overrides.items()}
    if given.criterion and given.criterion not in texts:
        raise TrialsieveError(
            "the trial no longer has that criterion" if given.outcome else "it has no override"
        )
    if given.outcome and not given.reason:
        raise TrialsieveError("say why you override the criterion")
    decision = Decision(
        trial_id=match.id,
        trial_title=match.title,
        mark=given.mark,
        criterion=given.criterion,
        criterion_text=texts.get(given.criterion, ""),
        outcome=given.outcome,
        reason=given.reason.strip(),
        record_version=given.version,
        criteria_version=given.criteria_version,
    )
    with desk.holding(key) as workspace:
        workspace.decide(key, decision)
    return case_page(desk, key, f"{match.id}: {decision.label.lower()}.")


@router.post("/save")
def save(key: str, desk: TheDesk, form: Posted) -> Response:
    if name := " ".join(form.read(_Name).name.split()):
        desk.change(key, lambda case: replace(case, name=name))
    desk.save(key)
    return case_page(desk, key, "Saved. Further changes are saved as you make them.")


@router.post("/delete")
def delete(key: str, desk: TheDesk) -> Response:
    desk.delete(key)
    return RedirectResponse("/", 303)


@router.get("/export/{kind}")
def export(key: str, kind: str, desk: TheDesk) -> Response:
    name = f"trials-{key[:6]}-{date.today()}"
    reports = [view_of(desk, key).report]
    match kind:
        case "html":
            return download(f"{name}.html", lambda stream: write_html(reports, stream))
        case "xlsx":
            return download(f"{name}.xlsx", lambda stream: write_xlsx(reports, stream.buffer))
        case "fhir":
            return download(f"{name}.json", lambda stream: write_fhir(reports, stream))
    raise HTTPException(404, "the formats are html, xlsx and fhir")


def _read_back(desk: Desk, key: str) -> str:
    """How the last answer was understood, so that a misreading is seen at once."""
    case = desk.case(key)
    patient = desk.match(case).matches.patient
    text = case.answers[-1].text if case.answers else ""
    lines = (n for n in fact_lines(patient) if n.fact.start >= len(patient.text) - len(text))
    read = "; ".join(f"{line.name}: {line.reading}" for line in lines)
    return f"Read as {read}." if read else f"Added to the record: {text}"


def _outdated() -> HTTPException:
    return HTTPException(409, "this page is out of date: reload it, and try again")
