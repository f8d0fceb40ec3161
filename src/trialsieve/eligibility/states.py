"""States of a disease, such as `severe` or `controlled`: what each implies and denies."""

from collections.abc import Iterable
from functools import cache, lru_cache

from msgspec import Struct

from trialsieve.common.knowledge import load_table
from trialsieve.eligibility.lexicon import DATA
from trialsieve.eligibility.logic import NO, UNKNOWN, YES
from trialsieve.eligibility.tree import States


class _State(Struct):
    state: str
    implies: tuple[str, ...] = ()
    denies: tuple[str, ...] = ()


@cache
def _table() -> dict[str, _State]:
    return {row.state: row for row in load_table(DATA / "states.tsv", _State)}


def implied_by(states: Iterable[str]) -> set[str]:
    """The states themselves, and what follows from them."""
    given = set(states)
    return given.union(*(_table()[state].implies for state in given & _table().keys()))


def denied_by(states: Iterable[str]) -> set[str]:
    return {denied for state in _table().keys() & states for denied in _table()[state].denies}


@lru_cache(maxsize=2**12)
def fit_states(asked: States, stated: frozenset[str], ongoing: bool) -> int:
    holds = implied_by(stated)
    denied = denied_by(stated) - holds
    if ongoing and "active" not in denied:
        holds.add("active")
    return min(
        YES if holds.intersection(group) else NO if denied.issuperset(group) else UNKNOWN
        for group in asked
    )
