"""`replay`: what each shortlist policy would have kept of a saved run."""

from pathlib import Path
from typing import Annotated

import typer

from trialsieve.cli.console import output_to, tell
from trialsieve.cli.evaluate import Level
from trialsieve.cli.formats import TableOrJson, write_result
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
    format: TableOrJson = "table",
    output: Output = None,
) -> None:
    """Test shortlist policies on saved scores.

    Each is compared with a fixed depth of the same mean.
    """
    from trialsieve.evaluation import replay as sweep
    from trialsieve.evaluation.judgments import read_judgments
    from trialsieve.reports.plots import save_replay_plot
    from trialsieve.reports.replay import print_replay

    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise TrialsieveError(f"--plot takes a file that ends in {', '.join(_PLOT_SUFFIXES)}")
    if PolicyName.FIXED in (policies or ()):
        raise TrialsieveError("--policy takes those that adapt; --baseline sets the fixed depth")
    judgments = read_judgments(qrels)
    level = level or judgments.default_level
    result = sweep.replay(
        str(run),
        sweep.read_topics(run, judgments, level),
        level,
        depths or _DEPTHS,
        Policy(depth=baseline, floor=floor, cap=cap),
        list(dict.fromkeys(policies or sweep.ADAPTIVE)),
    )
    with output_to(output, [run, qrels]) as stream:
        write_result(result, print_replay, format == "json", stream)
    if plot:
        save_replay_plot(result, plot)
        tell(f"the plot is in {plot}")
