"""A trial's patients, and its attrition chart, in the terminal."""

from collections.abc import Iterator
from math import ceil

from rich.console import Console
from rich.text import Text

from trialsieve.common.text import one_line
from trialsieve.eligibility.results import Verdict
from trialsieve.matching.attrition import Step
from trialsieve.reports.cohort_shapes import CohortReport, RankedPatient
from trialsieve.reports.drawing import (
    dotted,
    line,
    print_list,
    print_notes,
    print_table,
    say,
    stacked,
    verdict_line,
)
from trialsieve.reports.wording import sections

_BAR_WIDTH = 10
_LONGEST_TEXT = 110
_COLUMNS = ("Criterion", "", "Out", "Open", "Left", "Gain", "Likely")
_KEY = (
    "Out (#): patients that it rules out. Open (?): that it leaves open. Left: not ruled out so "
    "far. Without it, Gain more would not be ruled out, and Likely more would be likely eligible."
)


def print_cohort(console: Console, report: CohortReport) -> None:
    say(console, f"Patients for {report.trial.id} {report.trial.title}".strip(), "bold")
    say(console, ", ".join(f"{report.verdicts[v]:,} {v.label.lower()}" for v in Verdict))
    print_notes(console, report.notices, "yellow")
    for title, patients in report.groups:
        rows = [(f"{p.rank:4}", verdict_line(p.verdict), _details(p)) for p in patients]
        print_list(console, title, rows)
    if report.attrition:
        print_table(console, "Attrition", _COLUMNS, _attrition(report))
        print_notes(console, [_KEY], "dim")
    say(console, f"\n{report.scope}\n{report.caution}\n", "dim")


def _details(found: RankedPatient) -> Text:
    about = line(f"  {dotted(found.summary, found.problem, found.cohort)}")
    to_find = f"Find out: {'; '.join(found.missing)}" if found.related and found.missing else ""
    note = found.reason or one_line(to_find, _LONGEST_TEXT)
    return stacked(Text.assemble(line(found.id, "bold"), about), line(note, "dim"))


def _attrition(report: CohortReport) -> Iterator[tuple[str | Text, ...]]:
    for title, steps in sections(report.attrition):
        yield (line(title, "bold"),)
        for step in steps:
            yield (
                one_line(step.text, _LONGEST_TEXT),
                _bar(step, report.screened),
                *(f"{count:,}" if count else "" for count in (step.rules_out, step.leaves_open)),
                f"{step.remaining:,}",
                *(f"+{n:,}" if n else "" for n in (step.gained_without, step.settled_without)),
            )


def _bar(step: Step, screened: int) -> Text:
    """Rounded up, so that one patient among thousands still shows."""
    out, open = (ceil(_BAR_WIDTH * n / screened) for n in (step.rules_out, step.leaves_open))
    bar = Text.assemble(("#" * out, "red"), ("?" * open, "yellow"), ("." * _BAR_WIDTH, "dim"))
    return bar[:_BAR_WIDTH]
