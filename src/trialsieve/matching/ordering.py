"""Rules of order that hold whatever the ranker has learned."""

import numpy as np

from trialsieve.search.collection import Mask
from trialsieve.search.segment import Rows
from trialsieve.search.terms import Floats

NO_PROBLEM = -1

_ABOUT = 0.55


def main_problems(likeness: Floats) -> Rows:
    """For each trial, the first of the patient's problems that it is about."""
    about = np.vstack([likeness >= _ABOUT, np.ones(likeness.shape[1], bool)])
    first = about.argmax(0)
    return np.where(first == len(likeness), NO_PROBLEM, first)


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
