"""Field values as people type them, in a protocol or a filter. What is unclear is a ValueError."""

import re
from datetime import date
from typing import Literal, TypeVar

from trialsieve.common import dates
from trialsieve.trials.fields import parse_date, snake_case
from trialsieve.trials.model import AgeBound, AgeUnit, Phase, Status, StudyType

Value = TypeVar("Value")

_NOTHING = frozenset(
    {"", "-", "–", "—", "~", "n/a", "#n/a", "na", "nan", "none", "null", "not applicable"}
)
_NO_BOUND = frozenset({"any", "no_limit", "no_maximum", "no_minimum", "no_upper_limit"})
_AGE = re.compile(r"(?:[≥≤]|[<>]=)? ?(\d{1,4}(?:[.,]\d+)?) ?\+? ?([a-z]*)\.?(?: old)?\+?")
_AGE_RANGE = re.compile(r"(\d[^-–]{0,15}?) ?(?:[-–]|to) ?(\d.{0,20})")
_AGE_UNITS: dict[AgeUnit, str] = {
    "year": "y yr yrs year years",
    "month": "mo mos mth mths month months",
    "week": "w wk wks week weeks",
    "day": "d day days",
    "hour": "h hr hrs hour hours",
    "minute": "min mins minute minutes",
}
_STATUSES = {status.value: status for status in Status} | {
    "open": Status.RECRUITING,
    "active": Status.RECRUITING,
    "enrolling": Status.RECRUITING,
    "open_to_accrual": Status.RECRUITING,
    "pending": Status.NOT_YET_RECRUITING,
    "not_yet_open": Status.NOT_YET_RECRUITING,
    "on_hold": Status.SUSPENDED,
    "paused": Status.SUSPENDED,
    "closed": Status.ACTIVE_NOT_RECRUITING,
    "closed_to_accrual": Status.ACTIVE_NOT_RECRUITING,
}
_SEXES: dict[str, Literal["female", "male"] | None] = {
    **dict.fromkeys(("all", "any", "both", "either"), None),
    **dict.fromkeys(("female", "females", "f", "women"), "female"),
    **dict.fromkeys(("male", "males", "m", "men"), "male"),
}
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(
    ("no", "n", "false", "0"), False
)
_PHASE = re.compile(r"(early_?)?(iv|i{1,3}|[0-4])[ab]?")
_PHASE_NUMBERS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "0": Phase.EARLY_1}


def is_blank(text: str) -> bool:
    return text.strip().lower() in _NOTHING


def status(text: str) -> Status:
    return _choice(text, _STATUSES, "a status", ", ".join(Status))


def study_type(text: str) -> StudyType:
    kinds = {kind.value: kind for kind in StudyType}
    return _choice(text, kinds, "a study type", ", ".join(StudyType))


def sex(text: str) -> Literal["female", "male"] | None:
    """None for both, as in `M/F` or `women and men`."""
    words = [word for word in snake_case(text).split("_") if word not in ("and", "or", "only")]
    named = {_choice(word, _SEXES, "a sex", "female, male or all") for word in words or [text]}
    return named.pop() if len(named) == 1 else None


def yes_or_no(text: str) -> bool:
    return _choice(text, _ANSWERS, "an answer", "yes or no")


def phases(text: str) -> tuple[Phase, ...]:
    """From `2`, `Ib/II`, `Phase 1, Phase 2` or `early 1`."""
    words = snake_case(re.sub(r"(?i)phases?|\b(?:and|or)\b|(?<=\d)[.,]0\b", " ", text))
    found = set()
    for word in words.replace("early_", "early").split("_"):
        parts = _PHASE.fullmatch(word)
        phase = parts and Phase(_PHASE_NUMBERS.get(parts[2], parts[2]))
        if not parts or not phase or (parts[1] and phase is not Phase.ONE):
            raise _unclear(text, "a phase", "1, 2, 3, 4, 1/2 or early1")
        found.add(Phase.EARLY_1 if parts[1] else phase)
    return tuple(phase for phase in Phase if phase in found)


def age(text: str) -> AgeBound | None:
    """A bare number is in years."""
    if snake_case(text) in _NO_BOUND:
        return None
    if found := _AGE.fullmatch(" ".join(text.lower().split())):
        for unit, spellings in _AGE_UNITS.items():
            if (found[2] or "y") in spellings.split():
                return AgeBound(float(found[1].replace(",", ".")), unit)
    raise _unclear(text, "an age", "the first or last age admitted, such as 18 or 6 months")


def ages(text: str) -> tuple[AgeBound | None, AgeBound | None]:
    """From `18-65`, `6 months to 2 years`, `18+` or `up to 17`."""
    text = " ".join(text.lower().split())
    if found := _AGE_RANGE.fullmatch(text):
        youngest, oldest = age(found[1]), age(found[2])
        if youngest and oldest and found[1][-1].isdigit():
            youngest = AgeBound(youngest.value, oldest.unit)
        return youngest, oldest
    if text.startswith(("≤", "<=", "up to ")):
        return None, age(text.removeprefix("up to "))
    bound = re.sub(r" (?:and|or) (?:over|older|above)$", "+", text)
    if bound.startswith(("≥", ">=")) or "+" in bound:
        return age(bound), None
    raise _unclear(text, "a range of ages", "18-65, 18+ or up to 17")


def day(text: str) -> date | None:
    """By the rules for a spreadsheet's cell, which refuse 01/02/2026 as it may be either."""
    try:
        return parse_date(text) or dates.parse_date(text)
    except ValueError:
        raise _unclear(text, "a date that has one meaning", "YYYY-MM-DD") from None


def degrees(text: str, limit: int) -> float:
    number = text.replace(",", ".").replace("−", "-").rstrip("° ")
    if re.fullmatch(r"[-+]?\d+(?:\.\d+)?", number) and abs(float(number)) <= limit:
        return float(number)
    raise _unclear(text, "a coordinate", f"degrees from -{limit} to {limit}")


def _choice(text: str, choices: dict[str, Value], what: str, advice: str) -> Value:
    if (key := snake_case(text)) not in choices:
        raise _unclear(text, what, advice)
    return choices[key]


def _unclear(text: str, what: str, advice: str) -> ValueError:
    return ValueError(f"{text[:40]!r} is not {what}: write {advice}")
