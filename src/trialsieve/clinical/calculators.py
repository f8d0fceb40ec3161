"""Values that a record does not state but that follow from others."""

from collections.abc import Callable, Mapping
from functools import partial
from math import sqrt

from msgspec import Struct

from trialsieve.clinical.amounts import ADULT_YEARS, Amount
from trialsieve.clinical.measures import all_measures

# A clearance and an eGFR estimate nearly the same thing, but only to within about this much.
_KIDNEY_SPREAD = 0.2


class Derived(Struct, frozen=True):
    amount: Amount
    working: str
    inputs: tuple[str, ...]


def bmi(kilograms: float, centimetres: float) -> float:
    return kilograms / (centimetres / 100) ** 2


def body_surface_area(kilograms: float, centimetres: float) -> float:
    """Mosteller, in m²."""
    return sqrt(kilograms * centimetres / 3600)


def cockcroft_gault(creatinine: float, kilograms: float, age: float, female: bool) -> float:
    """mL/min, from creatinine in mg/dL."""
    return (140 - age) * kilograms / (72 * creatinine) * (0.85 if female else 1)


def ckd_epi(creatinine: float, age: float, female: bool) -> float:
    """The 2021 equation, in mL/min/1.73 m², from creatinine in mg/dL."""
    kappa, alpha, factor = (0.7, -0.241, 1.012) if female else (0.9, -0.302, 1.0)
    ratio = creatinine / kappa
    return float(142 * min(ratio, 1) ** alpha * max(ratio, 1) ** -1.2 * 0.9938**age * factor)


class _Inputs(Struct):
    latest: Mapping[str, Amount]
    age: float | None
    sex: str | None

    def amount(self, key: str) -> Amount | None:
        stated = self.latest.get(key)
        return all_measures()[key].in_own_unit(stated) if stated else None

    def value(self, key: str) -> float | None:
        amount = self.amount(key)
        return amount.value if amount and amount.value and amount.value > 0 else None

    def for_adult(self, formula: Callable[[float, bool], float], unit: str) -> Amount | None:
        """Where the sex is not known, the range that covers both."""
        if self.age is None or self.age < ADULT_YEARS:
            return None
        sexes = [self.sex == "female"] if self.sex in ("female", "male") else [True, False]
        values = [round(formula(self.age, female), 1) for female in sexes]
        return Amount(min(values), max(values), unit)


_Way = Callable[[_Inputs], Derived | None]


def _from_size(formula: Callable[[float, float], float], unit: str, digits: int) -> _Way:
    def derive_one(inputs: _Inputs) -> Derived | None:
        weight, height = inputs.value("weight"), inputs.value("height")
        if weight is None or height is None:
            return None
        amount = Amount.exactly(round(formula(weight, height), digits), unit)
        return Derived(amount, f"from {weight:.4g} kg and {height:.4g} cm", ("weight", "height"))

    return derive_one


def _clearance(inputs: _Inputs) -> Derived | None:
    creatinine, weight = inputs.value("creatinine"), inputs.value("weight")
    formula = partial(cockcroft_gault, creatinine, weight) if creatinine and weight else None
    if formula and (amount := inputs.for_adult(formula, "mL/minute")):
        working = f"by Cockcroft-Gault from creatinine {creatinine:.3g} mg/dL and {weight:.4g} kg"
        return Derived(amount, working, ("creatinine", "weight"))
    if stated := inputs.amount("egfr"):
        return _roughly(stated, "mL/minute", f"estimated from eGFR {stated}", ("egfr",))
    if calculated := _ckd_epi(inputs):
        working = f"estimated from the eGFR {calculated.working}"
        return _roughly(calculated.amount, "mL/minute", working, calculated.inputs)
    return None


def _ckd_epi(inputs: _Inputs) -> Derived | None:
    creatinine = inputs.value("creatinine")
    if creatinine is None:
        return None
    amount = inputs.for_adult(partial(ckd_epi, creatinine), "mL/minute/1.73m2")
    working = f"by CKD-EPI 2021 from creatinine {creatinine:.3g} mg/dL"
    return Derived(amount, working, ("creatinine",)) if amount else None


def _egfr(inputs: _Inputs) -> Derived | None:
    stated = inputs.amount("creatinine_clearance")
    if stated is None or inputs.value("creatinine"):
        return _ckd_epi(inputs)
    working = f"estimated from creatinine clearance {stated}"
    return _roughly(stated, "mL/minute/1.73m2", working, ("creatinine_clearance",))


def _roughly(amount: Amount, unit: str, working: str, inputs: tuple[str, ...]) -> Derived:
    low = amount.low and round(amount.low * (1 - _KIDNEY_SPREAD))
    high = amount.high and round(amount.high * (1 + _KIDNEY_SPREAD))
    return Derived(Amount(low, high, unit), working, inputs)


def _by_steps(source: str, steps: Mapping[int, tuple[float, float]]) -> _Way:
    """`steps` gives, for each value from which a step starts, the range that it corresponds to."""

    def derive_one(inputs: _Inputs) -> Derived | None:
        stated = inputs.amount(source)
        if stated is None:
            return None
        starts = sorted(steps)
        bands = zip(starts, [*starts[1:], None], strict=True)
        ends = [
            end
            for low, high in bands
            if stated.within(Amount(low, high, high_open=True)) is not False
            for end in steps[low]
        ]
        working = f"from {all_measures()[source].name} {stated}"
        return Derived(Amount(min(ends), max(ends)), working, (source,)) if ends else None

    return derive_one


def _scaled(source: str, factor: float, unit: str = "") -> _Way:
    def derive_one(inputs: _Inputs) -> Derived | None:
        stated = inputs.amount(source)
        if stated is None:
            return None
        amount = stated.mapped(lambda value: round(value * factor, 2), unit)
        return Derived(amount, f"from {all_measures()[source].name} {stated}", (source,))

    return derive_one


def _combined(one: str, other: str, formula: Callable[[float, float], float], unit: str) -> _Way:
    def derive_one(inputs: _Inputs) -> Derived | None:
        first, second = inputs.value(one), inputs.value(other)
        if first is None or second is None:
            return None
        told = (f"{all_measures()[key].name} {inputs.amount(key)}" for key in (one, other))
        amount = Amount.exactly(round(formula(first, second), 2), unit)
        return Derived(amount, f"from {' and '.join(told)}", (one, other))

    return derive_one


# The correspondence that the ECOG-ACRIN group publishes.
_ECOG_OF_KARNOFSKY = {10: (4, 4), 30: (3, 3), 50: (2, 2), 70: (1, 1), 90: (0, 0)}
_karnofsky = _by_steps("ecog", {0: (90, 100), 1: (70, 80), 2: (50, 60), 3: (30, 40), 4: (10, 20)})
_WAYS: dict[str, tuple[_Way, ...]] = {
    "bmi": (_from_size(bmi, "kg/m2", 1),),
    "bsa": (_from_size(body_surface_area, "m2", 2),),
    "creatinine_clearance": (_clearance,),
    "egfr": (_egfr,),
    "ecog": (_by_steps("karnofsky", _ECOG_OF_KARNOFSKY), _by_steps("lansky", _ECOG_OF_KARNOFSKY)),
    "karnofsky": (_scaled("lansky", 1), _karnofsky),
    "lansky": (_scaled("karnofsky", 1), _karnofsky),
    "grade_group": (_by_steps("gleason", {2: (1, 1), 7: (2, 3), 8: (4, 4), 9: (5, 5)}),),
    "gleason": (_by_steps("grade_group", {1: (6, 6), 2: (7, 7), 4: (8, 8), 5: (9, 10)}),),
    "gold": (_by_steps("fev1_percent", {0: (4, 4), 30: (3, 3), 50: (2, 2), 80: (1, 1)}),),
    "ckd_stage": (
        _by_steps("egfr", {0: (5, 5), 15: (4, 4), 30: (3.5, 3.5), 45: (3, 3), 60: (0, 2)}),
    ),
    "pain": (_scaled("pain_mm", 0.1),),
    "pain_mm": (_scaled("pain", 10, "mm"),),
    "bun": (_scaled("urea", 2.8, "mg/dL"),),
    "urea": (_scaled("bun", 1 / 2.8, "mmol/L"),),
    "map": (_combined("sbp", "dbp", lambda top, bottom: (top + 2 * bottom) / 3, "mmHg"),),
    "anc": (
        _combined("wbc", "neutrophil_percent", lambda all_, share: all_ * share / 100, "10^9/L"),
    ),
    "fev1_fvc": (_combined("fev1", "fvc", lambda part, whole: 100 * part / whole, "%"),),
    "pf_ratio": (_combined("pao2", "fio2", lambda tension, share: 100 * tension / share, "mmHg"),),
    "non_hdl": (_combined("cholesterol", "hdl", lambda total, hdl: total - hdl, "mg/dL"),),
}
DERIVABLE = frozenset(_WAYS)


def derive(
    key: str,
    latest: Mapping[str, Amount],
    *,
    age_years: float | None = None,
    sex: str | None = None,
) -> Derived | None:
    """Work a measure out from the latest values of others."""
    inputs = _Inputs(latest, age_years, sex)
    return next(filter(None, (way(inputs) for way in _WAYS.get(key, ()))), None)
