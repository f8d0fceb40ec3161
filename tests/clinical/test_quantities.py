from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.dates import find_times
from trialsieve.clinical.doses import compare_doses, find_doses
from trialsieve.clinical.marker_finder import find_markers
from trialsieve.clinical.numerals import parse_number
from trialsieve.clinical.quantities import find_quantities
from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import convert, unit_key
from trialsieve.clinical.windows import find_windows


def amounts(text):
    return [quantity.amount for quantity in find_quantities(Tokens(text))]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("18 years of age or older", "at least 18 years"),
        ("sixty-five (65) years and under", "at most 65 years"),
        ("65+", "at least 65"),
        ("≥18 and <75 years", "at least 18 and less than 75 years"),
        ("between 6 months and 2 years", "6 to 24 months"),
        ("<50 or >100 bpm", "not 50 to 100/minute"),
        ("no more than 3", "at most 3"),
        ("must not exceed 2.5 x the institutional upper limit of normal", "at most 2.5 × ULN"),
        ("greater than or equal to (>=) 3 grams per deciliter (g/dL)", "at least 3 g/dL"),
        ("twice the upper limit of normal", "2 × ULN"),
        ("≥ LLN", "at least 1 × LLN"),
        ("=< -2.5", "at most -2.5"),
        ("100 000/µL", "100,000/uL"),
        ("9,0 g/dL", "9 g/dL"),
        ("2x10^5 IU/mL", "200,000 U/mL"),
    ],
)
def test_a_bound_is_read_whole(text, shown):
    (quantity,) = find_quantities(Tokens(text))
    assert str(quantity.amount) == shown
    assert (quantity.start, quantity.end) == (0, len(text))


@pytest.mark.parametrize(
    "unit",
    ["x 10^9/L", "×109/l", "x10E9/L", "* 10*9/L", "× 10⁹/L", "x 10(9)/L", "K/uL", "x 1000/mm3"],
)
def test_every_spelling_of_a_cell_count_gives_the_same_amount(unit):
    (amount,) = amounts(f"1.5 {unit}")
    assert convert(amount, "/uL") == Amount.exactly(1500, "/uL")


@pytest.mark.parametrize("text", ["2026-12-20", "12/20/2026", "20 Dec 2026", "Dec 20", "03/2025"])
def test_a_date_holds_no_quantity(text):
    assert amounts(text) == []


@pytest.mark.parametrize(
    ("code", "key"),
    [
        ("10*3/uL", "10^3/uL"),
        ("mm[Hg]", "mmHg"),
        ("mL/min/{1.73_m2}", "mL/minute/1.73m2"),
        ("m[IU]/L", "mU/L"),
        ("[degF]", "°F"),
        ("[lb_av]", "lb"),
        ("{score}", ""),
        ("Furlongs", "furlongs"),
    ],
)
def test_the_unit_codes_of_records_are_understood(code, key):
    assert unit_key(code) == key


@pytest.mark.parametrize(
    ("taken", "bound", "holds"),
    [
        ("prednisone 10 mg twice daily", "> 10 mg/day", True),
        ("prednisone 5 mg daily", "more than 10 mg of prednisone per day", False),
        ("20 mg every other day", "> 10 mg daily", False),
        ("prednisone 40 mg", "> 10 mg daily", True),
        ("prednisone 5 mg", "> 10 mg daily", None),
        ("metformin 1 g bid", "≥ 1500 mg/day", True),
        ("methotrexate 15 mg weekly", "10 to 25 mg/week", True),
        ("5040 cGy", "> 45 Gy", True),
        ("1 mg/kg", "> 10 mg daily", None),
    ],
)
def test_doses_compare_by_the_day(taken, bound, holds):
    (have,), (asked,) = find_doses(Tokens(taken)), find_doses(Tokens(bound))
    assert compare_doses(have.amount, asked.amount) is holds


@given(st.integers(0, 10**9), st.integers(0, 99))
def test_a_number_survives_either_style_of_separators(whole, cents):
    english = f"{whole:,}.{cents:02}"
    continental = english.translate(str.maketrans(",.", ".,"))
    assert parse_number(english) == parse_number(continental) == float(f"{whole}.{cents:02}")


ENDS = st.none() | st.integers(0, 6)
RANGES = st.builds(Amount, ENDS, ENDS, st.just(""), st.booleans(), st.booleans(), st.booleans())
GRID = [step / 2 for step in range(-2, 15)]


def members(amount):
    def inside(x):
        above = amount.low is None or (x > amount.low if amount.low_open else x >= amount.low)
        below = amount.high is None or (x < amount.high if amount.high_open else x <= amount.high)
        return above and below

    return {x for x in GRID if inside(x)}


@given(RANGES.filter(members), RANGES.filter(members))
def test_within_agrees_with_the_sets_of_values(one, other):
    have, asked = (set(GRID) - members(a) if a.outside else members(a) for a in (one, other))
    if have:
        assert one.within(other) is (True if have <= asked else None if have & asked else False)


@given(RANGES.filter(lambda a: a.numbers and members(a) and not a.outside))
def test_an_amount_reads_back_from_how_it_is_shown(amount):
    (read,) = amounts(str(amount))
    assert members(read) == members(amount)


@given(
    st.floats(0.01, 1e4),
    st.permutations(["mg/dL", "g/L", "umol/L", "mmol/L", "ng/mL", "mEq/L"]),
)
def test_conversion_there_and_back_changes_nothing(value, units):
    there = convert(Amount.exactly(value, units[0]), units[1], 40.08, 2)
    assert convert(there, units[0], 40.08, 2).value == pytest.approx(value)


PIECES = [
    "Hb",
    "ALT",
    "ECOG",
    "BP",
    "Gleason",
    "EGFR",
    "HER2",
    "ER",
    "stage",
    "T2",
    "grade",
    "metastases",
    "liver",
    "IHC",
    "exon",
    "19",
    "V600E",
    "0",
    "1",
    "3+",
    "12",
    "2019",
    "9999999",
    "1,5",
    "²",
    "III",
    "≤",
    ">",
    "x",
    "ULN",
    "normal",
    "%",
    "mg",
    "/",
    "-",
    "(",
    ")",
    ",",
    ".",
    ":",
    "+",
    "and",
    "or",
    "to",
    "from",
    "within",
    "last",
    "June",
    "ago",
    "weeks",
    "since",
    "of",
    "not",
    "negative",
    "a",
    "pack",
]


@given(st.lists(st.sampled_from([*PIECES, "\n"]), max_size=14), st.sampled_from([" ", ""]))
def test_any_jumble_gives_spans_that_lie_in_the_text_in_order(pieces, gap):
    tokens = Tokens(gap.join(pieces))
    finders = (find_quantities, find_doses, find_readings, find_windows, find_markers, find_stages)
    for found in (*(find(tokens) for find in finders), find_times(tokens, date(2027, 1, 2))):
        assert [each.first for each in found] == sorted(each.first for each in found)
        for each in found:
            assert 0 <= each.first < each.last <= len(tokens)
            assert (each.start, each.end) == (tokens.starts[each.first], tokens.ends[each.last - 1])


WRAPPED = (
    "sequencing of the biopsy from 18 November 2026 showed an EGFR exon 19 deletion, with stage III"
    " disease and liver metastases 3 weeks ago, and the absolute neutrophil count was 1.5 x 10^9/L"
    " within 4 weeks of screening on prednisone 10 mg twice daily"
)


@given(st.sampled_from([at for at, sign in enumerate(WRAPPED) if sign == " " and at > 45]))
def test_a_wrapped_line_reads_like_an_unbroken_one(at):
    whole, broken = Tokens(WRAPPED), Tokens(f"{WRAPPED[:at]}\n{WRAPPED[at + 1 :]}")
    for find in (find_doses, find_readings, find_windows, find_markers, find_stages):
        found = find(broken)
        assert [replace(each, first=0, last=0) for each in found] == [
            replace(each, first=0, last=0) for each in find(whole)
        ]
        assert [broken.ends[each.last - 1] for each in found] == [each.end for each in found]


def test_the_number_of_the_next_item_is_no_value():
    text = "1. Tiredness that is probably due to a low-normal hemoglobin\n2. Asthma"
    assert not any(reading.amount.value for reading in find_readings(Tokens(text)))
