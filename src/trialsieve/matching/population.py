"""How a patient's age and sex compare with those of many groups at once."""

import numpy as np

from trialsieve.index.columns import SEX_CODES
from trialsieve.patients.model import Patient
from trialsieve.search.arrays import Array
from trialsieve.search.collection import Mask
from trialsieve.search.terms import Floats

_EARLY_YEARS = 2.0  # Keeps a few months' difference in infancy from counting as many years.


def age_gap(age_years: float | None, ranges: Array) -> Floats:
    """0 inside a range of years, and growing with the logarithm of the ratio outside it."""
    if age_years is None:
        return np.zeros(len(ranges), np.float32)
    nearest = np.clip(age_years, ranges[:, 0], ranges[:, 1])
    gap: Floats = np.abs(np.log((nearest + _EARLY_YEARS) / (age_years + _EARLY_YEARS)))
    return gap.astype(np.float32)


def other_sex(patient: Patient, sexes: Array) -> Mask:
    differs: Mask = (sexes != 0) & (sexes != SEX_CODES[patient.sex]) & (patient.sex is not None)
    return differs


def outside_bounds(patient: Patient, ages: Array, sexes: Array) -> Mask:
    """For ranking only; the verdict comes from the compiled rules."""
    outside, age = other_sex(patient, sexes), patient.age_years
    if age is not None:
        outside |= (age < ages[:, 0] - 1e-3) | (age >= ages[:, 1])
    return outside
