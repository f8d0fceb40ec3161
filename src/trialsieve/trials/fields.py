"""Field values as the registry has spelled them over the years."""

import re
import unicodedata
from datetime import date, datetime
from functools import lru_cache
from typing import Literal, cast

from trialsieve.common.tables import column_key
from trialsieve.trials.model import AgeBound, AgeUnit, Phase, Status, StudyType

MAX_ID_LENGTH = 100

_AGE = re.compile(r"(\d+(?:\.\d+)?)\s*(year|month|week|day|hour|minute)s?")
_DATE_FORMATS = ("%Y-%m-%d", "%Y-%m", "%B %d, %Y", "%B %Y", "%Y")
_STATUSES = {status.value: status for status in Status}
_SEXES: dict[str, Literal["female", "male"]] = {"female": "female", "male": "male"}


@lru_cache(maxsize=500)
def snake_case(text: str) -> str:
    return column_key(unicodedata.normalize("NFKC", text))


def parse_id(text: str) -> str:
    trial_id = text.strip()
    if not trial_id:
        raise ValueError("has no ID")
    if len(trial_id) > MAX_ID_LENGTH or not trial_id.isprintable():
        raise ValueError(f"its ID must be printable, and at most {MAX_ID_LENGTH} characters")
    return trial_id


@lru_cache(maxsize=500)
def parse_age(text: str) -> AgeBound | None:
    found = _AGE.fullmatch(text.strip().lower())
    return AgeBound(float(found[1]), cast(AgeUnit, found[2])) if found else None


def with_unread_ages(criteria: str, *bounds: str) -> str:
    """An age bound that cannot be read is neither ignored nor a reason to lose the trial."""
    unread = [
        f"- The record has an unreadable age limit ({' '.join(bound.split())[:40]})"
        for bound in bounds
        if not parse_age(bound) and bound.strip().lower() not in ("", "n/a")
    ]
    return join_criteria("\n".join(unread), "", criteria) if unread else criteria


@lru_cache(maxsize=40_000)
def parse_date(text: str) -> date | None:
    """A date that lacks its day or month takes the first."""
    for layout in _DATE_FORMATS:
        try:
            return datetime.strptime(text.strip(), layout).date()
        except ValueError:
            continue
    return None


def parse_status(text: str) -> Status:
    return _STATUSES.get(snake_case(text), Status.UNKNOWN)


@lru_cache(maxsize=100)
def parse_phases(text: str) -> tuple[Phase, ...]:
    if "early" in text.lower() or "0" in text:
        return (Phase.EARLY_1,)
    return tuple(Phase(digit) for digit in "1234" if digit in text)


def parse_sex(text: str) -> Literal["female", "male"] | None:
    return _SEXES.get(text.strip().lower())


@lru_cache(maxsize=100)
def parse_study_type(text: str) -> StudyType | None:
    return next((kind for kind in StudyType if snake_case(text).startswith(kind)), None)


def unwrap(text: str) -> str:
    """Prose without its hard line breaks; paragraphs stay apart."""
    paragraphs = (" ".join(part.split()) for part in text.replace("\r", "").split("\n\n"))
    return "\n\n".join(filter(None, paragraphs))


def phone(number: str, extension: str) -> str:
    return f"{number} ext. {extension}" if number and extension else number


def join_criteria(inclusion: str, exclusion: str, both: str = "") -> str:
    """One text, as the registry lays it out."""
    sides = (("Inclusion Criteria", inclusion), ("Exclusion Criteria", exclusion))
    parts = (both, *(f"{heading}:\n\n{text}" for heading, text in sides if text))
    return "\n\n".join(filter(None, parts))


def dedent(criteria: str) -> str:
    """The legacy XML's text blocks have a margin; indentation beyond it carries the nesting."""
    lines = [line.rstrip() for line in criteria.split("\n")]
    margin = min((len(line) - len(line.lstrip(" \t")) for line in lines if line), default=0)
    return "\n".join([line[margin:] for line in lines]).strip("\n")
