"""A patient's matches in the terminal."""

from collections import Counter

from rich.console import Console
from rich.text import Text

from trialsieve.common.text import counted, one_line
from trialsieve.eligibility.results import Outcome, Verdict
from trialsieve.matching.results import Origin, Problem
from trialsieve.reports.drawing import (
    dotted,
    line,
    print_list,
    print_notes,
    say,
    stacked,
    verdict_line,
)
from trialsieve.reports.shapes import MatchReport, TrialMatch
from trialsieve.trials.model import Status

_TALLIES = {Outcome.PASS: "pass", Outcome.UNKNOWN: "unknown", Outcome.PRESUMED: "to confirm"}


def print_report(console: Console, report: MatchReport) -> None:
    patient = report.patient
    say(console, f"Patient {patient.id}: {patient.summary}, as of {patient.as_of}", "bold")
    print_list(console, "Problems", [(f"{p.weight:4.0%}", _problem(p)) for p in report.problems])
    print_notes(console, report.notices, "yellow")
    for title, ruled_out in (("Trials", False), ("Ruled out", True)):
        group = (m for m in report.matches if (m.verdict is Verdict.RULED_OUT) == ruled_out)
        print_list(console, title, [(f"{m.rank:4}", _standing(m), _details(m)) for m in group])
    questions = (f"{q.fact} ({counted(len(q.trials), 'trial')})" for q in report.questions)
    print_list(console, "What to find out next", [("   -", line(text)) for text in questions])
    say(console, f"\n{report.scope}\n{report.caution}\n", "dim")


def _problem(problem: Problem) -> Text:
    if problem.origin is Origin.STATED:
        return line(problem.name)
    origin = f"named by the {problem.origin}"
    if problem.origin is Origin.INFERRED:
        findings = "; ".join(one_line(found.quote) for found in problem.evidence)
        origin = f"inferred from: {findings}" if findings else "inferred"
    return line(problem.name) + line(f" ({origin})", "dim")


def _standing(match: TrialMatch) -> Text:
    score = line(f"score {match.score:.2f}", "dim")
    return stacked(line(match.id, "bold"), verdict_line(match.verdict), score)


def _details(match: TrialMatch) -> Text:
    title = line(match.title or "(no title)")
    if match.reason:
        return stacked(title, line(match.reason, "dim"))
    status = "Status unknown" if match.status is Status.UNKNOWN else match.status.label
    outcomes = Counter(criterion.outcome for criterion in match.criteria)
    tally = ", ".join(f"{outcomes[key]} {word}" for key, word in _TALLIES.items() if outcomes[key])
    details = (
        dotted(match.why, match.phase and f"Phase {match.phase}", status),
        f"Criteria{f' of {match.cohort}' if match.cohort else ''}: {tally or 'none given'}",
        dotted(match.site.label, match.site.contact_line) if match.site else "",
    )
    return stacked(title, *(line(text, "dim") for text in details))
