"""Pages. A report is one file that needs no network; the web app shares its templates."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from trialsieve.common.notice import SCREENING_ONLY
from trialsieve.eligibility.results import Outcome, Verdict
from trialsieve.reports.html_filters import FILTERS
from trialsieve.reports.shapes import MatchReport

STATIC = Path(__file__).parent / "static"
_TEMPLATES = Path(__file__).parent / "templates"


class _FrontRow(NamedTuple):
    """All that a batch keeps of a patient once their section is written."""

    id: str
    summary: str
    problem: str
    dates: tuple[date, date | None]
    """Of the match, and of the registry data."""
    verdicts: Counter[Verdict]
    best: str
    notices: tuple[str, ...]


def environment(*more_templates: Path) -> Environment:
    pages = Environment(
        loader=FileSystemLoader([*more_templates, _TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.globals.update(Verdict=Verdict, Outcome=Outcome, caution=SCREENING_ONLY, today=date.today)
    pages.filters.update({function.__name__: function for function in FILTERS})
    return pages


def write_page(template: str, stream: TextIO, **values: object) -> None:
    """Write a template that extends `offline.html`, piece by piece."""
    stream.writelines(_offline().get_template(template).generate(values))


def write_html(reports: Iterable[MatchReport], stream: TextIO) -> None:
    """Several patients get a front page. Only one patient's report is held at a time."""
    rest = iter(reports)
    head = list(islice(rest, 2))
    front: list[_FrontRow] = []

    def noted() -> Iterator[MatchReport]:
        for report in chain(head, rest):
            front.append(_front_row(report))
            yield report

    write_page("report.html", stream, reports=noted(), batch=len(head) != 1, front=front)


@cache
def _offline() -> Environment:
    pages = environment()
    style, script = ((STATIC / name).read_text("utf-8") for name in ("report.css", "report.js"))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    pages.globals.update(style=Markup(style), script=Markup(script), policy=policy)
    return pages


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _front_row(report: MatchReport) -> _FrontRow:
    best = next((m for m in report.matches if m.verdict is not Verdict.RULED_OUT), None)
    return _FrontRow(
        report.patient.id,
        report.patient.summary,
        "".join(f"{main.name} ({main.origin})" for main in report.problems[:1]),
        (report.patient.as_of, report.registry_date),
        Counter(match.verdict for match in report.matches),
        f"{best.id} {best.title}" if best else "",
        report.notices,
    )
