"""`benchmark`: a test collection, from download to report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.console import ErrorTally, progress, tell
from trialsieve.cli.experiments import (
    WORKDIR,
    CorpusFiles,
    Mirror,
    NoDownload,
    ReadyIndex,
    StagesOff,
    Workdir,
    article_corpus,
    settings_with,
    trial_corpus,
)
from trialsieve.cli.formats import AsJson, write_result
from trialsieve.cli.literature import TechniquesOn
from trialsieve.cli.options import CaseField, TopicField, Workers
from trialsieve.cli.reader import DEFAULT_POLICY, with_policy, with_reader
from trialsieve.common.errors import TrialsieveError, require_extra
from trialsieve.evaluation.conventions import Convention
from trialsieve.literature.techniques import switched
from trialsieve.matching.shortlist import Policy

if TYPE_CHECKING:
    from trialsieve.evaluation.articles import ArticleCorpus
    from trialsieve.evaluation.corpus import TrialCorpus
    from trialsieve.matching.reader.api import SecondReader

app = typer.Typer()


@app.command()
@with_policy
@with_reader
def benchmark(
    track_name: Annotated[
        str,
        typer.Argument(
            metavar="TRACK",
            help="2021, 2022, 2023, sigir-2016, pm-2017 or pm-2018; cds-2014, cds-2015 or "
            "cds-2016, on articles; or criteria, with TrialGPT's physician labels as --qrels.",
        ),
    ],
    workdir: Workdir = WORKDIR,
    topics: Annotated[Path | None, typer.Option(metavar="FILE", help="Local topics.")] = None,
    qrels: Annotated[Path | None, typer.Option(metavar="FILE", help="Local judgments.")] = None,
    corpus: CorpusFiles = None,
    index: ReadyIndex = None,
    pool: Annotated[bool, typer.Option("--pool", help="Search only what is judged.")] = False,
    field: TopicField = CaseField.DESCRIPTION,
    on: TechniquesOn = None,
    off: StagesOff = None,
    ablate: Annotated[
        bool, typer.Option("--ablate", help="Also run with each stage off in turn.")
    ] = False,
    candidates: Annotated[
        int, typer.Option(min=1000, metavar="N", help="Trials to screen and rank for a topic.")
    ] = 1000,
    convention: Annotated[
        Convention | None,
        typer.Option(help="Default: official on the whole corpus, else condensed."),
    ] = None,
    no_download: NoDownload = False,
    mirror: Mirror = None,
    workers: Workers = None,
    json: AsJson = False,
    reader: "SecondReader | None" = None,
    policy: Policy = DEFAULT_POLICY,
) -> None:
    """Run a TREC or SIGIR track, beside BM25.

    It goes from the download to the report. Run it again to resume.
    """
    if track_name == "criteria":
        _physician_labels(qrels, reader, json)
        return
    require_extra("eval", "ir_measures", "scipy")
    from trialsieve.evaluation.benchmark import Benchmark
    from trialsieve.evaluation.downloads import Downloader
    from trialsieve.evaluation.shortlists import reader_notes, save_depths
    from trialsieve.evaluation.systems import ablations, bm25, matcher
    from trialsieve.evaluation.tracks import find_track
    from trialsieve.reports.benchmarks import print_benchmark, save_benchmark

    track = find_track(track_name)
    if reader if track.articles else on:
        raise TrialsieveError("--on is only for the cds tracks, and --llm only for the others")
    settings = settings_with(None if track.articles else off, candidates)
    techniques = switched(on or (), (off or ()) if track.articles else ())
    fetch = Downloader(workdir / "downloads", not no_download, mirror, tell).fetch
    job = Benchmark(track, topics or fetch(track.topics), qrels or fetch(track.judgments), field)
    topic_count = len(job.patients)  # Bad topics should stop it before gigabytes are fetched.
    sources = corpus or ([] if index else list(map(fetch, track.corpus.files)))
    judged = frozenset(job.judgments.documents) if pool else None
    errors = ErrorTally()
    searched: ArticleCorpus | TrialCorpus
    if track.articles:
        searched = article_corpus(sources, index, judged, workdir, errors, workers)
        baseline, *systems = searched.systems(techniques, ablate)
    else:
        searched = trial_corpus(sources, index, judged, workdir, errors, workers)
        variants = [settings, *(ablations(settings) if ablate else ())]
        systems = [matcher(searched, settings, policy, reader)] if reader else []
        systems += [matcher(searched, one, policy) for one in variants]
        baseline = bm25(searched)
    name = f"{track.name}-{field}" if track.articles else track.name
    folder = workdir / (f"{name}-pool" if pool else name)
    with progress("Topics", topic_count * (len(systems) + 1)) as advance:
        report = job.run(
            searched, baseline, systems, folder, convention=convention, tell=tell, advance=advance
        )
    for system in systems:
        save_depths(folder / system.name)
    report.notes.extend(reader_notes(Path(report.folder)))
    save_benchmark(report)
    write_result(report, print_benchmark, json)
    errors.exit_if_any()


def _physician_labels(file: Path | None, reader: "SecondReader | None", json: bool) -> None:
    from trialsieve.evaluation.criterion_labels import read_labels, score_labels
    from trialsieve.reports.benchmarks import print_label_report

    if file is None:
        raise TrialsieveError("name the JSON file of the physicians' labels with --qrels FILE")
    report = score_labels(read_labels(file), reader)
    write_result(report, print_label_report, json)
