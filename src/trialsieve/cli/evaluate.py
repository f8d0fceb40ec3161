"""`eval`: score or check a run. `compare`: runs against a baseline."""

from collections.abc import Container
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from trialsieve.cli.console import output_to, tell
from trialsieve.cli.formats import FORMAT, write_result
from trialsieve.cli.options import Output
from trialsieve.common.errors import TrialsieveError
from trialsieve.evaluation.conventions import Convention

app = typer.Typer()


ScoreFormat = Annotated[Literal["table", "json", "csv"], FORMAT]
ChosenConvention = Annotated[
    Convention, typer.Option(help="How unjudged documents, ties and precision are treated.")
]
Level = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=100,
        metavar="N",
        help="The lowest relevant grade. Default: 2 for trials; 1 for articles and samples.",
    ),
]
PerTopic = Annotated[
    bool, typer.Option("--per-topic", help="Show each topic in the table too, as JSON does.")
]


@app.command("eval")
def evaluate_run(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN QRELS...",
            help="A run file or result folder, and its judgments. Further pairs are pooled.",
        ),
    ],
    convention: ChosenConvention = Convention.OFFICIAL,
    level: Level = None,
    depth: Annotated[
        int, typer.Option(min=1, metavar="N", help="Ranks that infNDCG and infAP look at.")
    ] = 100,
    per_topic: PerTopic = False,
    check: Annotated[
        bool, typer.Option("--check", help="Check RUN for submission instead. QRELS is optional.")
    ] = False,
    corpus: Annotated[
        Path | None,
        typer.Option(
            "--index",
            "--corpus-ids",
            metavar="PATH",
            help="For --check: the corpus, as an index or a file of IDs.",
        ),
    ] = None,
    format: ScoreFormat = "table",
    output: Output = None,
) -> None:
    """Score a run, or check it for submission."""
    if check:
        _check(files, corpus, format, output)
        return
    if corpus:
        raise TrialsieveError("a corpus is used only with --check")
    if len(files) % 2:
        raise TrialsieveError("give each run and then its judgments: eval RUN QRELS")

    from trialsieve.evaluation.judgments import read_judgments
    from trialsieve.evaluation.reading import read_run
    from trialsieve.evaluation.scoring import evaluate, pool
    from trialsieve.reports.evaluation import FIGURE_COLUMNS, figure_rows, print_evaluation
    from trialsieve.reports.rows import write_csv

    result = pool(
        [
            evaluate(read_run(run), read_judgments(qrels), convention, level, depth)
            for run, qrels in zip(files[::2], files[1::2], strict=True)
        ]
    )
    with output_to(output, files) as stream:
        if format == "csv":
            write_csv(FIGURE_COLUMNS, figure_rows(result), stream)
            for note in (note for track in result.tracks or [result] for note in track.notes):
                tell(note)
        else:
            draw = partial(print_evaluation, per_topic=per_topic)
            write_result(result, draw, format == "json", stream)


@app.command("compare")
def compare_runs(
    baseline: Annotated[Path, typer.Argument(metavar="BASELINE", help="A run or result folder.")],
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Those to test against it.")],
    qrels: Annotated[Path, typer.Option(metavar="FILE", help="The judgments.")],
    measure: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="As eval names it; repeat for more. Default: four."),
    ] = None,
    convention: ChosenConvention = Convention.OFFICIAL,
    level: Level = None,
    per_topic: PerTopic = False,
    plots: Annotated[Path | None, typer.Option(metavar="DIR", help="Save two plots here.")] = None,
    format: ScoreFormat = "table",
    output: Output = None,
) -> None:
    """Test whether runs differ from a baseline."""
    from trialsieve.evaluation.comparison import compare
    from trialsieve.evaluation.judgments import read_judgments
    from trialsieve.evaluation.reading import read_run
    from trialsieve.reports.evaluation import DIFFERENCE_COLUMNS, difference_rows, print_comparison
    from trialsieve.reports.plots import save_plots
    from trialsieve.reports.rows import write_csv

    base, *others = map(read_run, [baseline, *runs])
    result = compare(base, others, read_judgments(qrels), convention, level, measure or ())
    with output_to(output, [baseline, *runs, qrels]) as stream:
        if format == "csv":
            write_csv(DIFFERENCE_COLUMNS, difference_rows(result), stream)
            for note in result.notes:
                tell(note)
        else:
            draw = partial(print_comparison, per_topic=per_topic)
            write_result(result, draw, format == "json", stream)
    for path in save_plots(result, plots) if plots else ():
        tell(f"saved {path}")


def _check(
    files: list[Path], corpus: Path | None, format: ScoreFormat, output: Path | None
) -> None:
    from trialsieve.evaluation.judgments import read_judgments
    from trialsieve.evaluation.saved import as_json
    from trialsieve.evaluation.submission import check_submission
    from trialsieve.reports.evaluation import fault_lines
    from trialsieve.reports.rows import write_csv

    run, *qrels = files
    if len(qrels) > 1:
        raise TrialsieveError("check one run at a time: eval RUN [QRELS] --check")
    judgments = read_judgments(qrels[0]) if qrels else None
    faults = check_submission(run, judgments, _corpus_ids(corpus) if corpus else None)
    valid = all(fault.warning for fault in faults)
    with output_to(output, files) as stream:
        if format == "json":
            stream.write(as_json({"valid": valid, "faults": faults}))
        elif format == "csv":
            rows = ((fault.line, fault.cause, fault.warning) for fault in faults)
            write_csv(("line", "cause", "warning"), rows, stream)
        else:
            stream.writelines(f"{line}\n" for line in fault_lines(str(run), faults))
    if not judgments:
        tell("topics were not checked: give QRELS")
    if not corpus:
        tell("IDs were not checked: give --index or --corpus-ids")
    if not valid:
        raise typer.Exit(1)


def _corpus_ids(path: Path) -> Container[str]:
    from trialsieve.evaluation.rows import one_file

    if not path.is_dir():
        return set(one_file(path).read_text().split())

    from trialsieve.evaluation.corpus import TrialCorpus
    from trialsieve.matching.api import Index

    return TrialCorpus(Index.open(path), {}).ids
