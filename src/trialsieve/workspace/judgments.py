"""Decisions as relevance judgments, in the form that `train` reads."""

from datetime import date
from string import punctuation
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from trialsieve.common.errors import TrialsieveError
from trialsieve.patients.model import blank
from trialsieve.workspace.model import Case, Mark
from trialsieve.workspace.review import standings
from trialsieve.workspace.store import Workspace

# A trial that was rejected for another reason, such as distance, says nothing about the ranking.
_GRADES = {
    Mark.CANDIDATE: 2,
    Mark.REFERRED: 2,
    Mark.REJECTED_ON_CRITERION: 1,
    Mark.REJECTED_NOT_RELEVANT: 0,
}
# Columns are split at spaces, so those within an ID are escaped as in a URL.
_AS_THEY_ARE = punctuation.replace("%", "")


class _Topic(msgspec.Struct):
    id: str
    note: str
    as_of: date


class Export(NamedTuple):
    files: dict[str, bytes]
    judgments: int
    patients: int
    outdated: int
    """How many of the judgments were made before the record last changed."""


def export_judgments(workspace: Workspace) -> Export:
    lines, topics, outdated = [], [], 0
    for listed in reversed(workspace.listed()):
        graded = [
            (decision, _GRADES[decision.mark])
            for standing in standings(workspace.history(listed.key)).values()
            if (decision := standing.mark) and decision.mark in _GRADES
        ]
        if not graded:
            continue
        case = workspace.case(listed.key)
        version = case.version
        # The day of the last decision: ages and time windows are as the user saw them.
        as_of = case.as_of or max(decision.made for decision, _ in graded).date()
        topics.append(_Topic(case.key, _as_corrected(case), as_of))
        for decision, grade in graded:
            lines.append(f"{case.key} 0 {quote(decision.trial_id, _AS_THEY_ARE)} {grade}\n")
            outdated += decision.record_version != version
    if not lines:
        raise TrialsieveError("no saved patient has a trial marked yet: there is nothing to export")
    files = {
        "judgments.qrels": "".join(lines).encode(),
        "patients.jsonl": msgspec.json.Encoder().encode_lines(topics),
    }
    return Export(files, len(lines), len(topics), outdated)


def _as_corrected(case: Case) -> str:
    return blank(case.patient().text, sorted((s.start, s.end) for s in case.strikes))
