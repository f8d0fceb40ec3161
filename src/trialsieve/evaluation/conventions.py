"""The ways of scoring a ranking. Figures under different ones cannot be compared."""

from enum import StrEnum


class Convention(StrEnum):
    OFFICIAL = "official"
    """Unjudged documents count as grade 0."""
    CONDENSED = "condensed"
    """Unjudged documents are removed before the cutoff."""
    PAPER = "paper"
    """TrialMatchAI's: condensed, in file order, and against the best order of what was returned."""
