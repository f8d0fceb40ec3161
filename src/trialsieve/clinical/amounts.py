"""Values and bounds as one type, compared in three-valued logic."""

from collections.abc import Callable, Iterable
from math import inf
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

Truth = bool | None
"""None: the facts do not settle it."""

ADULT_YEARS = 18
TIME_UNITS = frozenset({"minute", "hour", "day", "week", "month", "year"})
LIMIT_UNITS = frozenset({"xULN", "xLLN", "normal"})
"""Relative to a normal range. In `normal`, 0 is its lower limit and 1 its upper."""


def agreed(truths: Iterable[Truth]) -> Truth:
    """The answer that every possible reading gives, if there is one."""
    distinct = set(truths)
    return distinct.pop() if len(distinct) == 1 else None


def opposite(truth: Truth) -> Truth:
    return None if truth is None else not truth


class Span(Struct, frozen=True, kw_only=True, gc=False):
    """Where something was found: in tokens (half-open) and in characters."""

    first: int
    last: int
    start: int
    end: int


class Comparison(Struct, frozen=True):
    holds: Truth
    working: str = ""
    used: int = -1
    """Which of the patient's facts decided it, where several were given."""


class Amount(Struct, frozen=True, omit_defaults=True, gc=False):
    """A range of values. An end that is None is unbounded, and a single value has equal ends."""

    low: float | None = None
    high: float | None = None
    unit: str = ""
    low_open: bool = False
    high_open: bool = False
    outside: bool = False
    """It means every value but those of the range."""

    @classmethod
    def exactly(cls, value: float, unit: str = "") -> Self:
        return cls(value, value, unit)

    @classmethod
    def bound(cls, comparator: str, value: float, unit: str = "") -> Self:
        """`comparator` is one of < <= = >= >."""
        if comparator[0] == "<":
            return cls(None, value, unit, False, comparator == "<")
        if comparator[0] == ">":
            return cls(value, None, unit, comparator == ">")
        return cls(value, value, unit)

    @property
    def value(self) -> float | None:
        return self.low if self.low == self.high and not self.outside else None

    @property
    def numbers(self) -> list[float]:
        if self.low is None:
            return [] if self.high is None else [self.high]
        return [self.low] if self.high is None else [self.low, self.high]

    @property
    def is_one_sided(self) -> bool:
        return (self.low is None) != (self.high is None)

    def mapped(self, rising: Callable[[float], float], unit: str) -> "Amount":
        low = None if self.low is None else rising(self.low)
        high = None if self.high is None else rising(self.high)
        return Amount(low, high, unit, self.low_open, self.high_open, self.outside)

    def moved_to(self, value: float, unit: str) -> "Amount":
        """The same kind of bound, at another number."""
        return self.mapped(lambda _: value, unit)

    def in_unit(self, unit: str) -> "Amount":
        """The same numbers under another label."""
        return replace(self, unit=unit)

    def within(self, other: "Amount") -> Truth:
        """Whether all of these values lie in `other` (True) or none (False). Units are ignored."""
        if other.outside:
            return opposite(self.within(replace(other, outside=False)))
        if self.outside:
            below = Amount(None, self.low, high_open=not self.low_open)
            above = Amount(self.high, None, low_open=not self.high_open)
            return agreed(side.within(other) for side in (below, above) if side.numbers)
        (low, high), (other_low, other_high) = self._edges(), other._edges()
        if other_low <= low and high <= other_high:
            return True
        return False if high < other_low or other_high < low else None

    def _edges(self) -> tuple[tuple[float, int], tuple[float, int]]:
        """An open end sorts just inside its number."""
        return (
            (-inf, 0) if self.low is None else (self.low, self.low_open),
            (inf, 0) if self.high is None else (self.high, -self.high_open),
        )

    def __str__(self) -> str:
        if self.unit == "normal":
            return "abnormal" if self.outside else "within normal limits"
        low, high = (show_number(end or 0) for end in (self.low, self.high))
        lower = f"{'more than' if self.low_open else 'at least'} {low}"
        upper = f"{'less than' if self.high_open else 'at most'} {high}"
        if self.low is None or self.high is None:
            text = upper if self.low is None else lower
        elif self.low == self.high:
            text = low
        else:
            text = f"{lower} and {upper}" if self.low_open or self.high_open else f"{low} to {high}"
        return f"{'not ' * self.outside}{text}{self._shown_unit()}"

    def _shown_unit(self) -> str:
        unit = self.unit
        if unit in LIMIT_UNITS or unit.startswith("10^"):
            return f" × {unit.removeprefix('x')}"
        if unit in TIME_UNITS or unit == "pack-year":
            return f" {unit}" if self.numbers[-1:] == [1] else f" {unit}s"
        if unit == "ratio":
            return ""
        return unit if unit[:1] in "%/" else f" {unit}"


NORMAL = Amount(0, 1, "normal")


def show_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"
