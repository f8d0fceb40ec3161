"""Rules of order that hold whatever the ranker has learned."""

from collections.abc import Sequence

import numpy as np

from trialsieve.matching.results import Problem
from trialsieve.search.collection import Mask
from trialsieve.search.segment import Rows
from trialsieve.search.terms import Floats

NO_PROBLEM = -1
RELATED_SCORE = 0.05

_ABOUT = 0.55
_FITTING_SCORE = 0.12
_LEADING = 0.3


def main_problems(likeness: Floats) -> Rows:
    """For each trial, the first of the patient's problems that it is about."""
    about = np.vstack([likeness >= _ABOUT, np.ones(likeness.shape[1], bool)])
    first = about.argmax(0)
    return np.where(first == len(likeness), NO_PROBLEM, first)


def related_trials(
    scores: Floats, about: Rows, ruled_out: Mask, problems: Sequence[Problem]
) -> tuple[bool, Mask]:
    """Whether any trial fits a leading problem, and which trials are worth showing."""
    leading = [at for at, p in enumerate(problems) if p.weight >= _LEADING * problems[0].weight]
    # A good score alone shows nothing if the trial is ruled out: it may only share a marker.
    fits = np.isin(about, leading) | (about == NO_PROBLEM) & (scores >= _FITTING_SCORE) & ~ruled_out
    has_fit = bool(problems and fits.any())
    return has_fit, (about != NO_PROBLEM) | has_fit & (scores >= RELATED_SCORE)


def ruled_out_last(scores: Floats, problems: Rows, ruled_out: Mask) -> Floats:
    """Among trials on one problem, no ruled-out trial stands above one that is not.

    They swap scores among themselves, so none of them sinks among unrelated trials.
    """
    adjusted = scores.copy()
    for problem in np.unique(problems[problems != NO_PROBLEM]):
        group = np.flatnonzero(problems == problem)
        order = group[np.lexsort((-scores[group], ruled_out[group]))]
        adjusted[order] = np.sort(scores[group])[::-1]
        barred = group[ruled_out[group]]
        adjusted[barred] = np.nextafter(adjusted[barred], np.float32(-1))  # Loses any tie.
    return adjusted
