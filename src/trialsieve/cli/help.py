"""The layout of `--help`. Typer groups commands and options only with Rich, which loads slowly."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from typer.core import TyperArgument, TyperCommand, TyperGroup

if TYPE_CHECKING:
    from typer._click import Context, HelpFormatter


class Commands(TyperGroup):
    def format_commands(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        width = max(map(len, self.commands))
        rows = (
            (_heading(command, "Commands"), name.ljust(width), command.get_short_help_str(200))
            for name, command in self.commands.items()
        )
        _write_sections(formatter, rows)


class Command(TyperCommand):
    """Arguments go by their plain names, without braces and Python's types."""

    def collect_usage_pieces(self, ctx: "Context") -> list[str]:
        arguments = (p.display_name_raw for p in self.params if isinstance(p, TyperArgument))
        return ["[OPTIONS]", *arguments]

    def format_options(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        rows = []
        for parameter in self.get_params(ctx):
            if isinstance(parameter, TyperArgument):
                rows.append(("Arguments", parameter.display_name_raw, parameter.help or ""))
            elif record := parameter.get_help_record(ctx):
                rows.append((_heading(parameter, "Options"), *record))
        _write_sections(formatter, rows)


def _heading(item: object, default: str) -> str:
    return getattr(item, "rich_help_panel", None) or default


def _write_sections(formatter: "HelpFormatter", rows: Iterable[tuple[str, str, str]]) -> None:
    sections = defaultdict(list)
    for heading, name, text in rows:
        sections[heading].append((name, text))
    for heading, members in sections.items():
        with formatter.section(heading):
            formatter.write_dl(members, col_max=24)
