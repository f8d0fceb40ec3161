"""A trial, with how each of its criteria was understood."""

from typing import TextIO

from rich.console import Console

from trialsieve.eligibility.understanding import understand
from trialsieve.evaluation.saved import as_json
from trialsieve.reports.drawing import line, print_list, say, with_details
from trialsieve.reports.wording import sections
from trialsieve.trials.model import Trial


def print_trial(console: Console, trial: Trial) -> None:
    say(console, f"{trial.id} {trial.title}".strip(), "bold")
    facts = {
        "Status": trial.status.label,
        "Phase": ", ".join(trial.phases),
        "Conditions": "; ".join(trial.conditions),
        "Interventions": "; ".join(intervention.name for intervention in trial.interventions),
        "Sites": len(trial.sites),
        "Record": trial.url,
    }
    say(console, "\n".join(f"{name}: {value}" for name, value in facts.items() if value))
    criteria = understand(trial)
    for title, section in sections(criteria):
        rows = []
        for criterion in section:
            reading = line("\n".join(criterion.reading), "cyan")
            reading.highlight_regex(r"\[not understood: .*\]", "yellow")
            rows.append(("-", with_details(line(criterion.text), reading)))
        print_list(console, title, rows)
    whole = sum(criterion.fully_read for criterion in criteria)
    say(console, f"\n{whole} of {len(criteria)} criteria were understood in full.")


def write_trial_json(trial: Trial, stream: TextIO) -> None:
    stream.write(as_json({"trial": trial, "criteria": understand(trial)}))
