"""How well each known condition would explain a patient's findings."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from trialsieve.matching.description import Description
from trialsieve.matching.population import age_gap, other_sex
from trialsieve.patients.model import Evidence, Patient, Sex
from trialsieve.search.arrays import load_arrays
from trialsieve.search.collection import Collection
from trialsieve.search.encoder import unit_length
from trialsieve.search.segment import Rows, Segment
from trialsieve.search.terms import Floats, Terms, pairs_of, terms_of_text

MODEL_FILE = Path(__file__).parent / "data" / "diagnoses.arrays"

_CLAUSE = re.compile(r"\w(?:[^,;.\n]|(?<=\d)[.,](?=\d))*")
_FINDINGS_SHOWN = 4


class Diagnosis(msgspec.Struct, frozen=True, array_like=True):
    names: tuple[str, ...]
    concept: str
    """Empty where the vocabulary lacks it."""
    needs: str
    """A concept that the patient must have for it to make sense, such as pregnancy."""
    only_in: Sex | None


class Fit(NamedTuple):
    """A value for each condition of the model."""

    meaning: Floats
    wording: Floats
    misfit: Floats
    """How far the patient is from the usual age and sex."""


class DiagnosisModel:
    """Each condition is a document: its terms are its findings, and its vector a typical case."""

    def __init__(self, segment: Segment) -> None:
        self._conditions = Collection([segment])
        self._segment = segment
        self._vectors = unit_length(segment.column("vector").astype(np.float32))
        self.familiarity: Floats = segment.column("familiarity")
        """How commonly it is seen, from 0 to 1."""

    def __getitem__(self, number: int) -> Diagnosis:
        return msgspec.msgpack.decode(self._segment.blob("diagnosis", number), type=Diagnosis)

    @cached_property
    def number_of(self) -> dict[str, int]:
        """By concept, or by name for a condition that has none."""
        return {name.decode(): number for number, name in enumerate(self._conditions.ids.tolist())}

    def fit(self, patient: Patient, description: Description) -> Fit:
        wording = self._conditions.score(description.terms, description.weights)
        # Long records match more words of every condition, so compare with the best one.
        wording /= wording.max() + 0.3
        misfit = age_gap(patient.age_years, self._segment.column("ages"))
        misfit += other_sex(patient, self._segment.column("sex"))
        return Fit(self._vectors @ description.vector, wording, misfit)

    def shares(self, description: Description, numbers: Rows) -> Floats:
        """Each term's (a row) share in the wording of each of some conditions (a column)."""
        table = self._conditions.weights(description.terms, numbers) * description.weights[:, None]
        shares: Floats = table / (table.sum(0) + 1e-6)
        return shares

    def findings(self, patient: Patient, numbers: Sequence[int]) -> list[tuple[Evidence, ...]]:
        """For each condition, the clauses of the record that speak most for it."""
        clauses = list(_clauses(patient)) if numbers else []
        terms = [_terms(clause.quote) for clause in clauses]
        if not terms:
            return [()] * len(numbers)
        owners = np.repeat(np.arange(len(terms)), list(map(len, terms)))
        distinct, places = np.unique(np.concatenate(terms), return_inverse=True)
        chosen = []
        for weights in self._conditions.weights(distinct, np.array(numbers)).T:
            support = np.bincount(owners, weights[places] ** 2, len(terms))
            best = np.argsort(-support, kind="stable")[:_FINDINGS_SHOWN]
            chosen.append(
                tuple(clauses[at] for at in sorted(best) if support[at] > 0.1 * support.max())
            )
        return chosen


def _clauses(patient: Patient) -> Iterator[Evidence]:
    seen = set()
    for passage in patient.passages:
        for found in _CLAUSE.finditer(passage.text):
            if (text := found[0].rstrip()) not in seen:
                seen.add(text)
                start = passage.start + found.start()
                yield Evidence(text, start, start + len(text), patient.source)


def _terms(text: str) -> Terms:
    stems = terms_of_text(text)
    return np.concatenate([stems, pairs_of(stems)])


@cache
def diagnosis_model() -> DiagnosisModel:
    return DiagnosisModel(Segment(load_arrays(MODEL_FILE)))
