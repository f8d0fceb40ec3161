"""One document, scanned once by every clinical finder, for the fact readers to share."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple, Protocol, TypedDict, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.context import Context, read_contexts
from trialsieve.clinical.mentions import Mention, find_mentions
from trialsieve.clinical.sentences import sentences
from trialsieve.clinical.times import Interval
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.patients.facts import Evidence, Fact, Section
from trialsieve.patients.notes.cues import Cues
from trialsieve.patients.notes.layout import find_parts

REACH = 40
"""The furthest, in tokens, that one word bears on another. It keeps run-on text linear."""
TREATMENTS = (Kind.DRUG, Kind.PROCEDURE)
_QUOTED = 18
_first = attrgetter("first")


class Spanned(Protocol):
    @property
    def first(self) -> int: ...
    @property
    def last(self) -> int: ...


class Span(NamedTuple):
    first: int
    last: int


Found = TypeVar("Found", bound=Spanned)


class When(Struct):
    began: Interval | None = None
    ended: Interval | None = None
    duration: Amount | None = None
    ongoing: bool = False


class Basis(TypedDict):
    """The fields that every fact has."""

    evidence: Evidence
    start: int
    end: int
    context: Context
    section: Section
    began: Interval | None
    ended: Interval | None
    duration: Amount | None
    recorded: Interval | None


class Origin(Struct, frozen=True):
    """Where a document sits in the patient's text, and when it was written."""

    as_of: date
    offset: int = 0
    source: str = ""
    recorded: Interval | None = None
    section: Section = Section.NARRATIVE

    @property
    def anchor(self) -> date:
        """The day that "yesterday" counts from."""
        return min(self.recorded.latest, self.as_of) if self.recorded else self.as_of


class Note:
    def __init__(self, written: str, blanked: str, origin: Origin) -> None:
        self.written = written
        self.origin = origin
        self.tokens = Tokens(blanked)
        self.words = self.tokens.words
        self.cues = Cues(self.words)
        self.mentions = find_mentions(self.tokens)
        self.named: list[Mention | None] = covering(self.mentions, len(self.words))
        self.contexts = self._read_contexts()
        self.sections = [origin.section] * len(self.words)
        self.parts = find_parts(blanked)
        for part in self.parts:
            first, last = self.token_at(part.start), self.token_at(part.end)
            self.sections[first:last] = [part.section] * (last - first)
        self.sentences = sentences(self.tokens)
        self._sentences = [(0, 0)] * len(self.words)
        self._clauses = self._sentences.copy()
        for first, last in self.sentences:
            self._mark_sentence(first, last)

    def word(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def quote(self, span: Spanned) -> str:
        return self.tokens.text[self.tokens.starts[span.first] : self.tokens.ends[span.last - 1]]

    def ends_field(self, index: int) -> bool:
        return self.word(index) in ("", "\n", ".", ";", ",", "|", "/")

    def token_at(self, offset: int) -> int:
        return bisect_left(self.tokens.starts, offset)

    def headings(self) -> list[tuple[int, int]]:
        return [(self.token_at(part.start), self.token_at(part.body)) for part in self.parts]

    def sentence(self, index: int) -> tuple[int, int]:
        return self._sentences[index]

    def clause(self, index: int) -> tuple[int, int]:
        """The sentence, cut at semicolons."""
        first, last = self._clauses[index]
        return max(first, index - REACH), min(last, index + REACH)

    def phrase(self, span: Spanned) -> tuple[int, int]:
        """The clause, cut at the commas on either side."""
        first, last = self.clause(span.first)
        before = [*reversed(self.words[first : span.first]), ","]
        after = [*self.words[span.last : last], ","]
        return span.first - before.index(","), span.last + after.index(",")

    def context(self, span: Spanned) -> Context:
        return self.contexts[span.first]

    def deny(self, first: int, last: int, cue: str) -> None:
        for index, context in enumerate(self.contexts[first:last], first):
            if not context.negated:
                self.contexts[index] = replace(context, negated=True, uncertain=False, cue=cue)

    def leave_unsaid(self, first: int, last: int, cue: str) -> None:
        """The words name something, and count neither for it nor against it."""
        for index, context in enumerate(self.contexts[first:last], first):
            if context.affirmed:
                self.contexts[index] = replace(context, hypothetical=True, cue=cue)

    def basis(
        self, span: Spanned, when: When | None = None, context: Context | None = None
    ) -> Basis:
        when = when or When()
        offset = self.origin.offset
        return Basis(
            evidence=self.evidence(span.first, span.last),
            start=offset + self.tokens.starts[span.first],
            end=offset + self.tokens.ends[span.last - 1],
            context=context or self.context(span),
            section=self.sections[span.first],
            began=when.began,
            ended=when.ended,
            duration=when.duration,
            recorded=self.origin.recorded,
        )

    def evidence(self, first: int, last: int) -> Evidence:
        opens, closes = self._clauses[first]
        opens, closes = max(opens, first - _QUOTED), max(last, min(closes, last + _QUOTED))
        while closes > last and self.words[closes - 1] in ("\n", ";", ","):
            closes -= 1
        while opens < first and self.words[opens] in ("\n", "-", "*", "•", ","):
            opens += 1
        start, end = self.tokens.starts[opens], self.tokens.ends[closes - 1]
        offset = self.origin.offset
        return Evidence(self.written[start:end], offset + start, offset + end, self.origin.source)

    def _read_contexts(self) -> list[Context]:
        """One for each token. The words of a name all share the context of the whole name."""
        spans = [(m.first, m.last) if m else (i, i + 1) for i, m in enumerate(self.named)]
        return read_contexts(self.tokens, spans)

    def _mark_sentence(self, first: int, last: int) -> None:
        self._sentences[first:last] = [(first, last)] * (last - first)
        cuts = [i + 1 for i in range(first, last - 1) if self.words[i] == ";"]
        for opens, closes in pairwise([first, *cuts, last]):
            self._clauses[opens:closes] = [(opens, closes)] * (closes - opens)


def basis_of(fact: Fact) -> Basis:
    """For a fact that follows from this one. It is quoted alike, and has no dates of its own."""
    return Basis(
        evidence=fact.evidence, start=fact.start, end=fact.end, context=fact.context,
        section=fact.section, began=None, ended=None, duration=None, recorded=fact.recorded,
    )  # fmt: skip


def starting_in(found: Sequence[Found], first: int, last: int) -> Sequence[Found]:
    """Those that begin in the range, of spans in text order."""
    low = bisect_left(found, first, key=_first)
    return found[low : bisect_left(found, last, low, key=_first)]


def covering(found: Sequence[Found], size: int) -> list[Found | None]:
    """For each token, the span that it lies in."""
    cover: list[Found | None] = [None] * size
    for span in found:
        cover[span.first : span.last] = [span] * (span.last - span.first)
    return cover


def is_a(concept: str, name: str) -> bool:
    parent = concept_named(name)
    return parent is not None and vocabulary().is_a(concept, parent)


@cache
def concept_named(name: str) -> str | None:
    """For the names in our own code and tables."""
    return vocabulary().lookup(name)
