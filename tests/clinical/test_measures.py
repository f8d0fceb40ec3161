import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.calculators import DERIVABLE, derive
from trialsieve.clinical.comparing import compare, implied_finding
from trialsieve.clinical.measures import all_measures, by_loinc, measure_key
from trialsieve.clinical.readings import find_readings, reading_of
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import dimensions

exactly = Amount.exactly
MEASURES = list(all_measures().values())


def read(text):
    return find_readings(Tokens(text))


def test_every_measure_is_found_by_its_own_name():
    for measure in MEASURES:
        typical = measure.normal or next(iter(measure.ranges), exactly(5, measure.unit))
        middle = sum(typical.numbers) / 2
        text = f"{measure.name} {middle:.10g} {measure.unit.replace('10^', 'x 10^')}"
        assert [reading.measure for reading in read(text)] == [measure.key], text


def test_every_unit_of_a_measure_converts_to_its_own():
    for measure in MEASURES:
        assert "shorthand" not in dimensions(measure.unit)
        for plausible in measure.ranges:
            assert measure.converted(plausible, measure.unit), measure.key


def test_loinc_codes_are_unique_and_their_check_digits_right():
    codes = [code for measure in MEASURES for code in measure.loinc]
    assert len(codes) == len(set(codes))
    for code in codes:
        digits = [int(digit) for digit in reversed(code.replace("-", ""))]
        doubled = (sum(divmod(2 * digit, 10)) for digit in digits[1::2])
        assert (sum(digits[::2]) + sum(doubled)) % 10 == 0, code


def test_names_share_a_bound_and_an_exception_repeats_them():
    found = read("AST and ALT ≤ 2.5 × ULN (≤ 5 × ULN with liver metastases)")
    assert [(r.measure, r.amount.high, r.joined, r.repeated) for r in found] == [
        ("ast", 2.5, "", False),
        ("alt", 2.5, "and", False),
        ("ast", 5, "", True),
        ("alt", 5, "and", True),
    ]


@pytest.mark.parametrize(
    "text", ["QTcF > 450 ms for men or 470 ms for women", "QTc (males: > 450, females: > 470)"]
)
def test_each_sex_keeps_its_own_bound(text):
    assert [(r.sex, r.amount.low) for r in read(text)] == [("male", 450), ("female", 470)]


def test_an_ambiguous_number_follows_the_units_of_the_other_results():
    assert read("creatinine 75, bilirubin 11")[1].amount.unit == "umol/L"
    assert read("creatinine 0.9, bilirubin 11")[1].amount.unit == "mg/dL"


def test_the_working_says_whose_limit_was_used():
    have, asked = exactly(160, "U/L"), Amount(None, 2.5, "xULN")
    assert compare("alt", have, asked).working == (
        "ALT 160 U/L is 4.0 × the default limit of 40; the criterion says at most 2.5 × ULN"
    )
    own = compare("alt", have, asked, normal=Amount(None, 80, "U/L"))
    assert own.holds
    assert "2.0 × the limit of 80" in own.working


def test_adult_limits_do_not_judge_a_growing_child():
    have, asked = exactly(380, "U/L"), Amount(None, 2.5, "xULN")
    assert compare("alp", have, asked, age_years=12).holds is None
    assert compare("alp", have, asked, age_years=40).holds is False


@given(st.sampled_from([m for m in MEASURES if m.normal]), st.floats(0, 1), st.floats(1, 10))
def test_a_normal_value_never_exceeds_a_multiple_of_the_upper_limit(measure, share, times):
    low, high = measure.normal.numbers
    have = exactly(min(low + share * (high - low), high), measure.unit)
    assert compare(measure.key, have, Amount(None, times, "xULN"), sex="male").holds is not False


@pytest.mark.parametrize(
    ("key", "amount", "sex", "finding"),
    [
        ("hemoglobin", exactly(125, "g/L"), "male", "anemia"),
        ("hemoglobin", exactly(12.5), "female", None),
        ("hemoglobin", exactly(12.5), None, None),
        ("temperature", exactly(101.5), None, "fever"),
        ("bmi", exactly(33), None, "obesity"),
    ],
)
def test_a_value_shows_a_finding_only_when_it_is_sure(key, amount, sex, finding):
    assert implied_finding(key, amount, sex=sex, age_years=50) == finding


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("Hemoglobin [Mass/volume] in Blood", "hemoglobin"),
        ("Hemoglobin A1c/Hemoglobin.total in Blood", "hba1c"),
        ("Platelets [#/volume] in Blood by Automated count", "platelets"),
        ("serum_creatinine", "creatinine"),
        ("Body Weight", "weight"),
        ("Serum Zonulin level", "zonulin"),
    ],
)
def test_a_field_name_gives_the_measure(name, key):
    assert reading_of(name, 7.0, loinc="4548-4" * (key == "hba1c"))[0] == key


@pytest.mark.parametrize(
    "name", ["Glucose [Mass/volume] in Urine", "Hemoglobin A1c/Hemoglobin.total", "Weight loss"]
)
def test_a_similar_name_is_another_measure(name):
    assert measure_key(name) not in ("glucose", "hemoglobin", "weight")


def test_a_record_gives_scores_as_text_and_ranges_as_numbers():
    assert by_loinc("89247-1").key == "ecog"
    assert reading_of("", 1, "{score}", "89247-1") == ("ecog", exactly(1), None)
    assert reading_of("NYHA", "Class III")[1] == exactly(3)
    assert reading_of("eGFR", ">60", "mL/min")[1] == Amount(60, None, "mL/minute", True)
    assert reading_of("ALT", 50, "U/L", high=65)[2] == Amount(None, 65, "U/L")
    assert reading_of("ALT", "haemolysed") is None
    assert reading_of("ALT", float("nan")) is None


@pytest.mark.parametrize(
    ("key", "latest", "low", "high"),
    [
        ("bmi", {"weight": exactly(154.3, "lb"), "height": exactly(1.75, "m")}, 22.9, 22.9),
        ("bsa", {"weight": exactly(80), "height": exactly(180)}, 2.0, 2.0),
        ("creatinine_clearance", {"creatinine": exactly(0.8), "weight": exactly(70)}, 84.7, 84.7),
        ("egfr", {"creatinine": exactly(0.7)}, 100.2, 100.2),
        ("karnofsky", {"ecog": exactly(1)}, 70, 80),
        ("ecog", {"karnofsky": Amount(60, 70, "%")}, 1, 2),
        ("anc", {"wbc": exactly(4000, "/uL"), "neutrophil_percent": exactly(30, "%")}, 1.2, 1.2),
    ],
)
def test_calculators_match_values_worked_from_the_formulas(key, latest, low, high):
    assert derive(key, latest, age_years=58, sex="female").amount.numbers == [low, high]


def test_nothing_is_derived_from_nothing_or_by_an_adult_formula_for_a_child():
    assert not any(derive(key, {}, age_years=50, sex="male") for key in DERIVABLE)
    assert derive("egfr", {"creatinine": exactly(0.5)}, age_years=6, sex="male") is None


@given(st.sampled_from(range(10, 101, 10)))
def test_karnofsky_lies_in_the_range_of_its_own_ecog(score):
    ecog = derive("ecog", {"karnofsky": exactly(score)}).amount
    assert exactly(score).within(derive("karnofsky", {"ecog": ecog}).amount)


@pytest.mark.parametrize(
    ("name", "value", "unit", "asked"),
    [("platelets", 5.0, "10^999/L", "10^9/L"), ("HbA1c", 1e308, "%", "mmol/mol")],
)
def test_an_absurd_result_in_a_record_is_compared_without_overflow(name, value, unit, asked):
    key, amount, _ = reading_of(name, value, unit)
    assert compare(key, amount, Amount(None, 1, asked)).holds is not True


def test_a_name_with_no_number_near_it_may_have_a_result_in_words():
    [reading] = find_readings(Tokens("Creatinine was elevated"))
    assert (reading.measure, reading.amount.unit) == ("creatinine", "xULN")
