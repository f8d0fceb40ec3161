"""Records from a pasted note or dropped files."""

from datetime import date

from msgspec import Struct

from trialsieve.common.errors import OnError, TrialsieveError
from trialsieve.patients.reading import records_in
from trialsieve.patients.record import Record
from trialsieve.web.bodies import Form, bounded, pasted

PASTED = "Pasted note"


class Intake(Struct):
    note: str = ""
    as_of: date | None = None
    one_patient: bool = False


def posted_records(form: Form, on_error: OnError) -> list[Record]:
    intake, sources = form.read(Intake), bounded(form.files.get("files", []))
    if intake.note:
        sources.append(pasted(PASTED, intake.note))
    if not sources:
        raise TrialsieveError("paste a note or choose a file")
    return list(records_in(sources, on_error, one_patient=intake.one_patient))
