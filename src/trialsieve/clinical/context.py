"""Whether a text affirms what it mentions, of whom, and when."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import msgspec

from trialsieve.clinical.cues import Rule, Unit, may_have_cue, read_units
from trialsieve.clinical.scopes import Scope, Sentence
from trialsieve.clinical.sentences import BULLETS, sentences
from trialsieve.clinical.tokens import Tokens

_IMPLIED = {"ended": "past", "planned": "hypothetical"}
_QUERY = Rule(("?",), "forward", ("uncertain",))
_MOST_CUES = 4  # kept in `Context.cue`


class Context(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """`cue` holds the words that set the flags, as written, joined by "; ".

    `past` ("history of asthma") may still be true; `ended` ("no longer smokes") is not.
    `planned` is the kind of `hypothetical` that is meant to happen.
    """

    negated: bool = False
    uncertain: bool = False
    hypothetical: bool = False
    past: bool = False
    other_person: bool = False
    cue: str = ""
    ended: bool = False
    planned: bool = False

    @property
    def affirmed(self) -> bool:
        """True of the patient, now or in the past."""
        return not (self.negated or self.uncertain or self.hypothetical or self.other_person)


_PLAIN = Context()


def read_contexts(tokens: Tokens, spans: Sequence[tuple[int, int]]) -> list[Context]:
    """The context of each half-open token span.

    A cue in the middle of a span is part of a name ("migraine without aura") and governs nothing.
    """
    if not spans or not may_have_cue(tokens.words):
        return [_PLAIN] * len(spans)
    inside = {at for first, last in spans if last - first < 9 for at in range(first + 1, last - 1)}
    ahead, behind = _governors(tokens, inside)
    return [
        _combine(ahead[first] + behind[last - 1]) if first < last else _PLAIN
        for first, last in spans
    ]


def token_contexts(tokens: Tokens) -> list[Context]:
    """The context of every token."""
    ahead, behind = _governors(tokens, set())
    return [_combine(a + b) if a or b else _PLAIN for a, b in zip(ahead, behind, strict=True)]


_Governors = tuple[tuple[tuple[str, ...], str], ...]
"""The flags and the text of each cue that governs a token."""


def _governors(tokens: Tokens, plain: set[int]) -> tuple[list[_Governors], list[_Governors]]:
    """For each token, the cues before it that govern it, and those after it."""
    ahead: list[_Governors] = [()] * len(tokens)
    behind = ahead.copy()
    for cue, rule, first, last in _scopes(tokens, plain):
        side = ahead if cue.first < first else behind
        governor = (rule.flags, tokens.text[tokens.starts[cue.first] : tokens.ends[cue.last - 1]])
        for at in range(first, last):
            side[at] += (governor,)
    return ahead, behind


def _scopes(tokens: Tokens, plain: set[int]) -> Iterator[Scope]:
    heading: Unit | None = None
    for first, last in sentences(tokens):
        if heading is None and not may_have_cue(tokens.words[first:last]):
            continue
        units = read_units(tokens, first, last, plain)
        if not units:
            continue
        if heading and heading.rule and units[0].word in BULLETS:
            yield Scope(heading, heading.rule, first, last)
        else:
            heading = _list_heading(units)
        yield from Sentence(units).scopes()
        for mark, word in pairwise(units):
            if mark.word == "?" and tokens.ends[mark.first] == tokens.starts[word.first]:
                yield Scope(mark, _QUERY, word.first, word.last)


def _list_heading(units: list[Unit]) -> Unit | None:
    """The cue of a line such as "Denies:", which governs the bullets under it."""
    if units[-1].word != ":":
        return None
    cue = next((unit for unit in reversed(units[-4:-1]) if unit.role != "filler"), None)
    return cue if cue and cue.role in ("forward", "either", "relative") else None


@lru_cache(maxsize=1024)
def _combine(governors: _Governors) -> Context:
    flags = {flag for flags, _ in governors for flag in flags}
    flags |= {_IMPLIED[flag] for flag in flags & _IMPLIED.keys()}
    cues = list(dict.fromkeys(" ".join(text.split()) for _, text in governors))
    return msgspec.convert(
        {"cue": "; ".join(cues[:_MOST_CUES])} | dict.fromkeys(flags, True), Context
    )
