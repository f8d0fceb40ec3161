"""A trial, with how each of its criteria was understood."""

from itertools import groupby
from typing import TextIO

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from trialsieve.eligibility.understanding import understand
from trialsieve.reports.criteria import printable, section_title, write_json
from trialsieve.trials.model import Trial


def print_trial(console: Console, trial: Trial) -> None:
    console.print(printable(f"{trial.id} {trial.title}".strip()), style="bold")
    facts = {
        "Status": trial.status.label,
        "Phase": ", ".join(trial.phases),
        "Conditions": "; ".join(trial.conditions),
        "Interventions": "; ".join(intervention.name for intervention in trial.interventions),
        "Sites": len(trial.sites),
        "Record": trial.url,
    }
    for name, value in facts.items():
        if value:
            console.print(printable(f"{name}: {value}"))
    criteria = understand(trial)
    for (side, cohorts), section in groupby(criteria, lambda c: (c.side, c.cohorts)):
        console.print(f"\n{section_title(side, cohorts)}", style="bold")
        for criterion in section:
            console.print(Padding(Text(printable(criterion.text)), (0, 0, 0, 2), expand=False))
            reading = Text(printable("\n".join(criterion.reading)), "cyan")
            reading.highlight_regex(r"\[not understood: .*\]", "yellow")
            console.print(Padding(reading, (0, 0, 0, 6), expand=False))
    whole = sum(criterion.fully_read for criterion in criteria)
    console.print(f"\n{whole} of {len(criteria)} criteria were understood in full.")


def write_trial_json(trial: Trial, stream: TextIO) -> None:
    write_json({"trial": trial, "criteria": understand(trial)}, stream)
