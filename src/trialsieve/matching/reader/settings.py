"""What the second reader is asked to do, and within which limits."""

from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from trialsieve.common.errors import TrialsieveError

KEY_VARIABLE = "TRIALSIEVE_LLM_API_KEY"
SMALLEST_CONTEXT = 2000


class Task(StrEnum):
    PROBLEMS = "problems"
    CRITERIA = "criteria"
    SCORE = "score"


class ReaderSettings(Struct, frozen=True):
    url: str
    model: str
    allow_remote: bool = False
    """Consent to send patient text to a host that is not loopback."""
    tasks: frozenset[Task] = frozenset(Task)
    all_criteria: bool = False
    """Also those that the rules decided."""
    weight: float = 0.5
    """The model's share of the blended score."""
    context: int = 4000
    """Tokens that the server holds for one request and its reply. Ollama's default is this."""
    budget: int | None = None
    """Tokens for all of a reader's requests together."""
    batch: int = 8
    """The most trials in one request. They share one copy of the instructions and the record."""
    concurrency: int = 4
    timeout: float = 120
    use_cache: bool = True
    cache: Path | None = None
    """Default: in the user's data folder."""

    def __post_init__(self) -> None:
        if self.url and not self.model.strip():
            raise TrialsieveError("name the server's model with --model NAME")
        if not 0 <= self.weight <= 1:
            raise TrialsieveError("the model's weight must be from 0 to 1")
        if self.context < SMALLEST_CONTEXT:
            raise TrialsieveError(f"the context must hold at least {SMALLEST_CONTEXT:,} tokens")
        if min(self.batch, self.concurrency) < 1:
            raise TrialsieveError("the batch and the concurrency must be at least 1")
        if self.budget is not None and self.budget < 0:
            raise TrialsieveError("the budget cannot be negative")
        if not 0 < self.timeout <= 86_400:
            raise TrialsieveError("the timeout must be above 0 and at most 86,400 seconds")

    def __str__(self) -> str:
        """Just what changes the results."""
        return (
            f"{self.model}: {', '.join(task for task in Task if task in self.tasks)}; "
            f"{'all' if self.all_criteria else 'open'} criteria; "
            f"weight {self.weight:g}; context {self.context}; batch {self.batch}"
        )
