"""Relevance judgments: TREC's four columns, sampled judgments' five, or TrialGPT's three."""

import hashlib
import re
from pathlib import Path

from msgspec import Struct

from trialsieve.common.errors import InputError
from trialsieve.evaluation.rows import bad_line, number_in, one_file, read_rows
from trialsieve.evaluation.topics import topic_order

Grades = dict[str, int]
"""One topic's judged documents."""

ELIGIBLE = 2
RELEVANT = 1
MAX_GRADE = 100

_TRIALGPT_COLUMNS, _SAMPLED_COLUMNS = 3, 5
_ARTICLE_ID = re.compile(r"(?:PMC)?\d+|(?:AACR|ASCO)_\S+")


class Judgments(Struct, frozen=True):
    name: str
    grades: dict[str, Grades]
    strata: dict[str, dict[str, str]] = {}
    """For sampled judgments, the stratum of every pooled document, judged or not."""

    @property
    def documents(self) -> set[str]:
        return set().union(*self.grades.values())

    @property
    def default_level(self) -> int:
        """Only eligible trials are relevant; for articles and sampled judgments, any grade is."""
        of_articles = all(map(_ARTICLE_ID.fullmatch, self.documents))
        return RELEVANT if self.strata or of_articles else ELIGIBLE

    @property
    def fingerprint(self) -> str:
        """The same for every copy of these judgments, whatever its layout and topic IDs."""
        topics = [sorted(grades.items()) for grades in self.grades.values()]
        return hashlib.sha256(repr(topics).encode()).hexdigest()


def read_judgments(path: Path) -> Judgments:
    source = one_file(path)
    grades: dict[str, Grades] = {}
    strata: dict[str, dict[str, str]] = {}
    width = 0
    for line, cells in read_rows(source):
        width = width or len(cells)
        if len(cells) != width:
            raise bad_line(source, line, f"has {len(cells)} columns; those above it have {width}")
        if not _TRIALGPT_COLUMNS <= width <= _SAMPLED_COLUMNS:
            layout = "topic, 0, ID, grade (and a stratum before the grade, if sampled)"
            raise bad_line(source, line, f"has {len(cells)} columns; judgments have {layout}")
        topic, document = cells[0], cells[1 if width == _TRIALGPT_COLUMNS else 2]
        grade = number_in(cells[-1])
        if grade is None or not grade.is_integer() or grade > MAX_GRADE:
            raise bad_line(source, line, f"the grade, in the last column, is not 0 to {MAX_GRADE}")
        judged = grades.setdefault(topic, {})
        # A negative grade marks a document that was pooled but not judged.
        if grade >= 0 and judged.setdefault(document, int(grade)) != grade:
            raise bad_line(source, line, f"{document} already has another grade for topic {topic}")
        if width == _SAMPLED_COLUMNS:
            strata.setdefault(topic, {})[document] = cells[3]
    in_order = {topic: grades[topic] for topic in sorted(grades, key=topic_order) if grades[topic]}
    if not in_order:
        raise InputError(source.name, "holds no judgments")
    return Judgments(source.name, in_order, strata)


def relevant_in(grades: Grades, level: int) -> set[str]:
    return {document for document, grade in grades.items() if grade >= level}
