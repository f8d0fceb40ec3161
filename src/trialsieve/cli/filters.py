"""The options that choose which trials are searched."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trialsieve.cli.console import tell

if TYPE_CHECKING:
    from trialsieve.matching.filters import Filters

Near = Annotated[
    str | None,
    typer.Option(
        "--near",
        metavar="PLACE",
        help="A town, a US postcode or LAT,LON. Default: the address in the record.",
    ),
]
Within = Annotated[
    str | None,
    typer.Option("--within", metavar="DISTANCE", help="Only sites this close: 100km or 60mi."),
]
Countries = Annotated[
    list[str] | None,
    typer.Option("--country", metavar="NAME", help="A country's name or code. Repeatable."),
]
Phases = Annotated[
    list[str] | None,
    typer.Option("--phase", metavar="PHASE", help="early1, 1, 2, 3 or 4. Repeatable."),
]
StudyTypes = Annotated[
    list[str] | None,
    typer.Option(
        "--study-type",
        metavar="TYPE",
        help="interventional, observational or expanded-access. Repeatable.",
    ),
]
Statuses = Annotated[
    list[str] | None,
    typer.Option(
        "--status", metavar="STATUS", help="Such as recruiting. Repeatable. Default: open."
    ),
]
Portfolio = Annotated[
    Path | None,
    typer.Option("--portfolio", metavar="FILE", help="Only the trials whose IDs the file lists."),
]


def build_filters(
    near: str | None = None,
    within: str | None = None,
    countries: list[str] | None = None,
    phases: list[str] | None = None,
    study_types: list[str] | None = None,
    statuses: list[str] | None = None,
    portfolio: Path | None = None,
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

    return read_portfolio(Source(str(path), lambda: path.open("rb")))
