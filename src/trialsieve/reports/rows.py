"""Matches for other programs: CSV, JSON and TREC runs."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TextIO
from urllib.parse import quote

import msgspec
from msgspec import Struct

from trialsieve.eligibility.results import Outcome
from trialsieve.evaluation.runs import Answer, trec_lines
from trialsieve.reports.shapes import MatchReport

COLUMNS = (
    "patient", "rank", "trial", "title", "score", "verdict", "cohort", "why", "reason", "status",
    "phase", "site", "contact", "passed", "unknown", "failed", "url", "note",
)  # fmt: skip

Cell = str | int | float


def match_rows(report: MatchReport) -> Iterator[tuple[Cell, ...]]:
    """A patient with no match still gets a row, which says why."""
    note = " ".join((*report.notices, report.caution))
    if not report.matches:
        yield (report.patient.id, *[""] * (len(COLUMNS) - 2), note)
    for match in report.matches:
        outcomes = Counter(criterion.outcome for criterion in match.criteria)
        yield (
            *(report.patient.id, match.rank, match.id, match.title, match.score, match.verdict),
            *(match.cohort, match.why, match.reason, match.status, match.phase),
            *((match.site.label, match.site.contact_line) if match.site else ("", "")),
            *(outcomes[key] for key in (Outcome.PASS, Outcome.UNKNOWN, Outcome.FAIL)),
            *(match.url or "", note),
        )


def write_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]], stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def write_json(reports: Iterable[Struct], stream: TextIO) -> None:
    """An array, even for one patient, written as the results come."""
    opening = "[\n"
    for report in reports:
        stream.write(opening + msgspec.json.format(msgspec.json.encode(report)).decode())
        opening = ",\n"
    stream.write("[]\n" if opening == "[\n" else "\n]\n")


def trec_rows(topic: str, ranking: Mapping[str, float]) -> Iterator[str]:
    """A run's columns are split at spaces, so those within an ID are escaped as in a URL."""
    answer = Answer({_one_word(name): score for name, score in ranking.items()})
    return trec_lines({_one_word(topic): answer}, "trialsieve")


def _one_word(name: str) -> str:
    return re.sub(r"[\s%]", lambda found: quote(found[0]), name)
