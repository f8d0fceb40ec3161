"""TrialMatchAI's result folders: one folder for each topic, loose or in an archive."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import PurePosixPath

from msgspec import Struct, field

from trialsieve.common.files import Source
from trialsieve.evaluation.runs import Answer, Ranking, scored_by_place
from trialsieve.evaluation.saved import read_json

Files = dict[str, Source]
"""One folder's files, by name."""

_RANKING = "ranked_trials.json"
_CANDIDATES = "nct_ids.txt"
_CANDIDATES_AT_DEPTH = re.compile(r"nct_ids_(\d{1,9})\.txt")
_CANDIDATE_SCORES = "first_level_scores.json"
_SHORTLIST = "top_trials.txt"


class _RankedTrial(Struct):
    id: str = field(name="TrialID")
    score: float | None = field(name="Score", default=None)


class _RankedTrials(Struct):
    trials: list[_RankedTrial] = field(name="RankedTrials")


def by_folder(sources: Iterable[Source]) -> dict[PurePosixPath, Files]:
    folders: dict[PurePosixPath, Files] = defaultdict(dict)
    for source in sources:
        folders[source.path.parent][source.path.name] = source
    return dict(folders)


def is_topic_folder(files: Files) -> bool:
    return not files.keys().isdisjoint((_RANKING, _CANDIDATES, _CANDIDATE_SCORES, _SHORTLIST))


def read_answer(files: Files) -> Answer:
    return Answer(
        ranking=_ranking(files[_RANKING]) if _RANKING in files else {},
        candidates=_candidates(files),
        shortlist=_ids(files[_SHORTLIST]) if _SHORTLIST in files else None,
    )


def candidates_at(files: Files, depth: int) -> list[str] | None:
    """The list that was saved for just this depth, if there is one."""
    source = files.get(f"nct_ids_{depth}.txt")
    return _ids(source)[:depth] if source else None


def _ranking(source: Source) -> Ranking:
    saved: list[_RankedTrial] | _RankedTrials = read_json(
        source, list[_RankedTrial] | _RankedTrials
    )
    trials = saved if isinstance(saved, list) else saved.trials
    scores: Ranking = {}
    for trial in trials:
        if trial.score is not None:
            scores.setdefault(trial.id, trial.score)
    by_place = scored_by_place([trial.id for trial in trials])
    # The file's order is the ranking; its scores only say which trials tie.
    in_step = all(first >= second for first, second in pairwise(scores.values()))
    return scores if in_step and len(scores) == len(by_place) else by_place


def _candidates(files: Files) -> dict[str, float | None] | None:
    scores: Ranking = {}
    depths = [int(found[1]) for name in files if (found := _CANDIDATES_AT_DEPTH.fullmatch(name))]
    if _CANDIDATE_SCORES in files:
        scores = read_json(files[_CANDIDATE_SCORES], Ranking)
    if _CANDIDATES in files:
        ids = _ids(files[_CANDIDATES])
    elif _CANDIDATE_SCORES in files:
        ids = sorted(scores, key=scores.__getitem__, reverse=True)
    elif depths:
        ids = candidates_at(files, max(depths)) or []
    else:
        return None
    return {trial: scores.get(trial) for trial in ids}


def _ids(source: Source) -> list[str]:
    return list(dict.fromkeys(source.read_text().split()))
