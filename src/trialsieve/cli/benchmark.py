"""`benchmark`, `ideal-candidates` and `reproduce-paper`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.console import ErrorTally, console, progress, tell
from trialsieve.cli.literature import TechniquesOn
from trialsieve.cli.options import AsOf, Workers
from trialsieve.cli.patient import CaseField, TopicField
from trialsieve.cli.reader import DEFAULT_POLICY, with_policy, with_reader
from trialsieve.common.errors import TrialsieveError, require_extra
from trialsieve.evaluation.conventions import Convention
from trialsieve.literature.techniques import switched
from trialsieve.matching.shortlist import Policy

if TYPE_CHECKING:
    from trialsieve.evaluation.articles import ArticleCorpus
    from trialsieve.evaluation.corpus import TrialCorpus
    from trialsieve.matching.reader.api import SecondReader
    from trialsieve.matching.settings import Settings

app = typer.Typer()

_WORKDIR = Path("benchmark-results")

Workdir = Annotated[Path, typer.Option(metavar="DIR", help="For downloads, indexes and results.")]
CorpusFiles = Annotated[
    list[Path] | None,
    typer.Option("--corpus", metavar="PATH", help="Trials or articles to index; repeat for more."),
]
ReadyIndex = Annotated[
    Path | None, typer.Option("--index", metavar="DIR", help="Search this index instead.")
]
StagesOff = Annotated[
    list[str] | None,
    typer.Option(
        "--off",
        metavar="STAGE",
        help="Switch off problems, inference, lexical, dense, concepts, screening or ranker; "
        "on a cds track, a technique.",
    ),
]
NoDownload = Annotated[bool, typer.Option("--no-download", help="Stop if a file is missing.")]
Mirror = Annotated[
    str | None, typer.Option(metavar="URL", help="Download each file from URL/NAME instead.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]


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
    workdir: Workdir = _WORKDIR,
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
    """Run a TREC or SIGIR track from download to report, beside BM25. Run it again to resume."""
    if track_name == "criteria":
        _physician_labels(qrels, reader, json)
        return
    require_extra("eval", "ir_measures", "scipy")
    from trialsieve.evaluation.benchmark import Benchmark
    from trialsieve.evaluation.downloads import Downloader
    from trialsieve.evaluation.saved import as_json
    from trialsieve.evaluation.shortlists import reader_notes, save_depths
    from trialsieve.evaluation.systems import ablations, bm25, matcher
    from trialsieve.evaluation.tracks import find_track
    from trialsieve.reports.benchmarks import print_benchmark, save_benchmark

    track = find_track(track_name)
    if reader if track.articles else on:
        raise TrialsieveError("--on is only for the cds tracks, and --llm only for the others")
    settings = _settings(None if track.articles else off, candidates)
    techniques = switched(on or (), (off or ()) if track.articles else ())
    fetch = Downloader(workdir / "downloads", not no_download, mirror, tell).fetch
    job = Benchmark(track, topics or fetch(track.topics), qrels or fetch(track.judgments), field)
    topic_count = len(job.patients)  # Bad topics should stop it before gigabytes are fetched.
    sources = corpus or ([] if index else list(map(fetch, track.corpus.files)))
    judged = frozenset(job.judgments.documents) if pool else None
    errors = ErrorTally()
    searched: ArticleCorpus | TrialCorpus
    if track.articles:
        searched = _articles(sources, index, judged, workdir, errors, workers)
        baseline, *systems = searched.systems(techniques, ablate)
    else:
        searched = _trials(sources, index, judged, workdir, errors, workers)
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
    if json:
        typer.echo(as_json(report), nl=False)
    else:
        print_benchmark(console(), report)
    errors.exit_if_any()


@app.command("ideal-candidates")
def ideal_candidates(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help='JSON Lines of {"trial": ID, "note": TEXT}; or a CSV of ranks, to summarise.',
        ),
    ],
    corpus: CorpusFiles = None,
    index: ReadyIndex = None,
    workdir: Workdir = _WORKDIR,
    as_of: AsOf = None,
    off: StagesOff = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The CSV's column of ranks.")
    ] = None,
    workers: Workers = None,
    json: AsJson = False,
) -> None:
    """Find the rank of the trial that each patient was written to fit."""
    from trialsieve.common.tables import TABLE_SUFFIXES
    from trialsieve.evaluation import ideal
    from trialsieve.evaluation.rows import one_file
    from trialsieve.evaluation.saved import as_json
    from trialsieve.evaluation.systems import bm25, matcher
    from trialsieve.reports.benchmarks import print_ideal

    errors = ErrorTally()
    if one_file(file).suffix in TABLE_SUFFIXES:
        report = ideal.summarise_table(file, column)
    else:
        cases, settings = ideal.read_cases(file), _settings(off)
        trials = _trials(corpus or [], index, None, workdir, errors, workers)
        systems = [matcher(trials, settings), bm25(trials)]
        with progress("Patients", len(cases)) as advance:
            report = ideal.rank_sources(cases, trials, systems, as_of, advance)
    if json:
        typer.echo(as_json(report), nl=False)
    else:
        print_ideal(console(), report)
    errors.exit_if_any()


@app.command("reproduce-paper")
def reproduce_paper(
    workdir: Annotated[Path, typer.Option(metavar="DIR", help="For downloads and the report.")],
    archive: Annotated[
        Path | None, typer.Option(metavar="ZIP", help="A local copy of matching_results.zip.")
    ] = None,
    qrels_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Holds qrels2021.txt and qrels2022.txt.")
    ] = None,
    no_download: NoDownload = False,
    mirror: Mirror = None,
    sha256: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=HEX", help="Expect another checksum for one of the three files."
        ),
    ] = None,
    json: AsJson = False,
) -> None:
    """Recompute the tables of TrialMatchAI's paper from its deposited results.

    Exits with 1, after writing the report, if a figure disagrees.
    """
    require_extra("eval", "ir_measures", "scipy")
    from trialsieve.evaluation.downloads import Downloader
    from trialsieve.evaluation.reproduction import reproduce
    from trialsieve.evaluation.saved import as_json
    from trialsieve.reports.benchmarks import print_reproduction, save_reproduction

    pins = {name: value for name, _, value in (pin.partition("=") for pin in sha256 or ())}
    downloader = Downloader(workdir / "downloads", not no_download, mirror, tell)
    result = reproduce(downloader, archive, qrels_dir, pins)
    save_reproduction(result, workdir)
    if json:
        typer.echo(as_json(result), nl=False)
    else:
        print_reproduction(console(), result)
    tell(f"the report and its tables are in {workdir}")
    if not result.agrees:
        raise typer.Exit(1)


def _physician_labels(file: Path | None, reader: "SecondReader | None", json: bool) -> None:
    from trialsieve.evaluation.criterion_labels import read_labels, score_labels
    from trialsieve.evaluation.saved import as_json
    from trialsieve.reports.shortlists import print_label_report

    if file is None:
        raise TrialsieveError("name the JSON file of the physicians' labels with --qrels FILE")
    report = score_labels(read_labels(file), reader)
    if json:
        typer.echo(as_json(report), nl=False)
    else:
        print_label_report(console(), report)


def _settings(off: Sequence[str] | None, candidates: int = 1000) -> "Settings":
    from trialsieve.matching.settings import Settings, Stage

    try:
        stages = frozenset(Stage(name.strip()) for names in off or () for name in names.split(","))
    except ValueError:
        raise TrialsieveError(f"--off takes: {', '.join(Stage)}") from None
    return Settings(off=stages, candidates=candidates)


def _refuse_both(sources: Sequence[Path], index: Path | None) -> None:
    if sources and index:
        raise TrialsieveError("give --corpus or --index, not both")


def _articles(
    sources: Sequence[Path],
    index: Path | None,
    pool: frozenset[str] | None,
    workdir: Path,
    errors: ErrorTally,
    workers: int | None,
) -> "ArticleCorpus":
    from trialsieve.evaluation.articles import ArticleCorpus

    _refuse_both(sources, index)
    with progress("Indexing") as advance:
        articles = (
            ArticleCorpus.index(sources, workdir, on_error=errors, advance=advance, workers=workers)
            if sources
            else ArticleCorpus.open(index)
        )
    if pool is not None:
        articles.keep_only(pool)
    return articles


def _trials(
    sources: Sequence[Path],
    index: Path | None,
    pool: frozenset[str] | None,
    workdir: Path,
    errors: ErrorTally,
    workers: int | None,
) -> "TrialCorpus":
    from trialsieve.common.paths import index_folder
    from trialsieve.evaluation.corpus import index_corpus, open_corpus

    _refuse_both(sources, index)
    if not sources:
        return open_corpus(index_folder(index), pool)
    with progress("Indexing") as advance:
        return index_corpus(
            sources, pool, workdir, on_error=errors, advance=advance, workers=workers
        )
