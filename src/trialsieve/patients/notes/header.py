"""Whom a document is about and when it was written."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from msgspec import Struct

from trialsieve.clinical.dates import find_times
from trialsieve.clinical.times import Interval
from trialsieve.clinical.tokens import Tokens
from trialsieve.patients.age import Age
from trialsieve.patients.model import Private, Sex
from trialsieve.patients.notes.demographics import Found, find_age, find_sex
from trialsieve.patients.notes.private import blank, find_private

_HEAD = 1200
_DATE_LABEL = re.compile(
    r"(?im)(?:^|[.;,|] |\t|  )[ *#-]{0,6}(?:(?:visit|note|service|encounter|report|letter|clinic|consult|document"
    r"|discharge|exam)[ _]date|date(?:[ _]of[ _](?:visit|service|note|encounter|report|letter|consultation|discharge|exam))?"
    r"|dos|dated|written)\** ?:[ *\t]{0,9}"
    r"|\A[\s#*]{0,9}(?:[\w/&-]{1,20} ){0,4}?(?:note|consult|consultation|visit|letter|clinic|summary|report|review"
    r"|follow-up|h&p)(?: on| of| dated)?[ ,:(–—-]{1,4}"
    r"|\A[\s#*]{0,9}"
)
_AFTER_DATE = re.compile(
    r"(?i)(?:[ T]\d\d?:\d\d\S{0,12})?(?:[ )*]{0,3}(?:\n|$|[.|]|  |\t)|[ ,:–—-]{1,3}(?:\w{1,20} ){0,3}(?:note|consult|visit|clinic|letter)\b)"
)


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
    text: str, as_of: date, recorded: Interval | None = None, identifiers: Sequence[str] = ()
) -> Header:
    text = text.replace("\r\n", " \n").replace("\r", "\n").replace("\xa0", " ")
    private = find_private(text, identifiers)
    blanked = blank(text, ((span.start, span.end) for span in private))
    recorded = recorded or _date_written(blanked, as_of)
    born = _birth_date(text, private, as_of)
    stated, carer = find_age(blanked)
    age = None
    if born:
        age = Found(
            Age.from_birth(born.value.earliest, born.value.latest, as_of), born.start, born.end
        )
    elif stated:
        age = Found(_aged_since(stated.value, recorded, as_of), stated.start, stated.end)
    sex = find_sex(blanked, stated, carer[1] if carer else 0)
    return Header(blank(blanked, [carer] if carer else []), private, recorded, born, age, sex)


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
    ends = {label.end(): label[0] for label in _DATE_LABEL.finditer(head)}
    if not any(
        re.search(r"\d[-/. ,]|[A-Za-z] \d", head[end : end + 14])
        and re.search(r"\d{4}|\d/\d\d?/\d", head[end : end + 22])
        for end in ends
    ):
        return None
    for time in find_times(Tokens(head), as_of):
        label = ends.get(time.start)
        if label is not None and time.kind == "at" and time.began and time.began.earliest <= as_of:
            if re.search(r"(?i)date|dos|written", label) or _AFTER_DATE.match(head, time.end):
                return time.began
    return None


def _birth_date(text: str, private: list[Private], as_of: date) -> Found[Interval] | None:
    for span in private:
        if span.kind != "birth_date" or _OTHERS_BIRTH.search(
            text, max(0, span.start - 40), span.start
        ):
            continue
        written = text[span.start : span.end]
        born = (
            Interval.parse(written) if re.fullmatch(r"\d{4}(?:-\d\d){0,2}|\d{8}", written) else None
        )
        born = born or _parse_birth(written, text, as_of)
        if born and born.earliest <= as_of and as_of.year - born.latest.year < 125:
            return Found(born, span.start, span.end)
    return None


_OTHERS_BIRTH = re.compile(
    r"(?i)\b(?:son|daughter|child|children|twins|mother|father|brother|sister|wife|husband|partner|spouse|donor|(?:her|first|second) baby)\b[^.\n]*$"
)


def _parse_birth(written: str, text: str, as_of: date) -> Interval | None:
    if short := re.fullmatch(r"(.+\D)(\d\d)", written):
        if not re.search(r"\d{4}", written):  # Nobody is born in the future.
            century = 2000 if 2000 + int(short[2]) <= as_of.year else 1900
            written = f"{short[1]}{century + int(short[2])}"
    # The note's other dates show whether the day or the month comes first.
    times = find_times(Tokens(f"on {written}\n\n{text[: 3 * _HEAD]}"), as_of)
    return times[0].began if times and times[0].start <= 3 else None
