"""The parts of matching that a researcher may change."""

from dataclasses import dataclass
from enum import StrEnum

from trialsieve.matching.candidates import Signs
from trialsieve.matching.ranker import Ranker


class Stage(StrEnum):
    """What can be switched off for an ablation."""

    PROBLEMS = "problems"
    INFERENCE = "inference"
    LEXICAL = "lexical"
    DENSE = "dense"
    CONCEPTS = "concepts"
    SCREENING = "screening"
    RANKER = "ranker"


@dataclass(frozen=True)
class Settings:
    off: frozenset[Stage] = frozenset()
    candidates: int = 1000
    """How many trials are screened and ranked, unless more are asked for."""
    ranker: Ranker | None = None
    """Default: the one trained for the index, or else the shipped one."""
    problem_weights: Signs | None = None
