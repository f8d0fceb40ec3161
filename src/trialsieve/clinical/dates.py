"""Times in notes, as intervals: `18 Nov`, `last spring`, `since 2019`, `x 5 years`."""

from datetime import date
from functools import cache
from typing import Literal

from trialsieve.clinical.amounts import TIME_UNITS, Amount, Span
from trialsieve.clinical.numerals import read_number
from trialsieve.clinical.quantities import RANGE_WORDS, find_quantities
from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.times import Interval, shift
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import read_unit
from trialsieve.clinical.wording import meanings, phrases, place, touches, word_at
from trialsieve.clinical.wrapping import across_lines
from trialsieve.clinical.written_dates import WrittenDate, read_date, year_of

TimeKind = Literal["at", "since", "until", "between", "for"]
_PLURALS = {"hours": "hour", "days": "day", "weeks": "week", "months": "month", "years": "year"}
_STEPS = {"last": -1, "this": 0, "next": 1}
_THIRDS = {"early": (0, 0.45), "mid": (0.28, 0.72), "late": (0.55, 1)}
_SCORE_MAXIMA = frozenset({2, 3, 4, 5, 6, 10, 12, 15, 20, 30})
_AFTER_A_FRACTION = frozenset({"mg", "of", "nodes"})
_SAME_DAY = {"minute": 1440, "hour": 12}
_LONGEST_LIFE = 120


class Time(Span, frozen=True):
    kind: TimeKind
    began: Interval | None
    ended: Interval | None
    duration: Amount | None = None


def find_times(tokens: Tokens, anchor: date, born: Interval | None = None) -> list[Time]:
    """`anchor` is the day of writing. `born` places `as a child` and `since age 12`."""
    return across_lines(lambda whole: _Reader(whole, anchor, born).times())(tokens)


@cache
def _openers() -> frozenset[str]:
    tables = ("month", "part of year", "part", "day", "life stage", "at age")
    return frozenset(word for table in tables for word in phrases(table).openers).union(_STEPS)


def _ends(meaning: str) -> tuple[float, float]:
    least, most = meaning.split("..")
    return float(least), float(most)


class _Reader:
    def __init__(self, tokens: Tokens, anchor: date, born: Interval | None) -> None:
        self.tokens, self.words, self.anchor, self.born = tokens, tokens.words, anchor, born
        openers = _openers()
        self.starts = [i for i, w in enumerate(self.words) if w in openers or w[0].isdecimal()]
        self.written = {i: found for i in self.starts if (found := read_date(tokens, i))}
        # `LDH 1950` holds no year, and `MoCA 12/30` no day.
        values = (reading for reading in find_readings(tokens) if reading.known)
        self.value_ends = {reading.last for reading in values}
        self.orders = self._orders()

    def _orders(self) -> set[bool]:
        """Whether the day comes first: both, unless the record's own dates show one order."""
        dates = [found for found in self.written.values() if found.either_order]
        shorts = filter(None, map(self._short_date, self.starts))
        dates += [short for short in shorts if short.day != short.month]
        shown = {found.month > 12 for found in dates if max(found.month, found.day) > 12}
        return shown or {True, False}

    def times(self) -> list[Time]:
        lengths = {time.first: time for time in self._lengths()}
        found: list[Time] = []
        done = 0
        for at in sorted({*self.starts, *lengths}):
            if at < done:
                continue
            time = lengths.get(at) or self._dated(at)
            if time is None and at in self.written:
                done = self.written[at].last  # No part of an impossible date is a date.
            elif time and time.first >= done:
                found.append(time)
                done = time.last
        return found

    def _dated(self, at: int) -> Time | None:
        words = self.words
        lead, first = phrases("time lead", True).at(words, at) or ("", at)
        point = self._point(at)
        if point is None:
            return None
        when, last = point
        link = word_at(words, last)
        is_between = link == "and" and words[first] == "between"
        if link in RANGE_WORDS or link in ("until", "till") or is_between:
            if word_at(words, last + 1) in ("present", "now", "date", "current"):
                return self._time("since", when, None, first, last + 2)
            if other := self._point(last + 1):
                # In `January to June 2025`, the first date takes its year from the second.
                when = (self._point(at, other[0].latest) or point)[0]
                if when.earliest <= other[0].latest:
                    return self._time("between", when, other[0], first, other[1])
        is_source = lead == "from" and word_at(words, first - 1) in meanings("dated thing")
        if not is_source and (lead in ("since", "from") or words[at] in ("since", "from")):
            return self._time("since", when, None, first, last)
        if lead == "until":
            return self._time("until", None, when, first, last)
        return self._time("at", when, when, first if words[first] in ("in", "on") else at, last)

    def _time(
        self, kind: TimeKind, began: Interval | None, ended: Interval | None, first: int, last: int
    ) -> Time:
        return Time(kind, began, ended, **place(self.tokens, first, last))

    def _point(self, at: int, before: date | None = None) -> tuple[Interval, int] | None:
        """One date of any kind. A date with no year is the latest one up to `before`."""
        words = self.words
        if part := phrases("part").at(words, at):
            whole = self._whole(part[1] + (word_at(words, part[1]) == "-"), before, True)
            return (_part_of(whole[0], part[0]), whole[1]) if whole else None
        return self._whole(at, before, False)

    def _whole(self, at: int, before: date | None, led: bool) -> tuple[Interval, int] | None:
        words = self.words
        word = word_at(words, at)
        if written := self.written.get(at) or self._short_date(at):
            when = self._settle(written, at, before, led)
            return (when, written.last) if when else None
        if year_of(word):
            when = Interval.of(int(word)) if self._is_year(at) else None
            return (self._not_ahead(when), at + 1) if when else None
        if day := phrases("day").at(words, at):
            least, most = _ends(day[0])
            return self._ago(least, most, "day"), day[1]
        if word in _STEPS:
            return self._stepped(at)
        if word in meanings("part of year"):
            return self._season(at, before, led)
        return self._at_age(at)

    def _short_date(self, at: int) -> WrittenDate | None:
        """`12/28`, where it is not a score or a fraction."""
        words = self.words
        if word_at(words, at + 1) != "/" or at in self.written or word_at(words, at - 1) == "/":
            return None
        one, other, after = words[at], word_at(words, at + 2), word_at(words, at + 3)
        if not (one + other).isdecimal() or not 0 < len(other) <= 2 or len(one) > 2 or after == "/":
            return None
        if not 0 < min(int(one), int(other)) <= 12 or max(int(one), int(other)) > 31:
            return None
        if at + 3 in self.value_ends or after in meanings("counted") or after in _AFTER_A_FRACTION:
            return None
        before = word_at(words, at - 1)
        looks_like_score = int(one) <= int(other) and int(other) in _SCORE_MAXIMA
        leads_to_score = looks_like_score and before in ("of", "to", "from", "for")
        led = before in meanings("before short date") and not leads_to_score
        if led or after == ":" or one[0] == "0" or (not looks_like_score and before.isalpha()):
            return WrittenDate(at + 3, 0, int(one), int(other), True)
        return None

    def _is_year(self, at: int) -> bool:
        words = self.words
        if at + 1 in self.value_ends:
            return False
        if int(words[at]) > self.anchor.year + 5 or word_at(words, at - 1) in ("<", ">", "=", "#"):
            return False
        return not read_unit(self.tokens, at + 1)[0] or word_at(words, at + 1) == "s"

    def _settle(
        self, written: WrittenDate, at: int, before: date | None, led: bool
    ) -> Interval | None:
        if written.last == at + 1 and not written.year and not led and not self._is_led(at):
            return None  # A lone `May` or `April` may be a verb or a name.
        pairs = {(written.month, written.day)}
        if written.either_order and max(written.month, written.day) > 12:
            pairs = {(min(written.month, written.day), max(written.month, written.day))}
        elif written.either_order:
            pairs = {
                (written.day, written.month) if day_first else (written.month, written.day)
                for day_first in self.orders
            }
        year = written.year or self._year_referred_to(at)
        if 0 < year < 100:
            year += 2000 if 2000 + year <= self.anchor.year + 5 else 1900
        days = (
            Interval.of(year, *pair) if year else self._nearest(*pair, at, before) for pair in pairs
        )
        options = list(filter(None, days))
        if not self._looks_ahead(at):
            options = [when for when in options if when.earliest <= self.anchor] or options
        if not options:
            return None
        hull = Interval(min(w.earliest for w in options), max(w.latest for w in options))
        return hull if self._looks_ahead(at) else self._not_ahead(hull)

    def _year_referred_to(self, at: int) -> int:
        """`That August` is in the year last named."""
        if word_at(self.words, at - 1) != "that":
            return 0
        return next(filter(None, map(year_of, reversed(self.words[max(at - 60, 0) : at]))), 0)

    def _is_led(self, at: int) -> bool:
        before, after = word_at(self.words, at - 1), word_at(self.words, at + 1)
        leads = before in meanings("before short date") or before in RANGE_WORDS or before in _STEPS
        return (
            leads
            or before in ("in", "by", "that", "between", "and", "(", "during", "till")
            or (after in RANGE_WORDS and at + 2 in self.written)
        )

    def _looks_ahead(self, at: int) -> bool:
        for word in reversed(self.words[max(at - 10, 0) : at]):
            if word in meanings("ahead"):
                return True
            if word in (".", ";", "\n"):
                break
        return False

    def _nearest(self, month: int, day: int, at: int, before: date | None) -> Interval | None:
        limit = before or self.anchor
        ahead = before is None and self._looks_ahead(at)
        for year in range(limit.year, limit.year + (5 if ahead else -5), 1 if ahead else -1):
            when = Interval.of(year, month, day)
            if when and (when.latest >= limit if ahead else when.earliest <= limit):
                return when
        return None

    def _not_ahead(self, when: Interval) -> Interval:
        """What happened `in 2027`, told in January 2027, did not happen in June."""
        is_running = when.earliest <= self.anchor < when.latest
        return Interval(when.earliest, self.anchor) if is_running else when

    def _ago(self, least: float, most: float, unit: str) -> Interval:
        return Interval(shift(self.anchor, -most, unit), shift(self.anchor, -least, unit))

    def _stepped(self, at: int) -> tuple[Interval, int] | None:
        """`last month`, `this year`, `last spring`, `next March`; but not `the last year`."""
        step, word = _STEPS[self.words[at]], word_at(self.words, at + 1)
        if word_at(self.words, at - 1) == "the":
            return None
        if word in ("month", "year"):
            day = shift(self.anchor, step, word)
            when = Interval.of(day.year, day.month if word == "month" else 0)
            return (self._not_ahead(when), at + 2) if when else None
        if word in meanings("month") or word in meanings("part of year"):
            return self._whole(at + 1, shift(self.anchor, -1, "month") if step < 0 else None, True)
        return None

    def _season(self, at: int, before: date | None, led: bool) -> tuple[Interval, int] | None:
        words = self.words
        first, last = map(int, _ends(meanings("part of year")[words[at]]))
        index = at + 1 + (word_at(words, at + 1) == "of")
        year = year_of(word_at(words, index))
        if not year and not led and word_at(words, at - 1) not in ("in", "since", "that", "the"):
            return None
        is_dated = year and word_at(words, at - 1) in ("in", "the", "since")
        if words[at] == "fall" and not (led or is_dated):
            return None
        limit, stated = before or self.anchor, year
        year = year or self._year_referred_to(at) or limit.year - (limit.month < first)
        opening = shift(date(year, 1, 1), first - 1, "month")
        # `Winter 2025` may be either end of that year.
        closing = shift(date(year, 1, 1), last + 12 * (bool(stated) and not first), "month")
        when = Interval(opening, shift(closing, -1, "day"))
        return self._not_ahead(when), index + 1 if stated else at + 1

    def _at_age(self, at: int) -> tuple[Interval, int] | None:
        if stage := phrases("life stage").at(self.words, at):
            (least, most), last = _ends(stage[0]), stage[1]
        elif (lead := phrases("at age").at(self.words, at)) and (
            age := read_number(self.tokens, lead[1])
        ):
            unit, last = read_unit(self.tokens, age[1])
            scale = {"": 1, "year": 1, "month": 1 / 12, "week": 1 / 52}.get(unit)
            if scale is None:
                return None
            least, most = age[0] * scale, (age[0] + 1) * scale
        else:
            return None
        born = self.born or self._ago(most if stage else least, _LONGEST_LIFE, "year")
        latest = min(shift(born.latest, most, "year"), self.anchor)
        return Interval(min(shift(born.earliest, least, "year"), latest), latest), last

    def _lengths(self) -> list[Time]:
        """Times told by their length: `3 weeks ago`, `for a few months`, `a 3-day history`."""
        quantities = find_quantities(self.tokens)
        lengths = [(q.amount, q.first, q.last) for q in quantities if q.amount.unit in TIME_UNITS]
        counted = {last - 1 for _, _, last in lengths}
        for at, word in enumerate(self.words):
            unit = _PLURALS.get(word, word)
            if word[0] == "x" and word[1:].isdecimal() and len(word) < 5:
                unit, last = read_unit(self.tokens, at + 1)
                if unit in TIME_UNITS:
                    lengths.append((Amount.exactly(int(word[1:]), unit), at, last))
            elif unit in TIME_UNITS and at not in counted and word_at(self.words, at - 1) != "-":
                vague = phrases("vague count", True).at(self.words, at)
                low, high = _ends(vague[0]) if vague else (2, 40) if word in _PLURALS else (1, 1)
                if vague or word in _PLURALS or word_at(self.words, at - 1) in ("past", "last"):
                    lengths.append((Amount(low, high, unit), vague[1] if vague else at, at + 1))
        return [time for length in lengths if (time := self._from_length(*length))]

    def _from_length(self, length: Amount, at: int, last: int) -> Time | None:
        words = self.words
        if words[last - 1] in ("old", "age") or length.outside or last in self.value_ends:
            return None
        roughly = phrases("roughly", True).at(words, at)
        at = roughly[1] if roughly else at
        lead, first = phrases("time lead", True).at(words, at) or ("", at)
        trail, after = phrases("time trail").at(words, last) or ("", last)
        if words[at] == "over" and trail != "ago" and not lead:
            length, lead = Amount.exactly(length.low or 0, length.unit), "for"
        when = self._counted_back(length, bool(roughly))
        if trail == "ago":
            if lead == "since":
                return self._time("since", when, None, first, after)
            if lead == "until":
                return self._time("until", None, when, first, after)
            return self._time("at", when, when, at, after)
        if lead == "past" or (words[at] == "within" and not trail):
            when = self._ago(0, length.numbers[-1], length.unit)
            return self._time("at", when, when, first, last)
        if lead == "in" and not trail and length.high and self._looks_ahead(at):
            when = self._ago(-length.high, -(length.low or 0), length.unit)
            return self._time("at", when, when, first, last)
        glued = words[at][0] == "x" and not touches(self.tokens, at)
        lasted = trail == "for" and word_at(words, after) not in ("age", "gestation", "life")
        if lead == "for" or glued or lasted:
            first = first if lead == "for" else at
            return Time("for", when, None, length, **place(self.tokens, first, last))
        return None

    def _counted_back(self, length: Amount, roughly: bool) -> Interval:
        """People round: `3 months ago` is give or take half a month."""
        least = length.low or 0
        if length.high is None:
            earliest = shift(self.anchor, -_LONGEST_LIFE, "year")
            return Interval(earliest, shift(self.anchor, -least, length.unit))
        slack = 0 if length.unit in ("minute", "hour", "day") or length.low is None else 0.5
        slack = max(min(slack, length.high / 4), length.high * 0.15 * roughly)
        if length.unit in _SAME_DAY and length.high < _SAME_DAY[length.unit]:
            return Interval.on(self.anchor)
        return self._ago(max(least - slack, 0), length.high + slack, length.unit)


def _part_of(whole: Interval, part: str) -> Interval:
    days = (whole.latest - whole.earliest).days
    opening, closing = (shift(whole.earliest, days * share, "day") for share in _THIRDS[part])
    return Interval(opening, closing)
