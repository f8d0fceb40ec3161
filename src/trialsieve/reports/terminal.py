"""A patient's matches in the terminal."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from trialsieve.eligibility.results import Outcome, Verdict
from trialsieve.matching.results import Origin, Problem
from trialsieve.reports.criteria import printable
from trialsieve.reports.shapes import MatchReport, TrialMatch

_STYLES = {
    Verdict.LIKELY_ELIGIBLE: "green",
    Verdict.NEEDS_INFORMATION: "yellow",
    Verdict.RULED_OUT: "red",
}
_TALLIES = {
    Outcome.PASS: "pass",
    Outcome.UNKNOWN: "unknown",
    Outcome.PRESUMED: "to confirm",
}


def print_report(console: Console, report: MatchReport) -> None:
    def say(text: str, style: str = "") -> None:
        console.print(printable(text), style=style)

    patient = report.patient
    say(f"Patient {patient.id}: {patient.summary}, as of {patient.as_of}", "bold")
    if report.problems:
        say("\nProblems", "bold")
        console.print(_problems(report.problems))
    for notice in report.notices:
        say(f"\n{notice}", "yellow")
    for title, ruled_out in (("Trials", False), ("Ruled out", True)):
        group = [m for m in report.matches if (m.verdict is Verdict.RULED_OUT) == ruled_out]
        if group:
            say(f"\n{title}", "bold")
            console.print(_trials(group))
    if report.questions:
        say("\nWhat to find out next", "bold")
        for question in report.questions:
            count = len(question.trials)
            say(f"  {question.fact} ({count} {'trial' if count == 1 else 'trials'})")
    say(f"\n{report.scope}\n{report.caution}\n", "dim")


def _problems(problems: Sequence[Problem]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", width=4)
    table.add_column(overflow="fold")
    for problem in problems:
        line = Text(printable(problem.name))
        if problem.origin is Origin.INFERRED:
            findings = "; ".join(" ".join(found.quote.split()) for found in problem.evidence)
            line.append(
                printable(f" (inferred from: {findings})" if findings else " (inferred)"), "dim"
            )
        elif problem.origin is not Origin.STATED:
            line.append(f" (named by the {problem.origin})", "dim")
        table.add_row(f"{problem.weight:.0%}", line)
    return table


def _trials(matches: Sequence[TrialMatch]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", width=4)
    table.add_column(width=len(Verdict.NEEDS_INFORMATION.label), overflow="fold")
    table.add_column(overflow="fold")
    for match in matches:
        heading = Text(printable(match.id), "bold")
        heading.append(f"\n{match.verdict.label}", f"not bold {_STYLES[match.verdict]}")
        heading.append(f"\nscore {match.score:.2f}", "not bold dim")
        table.add_row(str(match.rank), heading, _details(match))
    return table


def _details(match: TrialMatch) -> Text:
    details = Text(printable(match.title or "(no title)"))
    if match.reason:
        return details.append(f"\n{match.reason}", "dim")
    outcomes = Counter(criterion.outcome for criterion in match.criteria)
    tally = ", ".join(f"{outcomes[key]} {word}" for key, word in _TALLIES.items() if outcomes[key])
    lines = [
        " · ".join(
            filter(None, (match.why, match.phase and f"Phase {match.phase}", match.status.label))
        ),
        f"Criteria{f' of {match.cohort}' if match.cohort else ''}: {tally or 'none given'}",
    ]
    if match.site:
        lines.append(" · ".join(filter(None, (match.site.label, match.site.contact_line))))
    return details.append(printable("\n" + "\n".join(lines)), "dim")
