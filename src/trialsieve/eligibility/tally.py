"""The counts of a `Screening`, packed in one integer so that adding them up is one addition."""

from functools import cache
from struct import Struct

from msgspec.structs import replace

from trialsieve.eligibility.logic import NO, UNKNOWN, YES, Finding
from trialsieve.eligibility.results import (
    Outcome,
    Screening,
    Standing,
    Verdict,
    fittest,
    verdict_of,
)
from trialsieve.eligibility.tree import AgeIs, HasCondition, Leaf, SexIs

_FIELDS = Screening.__struct_fields__[1:]
_PACKED = Struct(f"<{len(_FIELDS)}I")
_OUTCOMES = (Outcome.FAIL, Outcome.UNKNOWN, Outcome.UNKNOWN, Outcome.PRESUMED, Outcome.PASS)

# What the evidence behind a criterion points to.
_FOR, _DISEASE, _AGAINST, _NOT_THE_DISEASE, _PERSONAL = 1, 2, 4, 8, 16

Tally = int


def outcome_of(level: int, wanted: bool) -> Outcome:
    return _OUTCOMES[level if wanted else YES - level]


def signs_of(leaf: Leaf, helps: bool, finding: Finding) -> int:
    if not finding.evidence:
        return 0
    met, kind = finding.level if helps else YES - finding.level, type(leaf)
    if kind is AgeIs or kind is SexIs:
        return _PERSONAL * (met == NO and (helps or kind is AgeIs))
    if met < UNKNOWN or (met == UNKNOWN and not helps):
        return _AGAINST | _NOT_THE_DISEASE * (helps and met == NO and kind is HasCondition)
    return _FOR | _DISEASE * (kind is HasCondition and not finding.only_wider) if helps else 0


@cache
def tally(level: int, wanted: bool, signs: int) -> Tally:
    outcome = outcome_of(level, wanted)
    passed, failed, unknown = (outcome is o for o in (Outcome.PASS, Outcome.FAIL, Outcome.UNKNOWN))
    counts = {"age_or_sex_failed": failed and signs & _PERSONAL}
    if wanted:
        counts |= {
            "inclusions_met": passed,
            "inclusions_unknown": unknown,
            "inclusions_failed": failed,
            "specific_met": passed and signs & _FOR,
            "disease_met": signs & _DISEASE,
            "disease_failed": failed and signs & _NOT_THE_DISEASE,
            "inclusions_doubted": unknown and signs & _AGAINST,
            "inclusions_partly_met": unknown and signs & _FOR,
        }
    else:
        counts |= {
            "exclusions_hit": failed,
            "exclusions_passed": passed,
            "exclusions_unknown": unknown,
            "exclusions_suspected": unknown and signs & _AGAINST,
        }
    return int.from_bytes(_PACKED.pack(*(bool(counts.get(f)) for f in _FIELDS)), "little")


SILENT = [[tally(level, wanted, 0) for level in range(YES + 1)] for wanted in (False, True)]
"""By `wanted` and level, the tally of a criterion that has no evidence."""


def in_best_cohort(shared: Tally, others: list[tuple[tuple[str, ...], Tally]]) -> Tally:
    """`shared` is the sum over the criteria that hold for everyone."""

    def total(name: str) -> Tally:
        return shared + sum(counts for cohorts, counts in others if name in cohorts)

    named = (cohorts for cohorts, _ in others)
    return total(fittest(named, lambda name: _standing(screening_of(total(name)))))


def screening_of(total: Tally) -> Screening:
    counts = _PACKED.unpack(total.to_bytes(_PACKED.size, "little"))
    found = Screening(Verdict.NEEDS_INFORMATION, *counts)
    return replace(found, verdict=verdict_of(_standing(found)))


def _standing(found: Screening) -> Standing:
    return (
        found.inclusions_failed + found.exclusions_hit,
        found.inclusions_unknown + found.exclusions_unknown,
        found.inclusions_met + found.exclusions_passed,
    )
