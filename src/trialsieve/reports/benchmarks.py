"""The reports of `benchmark`, `ideal-candidates` and `reproduce-paper`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from trialsieve.evaluation.measures import CUTOFFS
from trialsieve.evaluation.reproduction import BOTH_YEARS, Check, Reproduction
from trialsieve.evaluation.saved import write_json
from trialsieve.reports.drawing import print_notes, print_table, say
from trialsieve.reports.evaluation import (
    FIGURE_COLUMNS,
    figure_rows,
    number,
    print_comparison,
    print_measures,
    print_recall,
)
from trialsieve.reports.rows import write_csv

if TYPE_CHECKING:
    from trialsieve.evaluation.benchmark import Report
    from trialsieve.evaluation.ideal import IdealReport

_FILE_WIDTH = 120
_DISAGREEMENTS_SHOWN = 20


def print_benchmark(console: Console, report: "Report") -> None:
    recipe, coverage, result = report.recipe, report.coverage, report.comparison.runs[0]
    say(console, f"{report.title}: {result.run}", "bold")
    print_notes(console, report.notes)
    print_comparison(console, report.comparison)
    print_measures(console, result)
    relevant = "none is relevant" if coverage.relevant is None else f"{coverage.relevant:.1%}"
    facts = {
        "corpus size": f"{recipe.corpus_size:,}",
        "judgments covered": f"{coverage.judged:.1%}; of the relevant, {relevant}",
        "relevance level": str(result.level),
        "median time a topic": f"{report.median_seconds:.3f} s",
        **recipe.settings,
        "versions": ", ".join(f"{name} {version}" for name, version in recipe.versions.items()),
        **{name: f"SHA-256 {value[:16]}…" for name, value in recipe.checksums.items()},
        "results": report.folder,
    }
    print_table(console, "How it was run", ("", ""), facts.items(), words=2)


def save_benchmark(report: "Report") -> None:
    folder = Path(report.folder)
    write_json(folder / "report.json", report)
    with (folder / "report.txt").open("w", encoding="utf-8") as stream:
        page = Console(file=stream, width=_FILE_WIDTH, markup=False, emoji=False, color_system=None)
        print_benchmark(page, report)


def print_ideal(console: Console, report: "IdealReport") -> None:
    rows = (
        (
            name,
            str(ranks.patients),
            *(f"{n} ({n / ranks.patients:.0%})" for n in (ranks.first, ranks.top_2, ranks.top_10)),
            str(ranks.worst or "-"),
            str(ranks.not_found),
        )
        for name, ranks in report.summaries.items()
    )
    among = f" among {report.corpus_size:,} trials" if report.corpus_size else ""
    header = ("", "Patients", "First", "Top 2", "Top 10", "Worst", "Missed")
    print_table(console, f"Rank of each patient's source trial{among}", header, rows)
    print_notes(console, report.notes)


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
