"""The counts of a `Screening`, packed in one integer so that adding them up is one addition."""

from collections.abc import Iterable
from functools import cache
from struct import Struct

from trialsieve.eligibility.logic import NO, UNKNOWN, YES, Finding
from trialsieve.eligibility.results import Outcome, Screening, Verdict
from trialsieve.eligibility.tree import AgeIs, HasCondition, Leaf, SexIs

_FIELDS = Screening.__struct_fields__[1:]
_PACKED = Struct(f"<{len(_FIELDS)}I")
_FLAGS = [at for at, name in enumerate(_FIELDS) if name.startswith(("disease", "age_or_sex"))]
_OUTCOMES = (Outcome.FAIL, Outcome.UNKNOWN, Outcome.UNKNOWN, Outcome.PRESUMED, Outcome.PASS)

# What the evidence behind a criterion points to.
_FOR, _DISEASE, _AGAINST, _NOT_THE_DISEASE, _PERSONAL = 1, 2, 4, 8, 16

Tally = tuple[Outcome, int]


def outcome_of(level: int, wanted: bool) -> Outcome:
    return _OUTCOMES[level if wanted else YES - level]


def signs_in(evidenced: Iterable[tuple[Leaf, bool, Finding]]) -> int:
    signs = 0
    for leaf, helps, finding in evidenced:
        met, kind = finding.level if helps else YES - finding.level, type(leaf)
        if kind is AgeIs or kind is SexIs:
            signs |= _PERSONAL * (met == NO and (helps or kind is AgeIs))
        elif met < UNKNOWN or (met == UNKNOWN and not helps):
            signs |= _AGAINST | _NOT_THE_DISEASE * (helps and met == NO and kind is HasCondition)
        elif helps:
            signs |= _FOR | _DISEASE * (kind is HasCondition and not finding.only_wider)
    return signs


@cache
def tally(level: int, wanted: bool, signs: int) -> Tally:
    outcome = outcome_of(level, wanted)
    passed, failed, unknown = (outcome is o for o in (Outcome.PASS, Outcome.FAIL, Outcome.UNKNOWN))
    counts = {"criteria": True, "age_or_sex_failed": failed and signs & _PERSONAL}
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
    return outcome, int.from_bytes(_PACKED.pack(*(bool(counts.get(f)) for f in _FIELDS)), "little")


def screening_of(total: int) -> Screening:
    """`total` is the sum over the criteria that hold in one cohort."""
    counts = list(_PACKED.unpack(total.to_bytes(_PACKED.size, "little")))
    for at in _FLAGS:
        counts[at] = counts[at] > 0
    found = Screening(Verdict.LIKELY_ELIGIBLE, *counts)
    if found.inclusions_failed or found.exclusions_hit:
        return Screening(Verdict.RULED_OUT, *counts)
    if found.inclusions_unknown or found.exclusions_unknown:
        return Screening(Verdict.NEEDS_INFORMATION, *counts)
    return found
