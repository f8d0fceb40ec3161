"""Whom a document is about and when it was written."""

import re
from datetime import date, timedelta
from itertools import islice

from msgspec import Struct

from trialsieve.clinical.dates import find_times
from trialsieve.clinical.times import Interval
from trialsieve.clinical.tokens import Tokens
from trialsieve.patients.age import Age
from trialsieve.patients.model import Private, Sex, blank
from trialsieve.patients.notes.ages import find_age
from trialsieve.patients.notes.people import KIN, Found, pattern
from trialsieve.patients.notes.private import find_private, with_plain_spaces
from trialsieve.patients.notes.sexes import find_sex, statements_of_birth_sex

_HEAD = 1200
_BIRTH_DATES_TRIED = 3
_DATE_LABEL = pattern(r"""
      (?P<labelled>(?:^|[.;,|]\ |\t|\ \ )[\ *\#-]{0,6}(?:dos|dated|written
        | (?:(?:visit|note|service|encounter|report|letter|clinic|document|discharge)[\ _])?
          date(?:[\ _]of[\ _](?:visit|service|note|encounter|report|letter|consultation|discharge))?
      )\**\ ?:[\ *\t]{0,9})
    # Or it opens the document, alone or after a title.
    | \A[\s\#*]{0,9}(?:(?:[\w/&-]{1,20}\ ){0,4}?
      (?:note|consult|consultation|visit|letter|clinic|summary|report|review|follow-up|h&p)
      (?:\ on|\ of|\ dated)?[\ ,:(–—-]{1,4})?""")
_DATE_WITH_YEAR = re.compile(r"[\w ,./-]{0,16}?(?:\d{4}|\d/\d\d?/\d)")
_AFTER_DATE = pattern(r"""(?:[\ T]\d\d?:\d\d\S{0,12})?(?:[\ )*]{0,3}(?:$|[.|]|\ \ |\t)
    | [\ ,:–—-]{1,3}(?:\w{1,20}\ ){0,3}(?:note|consult|visit|clinic|letter)\b)""")
_BIRTH_LABEL = pattern(r"dob|d\.o\.b|birth|born")
_OTHERS_BIRTH = pattern(rf"\b(?:{KIN}|child|(?:her|first|second)\ baby)\b[^.\n]*\Z")


class Header(Struct):
    blanked: str
    """The text with nothing that identifies anyone. Offsets are unchanged."""
    private: list[Private]
    recorded: Interval | None
    born: Found[Interval] | None
    age: Found[Age] | None
    """As of the day that was asked for, not the day of writing."""
    sex: Found[Sex] | None


def read_header(
    text: str, as_of: date, recorded: Interval | None = None, private: list[Private] | None = None
) -> Header:
    """`private` is what identifies anyone in the text, where the whole record was searched."""
    text = with_plain_spaces(text)
    private = find_private(text) if private is None else private
    blanked = blank(text, ((span.start, span.end) for span in private))
    recorded = recorded or _date_written(blanked, as_of)
    born = _birth_date(text, private, as_of)
    stated, carer = find_age(blanked)
    if born and stated and not _BIRTH_LABEL.search(text, max(0, born.start - 24), born.start):
        born = None  # An unlabelled date may be that of the visit.
    age = None
    if born:
        age = Found(Age.from_birth(born.value, as_of), born.start, born.end)
    elif stated:
        age = Found(_aged_since(stated.value, recorded, as_of), stated.start, stated.end)
    sex = find_sex(blanked, stated, carer[1] if carer else 0)
    # Read as they stand, these would make the patient a relative, or date something "at birth".
    misleading = [found.span() for found in statements_of_birth_sex(blanked)]
    misleading += [carer] if carer else []
    return Header(blank(blanked, sorted(misleading)), private, recorded, born, age, sex)


def birth_interval(age: Age, as_of: date) -> Interval:
    longest = as_of.toordinal() - 1
    return Interval(
        as_of - timedelta(min(age.high, longest)), as_of - timedelta(min(age.low, longest))
    )


def _aged_since(age: Age, recorded: Interval | None, as_of: date) -> Age:
    if recorded is None or recorded.earliest >= as_of:
        return age
    least, most = max(0, (as_of - recorded.latest).days), (as_of - recorded.earliest).days
    return Age(age.low + least, age.high + most)


def _date_written(text: str, as_of: date) -> Interval | None:
    head = text[:_HEAD]
    labels = {
        m.end(): m for m in _DATE_LABEL.finditer(head) if _DATE_WITH_YEAR.match(head, m.end())
    }
    for time in find_times(Tokens(head), as_of) if labels else ():
        label = labels.get(time.start)
        is_past_day = time.kind == "at" and time.began and time.began.earliest <= as_of
        if label and is_past_day and (label["labelled"] or _AFTER_DATE.match(head, time.end)):
            return time.began
    return None


def _birth_date(text: str, private: list[Private], as_of: date) -> Found[Interval] | None:
    dates = (
        span
        for span in private
        if span.kind == "birth_date"
        and not _OTHERS_BIRTH.search(text, max(0, span.start - 40), span.start)
    )
    for span in islice(dates, _BIRTH_DATES_TRIED):
        written = text[span.start : span.end]
        is_iso = re.fullmatch(r"\d{4}(?:-\d\d){0,2}|\d{8}", written)
        born = (is_iso and Interval.parse(written)) or _parse_birth(written, text, as_of)
        if born and born.earliest <= as_of and as_of.year - born.latest.year < 125:
            return Found(born, span.start, span.end)
    return None


def _parse_birth(written: str, text: str, as_of: date) -> Interval | None:
    if not re.search(r"\d{4}", written) and written[-2:].isdecimal():
        year = 2000 + int(written[-2:])  # Nobody is born in the future.
        written = f"{written[:-2]}{year if year <= as_of.year else year - 100}"
    # The note's other dates show whether the day or the month comes first.
    times = find_times(Tokens(f"on {written}\n\n{text[: 3 * _HEAD]}"), as_of)
    return times[0].began if times and times[0].start <= 3 else None
