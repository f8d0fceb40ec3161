"""Lines, lists and tables in the terminal. All text passes through `line`, and so stays text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from trialsieve.common.text import printable
from trialsieve.eligibility.results import Verdict

_VERDICT_STYLES = {
    Verdict.LIKELY_ELIGIBLE: "green",
    Verdict.NEEDS_INFORMATION: "yellow",
    Verdict.RULED_OUT: "red",
}


def line(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def say(console: Console, text: str, style: str = "") -> None:
    console.print(line(text, style))


def print_notes(console: Console, notes: Iterable[str], style: str = "") -> None:
    for note in notes:
        say(console, f"\n{note}", style)


def verdict_line(verdict: Verdict) -> Text:
    """Of one width, so that lists stay in step."""
    return line(verdict.label.ljust(len(Verdict.NEEDS_INFORMATION)), _VERDICT_STYLES[verdict])


def dotted(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def stacked(*lines: Text) -> Text:
    return Text("\n").join(filter(None, lines))


def with_details(heading: Text, *details: Text) -> Group:
    """The details are indented under the heading, also where they wrap."""
    below = stacked(*details)
    return Group(heading, Padding.indent(below, 2)) if below else Group(heading)


def print_list(console: Console, title: str, rows: Sequence[Sequence[RenderableType]]) -> None:
    """Nothing if there are no rows. The last column takes the room that the others leave."""
    if rows:
        leading = (Column(overflow="fold", max_width=console.width // 3) for _ in rows[0][1:])
        table = Table.grid(*leading, Column(overflow="fold", ratio=1), padding=(0, 2), expand=True)
        for row in rows:
            table.add_row(*row)
        say(console, f"\n{title}", "bold")
        console.print(table)


def print_table(
    console: Console,
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str | Text]],
    words: int = 1,
) -> None:
    """The first `words` columns hold text, and the rest figures."""
    columns = [
        Column(name, overflow="fold")
        if place < words
        else Column(name, justify="right", no_wrap=True)
        for place, name in enumerate(header)
    ]
    table = Table(
        *columns,
        box=box.SIMPLE_HEAD,
        show_header=any(header),
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
    )
    for row in rows:
        table.add_row(*(line(cell) if isinstance(cell, str) else cell for cell in row))
    if (
        console.measure(table).maximum >= console.width
    ):  # Closer columns read better than broken names.
        table.padding = 0
    say(console, f"\n{title}", "bold")
    console.print(table)
