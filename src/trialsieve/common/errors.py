"""Errors that users can act on. Their messages are one line and never quote patient text."""

from collections.abc import Callable
from importlib.util import find_spec


class TrialsieveError(Exception):
    """Something the user can mend; the command line prints it without a traceback."""


class InputError(TrialsieveError):
    """One file or record that cannot be used."""

    def __init__(self, source: str, reason: str) -> None:
        super().__init__(source, reason)
        self.source = source
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}"


OnError = Callable[[InputError], None]
"""Told of each bad record by readers that carry on with the rest."""


def stop(error: InputError) -> None:
    """The default `OnError`: the first bad record ends the job."""
    raise error


def require_extra(extra: str, *modules: str) -> None:
    if any(find_spec(module) is None for module in modules):
        raise TrialsieveError(
            f"this needs the '{extra}' extra: run pip install '.[{extra}]' in the trialsieve folder"
        )
