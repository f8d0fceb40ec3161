"""Prints docs/commands.md from each command's `--help`. Run it as `make docs`."""

from collections.abc import Iterator

from typer.main import get_command

from trialsieve.cli import app


def pages(command, name: str, parent=None) -> Iterator[str]:
    context = command.context_class(command, parent, name.split()[-1], terminal_width=100)
    yield f"## {name}\n\n```text\n{command.get_help(context)}\n```\n"
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from pages(subcommand, f"{name} {word}", context)


if __name__ == "__main__":
    print("# Commands\n\nGenerated from `--help` by `make docs`.\n")
    print("\n".join(pages(get_command(app), "trialsieve")), end="")
