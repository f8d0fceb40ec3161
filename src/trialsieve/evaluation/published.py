"""Where a run stands among those that were submitted to TREC 2021."""

from collections.abc import Iterator, Sequence

from trialsieve.evaluation.judgments import Judgments
from trialsieve.evaluation.runs import Run
from trialsieve.evaluation.scoring import evaluate

_JUDGMENTS_OF_2021 = "7ec721021df6bb00227b679272813415077927ec6203e89cabc819af935a7d66"
_LANDMARKS = {"the best run": 0.715, "the best automatic run": 0.712, "the median run": 0.342}
"""Official nDCG@10, on the whole corpus."""


def standing(runs: Sequence[Run], judgments: Judgments) -> Iterator[str]:
    """Says nothing unless the judgments are the whole of 2021's."""
    if judgments.fingerprint != _JUDGMENTS_OF_2021:
        return
    for run in runs:
        if run.whole_corpus is False:
            yield f"{run.name} searched part of the corpus, so it has no place among TREC's runs."
            continue
        score = evaluate(run, judgments).mean["nDCG@10"] or 0.0
        places = ", ".join(
            f"{_side(round(score, 3), value)} {name} ({value})"
            for name, value in _LANDMARKS.items()
        )
        caveat = "" if run.whole_corpus else _caveat(run, judgments.documents)
        yield f"{run.name} has official nDCG@10 {score:.4f}: in TREC 2021, {places}.{caveat}"


def _caveat(run: Run, pool: set[str]) -> str:
    within_pool = all(pool.issuperset(answer.ranking) for answer in run.answers.values())
    doubt = ", which is unlikely: it returned only trials of the judged pool" if within_pool else ""
    return f" That holds only if it searched the whole corpus{doubt}."


def _side(score: float, landmark: float) -> str:
    return "above" if score > landmark else "below" if score < landmark else "level with"
