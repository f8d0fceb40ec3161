"""What screening says of one criterion and of one trial."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.patients.model import Evidence


class Outcome(StrEnum):
    """It means the same for an inclusion and an exclusion: `fail` always stands in the way."""

    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"
    PRESUMED = "presumed"
    NOT_APPLICABLE = "not_applicable"


class Verdict(StrEnum):
    LIKELY_ELIGIBLE = "likely_eligible"
    NEEDS_INFORMATION = "needs_information"
    RULED_OUT = "ruled_out"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Side(StrEnum):
    INCLUSION = "inclusion"
    EXCLUSION = "exclusion"


class Decider(StrEnum):
    RULE = "rule"
    MODEL = "model"
    USER = "user"


class CriterionResult(Struct, frozen=True):
    text: str
    outcome: Outcome
    side: Side = Side.INCLUSION
    cohorts: tuple[str, ...] = ()
    """Empty where it holds for everyone."""
    evidence: tuple[Evidence, ...] = ()
    """Never empty on `fail`."""
    working: str = ""
    missing: tuple[str, ...] = ()
    """Short names of the facts that would settle an `unknown`."""
    decided_by: Decider = Decider.RULE
    set_aside: Outcome | None = None
    """The outcome within its own cohort, while another cohort fits the patient better."""

    @property
    def cohort(self) -> str:
        return ", ".join(self.cohorts)

    def overruled(
        self, outcome: Outcome, by: Decider, evidence: Iterable[Evidence] = (), working: str = ""
    ) -> "CriterionResult":
        """This criterion as a second reader or a user decides it. Pass the lot to `conclude`."""
        return CriterionResult(
            self.text, outcome, self.side, self.cohorts, tuple(evidence), working, (), by
        )


class Assessment(Struct, frozen=True):
    verdict: Verdict
    criteria: tuple[CriterionResult, ...]
    cohort: str = ""
    """The cohort that fits best; empty where the trial has none, or none fits."""

    @property
    def reasons(self) -> tuple[CriterionResult, ...]:
        """The criteria that rule the patient out."""
        return tuple(result for result in self.criteria if result.outcome is Outcome.FAIL)


class Screening(Struct, frozen=True, gc=False):
    """The verdict without evidence, and counts for ranking, taken in the cohort that fits best."""

    verdict: Verdict
    inclusions_met: int = 0
    inclusions_unknown: int = 0
    inclusions_failed: int = 0
    specific_met: int = 0
    """Inclusions met on evidence that are about more than age, sex or consent."""
    disease_met: int = 0
    """Inclusions that ask for a condition that the record has, whatever else they ask."""
    disease_failed: int = 0
    exclusions_hit: int = 0
    exclusions_passed: int = 0
    """On evidence; presumed ones are not counted."""
    exclusions_unknown: int = 0
    age_or_sex_failed: int = 0
    exclusions_suspected: int = 0
    """Unknown, though the record has something that they bar."""
    inclusions_doubted: int = 0
    """Unknown, though the record speaks against a part of them."""
    inclusions_partly_met: int = 0
    """Unknown, though the record has something that they ask for."""


OTHER_COHORTS = "Other cohorts"


Standing = tuple[int, int, int]
"""How many criteria fail, are unknown, and pass."""


def verdict_of(standing: Standing) -> Verdict:
    failed, unknown, _ = standing
    if failed:
        return Verdict.RULED_OUT
    return Verdict.NEEDS_INFORMATION if unknown else Verdict.LIKELY_ELIGIBLE


def fittest(cohorts: Iterable[tuple[str, ...]], standing_in: Callable[[str], Standing]) -> str:
    """Of the cohorts that the criteria name; empty if they name none."""
    names = list(dict.fromkeys(chain.from_iterable(cohorts)))
    if len(names) == 1:  # "Part 1 only" implies that there is another part.
        names.append(OTHER_COHORTS)

    def obstacles(name: str) -> tuple[int, bool, int, int]:
        failed, unknown, passed = standing_in(name)
        return failed, unknown > 0, -passed, unknown

    return min(names, key=obstacles, default="")


def best_cohort(outcomes: Sequence[tuple[tuple[str, ...], Outcome]]) -> tuple[Verdict, str]:
    """The verdict and the cohort it holds in, from each criterion's cohorts and outcome."""

    def standing_in(name: str) -> Standing:
        held = [outcome for cohorts, outcome in outcomes if not cohorts or name in cohorts]
        return held.count(Outcome.FAIL), held.count(Outcome.UNKNOWN), held.count(Outcome.PASS)

    name = fittest((cohorts for cohorts, _ in outcomes), standing_in)
    return verdict_of(standing_in(name)), name


def conclude(criteria: Iterable[CriterionResult]) -> Assessment:
    """Derive the verdict. Criteria of cohorts that fit less well become `not_applicable`."""
    results = [
        replace(result, outcome=result.set_aside, set_aside=None) if result.set_aside else result
        for result in criteria
    ]

    verdict, cohort = best_cohort([(result.cohorts, result.outcome) for result in results])
    if verdict is Verdict.RULED_OUT:
        return Assessment(verdict, tuple(results))
    shown = (
        replace(result, outcome=Outcome.NOT_APPLICABLE, set_aside=result.outcome)
        if result.cohorts and cohort not in result.cohorts
        else result
        for result in results
    )
    return Assessment(verdict, tuple(shown), cohort)
