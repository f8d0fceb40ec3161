"""The command line. Commands import the library when they run, so that `--help` is fast."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer
from typer.main import get_command

from trialsieve.cli import (
    benchmark,
    check,
    demo,
    evaluate,
    ideal,
    index,
    literature,
    match,
    patient,
    replay,
    reproduce,
    saved,
    screen,
    serve,
    sync,
    train,
)
from trialsieve.cli.console import print_error
from trialsieve.cli.help import Command, Commands
from trialsieve.cli.logs import log_without_patient_text
from trialsieve.common.errors import TrialsieveError
from trialsieve.common.notice import SCREENING_ONLY

_SECTIONS = {
    "Patients and trials": (demo, match, check, patient, screen, literature),
    "The index": (index, sync),
    "The web app": (serve, saved),
    "Evaluation and training": (evaluate, benchmark, ideal, reproduce, replay, train),
}

app = typer.Typer(
    cls=Commands,
    help=f"Match patients to clinical trials.\n\n{SCREENING_ONLY}",
    epilog="Start with demo. Then sync, and match a note. Each command has --help.",
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)
for heading, modules in _SECTIONS.items():
    for module in modules:
        app.add_typer(module.app, cls=Commands, rich_help_panel=heading)
        for command in module.app.registered_commands:
            command.cls = Command
            command.rich_help_panel = None if module.app.info.name else heading


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"trialsieve {version('trialsieve')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # The matrices are small, and idle BLAS threads slow both start-up and worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Start-up makes many objects that last. Sweeping them, then and at exit, takes a tenth of it.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    log_without_patient_text()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Results hold ° and ≥, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        # Calling `app` would put back a hook that prints exceptions' messages.
        get_command(app)(prog_name="trialsieve")
    except TrialsieveError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
    except MemoryError:
        _fail("not enough memory: split the input, or use fewer --workers")


def _fail(message: str) -> None:
    print_error(TrialsieveError(message))
    sys.exit(1)
