"""One document, scanned once by every clinical finder, for the fact readers to share."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Protocol, TypedDict, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.context import Context, read_contexts, sentences
from trialsieve.clinical.mentions import Mention, find_mentions
from trialsieve.clinical.times import Interval
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.patients.facts import Evidence, Section
from trialsieve.patients.notes.cues import Cues
from trialsieve.patients.notes.layout import Part, find_parts
from trialsieve.patients.notes.relatives import relatives_stories
from trialsieve.patients.notes.shorthand import Shorthand

REACH = 40
"""The furthest, in tokens, that one word bears on another. It keeps run-on text linear."""
_QUOTED = 18


class Spanned(Protocol):
    @property
    def first(self) -> int: ...
    @property
    def last(self) -> int: ...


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
        self._sentences = [(0, 0)] * len(self.words)
        self._clauses = [(0, 0)] * len(self.words)
        spans = sentences(self.tokens)
        self._mark_sentences(spans)
        for part in self.parts:
            self._mark_section(part)
        shorthand = Shorthand(self.tokens, self.cues, self.named, self.contexts)
        for first, last in spans:
            shorthand.mark(first, last)
        self._mark_relatives(spans)
        self._mark_examples()
        self._mark_form_answers()

    def word(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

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
        before = (i + 1 for i in range(span.first - 1, first - 1, -1) if self.words[i] == ",")
        after = (i for i in range(span.last, last) if self.words[i] == ",")
        return next(before, first), max(span.last, next(after, last))

    def context(self, span: Spanned) -> Context:
        return self.contexts[span.first]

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

    def _mark_sentences(self, spans: list[tuple[int, int]]) -> None:
        self._sentences = [(index, index + 1) for index in range(len(self.words))]
        self._clauses = self._sentences.copy()
        for first, last in spans:
            self._sentences[first:last] = [(first, last)] * (last - first)
            cuts = [i + 1 for i in range(first, last - 1) if self.words[i] == ";"]
            for opens, closes in zip([first, *cuts], [*cuts, last], strict=True):
                self._clauses[opens:closes] = [(opens, closes)] * (closes - opens)

    def _mark_section(self, part: Part) -> None:
        first, last = self.token_at(part.start), self.token_at(part.end)
        self.sections[first:last] = [part.section] * (last - first)

    def _mark_relatives(self, spans: list[tuple[int, int]]) -> None:
        """The family history, a relative's story, and the woman that an infant was born to."""
        theirs = [i for i, section in enumerate(self.sections) if section is Section.FAMILY]
        theirs += relatives_stories(self.words, self.cues, self.contexts, spans)
        for birth in self.cues.all("birth"):
            rest = self.words[birth.last : self.clause(birth.first)[1]]
            mother = next((i for i, word in enumerate(rest) if word == "woman"), None)
            if mother is not None and "to" in rest[:mother]:
                end = rest.index(",", mother) if "," in rest[mother:] else len(rest)
                theirs += range(birth.last + rest.index("to"), birth.last + end)
        for index in theirs:
            self.contexts[index] = replace(self.contexts[index], other_person=True)

    def _mark_examples(self) -> None:
        """In "no treatment so far, including surgery", the examples are denied too."""
        for index, word in enumerate(self.words):
            if word in ("including", "incl"):
                first, last = self.clause(index)
                denial = next((c for c in self.contexts[first:index] if c.negated), None)
                if denial and self.contexts[index - 2].negated | (self.words[first] == "no"):
                    self.contexts[index:last] = [denial] * (last - index)

    def _mark_form_answers(self) -> None:
        """In "fever: none" and "diabetes: unknown", the answer governs the label."""
        for answer in self.cues.all("answer"):
            colon = answer.first - 1
            if self.word(colon) not in (":", "=", "?") or not self.ends_field(answer.last):
                continue
            opens = self.clause(colon)[0]
            earlier = [i for i in range(opens, colon) if self.words[i] in (":", "|", "\n")]
            if earlier:  # "cough: yes, fever: no"
                commas = [i for i in range(earlier[-1], colon) if self.words[i] in (",", "/")]
                opens = max(earlier + commas) + 1
            cue = " ".join(self.words[answer.first : answer.last])
            for index in range(opens, colon):
                if self.words[index] == "for":  # "Treatment for asthma: none" denies no asthma.
                    break
                self.contexts[index] = replace(
                    self.contexts[index],
                    negated=answer.value != "unknown",
                    uncertain=False,
                    hypothetical=answer.value == "unknown",
                    cue=cue,
                )

    def ends_field(self, index: int) -> bool:
        return self.word(index) in ("", "\n", ".", ";", ",", "|", "/")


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


def _first(span: Spanned) -> int:
    return span.first
