"""`reproduce-paper`: TrialMatchAI's published figures, worked out again."""

from pathlib import Path
from typing import Annotated

import typer

from trialsieve.cli.console import tell
from trialsieve.cli.experiments import Mirror, NoDownload
from trialsieve.cli.formats import AsJson, write_result
from trialsieve.common.errors import require_extra

app = typer.Typer()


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
    """Recompute the tables of TrialMatchAI's paper.

    It reads the deposited results. If a figure disagrees, it writes the report and exits with 1.
    """
    require_extra("eval", "ir_measures", "scipy")
    from trialsieve.evaluation.downloads import Downloader
    from trialsieve.evaluation.reproduction import reproduce
    from trialsieve.reports.reproduction import print_reproduction, save_reproduction

    pins = {name: value for name, _, value in (pin.partition("=") for pin in sha256 or ())}
    downloader = Downloader(workdir / "downloads", not no_download, mirror, tell)
    result = reproduce(downloader, archive, qrels_dir, pins)
    save_reproduction(result, workdir)
    write_result(result, print_reproduction, json)
    tell(f"the report and its tables are in {workdir}")
    if not result.agrees:
        raise typer.Exit(1)
