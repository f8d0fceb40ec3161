"""The command line. Commands import the library when they run, so that `--help` is fast."""

import io
import os
import sys

import typer

from trialsieve.cli import (
    benchmark,
    check,
    demo,
    evaluate,
    index,
    literature,
    match,
    patient,
    screen,
    serve,
    shortlist,
    sync,
    train,
)
from trialsieve.cli.console import print_error
from trialsieve.common.errors import TrialsieveError
from trialsieve.common.notice import SCREENING_ONLY

# Typer's own tracebacks can show local variables, and so patient text.
app = typer.Typer(
    help=f"Match patients to clinical trials. {SCREENING_ONLY}",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (demo, sync, index, match, check, patient, screen, serve):
    app.add_typer(module.app)
for module in (evaluate, benchmark, shortlist, train, literature):
    app.add_typer(module.app)


def main() -> None:
    # The matrices are small, and idle BLAS threads slow both start-up and worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Results hold ° and ≥, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="trialsieve")
    except TrialsieveError as error:
        print_error(error)
        sys.exit(1)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print_error(TrialsieveError(f"{where}{error.strerror or error}"))
        sys.exit(1)
