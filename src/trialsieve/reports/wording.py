"""Phrases that several views share."""

from collections.abc import Iterable
from itertools import groupby
from typing import Protocol, TypeVar

from trialsieve.common.text import one_line
from trialsieve.eligibility.results import Assessment, Decider, Side
from trialsieve.trials.model import Status

DIED = "The record says that this patient has died, so the trial is not offered."


class _OfASection(Protocol):
    @property
    def side(self) -> Side: ...
    @property
    def cohorts(self) -> tuple[str, ...]: ...


Criterion = TypeVar("Criterion", bound=_OfASection)


def sections(criteria: Iterable[Criterion]) -> list[tuple[str, list[Criterion]]]:
    """Under titles such as "Inclusion: Cohort A"."""
    return [
        (side.capitalize() + (f": {', '.join(cohorts)}" if cohorts else ""), list(group))
        for (side, cohorts), group in groupby(criteria, lambda c: (c.side, c.cohorts))
    ]


def reason(assessment: Assessment) -> str:
    """Why a trial is ruled out, in one line; empty if it is not."""
    if not assessment.reasons:
        return ""
    first = min(assessment.reasons, key=lambda result: bool(result.cohorts))
    because = first.working or " … ".join(f'"{quote.quote}"' for quote in first.evidence[:2])
    if first.decided_by is Decider.MODEL:
        because = f'says the model, citing "{first.evidence[0].quote}"'
    verb = "Excludes" if first.side is Side.EXCLUSION else "Requires"
    return one_line(f"{verb}: {one_line(first.text, 120)} ({because})")


def status_warning(status: Status, registered: bool) -> str:
    """Empty for a trial that recruits. A local protocol need not state a status."""
    is_usual = status is Status.RECRUITING or (status is Status.UNKNOWN and not registered)
    return "" if is_usual else f"The trial's status is: {status.label.lower()}."
