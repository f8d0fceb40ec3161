"""The reports of `benchmark` and `ideal-candidates`."""

from pathlib import Path

from rich.console import Console

from trialsieve.evaluation.benchmark import Report
from trialsieve.evaluation.criterion_labels import LabelReport
from trialsieve.evaluation.ideal import IdealReport
from trialsieve.evaluation.saved import write_json
from trialsieve.matching.reader.report import EXPLANATIONS
from trialsieve.reports.drawing import print_notes, print_table, say
from trialsieve.reports.evaluation import (
    print_comparison,
    print_measures,
)

_FILE_WIDTH = 120


def print_benchmark(console: Console, report: Report) -> None:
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


def save_benchmark(report: Report) -> None:
    folder = Path(report.folder)
    write_json(folder / "report.json", report)
    with (folder / "report.txt").open("w", encoding="utf-8") as stream:
        page = Console(file=stream, width=_FILE_WIDTH, markup=False, emoji=False, color_system=None)
        print_benchmark(page, report)


def print_ideal(console: Console, report: IdealReport) -> None:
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


def print_label_report(console: Console, report: LabelReport) -> None:
    rows = (
        (
            name,
            f"{found.agreed}/{found.labels} ({found.agreed / found.labels:.1%})",
            f"{found.fails_found}/{found.fails}",
            str(found.false_fails),
        )
        for name, found in report.systems.items()
    )
    header = ("Judged by", "Agreement", "Fails found", "False fails")
    print_table(console, "Against the physicians' labels", header, rows)
    notes = [f"The second reader used {report.usage}."] if report.usage else []
    notes += (f"It failed on {n} labels: {EXPLANATIONS[f]}." for f, n in report.failures.items())
    print_notes(console, notes)
