"""Pages. A report is one file that needs no network; the web app shares its templates."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cache
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from trialsieve.common.notice import SCREENING_ONLY
from trialsieve.eligibility.results import CriterionResult, Outcome, Side, Verdict
from trialsieve.patients.facts import ENTERED_BY_USER, Evidence
from trialsieve.reports.criteria import section_title
from trialsieve.reports.shapes import FactSummary, MatchReport, TrialMatch

STATIC = Path(__file__).parent / "static"
_TEMPLATES = Path(__file__).parent / "templates"
_AGE_OR_SEX = re.compile(r"(?i)\b(?:aged?|years|sex|gender|male|female|adults?)\b")
_PHONE = re.compile(r"\+?\d[\d ().-]{5,24}\d")
_EMAIL = re.compile(r"[\w.+'-]{1,64}@[\w.-]{1,255}")


class _FrontRow(NamedTuple):
    """All that a batch keeps of a patient once their section is written."""

    id: str
    summary: str
    problem: str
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
    filters = (counted, _sections, _tally, _met, _missing, _usual_date, _spans, _tel, _mailto)
    pages.filters.update({function.__name__.lstrip("_"): function for function in filters})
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


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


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
        report.problems[0].name if report.problems else "",
        Counter(match.verdict for match in report.matches),
        f"{best.id} {best.title}" if best else "",
        report.notices,
    )


def _sections(criteria: Sequence[CriterionResult]) -> list[tuple[str, list[CriterionResult]]]:
    groups = groupby(criteria, lambda criterion: (criterion.side, criterion.cohorts))
    return [(section_title(*key), list(group)) for key, group in groups]


def _tally(criteria: Sequence[CriterionResult]) -> list[tuple[Outcome, int]]:
    counts = Counter(criterion.outcome for criterion in criteria)
    return [(outcome, counts[outcome]) for outcome in Outcome if counts[outcome]]


def _met(match: TrialMatch) -> list[str]:
    """The inclusions that the record bears out. Age and sex say least, so they come last."""
    texts = (
        " ".join(criterion.text.split())
        for criterion in match.criteria
        if (criterion.side, criterion.outcome) == (Side.INCLUSION, Outcome.PASS)
    )
    return sorted(texts, key=lambda text: bool(_AGE_OR_SEX.search(text[:60])))


def _usual_date(facts: Sequence[FactSummary]) -> str:
    """The date of the document, which is said once and not after each fact."""
    noted = Counter(fact.when for fact in facts if fact.when.startswith("noted"))
    undated = any(not fact.when and fact.evidence.source != ENTERED_BY_USER for fact in facts)
    return noted.most_common(1)[0][0] if noted and not undated else ""


def _missing(match: TrialMatch) -> list[str]:
    unknown = (criterion for criterion in match.criteria if criterion.outcome is Outcome.UNKNOWN)
    return list(dict.fromkeys(fact for criterion in unknown for fact in criterion.missing))


def _spans(quotes: Iterable[Evidence]) -> str:
    return " ".join(f"{quote.start}-{quote.end}" for quote in quotes)


def _tel(phone: str) -> str:
    """A link for the number without its extension; empty if there is no plain number."""
    found = _PHONE.match(phone.lstrip("("))
    return "tel:" + re.sub(r"[^\d+]", "", found[0]) if found else ""


def _mailto(address: str) -> str:
    return f"mailto:{address}" if _EMAIL.fullmatch(address) else ""
