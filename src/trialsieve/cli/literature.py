"""`literature index` and `literature search`: articles for a patient."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

import typer

from trialsieve.cli.console import ErrorTally, console, output_to, progress, tell
from trialsieve.cli.formats import FORMAT
from trialsieve.cli.options import (
    AsOf,
    CaseField,
    IndexFolder,
    OnePatient,
    Output,
    PatientFiles,
    TopicField,
    Workers,
)
from trialsieve.cli.patient import with_warnings
from trialsieve.common.errors import TrialsieveError
from trialsieve.literature.techniques import Question, Technique, switched

app = typer.Typer(name="literature", help="Find articles for a patient.", no_args_is_help=True)

_SHOWN, _RUN_DEPTH = 10, 1000


TechniquesOn = Annotated[
    list[str] | None,
    typer.Option(
        "--on", metavar="TECHNIQUE", help=f"For articles, switch on {', '.join(Technique)} or all."
    ),
]


@app.command()
def index(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...",
            help="JATS, PubMed XML or ir_datasets JSON Lines: files, folders or archives.",
        ),
    ],
    index: IndexFolder = None,
    workers: Workers = None,
) -> None:
    """Add articles to the index. If it is stopped, run it again to resume."""
    from trialsieve.literature.indexing import article_folder, index_articles

    errors = ErrorTally()
    with progress("Indexing") as advance:
        changes = index_articles(sources, index, on_error=errors, advance=advance, workers=workers)
    read = changes.added + changes.replaced + changes.unchanged + changes.duplicates
    if not (read or errors.count):
        raise TrialsieveError(f"no articles were found in {', '.join(map(str, sources))}")
    tell(
        f"{changes.added:,} articles added, {changes.replaced:,} replaced, "
        f"{changes.unchanged:,} unchanged, {changes.duplicates:,} other copies passed over, "
        f"{errors.count:,} broken. The index in {article_folder(index)} holds {changes.total:,}."
    )
    errors.exit_if_any()


@app.command()
def search(
    files: PatientFiles,
    index: IndexFolder = None,
    question: Annotated[
        Question | None,
        typer.Option(case_sensitive=False, help="What to find out. Default: a TREC topic's own."),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many articles. Default: 10, or 1,000 for trec."),
    ] = None,
    on: TechniquesOn = None,
    off: Annotated[
        list[str] | None,
        typer.Option(metavar="TECHNIQUE", help="Switch one off; `--off all` leaves plain BM25."),
    ] = None,
    format: Annotated[Literal["table", "json", "trec"], FORMAT] = "table",
    output: Output = None,
    as_of: AsOf = None,
    one_patient: OnePatient = False,
    field: TopicField = CaseField.DESCRIPTION,
) -> None:
    """Rank articles for each patient, with the matching passage and a link."""
    from trialsieve.literature.library import Library
    from trialsieve.patients.reading import read_patients
    from trialsieve.reports.literature import NOTHING_FOUND, article_report, print_articles
    from trialsieve.reports.rows import trec_rows, write_json

    techniques = switched(on or (), off or ())
    library, errors = Library.open(index), ErrorTally()
    depth = top or (_RUN_DEPTH if format == "trec" else _SHOWN)
    patients = with_warnings(
        read_patients(files, as_of=as_of, on_error=errors, field=field, one_patient=one_patient)
    )
    searches = (library.search(patient, depth, question, techniques) for patient in patients)
    if first := next(searches, None):  # An earlier result is worth more than an empty one.
        results = chain([first], searches)
        with output_to(output, files) as stream:
            if format == "json":
                write_json(map(article_report, results), stream)
            elif format == "table":
                for found in results:
                    print_articles(console(stream), article_report(found))
            else:
                for found in results:
                    if not found.ranking:
                        tell(f"{found.patient.id}: {NOTHING_FOUND}")
                    stream.writelines(trec_rows(found.patient.id, found.ranking))
    errors.exit_if_any()
