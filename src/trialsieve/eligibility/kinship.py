"""How concepts stand to one another: kinds, rivals, and the few that the rules know by name."""

from functools import cache, lru_cache

from msgspec import Struct

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.common.knowledge import load_table
from trialsieve.eligibility.lexicon import DATA

Seat = tuple[str, int]
"""A group of rivals, and which of its members."""


class _Rivals(Struct):
    group: str
    members: tuple[str, ...]


class _Anchor(Struct):
    role: str
    names: tuple[str, ...]


@lru_cache(maxsize=2**15)
def lineage(concept: str) -> frozenset[str]:
    """The concept and everything that it is a kind of."""
    return vocabulary().ancestors(concept) | {concept} if concept else frozenset()


def are_kin(first: str, second: str) -> bool:
    return first in lineage(second) or second in lineage(first)


@cache
def anchor(role: str) -> frozenset[str]:
    rows = load_table(DATA / "anchors.tsv", _Anchor)
    names = (name for row in rows if row.role == role for name in row.names)
    return frozenset(filter(None, map(vocabulary().lookup, names)))


@lru_cache(maxsize=2**15)
def is_kind_of(concept: str, role: str) -> bool:
    return not lineage(concept).isdisjoint(anchor(role))


@cache
def _seats() -> dict[str, list[Seat]]:
    seats: dict[str, list[Seat]] = {}
    for row in load_table(DATA / "rivals.tsv", _Rivals):
        for seat, member in enumerate(row.members):
            for concept in filter(None, map(vocabulary().lookup, member.split("+"))):
                seats.setdefault(concept, []).append((row.group, seat))
    return seats


@lru_cache(maxsize=2**15)
def seats_of(concept: str) -> frozenset[Seat]:
    """In each group of rivals that the concept belongs to, which of them it is."""
    seats = _seats()
    return frozenset(seat for kind in lineage(concept).intersection(seats) for seat in seats[kind])


@lru_cache(maxsize=2**12)
def origins_of(concept: str) -> frozenset[int]:
    """Where in the body a cancer arose, as far as its name tells."""
    return frozenset(seat for group, seat in seats_of(concept) if group == "cancer by origin")


class _Steroid(Struct):
    drug: str
    factor: float


@cache
def steroid_factors() -> dict[str, float]:
    rows = load_table(DATA / "steroids.tsv", _Steroid)
    return {concept: row.factor for row in rows if (concept := vocabulary().lookup(row.drug))}


class _TnmGroup(Struct):
    cancer: str
    t: tuple[str, ...]
    n: tuple[str, ...]
    stages: tuple[str, ...]


@cache
def _tnm_groups() -> list[tuple[str | None, _TnmGroup]]:
    rows = load_table(DATA / "tnm_groups.tsv", _TnmGroup)
    return [(vocabulary().lookup(row.cancer), row) for row in rows]


def stages_from_tnm(cancer: str, t: str, n: str) -> tuple[str, ...]:
    fitting = (row for kind, row in _tnm_groups() if kind in lineage(cancer))
    return next((row.stages for row in fitting if t[:1] in row.t and n[:1] in row.n), ())


class _Implied(Struct):
    treatments: tuple[str, ...]
    condition: str


@cache
def conditions_shown_by() -> dict[str, str]:
    """By treatment."""
    rows, lookup = load_table(DATA / "implied.tsv", _Implied), vocabulary().lookup
    pairs = ((lookup(name), lookup(row.condition)) for row in rows for name in row.treatments)
    return {treatment: condition for treatment, condition in pairs if treatment and condition}
