"""The options that choose which trials are searched."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.console import tell
from trialsieve.cli.options import option_group
from trialsieve.common.errors import InputError

if TYPE_CHECKING:
    from trialsieve.matching.api import Index
    from trialsieve.matching.filters import Filters

Countries = Annotated[
    list[str] | None,
    typer.Option("--country", metavar="NAME", help="A country's name or code. Repeatable."),
]


def _filters(
    near: Annotated[
        str | None,
        typer.Option(
            "--near",
            metavar="PLACE",
            help="A town, a US postcode or LAT,LON. Default: the address in the record.",
        ),
    ] = None,
    within: Annotated[
        str | None,
        typer.Option("--within", metavar="DISTANCE", help="Only sites this close: 100km or 60mi."),
    ] = None,
    countries: Countries = None,
    phases: Annotated[
        list[str] | None,
        typer.Option("--phase", metavar="PHASE", help="early1, 1, 2, 3 or 4. Repeatable."),
    ] = None,
    study_types: Annotated[
        list[str] | None,
        typer.Option(
            "--study-type",
            metavar="TYPE",
            help="interventional, observational or expanded-access. Repeatable.",
        ),
    ] = None,
    statuses: Annotated[
        list[str] | None,
        typer.Option(
            "--status", metavar="STATUS", help="Such as recruiting. Repeatable. Default: open."
        ),
    ] = None,
    portfolio: Annotated[
        Path | None,
        typer.Option("--portfolio", metavar="FILE", help="Only the trials whose IDs it lists."),
    ] = None,
) -> "Filters":
    from trialsieve.matching.filter_text import parse_filters

    filters = parse_filters(
        near=near or "",
        within=within or "",
        countries=countries or (),
        phases=phases or (),
        study_types=study_types or (),
        statuses=statuses or (),
        ids=_portfolio_ids(portfolio) if portfolio else None,
    )
    if filters.near and filters.near.name != near:
        tell(f"Distances are from {filters.near.name}.")
    return filters


def _portfolio_ids(path: Path) -> frozenset[str]:
    from trialsieve.common.files import Source
    from trialsieve.trials.portfolio import read_portfolio

    return read_portfolio(Source.of_file(path))


def check_portfolio(filters: "Filters", index: "Index") -> None:
    from trialsieve.matching.filters import missing_from_index

    if filters.ids and (missing := missing_from_index(index.store.collection, filters.ids)):
        if len(missing) == len(filters.ids):  # It may be a patient's file, so nothing is quoted.
            raise InputError("--portfolio", "lists no trial that is in the index")
        tell(f"warning: the index lacks these trials of the portfolio: {', '.join(missing)}")


with_filters = option_group("filters", _filters, "Filters")
