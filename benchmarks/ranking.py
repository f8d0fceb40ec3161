"""Ranking quality on the judged pools, cross-validated by topic, with each stage off in turn.

Run `python -m training ranker` first. The runs are saved in the cache, under `cross-validated`.
"""

import shutil
import sys
from collections.abc import Sequence
from functools import partial

from benchmarks.data import CACHE
from benchmarks.peer import Peer
from training.judged import POOLS, Topic, judged_store, judgments_file, load_topics, pool_of
from training.ranker import Models, fold_models
from trialsieve.evaluation.comparison import compare, significance_mark
from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.corpus import TrialCorpus
from trialsieve.evaluation.judgments import read_judgments
from trialsieve.evaluation.results_folder import Recipe, answer_topics, digest
from trialsieve.evaluation.runs import Answer, Run
from trialsieve.evaluation.scoring import evaluate
from trialsieve.evaluation.systems import matcher
from trialsieve.index.analysis import analysis_version
from trialsieve.matching.api import Index
from trialsieve.matching.settings import Settings, Stage

MEASURES = ("nDCG@10", "P@10", "Recall(rel=2)@1000")
ABLATIONS = {
    **{f"no {stage}": {stage} for stage in Stage},
    "no judgments used": {Stage.PROBLEMS, Stage.RANKER},
}


def bm25s_run(corpus: TrialCorpus, topics: Sequence[Topic]) -> Run:
    store = corpus.index.store
    peer = Peer([store.trial(number) for number in store.numbers_among(corpus.ids).tolist()])
    return Run("bm25s", {t.patient.id: Answer(peer.search(t.patient.text)) for t in topics})


def searches(corpus: TrialCorpus, topics: Sequence[Topic], models: Sequence[Models], off: set):
    systems = [matcher(corpus, Settings(frozenset(off), **fold._asdict())) for fold in models]
    return {t.patient.id: partial(systems[t.fold].search, t.patient) for t in topics}


def report(track: str, ablations: dict[str, set]) -> None:
    topics = [topic for topic in load_topics() if topic.track == track]
    corpus, models = TrialCorpus(Index(judged_store("whole")), {}, pool_of(track)), fold_models()
    recipe = Recipe(
        track=track,
        corpus_size=len(corpus.ids),
        whole_corpus=False,
        settings={"models": digest(repr(models))},
        versions={"analysis": analysis_version()},
        checksums={},
    )
    folder = CACHE / "cross-validated" / track
    shutil.rmtree(folder, ignore_errors=True)
    full = answer_topics(folder, recipe, searches(corpus, topics, models, set()), print)
    runs = [bm25s_run(corpus, topics)]
    for name, off in ablations.items():
        answers = {topic: find() for topic, find in searches(corpus, topics, models, off).items()}
        runs.append(Run(name, answers))

    judgments = read_judgments(judgments_file(track))
    full = Run("trialsieve", full.answers)
    tests = compare(full, runs, judgments, Convention.CONDENSED, measures=MEASURES)
    marks = {(d.run, d.measure): significance_mark(d.p_holm) for d in tests.differences}
    print(f"\n{track}: condensed {', '.join(MEASURES)}; official nDCG@10")
    for run, scored in zip([full, *runs], [tests.baseline, *tests.runs], strict=True):
        cells = [f"{scored.mean[m]:.3f}{marks.get((run.name, m), '')}" for m in MEASURES]
        official = evaluate(run, judgments, Convention.OFFICIAL).mean["nDCG@10"]
        print(f"| {run.name} | {' | '.join(cells)} | {official:.3f} |", flush=True)


if __name__ == "__main__":
    for pool in POOLS:
        report(pool, {} if "--no-ablation" in sys.argv else ABLATIONS)
