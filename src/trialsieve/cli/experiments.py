"""What `benchmark`, `ideal-candidates` and `reproduce-paper` share: options, and the corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.console import ErrorTally, progress
from trialsieve.common.errors import TrialsieveError

if TYPE_CHECKING:
    from trialsieve.evaluation.articles import ArticleCorpus
    from trialsieve.evaluation.corpus import TrialCorpus
    from trialsieve.matching.settings import Settings

WORKDIR = Path("benchmark-results")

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


def settings_with(off: Sequence[str] | None, candidates: int = 1000) -> "Settings":
    from trialsieve.matching.settings import Settings, Stage

    try:
        stages = frozenset(Stage(name.strip()) for names in off or () for name in names.split(","))
    except ValueError:
        raise TrialsieveError(f"--off takes: {', '.join(Stage)}") from None
    return Settings(off=stages, candidates=candidates)


def _refuse_both(sources: Sequence[Path], index: Path | None) -> None:
    if sources and index:
        raise TrialsieveError("give --corpus or --index, not both")


def article_corpus(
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


def trial_corpus(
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
