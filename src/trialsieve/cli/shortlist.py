"""`replay`: what each shortlist policy would have kept of a saved run."""

from pathlib import Path
from typing import Annotated

import typer

from trialsieve.cli.check import ChosenFormat, Format
from trialsieve.cli.console import console, output_to, tell
from trialsieve.cli.evaluate import Level
from trialsieve.cli.options import Output
from trialsieve.cli.reader import DEFAULT_POLICY, Cap, Floor
from trialsieve.common.errors import TrialsieveError
from trialsieve.matching.shortlist import Policy, PolicyName

app = typer.Typer()

_DEPTHS = (25, 50, 100, 200, 400)
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@app.command()
def replay(
    run: Annotated[
        Path,
        typer.Argument(
            metavar="RUN", help="A result folder, ours or TrialMatchAI's, or a run file."
        ),
    ],
    qrels: Annotated[Path, typer.Argument(metavar="QRELS", help="Its judgments.")],
    policies: Annotated[
        list[PolicyName] | None,
        typer.Option(
            "--policy", metavar="NAME", help="expected_yield or relative_to_max. Default: both."
        ),
    ] = None,
    depths: Annotated[
        list[int] | None,
        typer.Option(
            "--depth", min=1, metavar="N", help="A mean depth. Repeatable. Default: 25 to 400."
        ),
    ] = None,
    baseline: Annotated[
        int, typer.Option(min=1, metavar="N", help="The fixed depth that going deeper starts from.")
    ] = DEFAULT_POLICY.depth,
    floor: Floor = DEFAULT_POLICY.floor,
    cap: Cap = DEFAULT_POLICY.cap,
    level: Level = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Also draw it, as PNG, SVG or PDF.")
    ] = None,
    format: ChosenFormat = Format.TABLE,
    output: Output = None,
) -> None:
    """Compare shortlist policies with a fixed depth of the same mean, from saved scores alone."""
    from trialsieve.evaluation import replay as sweep
    from trialsieve.evaluation.judgments import read_judgments
    from trialsieve.evaluation.saved import as_json
    from trialsieve.reports.shortlists import print_replay, save_replay_plot

    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise TrialsieveError(f"--plot takes a file that ends in {', '.join(_PLOT_SUFFIXES)}")
    judgments = read_judgments(qrels)
    level = level or judgments.default_level
    result = sweep.replay(
        str(run),
        sweep.read_topics(run, judgments, level),
        level,
        depths or _DEPTHS,
        Policy(depth=baseline, floor=floor, cap=cap),
        [name for name in sweep.ADAPTIVE if name in (policies or ())] or sweep.ADAPTIVE,
    )
    with output_to(output, [run, qrels]) as stream:
        if format is Format.JSON:
            stream.write(as_json(result))
        else:
            print_replay(console(stream), result)
    if plot:
        save_replay_plot(result, plot)
        tell(f"the plot is in {plot}")
