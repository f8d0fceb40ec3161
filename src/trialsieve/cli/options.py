"""Options that several commands share."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer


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
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Processes to use. Default: all cores.")
]
