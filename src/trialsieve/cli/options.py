"""Options that several commands share."""

import inspect
from collections.abc import Callable
from copy import copy
from datetime import date
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, get_args

import typer

Command = Callable[..., None]


class CaseField(StrEnum):
    DESCRIPTION = "description"
    SUMMARY = "summary"
    NOTE = "note"


def _parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write it as YYYY-MM-DD") from None


IndexFolder = Annotated[
    Path | None,
    typer.Option("--index", metavar="DIR", help="The index. Default: in your data folder."),
]
AsOf = Annotated[
    date | None,
    typer.Option(
        metavar="DATE",
        parser=_parse_date,
        help="Count ages and time windows to this date. Default: today.",
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="PATH", help="Write here, not to standard output."),
]
PatientFiles = Annotated[
    list[Path],
    typer.Argument(metavar="PATIENT...", help="Notes, health records, folders or archives."),
]
OnePatient = Annotated[
    bool, typer.Option("--one-patient", help="The files are all documents of the same patient.")
]
TopicField = Annotated[
    CaseField, typer.Option("--field", help="Which text of a TREC CDS topic to read.")
]
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Processes to use. Default: all cores.")
]


def option_group(
    name: str, build: Callable[..., object], heading: str
) -> Callable[[Command], Command]:
    """Give a command the options of `build`, and pass it what they build as its argument `name`."""
    group = inspect.signature(build).parameters

    def as_option(parameter: inspect.Parameter) -> inspect.Parameter:
        kind, option = map(copy, get_args(parameter.annotation))
        option.rich_help_panel = heading
        return parameter.replace(
            name=f"{name}_{parameter.name}",
            kind=parameter.KEYWORD_ONLY,
            annotation=Annotated[kind, option],
        )

    def extend(command: Command) -> Command:
        @wraps(command)
        def run(**options: object) -> None:
            built = build(**{own: options.pop(f"{name}_{own}") for own in group})
            command(**options, **{name: built})

        kept = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        parameters = [*kept, *map(as_option, group.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return extend
