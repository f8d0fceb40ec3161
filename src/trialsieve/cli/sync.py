"""Keeping the index's trials current: `sync` and `remove`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.console import ErrorTally, progress, tell
from trialsieve.cli.filters import Countries
from trialsieve.cli.options import IndexFolder, Workers

if TYPE_CHECKING:
    from trialsieve.registry.sync import Progress

app = typer.Typer()


@app.command()
def sync(
    conditions: Annotated[
        list[str] | None,
        typer.Option("--condition", metavar="NAME", help="Only trials on this. Repeatable."),
    ] = None,
    countries: Countries = None,
    everything: Annotated[bool, typer.Option("--all", help="Closed trials too.")] = False,
    open_trials: Annotated[
        bool, typer.Option("--open", help="Go back to following every open trial.")
    ] = False,
    refetch: Annotated[
        bool, typer.Option("--refetch", help="Fetch the whole scope again, not only changes.")
    ] = False,
    base_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="A mirror of API v2. Default: $TRIALSIEVE_REGISTRY_URL, or ClinicalTrials.gov.",
        ),
    ] = None,
    pace: Annotated[
        float | None,
        typer.Option(min=0, max=60, metavar="SECONDS", help="Between requests. Default: 1.3."),
    ] = None,
    index: IndexFolder = None,
    workers: Workers = None,
) -> None:
    """Fetch open trials from ClinicalTrials.gov, or update them.

    --condition, --country and --all are remembered until you give others.
    """
    from trialsieve.common.paths import index_folder
    from trialsieve.registry import sync as registry
    from trialsieve.registry.scope import Scope

    if everything and open_trials:
        raise typer.BadParameter("give --all or --open, not both")
    scope = Scope(tuple(conditions or ()), tuple(countries or ()), everything)
    errors = ErrorTally()
    with _bars() as show:
        report = registry.sync(
            index_folder(index),
            scope if open_trials or scope != Scope() else None,
            base_url=base_url,
            refetch=refetch,
            pace=registry.PACE_SECONDS if pace is None else pace,
            on_error=errors,
            on_progress=show,
            on_wait=tell,
            workers=workers,
        )
    broken = f", {report.broken:,} broken" if report.broken else ""
    print(
        f"Synced {report.scope}, with registry data of {report.data_date}: {report.added:,} added, "
        f"{report.replaced:,} updated ({report.closed:,} closed){broken}. "
        f"The index holds {report.total:,}."
    )
    errors.exit_if_any()


@app.command()
def remove(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Indexed trials.")],
    index: IndexFolder = None,
) -> None:
    """Take trials out of the index. If an ID is not there, nothing is removed."""
    from trialsieve.common.paths import index_folder
    from trialsieve.index.reader import TrialStore
    from trialsieve.index.writer import update_index

    folder = index_folder(index)
    store = TrialStore.open(folder)
    stored_ids = {store.collection.ids[store.number_of(name)].decode() for name in ids}
    changes = update_index(folder, remove=stored_ids)
    print(f"Removed {changes.removed:,}. The index holds {changes.total:,}.")


@contextmanager
def _bars() -> Iterator[Callable[["Progress"], None]]:
    """A bar for each step, opened once its total is known."""
    with ExitStack() as bar:
        last: Progress | None = None
        advance: Callable[[int], None]

        def show(now: "Progress") -> None:
            nonlocal last, advance
            if last and last.label == now.label:
                advance(now.done - last.done)
            else:
                bar.close()
                advance = bar.enter_context(progress(now.label, now.total))
                advance(now.done)
            last = now

        yield show
