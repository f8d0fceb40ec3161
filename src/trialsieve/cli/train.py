"""`train`: refit the ranker on the user's own judgments."""

from pathlib import Path
from typing import Annotated

import typer

from trialsieve.cli.console import progress, tell
from trialsieve.cli.options import AsOf, IndexFolder
from trialsieve.common.errors import TrialsieveError, require_extra

app = typer.Typer()


@app.command()
def train(
    patients: Annotated[
        Path,
        typer.Argument(
            metavar="PATIENTS", help="Patients or topics, or a folder of exported decisions."
        ),
    ],
    qrels: Annotated[
        Path | None,
        typer.Argument(
            metavar="[QRELS]",
            help="Judgments: 2 eligible, 1 excluded, 0 not relevant. Not for an export.",
        ),
    ] = None,
    index: IndexFolder = None,
    as_of: AsOf = None,
    force: Annotated[
        bool, typer.Option("--force", help="Keep the new ranker even if it tests worse.")
    ] = False,
) -> None:
    """Refit an index's ranker on your judgments. Delete its ranker.json to undo this."""
    require_extra("train", "scipy", "ir_measures")
    from trialsieve.common.paths import index_folder
    from trialsieve.evaluation.judgments import read_judgments
    from trialsieve.evaluation.training import FOLDS, refit
    from trialsieve.index.reader import TrialStore
    from trialsieve.matching.ranker import LOCAL_FILE, save_ranker
    from trialsieve.patients.reading import read_patients

    if qrels is None:
        patients, qrels = patients / "patients.jsonl", patients / "judgments.qrels"
        if not qrels.is_file():
            raise TrialsieveError("name the judgments too: trialsieve train PATIENTS QRELS")
    folder, judgments = index_folder(index), read_judgments(qrels)
    with progress("Matching", len(judgments.grades)) as advance:
        found = read_patients(patients, as_of=as_of)
        result = refit(TrialStore.open(folder), found, judgments, advance)

    print(f"Learned from {result.judgments:,} judgments on {result.patients:,} patients.")
    if result.before is None or result.after is None:
        print(f"With fewer than {FOLDS} patients, the gain cannot be tested.")
    else:
        print(
            f"Condensed nDCG@10, cross-validated by patient: {result.before:.3f} with the shipped "
            f"ranker, {result.after:.3f} refitted."
        )
        if result.after < result.before and not force:
            tell("The new ranker tests worse, so it was not saved. Use --force to save it.")
            return
    save_ranker(result.ranker, folder / LOCAL_FILE)
    tell(f"Saved {folder / LOCAL_FILE}; matches on this index now use it.")
