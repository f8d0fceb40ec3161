from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.dates import find_times
from trialsieve.clinical.times import Interval, Window, shift
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.windows import find_windows

TODAY = date(2027, 1, 2)
DAYS = st.dates(date(1950, 1, 1), TODAY)
SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%Y", "%d%b%Y", "%B %dth %Y"]


def times(text, **options):
    return find_times(Tokens(text), TODAY, **options)


@given(DAYS, st.sampled_from(SPELLINGS))
def test_a_date_is_read_in_any_plain_spelling(day, spelling):
    (time,) = times(f"Seen on {day.strftime(spelling)}.")
    assert time.began == time.ended == Interval.on(day)


@given(DAYS, st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m-%d-%Y"]))
def test_a_date_in_digits_covers_the_day_meant_in_either_order(day, spelling):
    (time,) = times(day.strftime(spelling))
    assert time.began.earliest <= day <= time.began.latest


@pytest.mark.parametrize(
    ("text", "kind", "began", "ended"),
    [
        ("in June 2025", "at", "2025-06", "2025-06"),
        ("since 2019", "since", "2019", "None"),
        ("until 05/2026", "until", "None", "2026-05"),
        ("from November to June 2025", "between", "2024-11", "2025-06"),
        ("2019-present", "since", "2019", "None"),
        ("CT 18 Nov", "at", "2026-11-18", "2026-11-18"),
        ("booked for 28 Jan", "at", "2027-01-28", "2027-01-28"),
        ("cough x3 days", "for", "2026-12-30", "None"),
    ],
)
def test_a_time_says_when_something_began_and_ended(text, kind, began, ended):
    (time,) = times(text)
    assert (time.kind, str(time.began), str(time.ended)) == (kind, began, ended)


@pytest.mark.parametrize(
    "text", ["She may improve", "pain 6/10", "LDH 1950", "2000 mg", "a 45-year-old", "31/02/2026"]
)
def test_lookalikes_are_not_times(text):
    assert times(text) == []


def test_a_time_of_life_is_placed_by_the_date_of_birth():
    (time,) = times("asthma since age 12", born=Interval.of(1990))
    assert time.began == Interval(date(2002, 1, 1), date(2003, 12, 31))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("surgery 4 weeks prior to day 1", "within the last 4 weeks"),
        ("stopped 4 weeks prior to day 1", "at least 4 weeks ago"),
        ("diagnosed 1 to 5 years before screening", "1 to 5 years ago"),
        ("at least 6 months of therapy", "for at least 6 months"),
        ("stable for at least the past year", "for at least 1 year"),
        ("within 24 hours of symptom onset", "at most 24 hours from another event"),
    ],
)
def test_a_window_is_read_with_its_direction(text, shown):
    assert [str(mention.window) for mention in find_windows(Tokens(text))] == [shown]


@pytest.mark.parametrize("text", ["age > 18 years", "life expectancy of at least 3 months"])
def test_a_length_of_time_alone_is_no_window(text):
    assert find_windows(Tokens(text)) == []


def test_months_go_by_the_calendar():
    window = Window("ago", Amount(None, 6, "month"))
    assert window.holds(Interval.on(date(2026, 7, 2)), TODAY)
    assert window.holds(Interval.on(date(2026, 7, 1)), TODAY) is False
    assert shift(date(2026, 3, 31), -1, "month") == date(2026, 2, 28)


@given(
    st.integers(0, 400),
    st.integers(0, 60),
    st.integers(1, 12),
    st.sampled_from(["<=", ">="]),
    st.sampled_from(["day", "week", "month"]),
)
def test_a_vague_date_settles_a_window_only_if_all_its_days_agree(ago, width, count, sign, unit):
    window = Window("ago", Amount.bound(sign, count, unit))
    days = [TODAY - timedelta(ago + step) for step in range(width + 1)]
    each = {window.holds(Interval.on(day), TODAY) for day in days}
    assert window.holds(Interval(days[-1], days[0]), TODAY) is (
        None if len(each) > 1 else each.pop()
    )
