"""A measure with its value or bound, as found in a text or given in a record."""

from typing import Literal

from trialsieve.clinical.amounts import Amount, Span

Sex = Literal["female", "male"]
Joined = Literal["", "and", "or", "slash"]


class Reading(Span, frozen=True):
    measure: str
    amount: Amount
    normal: Amount | None = None
    """The reference range given with it."""
    sex: Sex | None = None
    """The bound is for this sex only."""
    earlier: bool = False
    """Not the current value: `fell from 12`, `baseline of 70`."""
    known: bool = True
    joined: Joined = ""
    """To the reading before. `slash` leaves it open: `AST/ALT`, `BP > 160/100`."""
    repeated: bool = False
    """A further value or bound for the measure named before."""
