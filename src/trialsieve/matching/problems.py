"""What a patient needs a trial for: a weighted list of problems."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.common.errors import TrialsieveError
from trialsieve.index.audience import PROBLEM_KINDS
from trialsieve.matching.candidates import Candidate, Signs, find_candidates
from trialsieve.matching.description import Description
from trialsieve.matching.diagnoses import diagnosis_model
from trialsieve.matching.results import Origin, Problem
from trialsieve.patients.model import Patient
from trialsieve.search.terms import terms_of_text

WEIGHTS_FILE = Path(__file__).parent / "data" / "problem_weights.json"

_MOST_PROBLEMS = 6
_LEAST_WEIGHT = 0.025
_QUOTES = 2


@cache
def shipped_weights() -> Signs:
    return Signs(**msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=dict[str, float]))


def find_problems(
    patient: Patient, description: Description, weights: Signs | None = None, infer: bool = True
) -> list[Problem]:
    """The most likely first. Their weights add up to at most 1."""
    candidates = find_candidates(patient, description, description.vector, diagnosis_model())
    candidates = [candidate for candidate in candidates if infer or candidate.stated]
    if not candidates:
        return []
    odds = np.exp(np.array([c.signs for c in candidates]) @ np.array(weights or shipped_weights()))
    shares = odds / odds.sum()
    return [
        _problem(patient, candidates[place], round(float(shares[place]), 3))
        for place in np.argsort(-shares, kind="stable")[:_MOST_PROBLEMS]
        if shares[place] >= _LEAST_WEIGHT * shares.max()
    ]


def named_problem(name: str, weight: float = 1.0, origin: Origin = Origin.USER) -> Problem:
    if not len(terms_of_text(name)):
        raise TrialsieveError("a problem needs a name, such as 'ulcerative colitis'")
    named = (m.concept for m in find_mentions(Tokens(name)) if m.kind in PROBLEM_KINDS)
    return Problem(name.strip(), weight, origin, vocabulary().lookup(name) or next(named, ""))


def joined(found: Sequence[Problem], offered: Sequence[Problem]) -> list[Problem]:
    """Problems from two sources, the same ones merged and the weights adding up to at most 1."""
    merged: dict[str, Problem] = {}
    for problem in (*found, *offered):
        key = problem.concept or problem.name.lower()
        first = merged.setdefault(key, msgspec.structs.replace(problem, weight=0))
        merged[key] = msgspec.structs.replace(first, weight=first.weight + problem.weight)
    total = max(1.0, sum(problem.weight for problem in merged.values()))
    scaled = (msgspec.structs.replace(p, weight=p.weight / total) for p in merged.values())
    return sorted(scaled, key=lambda problem: -problem.weight)


def _problem(patient: Patient, candidate: Candidate, weight: float) -> Problem:
    if candidate.stated or candidate.number is None:
        quotes = tuple(dict.fromkeys(finding.fact.evidence for finding in candidate.stated))
        return Problem(candidate.name, weight, Origin.STATED, candidate.concept, quotes[:_QUOTES])
    findings = diagnosis_model().findings(patient, candidate.number)
    return Problem(candidate.name, weight, Origin.INFERRED, candidate.concept, findings)
