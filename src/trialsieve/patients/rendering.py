"""A coded entry in words: its line of `patient.text`, and what the note reader is given."""

import re
from functools import lru_cache

from trialsieve.clinical.measures import by_loinc
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.patients.record import Entry, EntryKind
from trialsieve.patients.terms import observation_wording

_HEADINGS = {
    EntryKind.CONDITION: "Condition",
    EntryKind.FAMILY: "Family history",
    EntryKind.DRUG: "Medication",
    EntryKind.PROCEDURE: "Procedure",
    EntryKind.ALLERGY: "Allergy",
    EntryKind.OBSERVATION: "Result",
}
# What SNOMED CT, LOINC and NCIt add to a name.
_TAGS = re.compile(
    r" \((?:disorder|finding|procedure|situation|substance|product|organism|qualifier value|event"
    r"|regime/therapy|morpholog[a-z ]+|observable entity|physical object)\)"
    r"|American Joint Committee on Cancer | (?:Stage|TNM) Finding(?: v\d)?"
    r"| \[[^\]]{1,40}\]| (?:in|by) (?:Tissue|Blood|Serum|Plasma|(?:Breast )?Cancer specimen)\b.*",
    re.IGNORECASE,
)
_SPREAD = re.compile(
    r"(?i)(?:secondary|metastatic) malignant neoplasm (?:of|to) (?:the |unspecified )?([a-z ]+)"
)


def render(entry: Entry) -> str:
    if entry.is_prose:
        return entry.text
    if entry.began and entry.ended and entry.began != entry.ended:
        when = f"{entry.began} to {entry.ended}"
    elif entry.began or entry.ended:
        when = str(entry.began) if entry.began else f"until {entry.ended}"
    else:
        when = f"recorded {entry.recorded}" if entry.recorded else ""
    remarks = ", ".join(filter(None, (entry.state, when)))
    return f"{_HEADINGS[entry.kind]}: {wording(entry)}" + (f" ({remarks})" if remarks else "")


def label(entry: Entry) -> str:
    if entry.text.strip():
        return _plain(entry.text)
    if entry.kind is EntryKind.OBSERVATION and (known := by_loinc(loinc(entry))):
        return known.name
    coded = coded_concept(entry)
    return vocabulary().name(coded) if coded else f"code {entry.codes[0].code}"


def wording(entry: Entry) -> str:
    detail = _plain(entry.detail)
    if entry.kind is not EntryKind.OBSERVATION:
        joint = " " if entry.kind is EntryKind.DRUG else ", "
        return joint.join(filter(None, (label(entry), detail)))
    result = detail
    if entry.value is not None:
        unit = "" if entry.unit.startswith("{") or entry.unit == "1" else entry.unit
        result = f"{detail}{entry.value:.8g} {unit}".strip()
        if entry.low is not None and entry.high is not None:
            result += f" (ref {entry.low:g}-{entry.high:g})"
    if template := observation_wording(code.code for code in entry.codes):
        if template.startswith("Stage"):  # Registries write "c2B" for clinical stage IIB.
            result = re.sub(r"\A(?:y?[cp])(?=[0-4IV])", "", result)
        says_stage = template.startswith("Stage") and "stage" in result.lower()
        return result if says_stage else template.format(result)
    return f"{label(entry)}: {result}" if result else label(entry)


def coded_concept(entry: Entry) -> str | None:
    return next(filter(None, (vocabulary().from_code(c.system, c.code) for c in entry.codes)), None)


def loinc(entry: Entry) -> str:
    return next((c.code for c in entry.codes if "loinc" in c.system.lower() or not c.system), "")


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    """As a note would put it."""
    return _SPREAD.sub(r"\1 metastases", " ".join(_TAGS.sub("", name).split()))
