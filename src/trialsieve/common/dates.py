"""Dates as people and spreadsheets write them in a field."""

import re
from collections.abc import Callable, Iterable
from datetime import date, timedelta

_EXCEL_EPOCH = date(1899, 12, 30)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]?)(\d\d?)\2(\d\d?)(?:[T ].*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?: .*)?")
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WITH_MONTH_NAME = re.compile(
    rf"(?i)(?:{_DAY}[-. ]+[a-z]{{3,9}}|[a-z]{{3,9}}\.? {_DAY})[-., ]+\d{{2,4}}(?: .*)?"
)


def parse_date(text: str, day_first: Callable[[], bool | None] = lambda: None) -> date:
    """`day_first` is asked only about a date such as 01/02/2024. The ValueError quotes nothing."""
    try:
        if (found := _YEAR_FIRST.fullmatch(text)) and (found[2] or len(text) >= 8):
            return date(int(found[1]), int(found[3]), int(found[4]))
        if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
            return _EXCEL_EPOCH + timedelta(int(text[:5]))
        if _WITH_MONTH_NAME.fullmatch(text):
            return _with_month_name(text)
        if found := _YEAR_LAST.fullmatch(text):
            first, second = int(found[1]), int(found[3])
            is_plain = max(first, second) > 12 or first == second or found[2] == "."
            order = second <= 12 if is_plain else day_first()
            if order is not None:
                day, month = (first, second) if order else (second, first)
                return date(_full_year(int(found[4])), month, day)
    except (ValueError, OverflowError):
        found = None
    cause = "has a date that may be day or month first" if found else "is not a date"
    raise ValueError(f"{cause}; write it as YYYY-MM-DD")


def looks_like_date(text: str) -> bool:
    found = _YEAR_FIRST.fullmatch(text)
    is_date = (found and found[2]) or _YEAR_LAST.fullmatch(text) or _WITH_MONTH_NAME.fullmatch(text)
    return bool(is_date) and len(text) <= 32


def shows_day_first(texts: Iterable[str]) -> bool | None:
    """What dates such as 31/01/2024 show; None if there are none, or both kinds."""
    dates = filter(None, map(_YEAR_LAST.fullmatch, texts))
    shown = {int(d[1]) > 12 for d in dates if max(int(d[1]), int(d[3])) > 12}
    return shown.pop() if len(shown) == 1 else None


def _full_year(year: int) -> int:
    if year >= 100:
        return year
    return 2000 + year if 2000 + year <= date.today().year + 1 else 1900 + year


def _with_month_name(text: str) -> date:
    from dateutil.parser import parse

    day = parse(text, dayfirst=True, ignoretz=True).date()
    return day if re.search(r"\d{4}", text) else day.replace(year=_full_year(day.year % 100))
