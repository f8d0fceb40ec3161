"""Days that are known only roughly, and the windows that criteria put them in."""

import re
from calendar import monthrange
from datetime import date
from typing import Literal, Self

from msgspec import Struct

from trialsieve.clinical.amounts import Amount, Truth, agreed
from trialsieve.clinical.units import convert

WindowKind = Literal["ago", "lasting", "ahead"]
_ISO = re.compile(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d))?)?(?![-/.]\d\d?[-/.])")
DAYS_IN = {
    "minute": 1 / 1440,
    "hour": 1 / 24,
    "day": 1,
    "week": 7,
    "month": 30.4375,
    "year": 365.25,
}
# Five half-lives of a small molecule are over in hours; those of an antibody take up to 5 months.
_HALF_LIFE_DAYS = (0.05, 30)


class Interval(Struct, frozen=True):
    """One day, which lies somewhere from `earliest` to `latest`."""

    earliest: date
    latest: date

    @classmethod
    def on(cls, day: date) -> Self:
        return cls(day, day)

    @classmethod
    def of(cls, year: int, month: int = 0, day: int = 0) -> Self | None:
        """A year, a month or a day; None if the calendar has no such date."""
        try:
            last = day or monthrange(year, month or 12)[1]
            return cls(date(year, month or 1, day or 1), date(year, month or 12, last))
        except ValueError:
            return None

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """`2025`, `2025-06`, `2025-06-18` or `20250618`, with any time of day after it."""
        found = _ISO.match(text.strip())
        return cls.of(*(int(part or 0) for part in found.groups())) if found else None

    def days_before(self, day: date) -> Amount:
        return Amount((day - self.latest).days, (day - self.earliest).days, "day")

    def __str__(self) -> str:
        first = self.earliest
        if first == self.latest:
            return first.isoformat()
        if self == Interval.of(first.year):
            return str(first.year)
        if self == Interval.of(first.year, first.month):
            return f"{first:%Y-%m}"
        return f"between {first} and {self.latest}"


def shift(day: date, count: float, unit: str) -> date:
    """So much later. Whole months and years go by the calendar. It stops at the calendar's ends."""
    months = count * {"month": 1, "year": 12}.get(unit, 0)
    if months and months == int(months):
        year, month = divmod(day.year * 12 + day.month - 1 + int(months), 12)
        if date.min.year <= year <= date.max.year:
            return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
    ordinal = day.toordinal() + round(count * DAYS_IN[unit])
    return date.fromordinal(min(max(ordinal, 1), date.max.toordinal()))


class Window(Struct, frozen=True, omit_defaults=True, gc=False):
    """How long ago something happened, how long it has lasted, or how soon it will happen."""

    kind: WindowKind
    amount: Amount
    """In a unit of time, or in `half-life`."""
    half_lives: float = 0
    """An alternative to `amount`: `4 weeks or 5 half-lives`."""
    whichever: Literal["", "longer", "shorter"] = ""
    anchored: bool = True
    """False where it is counted from some other event than the start of the study."""

    def holds(self, when: Interval, as_of: date) -> Truth:
        """`when` is the day of the event or, for something that still lasts, the day it began."""
        if not self.anchored:
            return None
        days = when.days_before(as_of)
        if self.kind == "ahead":
            days = Amount(-(days.high or 0), -(days.low or 0))
        if (days.high or 0) < 0:
            return False
        if self.amount.unit in ("hour", "minute"):
            # The time of day is not known, so yesterday may be 1 hour ago or 47.
            days = Amount(max((days.low or 0) - 0.99, 0), (days.high or 0) + 0.99)
        return agreed(days.within(bound) for bound in self._bounds_in_days(as_of))

    def lasted(self, duration: Amount) -> Truth:
        converted = convert(duration, self.amount.unit)
        return None if converted is None else converted.within(self.amount)

    def _bounds_in_days(self, as_of: date) -> list[Amount]:
        """One for each length that the window could have, as the drug's half-life is not known."""
        unit, sign = self.amount.unit, 1 if self.kind == "ahead" else -1
        if unit == "half-life":
            return [self.amount.mapped(float(days).__mul__, "day") for days in _HALF_LIFE_DAYS]
        if unit in ("month", "year"):
            stated = self.amount.mapped(
                lambda n: abs((shift(as_of, sign * n, unit) - as_of).days), "day"
            )
        else:
            stated = self.amount.mapped(lambda n: n * DAYS_IN[unit], "day")
        if not self.half_lives:
            return [stated]
        length = max(stated.numbers)
        lengths = [self.half_lives * days for days in _HALF_LIFE_DAYS]
        if self.whichever:
            lengths = [(max if self.whichever == "longer" else min)(length, n) for n in lengths]
        return [stated, *(stated.moved_to(days, "day") for days in lengths)]

    def __str__(self) -> str:
        text = str(self.amount).replace("half-life", "half-lives")
        if self.half_lives:
            choice = f", whichever is {self.whichever}" if self.whichever else ""
            text += f" (or {self.half_lives:g} half-lives{choice})"
        if self.kind == "lasting":
            return f"for {text}"
        if not self.anchored:
            return f"{text} from another event"
        if text.startswith("at most "):
            which = "next" if self.kind == "ahead" else "last"
            return f"within the {which} {text.removeprefix('at most ')}"
        return f"{text} {self.kind}"
