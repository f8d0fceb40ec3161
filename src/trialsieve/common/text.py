"""Users' text made fit to show, and the wording of counts and lists."""

from collections.abc import Iterable


def printable(text: str) -> str:
    """Neither a record nor a trial can send control codes to the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def one_line(text: str, longest: int | None = None) -> str:
    line = " ".join(printable(text).split())
    return f"{line[: longest - 1]}…" if longest and len(line) > longest else line


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Iterable[str], most: int) -> str:
    """Such as `a, b and 3 more`. Each name counts once."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - most
    return ", ".join(distinct[:most]) + (f" and {more:,} more" if more > 0 else "")
