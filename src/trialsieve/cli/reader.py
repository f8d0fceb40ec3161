"""The options of the shortlist and the second reader, for each command that takes them."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trialsieve.cli.console import tell
from trialsieve.cli.options import option_group
from trialsieve.common.errors import TrialsieveError
from trialsieve.matching.reader.settings import KEY_VARIABLE, ReaderSettings, Task
from trialsieve.matching.shortlist import Policy, PolicyName

if TYPE_CHECKING:
    from trialsieve.matching.reader.api import OnProgress, SecondReader
    from trialsieve.matching.reader.report import Usage

DEFAULT_POLICY = Policy()
NEEDS_SERVER = "the second reader needs a server: add --llm URL"
_READER = ReaderSettings("", "")
_SECONDS_BETWEEN_PROGRESS_LINES = 5


def _option(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


Floor = Annotated[int, _option("--shortlist-floor", "N", "The least depth of an adaptive policy.")]
Cap = Annotated[int, _option("--shortlist-cap", "N", "The most trials that the model reads.")]


def _policy(
    name: Annotated[
        PolicyName | None,
        _option("--shortlist", None, f"How deep the model reads. Default: {DEFAULT_POLICY.name}."),
    ] = None,
    depth: Annotated[
        int | None,
        _option("--shortlist-depth", "N", f"For fixed. Default: {DEFAULT_POLICY.depth}."),
    ] = None,
    alpha: Annotated[
        float | None,
        _option("--alpha", "X", f"For relative_to_max. Default: {DEFAULT_POLICY.alpha}."),
    ] = None,
    least_yield: Annotated[
        float | None,
        _option(
            "--least-yield", "X", f"For expected_yield. Default: {DEFAULT_POLICY.least_yield}."
        ),
    ] = None,
    floor: Floor = DEFAULT_POLICY.floor,
    cap: Cap = DEFAULT_POLICY.cap,
) -> Policy:
    """A policy's own option chooses that policy, unless another is named."""
    given = {
        PolicyName.EXPECTED_YIELD: least_yield,
        PolicyName.RELATIVE_TO_MAX: alpha,
        PolicyName.FIXED: depth,
    }
    implied = next((policy for policy, value in given.items() if value is not None), None)
    return Policy(
        name or implied or DEFAULT_POLICY.name,
        DEFAULT_POLICY.depth if depth is None else depth,
        DEFAULT_POLICY.alpha if alpha is None else alpha,
        DEFAULT_POLICY.least_yield if least_yield is None else least_yield,
        floor,
        cap,
    )


def _reader(
    url: Annotated[
        str | None,
        _option("--llm", "URL", f"An OpenAI-compatible server. Its key is in {KEY_VARIABLE}."),
    ] = None,
    model: Annotated[str | None, _option("--model", "NAME", "The server's model.")] = None,
    allow_remote: Annotated[
        bool, _option("--llm-allow-remote", None, "Consent to send patient text off this machine.")
    ] = False,
    tasks: Annotated[
        list[Task] | None,
        _option("--llm-task", "TASK", "Only problems, criteria or score. Repeatable."),
    ] = None,
    all_criteria: Annotated[
        bool, _option("--llm-all-criteria", None, "Also ask about those that the rules decided.")
    ] = False,
    weight: Annotated[
        float, _option("--llm-weight", "X", "The model's share of the score.")
    ] = _READER.weight,
    context: Annotated[
        int, _option("--llm-context", "TOKENS", "The server's context size for one request.")
    ] = _READER.context,
    budget: Annotated[
        int | None, _option("--llm-budget", "TOKENS", "The most that the whole run may use.")
    ] = None,
    batch: Annotated[
        int, _option("--llm-batch", "N", "The most trials in one request.")
    ] = _READER.batch,
    concurrency: Annotated[
        int, _option("--llm-concurrency", "N", "Requests at a time.")
    ] = _READER.concurrency,
    timeout: Annotated[
        float, _option("--llm-timeout", "SECONDS", "For one request.")
    ] = _READER.timeout,
    cache: Annotated[
        Path | None, _option("--llm-cache", "DIR", "For replies. Default: in your data folder.")
    ] = None,
    no_cache: Annotated[bool, _option("--llm-no-cache", None, "Keep no reply on disk.")] = False,
) -> "SecondReader | None":
    settings = ReaderSettings(
        url=url or "",
        model=model or "",
        allow_remote=allow_remote,
        tasks=frozenset(tasks or Task),
        all_criteria=all_criteria,
        weight=weight,
        context=context,
        budget=budget,
        batch=batch,
        concurrency=concurrency,
        timeout=timeout,
        use_cache=not no_cache,
        cache=cache,
    )
    if url is None:
        if settings != _READER:
            raise TrialsieveError(NEEDS_SERVER)
        return None
    from trialsieve.matching.reader.api import SecondReader

    return SecondReader(settings, _progress_lines())


def _progress_lines() -> "OnProgress":
    """Plain lines, since a command may have a bar of its own, and long runs are often logged."""
    last = time.monotonic()

    def show(done: int, total: int, usage: "Usage") -> None:
        nonlocal last
        if done == total > 1 or time.monotonic() - last >= _SECONDS_BETWEEN_PROGRESS_LINES:
            last = time.monotonic()
            tell(f"second reader: {done:,} of {total:,} trials; {usage}")

    return show


with_policy = option_group("policy", _policy, "The second reader's shortlist")
with_reader = option_group("reader", _reader, "Second reader")
