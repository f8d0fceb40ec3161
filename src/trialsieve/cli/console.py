"""Results go to standard output; progress and errors go to standard error."""

import errno
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from trialsieve.common.errors import InputError, TrialsieveError
from trialsieve.common.replacing import remove_staged, replacing
from trialsieve.common.text import printable

if TYPE_CHECKING:
    from rich.console import Console

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def print_error(error: TrialsieveError) -> None:
    tell(f"error: {error}")


def tell(message: str) -> None:
    print(printable(message).replace("\n", " "), file=sys.stderr)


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
def output_to(output: Path | None, inputs: Iterable[Path] = ()) -> Iterator[TextIO]:
    """Standard output, or a file that only its owner can read.

    An earlier file gives way only to a finished result that is not empty, and an input never does.
    """
    if output is None:
        yield sys.stdout
        return
    if not (file := plain_file(output)):
        with output.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        return
    if file.exists() and any(_is_at_or_under(file, path) for path in inputs):
        raise InputError(str(output), "is an input, or in an input folder: choose another --output")
    draft = None
    try:
        remove_staged(file)
        with (
            replacing(file, unless_empty=True) as draft,
            open(draft.fileno(), "w", encoding="utf-8", newline="", closefd=False) as stream,
        ):
            yield stream
    except OSError as fault:
        if draft and fault.errno not in _NO_ROOM:  # It came from the work, not from this file.
            raise
        raise InputError(str(output), f"cannot be written: {fault.strerror}") from None


def _is_at_or_under(file: Path, path: Path) -> bool:
    return path.exists() and any(map(path.samefile, (file, *file.parents)))


def plain_file(output: Path) -> Path | None:
    """None for a pipe or a device, which can only be written to in place."""
    is_special = output.is_relative_to("/dev") and not output.is_relative_to("/dev/shm")
    return None if is_special or (output.exists() and not output.is_file()) else output.resolve()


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
