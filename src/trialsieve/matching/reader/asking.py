"""From a prompt to a checked reply: through the cache, within the budget, and counted."""

from contextlib import suppress
from threading import Lock
from typing import TypeVar

import msgspec

from trialsieve.common.paths import data_folder
from trialsieve.matching.reader.budget import Budget
from trialsieve.matching.reader.cache import ReplyCache, digest_of
from trialsieve.matching.reader.client import Client, Completion, TokenCounts
from trialsieve.matching.reader.prompts import Prompt
from trialsieve.matching.reader.replies import Reply, schema_of
from trialsieve.matching.reader.report import SERVER_FAULTS, Fault, ReaderError, Usage
from trialsieve.matching.reader.settings import ReaderSettings

Kind = TypeVar("Kind", bound=Reply)

_FAULTS_BEFORE_GIVING_UP = 8
_USUAL_CONTEXTS = (2048, 4096, 8192, 16384, 32768)


class Model:
    """What all of a run's requests share."""

    def __init__(self, settings: ReaderSettings) -> None:
        self.settings = settings
        self.client = Client(settings)
        self.budget = Budget(settings.budget)
        folder = settings.cache or data_folder() / "llm-cache"
        self.cache = ReplyCache(folder) if settings.use_cache else None


class Asker:
    """One patient's requests, which any number of threads may make."""

    def __init__(self, model: Model, patient_text: str) -> None:
        self.usage = Usage()
        self._model = model
        self._patient = digest_of(patient_text)
        self._faults_in_a_row = 0
        self._lock = Lock()

    def key(self, prompt: Prompt, subject: object = None) -> str:
        """`subject` is what else the reply is about; if it changes, the question is asked anew."""
        asked = prompt.instructions, prompt.data, schema_of(prompt.reply)
        return digest_of(self._model.settings.model, self._patient, subject, asked)

    def recall(self, key: str, kind: type[Kind]) -> Kind | None:
        if self._model.cache and (saved := self._model.cache.get(key)):
            with suppress(ReaderError):  # A damaged file is asked for again.
                reply = _decoded(saved, kind)
                self._count(Usage(cached_replies=1))
                return reply
        return None

    def remember(self, key: str, reply: Reply) -> None:
        if self._model.cache:
            self._model.cache.put(key, msgspec.json.encode(reply))

    def ask(self, prompt: Prompt) -> Reply:
        return _decoded(self._send(prompt), prompt.reply)

    def _send(self, prompt: Prompt) -> str:
        context, size = self._model.settings.context, prompt.tokens
        if size + prompt.reply_tokens > context or not prompt.excerpt.sentences:
            raise ReaderError(Fault.TOO_LONG)
        # The reply may use all the room that is left, since some models think aloud first.
        with self._model.budget.hold(size + prompt.reply_tokens, context) as granted:
            completion = self._complete(prompt, granted - size)
        counts, (choice,) = completion.usage, completion.choices
        if not (counts and counts.prompt_tokens):
            raise ReaderError(Fault.UNCOUNTED)
        if _was_cut(prompt, counts, context):
            raise ReaderError(Fault.CUT_PROMPT)
        if choice.finish_reason == "length":
            raise ReaderError(Fault.CUT_REPLY)
        return choice.message.content or ""

    def _complete(self, prompt: Prompt, reply_tokens: int) -> Completion:
        if self._faults_in_a_row >= _FAULTS_BEFORE_GIVING_UP:
            raise ReaderError(Fault.GAVE_UP)
        try:
            completion = self._model.client.complete(prompt, reply_tokens)
        except ReaderError as error:
            self._count(Usage(requests=1), failed=error.fault in SERVER_FAULTS)
            if error.fault in (Fault.TIMEOUT, Fault.BAD_REPLY):  # It may well be charged for.
                self._model.budget.spend(prompt.tokens + prompt.reply_tokens)
            raise
        counts = completion.usage or TokenCounts()
        usage = Usage(1, counts.prompt_tokens, counts.completion_tokens)
        self._count(usage)
        self._model.budget.spend(usage.tokens or prompt.tokens + prompt.reply_tokens)
        return completion

    def _count(self, usage: Usage, failed: bool = False) -> None:
        with self._lock:
            self.usage += usage
            if usage.requests:
                self._faults_in_a_row = self._faults_in_a_row + 1 if failed else 0


def _was_cut(prompt: Prompt, counts: TokenCounts, context: int) -> bool:
    """A word is at least one token, and a server that cuts a prompt counts just what it kept."""
    words = len(prompt.instructions.split()) + len(prompt.data.split())
    kept = counts.prompt_tokens
    fills_a_context = kept >= context or any(0 <= size - kept <= 1 for size in _USUAL_CONTEXTS)
    return kept < words or fills_a_context


def _decoded(content: str | bytes, kind: type[Kind]) -> Kind:
    try:
        return msgspec.json.decode(content, type=kind)
    except (ValueError, RecursionError):
        raise ReaderError(Fault.BAD_REPLY) from None
