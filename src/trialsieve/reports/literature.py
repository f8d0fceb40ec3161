"""A patient's articles, for the terminal and for other programs."""

from msgspec import Struct
from rich.console import Console
from rich.table import Table
from rich.text import Text

from trialsieve.literature.library import Hit, Results
from trialsieve.matching.results import Origin
from trialsieve.reports.criteria import printable

NOTHING_FOUND = "No article in the index matches this record."


class SearchedProblem(Struct, frozen=True):
    name: str
    weight: float
    origin: Origin


class ArticleReport(Struct, frozen=True):
    patient: str
    question: str | None
    problems: list[SearchedProblem]
    articles: list[Hit]


def article_report(results: Results) -> ArticleReport:
    problems = [SearchedProblem(p.name, p.weight, p.origin) for p in results.problems]
    return ArticleReport(
        results.patient.id, results.question or None, problems, list(results.hits())
    )


def print_articles(console: Console, report: ArticleReport) -> None:
    asked = f": {report.question}" if report.question else ""
    console.print(printable(f"Articles for patient {report.patient}{asked}"), style="bold")
    if report.problems:
        names = (
            f"{p.name} ({'inferred, ' if p.origin is Origin.INFERRED else ''}{p.weight:.0%})"
            for p in report.problems
        )
        console.print(printable(f"Problems: {'; '.join(names)}"))
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", width=4)
    table.add_column(overflow="fold")
    for hit in report.articles:
        facts = (hit.id, hit.journal, hit.year, f"score {hit.score:.2f}")
        details = Text(printable(hit.title or "(no title)"), "bold")
        details.append(printable(f"\n{' · '.join(filter(None, facts))}"), "not bold dim")
        if hit.passage_field != "title":
            details.append(printable(f"\n“{hit.passage}” ({hit.passage_field})"), "not bold")
        table.add_row(str(hit.rank), details.append(f"\n{hit.url}".rstrip() + "\n", "not bold"))
    console.print("", table if report.articles else f"{NOTHING_FOUND}\n", sep="\n")
