"""What a benchmark records of each topic's shortlist and of the second reader's work."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from msgspec import Struct

from trialsieve.evaluation.results_folder import read_results_folder
from trialsieve.evaluation.saved import write_json
from trialsieve.evaluation.topics import topic_order
from trialsieve.matching.reader.report import EXPLANATIONS, Usage
from trialsieve.matching.shortlist import Decision

DEPTH_FILE = "shortlist_depth.json"


class Depths(Struct, frozen=True, kw_only=True):
    format: int = 1
    mean_depth: float
    mean_fixed_depth: float
    topics: dict[str, Decision]


def save_depths(folder: Path) -> None:
    answers = read_results_folder(folder).answers
    topics = {t: made for t in sorted(answers, key=topic_order) if (made := answers[t].decision)}
    if topics:
        depths = Depths(
            mean_depth=fmean(made.depth for made in topics.values()),
            mean_fixed_depth=fmean(made.fixed_depth for made in topics.values()),
            topics=topics,
        )
        write_json(folder / DEPTH_FILE, depths)


def reader_notes(folder: Path) -> Iterator[str]:
    """Cost and failures over all topics, so that a broken reader is not taken for a weak one."""
    reports = [a.reader for a in read_results_folder(folder).answers.values() if a.reader]
    if reports:
        yield f"The second reader used {sum((report.usage for report in reports), Usage())}."
    faults = Counter(failure.fault for report in reports for failure in report.failures)
    for fault, count in faults.most_common():
        yield f"It failed {count:,} times, leaving the rule outcomes: {EXPLANATIONS[fault]}."
