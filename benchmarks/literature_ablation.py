"""The techniques of `literature search` on real judgments, with trials indexed as articles."""

import msgspec
from rich.console import Console

from benchmarks.data import CACHE, DATA, registry
from trialsieve.common.errors import stop
from trialsieve.evaluation.articles import ArticleCorpus
from trialsieve.evaluation.benchmark import Benchmark
from trialsieve.evaluation.comparison import compare, significance_mark
from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.corpus import trials_in_pool
from trialsieve.evaluation.judgments import RELEVANT
from trialsieve.evaluation.runs import Run
from trialsieve.evaluation.tracks import find_track
from trialsieve.literature.techniques import DEFAULTS
from trialsieve.reports.drawing import print_table
from trialsieve.trials.model import Trial
from trialsieve.trials.reading import find_records

FOLDER = CACHE / "literature"
SETS = (
    ("sigir", "sigir2016/topics-2014_2015-description.topics", "pools/sigir.qrels", "nDCG@10"),
    ("sigir", "sigir2016/topics-2014_2015-summary.topics", "pools/sigir.qrels", "nDCG@10"),
    ("pm-2018", "pm/topics2018.xml", "pm/qrels-sampleval-trials-2018.txt", "infNDCG"),
)
JOBS = [
    (Benchmark(find_track(track), DATA / "trec" / topics, DATA / "trec" / qrels), measure)
    for track, topics, qrels, measure in SETS
]


def as_article(trial: Trial) -> dict[str, object]:
    return {
        "doc_id": trial.id,
        "title": trial.title or trial.official_title,
        "keywords": trial.conditions + trial.keywords,
        "abstract": trial.summary,
        "body": f"{trial.description}\n{trial.criteria}",
    }


def pool_of(job: Benchmark) -> ArticleCorpus:
    file = FOLDER / f"{job.track.name}.jsonl"
    if not file.exists():
        records = find_records([registry("full"), registry("partial")])
        trials = trials_in_pool(records, frozenset(job.judgments.documents), stop)
        FOLDER.mkdir(parents=True, exist_ok=True)
        file.write_bytes(msgspec.json.Encoder().encode_lines(map(as_article, trials)))
    return ArticleCorpus.index([file], FOLDER, on_error=stop, workers=1)


def main() -> None:
    for job, first in JOBS:
        corpus = pool_of(job)
        baseline, *runs = (
            Run(system.name, {topic: system.search(p) for topic, p in job.patients.items()})
            for system in corpus.systems(DEFAULTS, ablate=True)
            if "question" not in system.name  # These topics ask none.
        )
        measures = [first, *(["infAP"] if job.judgments.strata else []), "R-precision", "P@10"]
        result = compare(baseline, runs, job.judgments, Convention.CONDENSED, RELEVANT, measures)
        rows = {run.name: [run.name] for run in (baseline, *runs)}
        rows[baseline.name] += [f"{result.baseline.mean[name]:.3f}  " for name in measures]
        for one in result.differences:
            rows[one.run].append(f"{one.mean:.3f}{significance_mark(one.p):2}")
        title = f"{job.topics_file.name}: {len(job.patients)} topics, {len(corpus.ids):,} trials"
        print_table(Console(markup=False), title, ["Run", *measures], rows.values())


if __name__ == "__main__":
    main()
