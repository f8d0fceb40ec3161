"""A patient's articles, for the terminal and for other programs."""

from msgspec import Struct
from rich.console import Console
from rich.text import Text

from trialsieve.literature.library import Hit, Results
from trialsieve.matching.results import Origin
from trialsieve.reports.drawing import dotted, line, print_list, say, stacked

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
    say(console, f"Articles for patient {report.patient}{asked}", "bold")
    if report.problems:
        names = (
            f"{p.name} ({'inferred, ' if p.origin is Origin.INFERRED else ''}{p.weight:.0%})"
            for p in report.problems
        )
        say(console, f"Problems: {'; '.join(names)}")
    print_list(console, "Articles", [(f"{hit.rank:4}", _details(hit)) for hit in report.articles])
    if not report.articles:
        say(console, f"\n{NOTHING_FOUND}\n")


def _details(hit: Hit) -> Text:
    details = stacked(
        line(hit.title or "(no title)", "bold"),
        line(dotted(hit.id, hit.journal, hit.year, f"score {hit.score:.2f}"), "dim"),
        line("" if hit.passage_field == "title" else f"“{hit.passage}” ({hit.passage_field})"),
        line(hit.url),
    )
    return details.append("\n")
