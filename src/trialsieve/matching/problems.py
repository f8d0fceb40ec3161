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
from trialsieve.patients.model import Evidence, Patient
from trialsieve.search.terms import Floats, terms_of_text

WEIGHTS_FILE = Path(__file__).parent / "data" / "problem_weights.json"

_MOST_PROBLEMS = 6
_LEAST_WEIGHT = 0.06
_LEAST_GUESS = 0.25
_LEAST_SUBTYPE = 0.3
_KEPT_BY_SUBTYPE = 0.45
_QUOTES = 2


@cache
def shipped_weights() -> Signs:
    return Signs(**msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=dict[str, float]))


def find_problems(
    patient: Patient, description: Description, weights: Signs | None = None, infer: bool = True
) -> list[Problem]:
    """The most likely first. Their weights add up to at most 1."""
    candidates = find_candidates(patient, description)
    candidates = [candidate for candidate in candidates if infer or candidate.stated]
    if not candidates:
        return []
    odds = np.exp(np.array([c.signs for c in candidates]) @ np.array(weights or shipped_weights()))
    shares = _stated_first(candidates, odds / odds.sum())
    best_stated = max((s for s, c in zip(shares, candidates, strict=True) if c.stated), default=0)
    least = [0 if c.stated else _LEAST_GUESS * best_stated for c in candidates]
    chosen = [
        (candidates[place], round(float(shares[place]), 3))
        for place in np.argsort(-shares, kind="stable")[:_MOST_PROBLEMS]
        if shares[place] >= max(_LEAST_WEIGHT * shares.max(), least[place])
    ]
    inferred = [c.number for c, _ in chosen if not c.stated and c.number is not None]
    findings = iter(diagnosis_model().findings(patient, inferred))
    return [
        Problem(c.name, weight, Origin.STATED, c.concept, _quotes(c))
        if c.stated
        else Problem(c.name, weight, Origin.INFERRED, c.concept, next(findings))
        for c, weight in chosen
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


def _stated_first(candidates: Sequence[Candidate], shares: Floats) -> Floats:
    """A guess never outranks the disease that the record names: it only adds to that one.

    The likeliest guessed subtype keeps a part of its share. A disease that is named both broadly
    and exactly counts once, under the exact name.
    """
    places = {c.concept: place for place, c in enumerate(candidates) if c.stated}
    refined: set[str] = set()
    for place in np.argsort(-shares, kind="stable").tolist():
        if stated := candidates[place].variant_of:
            is_best = candidates[place].signs.refines and stated not in refined
            kept = _KEPT_BY_SUBTYPE * shares[place] if is_best else 0
            shares[places[stated]] += shares[place] - kept
            shares[place] = kept
            refined.add(stated)
    for broad, place in places.items():
        subtypes = [at for c, at in places.items() if broad in vocabulary().ancestors(c)]
        best = max(subtypes, key=shares.__getitem__, default=None)
        if best is not None and shares[best] >= _LEAST_SUBTYPE * shares[place]:
            shares[best], shares[place] = shares[best] + shares[place], 0
    return shares


def _quotes(candidate: Candidate) -> tuple[Evidence, ...]:
    return tuple(dict.fromkeys(finding.fact.evidence for finding in candidate.stated))[:_QUOTES]
