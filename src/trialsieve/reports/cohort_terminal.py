"""A trial's patients, and its attrition chart, in the terminal."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil

from rich.console import Console
from rich.table import Table
from rich.text import Text

from trialsieve.eligibility.results import Verdict
from trialsieve.matching.attrition import Step
from trialsieve.reports.cohort_shapes import CohortReport, RankedPatient
from trialsieve.reports.criteria import printable, section_title

_STYLES = dict(zip(Verdict, ("green", "yellow", "red"), strict=True))
_BAR_WIDTH = 10
_LONGEST_TEXT = 110
_KEY = (
    "Out (#): patients that it rules out. Open (?): that it leaves open. Left: not ruled out so "
    "far.\nWithout it, Gain more would not be ruled out, and Likely more would be likely eligible."
)


def print_cohort(console: Console, report: CohortReport) -> None:
    def say(text: str, style: str = "") -> None:
        console.print(printable(text), style=style)

    say(f"Patients for {report.trial.id} {report.trial.title}".strip(), "bold")
    say(", ".join(f"{report.verdicts[v]:,} {v.label.lower()}" for v in Verdict))
    for notice in report.notices:
        say(f"\n{notice}", "yellow")
    for title, patients in report.groups:
        say(f"\n{title}", "bold")
        console.print(_patients(patients))
    if report.attrition:
        say("\nAttrition", "bold")
        console.print(_attrition(report.attrition, report.screened))
        say(_KEY, "dim")
    say(f"\n{report.scope}\n{report.caution}\n", "dim")


def _patients(patients: Sequence[RankedPatient]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", min_width=4)
    table.add_column(width=len(Verdict.NEEDS_INFORMATION.label))
    table.add_column(overflow="fold")
    for found in patients:
        verdict = Text(found.verdict.label, _STYLES[found.verdict])
        about = filter(None, (found.summary, found.problem, found.cohort))
        details = Text.assemble((printable(found.id), "bold"), printable(f"  {' · '.join(about)}"))
        to_find = found.missing and _shortened(f"Find out: {'; '.join(found.missing)}")
        if note := found.reason or (found.related and to_find):
            details.append(printable(f"\n{note}"), "dim")
        table.add_row(str(found.rank), verdict, details)
    return table


def _attrition(steps: Sequence[Step], screened: int) -> Table:
    table = Table(box=None, padding=(0, 1, 0, 0), header_style="dim")
    table.add_column("Criterion", overflow="fold")
    table.add_column(no_wrap=True)
    for name in ("Out", "Open", "Left", "Gain", "Likely"):
        table.add_column(name, justify="right", no_wrap=True)
    for key, section in groupby(steps, lambda step: (step.side, step.cohorts)):
        table.add_row(Text(section_title(*key), "bold"))
        for step in section:
            table.add_row(
                Text(_shortened(step.text)),
                _bar(step, screened),
                *(f"{count:,}" if count else "" for count in (step.rules_out, step.leaves_open)),
                f"{step.remaining:,}",
                *(f"+{n:,}" if n else "" for n in (step.gained_without, step.settled_without)),
            )
    return table


def _bar(step: Step, screened: int) -> Text:
    """Rounded up, so that one patient among thousands still shows."""
    out, open = (ceil(_BAR_WIDTH * n / screened) for n in (step.rules_out, step.leaves_open))
    bar = Text.assemble(("#" * out, "red"), ("?" * open, "yellow"), ("." * _BAR_WIDTH, "dim"))
    return bar[:_BAR_WIDTH]


def _shortened(text: str) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= _LONGEST_TEXT else f"{line[: _LONGEST_TEXT - 1]}…"
