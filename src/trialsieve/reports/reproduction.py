"""The report of `reproduce-paper`."""

from collections.abc import Iterable
from pathlib import Path

from rich.console import Console

from trialsieve.evaluation.measures import CUTOFFS
from trialsieve.evaluation.reproduction import BOTH_YEARS, Check, Reproduction
from trialsieve.evaluation.saved import write_json
from trialsieve.reports.drawing import print_notes, print_table
from trialsieve.reports.evaluation import FIGURE_COLUMNS, figure_rows, number, print_recall
from trialsieve.reports.rows import write_csv

_DISAGREEMENTS_SHOWN = 20


def print_reproduction(console: Console, result: Reproduction) -> None:
    _print_checks(console, "Against the published table (paper convention)", result.published)
    if shown := result.saved_disagreements[:_DISAGREEMENTS_SHOWN]:
        _print_checks(console, "Saved values that disagree (paper convention)", shown)
    print_recall(console, result.paper[BOTH_YEARS])
    rows = (
        (measure, convention, *(number(year.mean[measure]) for year in years.values()))
        for convention, years in result.other_conventions.items()
        for measure in (f"{name}@{k}" for name in ("nDCG", "P") for k in CUTOFFS)
    )
    title = "Means under other conventions, not comparable with the paper's"
    print_table(console, title, ("Measure", "Convention", *result.paper), rows, words=2)
    wrong = sum(not check.agrees for check in result.published)
    verdict = (
        f"{'AGREES' if result.agrees else 'DISAGREES'}: {wrong} of {len(result.published)} "
        f"published figures and {len(result.saved_disagreements)} of {result.saved_values} "
        "saved values differ from those recomputed."
    )
    print_notes(console, [*result.notes, verdict])


def save_reproduction(result: Reproduction, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / "reproduction-report.json", result)
    evaluations = [*result.paper.values()]
    evaluations += [year for years in result.other_conventions.values() for year in years.values()]
    tables = {
        "ranking-metrics.csv": (evaluations, ("nDCG@", "P@")),
        "recall.csv": (list(result.paper.values()), ("Recall",)),
    }
    for name, (parts, kinds) in tables.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as stream:
            rows = (row for part in parts for row in figure_rows(part, kinds))
            write_csv(FIGURE_COLUMNS, rows, stream)


def _print_checks(console: Console, title: str, checks: Iterable[Check]) -> None:
    rows = []
    for check in checks:
        values = (check.expected, check.recomputed)
        shown = [f"{v:,.0f}" if check.statistic == "count" else number(v) for v in values]
        outcome = "agrees" if check.agrees else "MISSING" if check.expected is None else "DIFFERS"
        rows.append((check.track, check.measure, check.statistic, *shown, outcome))
    print_table(console, title, ("Year", "Measure", "", "Stated", "Recomputed", ""), rows, words=3)
