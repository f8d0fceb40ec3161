"""A patient's age, as exactly as the record gives it."""

from datetime import date

from msgspec import Struct

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.times import DAYS_IN, Interval


class Age(Struct, frozen=True):
    """At least `low` days and less than `high`: a 58-year-old is from 58 to just under 59 years."""

    low: float
    high: float
    months: float | None = None
    """Calendar months, where the birth date is known, so that a birthday counts on its day."""

    @classmethod
    def stated(cls, value: float, unit: str = "year") -> "Age":
        step = 1 if value == int(value) else 0.5 if 2 * value == int(2 * value) else 0.1
        return cls(value * DAYS_IN[unit], (value + step) * DAYS_IN[unit])

    @classmethod
    def from_birth(cls, born: Interval, as_of: date) -> "Age":
        earliest, latest = born.earliest, min(born.latest, as_of)
        months = _calendar_months(latest, as_of) if earliest == latest else None
        return cls((as_of - latest).days, (as_of - earliest).days + 1, months)

    def in_unit(self, unit: str) -> Amount:
        """For comparing with a bound in years, months, weeks, days, hours or minutes."""
        if self.months is not None and unit in ("year", "month"):
            return Amount.exactly(self.months / 12 if unit == "year" else self.months, unit)
        low, high = (round(days / DAYS_IN[unit], 6) for days in (self.low, self.high))
        return Amount(low, high, unit, high_open=True)

    @property
    def years(self) -> float:
        return self.in_unit("year").low or 0.0

    def __str__(self) -> str:
        if self.high - self.low <= 1 / 24 + 1e-9:
            unit = "hour"
        else:
            unit = "year" if self.years >= 2 else "month" if self.high > 92 else "day"
        unit = "week" if self.high - self.low == 7 and self.years < 1 else unit
        amount = self.in_unit(unit)
        low, high = int(amount.low or 0), int((amount.high or 0) - 1e-5)
        shown = f"{low} to {high}" if high > low else str(low)
        return f"{shown} {unit}{'' if shown == '1' else 's'}"


def _calendar_months(born: date, as_of: date) -> float:
    whole = (as_of.year - born.year) * 12 + as_of.month - born.month
    return whole + (as_of.day - born.day) / 31
