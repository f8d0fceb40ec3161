"""What the second reader did for one patient: its cost, its failures and its disagreements."""

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import astuple

from trialsieve.common.text import some_of
from trialsieve.matching.reader.settings import KEY_VARIABLE
from trialsieve.matching.shortlist import Decision

_TRIALS_NAMED = 5


class Fault(StrEnum):
    TIMEOUT = "timeout"
    UNREACHABLE = "unreachable"
    UNAUTHORISED = "unauthorised"
    NOT_FOUND = "not_found"
    REFUSED = "refused"
    GAVE_UP = "gave_up"
    OVER_BUDGET = "over_budget"
    TOO_LONG = "too_long"
    CUT_PROMPT = "cut_prompt"
    UNCOUNTED = "uncounted"
    CUT_REPLY = "cut_reply"
    BAD_REPLY = "bad_reply"
    UNSUPPORTED = "unsupported"


SERVER_FAULTS = frozenset(
    {Fault.TIMEOUT, Fault.UNREACHABLE, Fault.UNAUTHORISED, Fault.NOT_FOUND, Fault.REFUSED}
)
EXPLANATIONS = {
    Fault.TIMEOUT: "the request timed out (see --llm-timeout)",
    Fault.UNREACHABLE: "the server could not be reached, or broke off",
    Fault.UNAUTHORISED: f"the server wants another key in {KEY_VARIABLE}",
    Fault.NOT_FOUND: "the server has no such address or model, or redirects elsewhere",
    Fault.REFUSED: "the server answered with an error (see its log)",
    Fault.GAVE_UP: "the server kept failing, so no more was sent",
    Fault.OVER_BUDGET: "the token budget was spent (see --llm-budget)",
    Fault.TOO_LONG: "the prompt does not fit the context (see --llm-context)",
    Fault.CUT_PROMPT: "the server cut the prompt short (set --llm-context to its context size)",
    Fault.UNCOUNTED: "the server gave no token count, so the prompt may have been cut",
    Fault.CUT_REPLY: "the reply was cut short (see --llm-context)",
    Fault.BAD_REPLY: "the reply was malformed",
    Fault.UNSUPPORTED: "an outcome was not backed by text of the record",
}


class ReaderError(Exception):
    """One request came to nothing. What the server said is left out, as it may quote the record."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(EXPLANATIONS[fault])
        self.fault = fault


class Usage(Struct, frozen=True):
    requests: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    cached_replies: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return (
            f"{self.tokens:,} tokens ({self.prompt_tokens:,} in, {self.reply_tokens:,} out); "
            f"requests sent: {self.requests:,}; answers from the cache: {self.cached_replies:,}"
        )


class Failure(Struct, frozen=True):
    trial: str
    """Empty for the request that names the patient's problems."""
    fault: Fault


class Disagreement(Struct, frozen=True):
    trial: str
    criterion: str
    rule_outcome: str
    """The one that stands."""
    model_outcome: str


class ReaderReport(Struct, frozen=True):
    model: str
    usage: Usage
    shortlist: tuple[str, ...] = ()
    decision: Decision | None = None
    """None where the user named the trial."""
    scores: dict[str, float] = {}
    """The model's own score of each trial, from 0 to 1, before blending."""
    criteria_decided: int = 0
    ruled_out: tuple[str, ...] = ()
    """The trials that the model ruled out and the rules did not."""
    disagreements: tuple[Disagreement, ...] = ()
    failures: tuple[Failure, ...] = ()

    def notices(self) -> Iterator[str]:
        made = self.decision
        shortlist = made and (
            f" Shortlist: {made.depth:,} of {made.candidates:,} trials, by {made.policy}"
            f" (a fixed depth takes {made.fixed_depth:,})."
        )
        yield (
            f"Second reader: {self.model}.{shortlist or ''} "
            f"Criteria that it decided: {self.criteria_decided:,}. It used {self.usage}."
        )
        if self.ruled_out:
            yield f"Ruled out by the model, not by a rule: {', '.join(self.ruled_out)}."
        if self.disagreements:
            yield (
                "The model disagrees with a rule, whose outcome stands, in "
                f"{some_of((found.trial for found in self.disagreements), _TRIALS_NAMED)}."
            )
        failed = defaultdict(list)
        for failure in self.failures:
            failed[failure.fault].append(failure.trial or "the list of problems")
        for fault, trials in failed.items():
            yield (
                f"The second reader failed on {some_of(trials, _TRIALS_NAMED)}: "
                f"{EXPLANATIONS[fault]}. The rule outcomes stand."
            )
