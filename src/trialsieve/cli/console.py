"""Results go to standard output; progress and errors go to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from trialsieve.common.errors import InputError, TrialsieveError

if TYPE_CHECKING:
    from rich.console import Console


def print_error(error: TrialsieveError) -> None:
    tell(f"error: {error}")


def tell(message: str) -> None:
    print("".join(c if c.isprintable() else " " for c in message), file=sys.stderr)


class ErrorTally:
    """An `OnError` that names each bad record and lets the rest go on."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: InputError) -> None:
        self.count += 1
        print_error(error)

    def exit_if_any(self) -> None:
        if self.count:
            raise typer.Exit(1)


def console(stream: TextIO | None = None) -> "Console":
    """A console on which users' text stays text."""
    from rich.console import Console

    return Console(file=stream or sys.stdout, markup=False, emoji=False, highlight=False)


@contextmanager
def output_to(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that only its owner can read."""
    if path is None:
        yield sys.stdout
        return
    path.touch(mode=0o600)
    with path.open("w", encoding="utf-8", newline="") as stream:
        yield stream


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances the bar. Nothing is drawn unless there is a terminal."""
    from rich import progress as bars

    with bars.Progress(
        bars.TextColumn(label, markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=console(sys.stderr),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda steps: bar.advance(task, steps)
