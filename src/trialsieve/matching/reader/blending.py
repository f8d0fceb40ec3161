"""The model's verdicts and scores, worked into the ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from trialsieve.eligibility.results import Verdict
from trialsieve.matching.ordering import NO_PROBLEM, ruled_out_last
from trialsieve.matching.reader.judging import Reading
from trialsieve.matching.results import Match


def blend(matches: Sequence[Match], readings: Mapping[str, Reading], weight: float) -> list[Match]:
    """`readings` has the shortlist. No score of the model's sinks a trial below those unread."""
    floor = max((match.score for match in matches if match.id not in readings), default=0.0)
    read = [
        _with_reading(match, readings[match.id], floor, weight) if match.id in readings else match
        for match in matches
    ]
    groups = {None: NO_PROBLEM} | {m.problem: at for at, m in enumerate(read) if m.problem}
    scores = ruled_out_last(
        np.array([match.score for match in read]),
        np.array([groups[match.problem] for match in read], int),
        np.array([match.verdict is Verdict.RULED_OUT for match in read], bool),
    )
    rescored = (replace(m, score=score) for m, score in zip(read, scores.tolist(), strict=True))
    return sorted(rescored, key=lambda match: (-match.score, match.verdict is Verdict.RULED_OUT))


def _with_reading(match: Match, reading: Reading, floor: float, weight: float) -> Match:
    details = msgspec.structs.replace(match.details, assessment=reading.assessment)
    score = match.score
    if reading.score is not None:
        score = (1 - weight) * score + weight * (floor + (1 - floor) * reading.score)
    return replace(match, score=score, verdict=details.assessment.verdict, fetch=lambda: details)
