"""The dates, times and doses of structured records."""

import re
from functools import lru_cache

from trialsieve.clinical.times import Interval
from trialsieve.common.dates import parse_date

_ISO_DATE = re.compile(r"\d{4}(?:-\d\d){0,2}(?:T.*)?")
_CLOCK = re.compile(r"(?i)[T ](\d\d?):(\d\d)(?:[:.\d]{0,13} ?([ap])m)?")


@lru_cache(maxsize=1024)
def day_of(text: str) -> Interval | None:
    """The formats ask for ISO dates, but a file that was edited by hand may have others.

    Raises a ValueError that quotes nothing.
    """
    text = text.strip()
    if not text or _ISO_DATE.fullmatch(text):
        return Interval.parse(text[:10])
    return Interval.on(parse_date(text))


def minute_of(timestamp: str) -> int:
    """Minutes since midnight; 0 for a bare date."""
    if not (clock := _CLOCK.search(timestamp)):
        return 0
    hour = int(clock[1]) % 12 + 12 * (clock[3] in "pP") if clock[3] else int(clock[1])
    return 60 * hour + int(clock[2])


def daily_dose(amount: float, unit: str, times_a_day: float) -> str:
    """A dose in words: for a whole day, if it is taken at least daily."""
    return f"{amount * times_a_day:g} {unit}/day" if times_a_day >= 1 else f"{amount:g} {unit}"
