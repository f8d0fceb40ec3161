"""Any result for other programs: as CSV, as a JSON array, or as a TREC run."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TextIO
from urllib.parse import quote

from trialsieve.evaluation.runs import Answer, trec_lines
from trialsieve.evaluation.saved import as_json

Cell = str | float | None
Row = Sequence[Cell]


def write_csv(header: Sequence[str], rows: Iterable[Row], stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def write_json(reports: Iterable[object], stream: TextIO) -> None:
    """An array, even for one patient, written as the results come."""
    opening = "[\n"
    for report in reports:
        stream.write(opening + as_json(report).rstrip())
        opening = ",\n"
    stream.write("[]\n" if opening == "[\n" else "\n]\n")


def trec_rows(topic: str, ranking: Mapping[str, float]) -> Iterator[str]:
    """A run's columns are split at spaces, so those within an ID are escaped as in a URL."""
    answer = Answer({_one_word(name): score for name, score in ranking.items()})
    return trec_lines({_one_word(topic): answer}, "trialsieve")


def _one_word(name: str) -> str:
    return re.sub(r"[\s%]", lambda found: quote(found[0]), name)
