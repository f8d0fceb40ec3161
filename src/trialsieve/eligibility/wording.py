"""Literal matching, for words that no table knows."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.context import Context, token_contexts
from trialsieve.clinical.quantities import find_quantities
from trialsieve.clinical.sentences import sentences
from trialsieve.clinical.tokens import Tokens, words_of
from trialsieve.eligibility.lexicon import Label, labels, phrase_at
from trialsieve.patients.facts import Fact
from trialsieve.patients.model import Evidence, Patient

_TIMES = re.compile(r" ?[x×] ?(\d{1,2})\b(?! ?(?:d|w|mo|y|h))")
_QUOTED = 13
_SLACK = 2
"""How many other words may stand among those sought."""


@cache
def _stemmer() -> Any:
    import Stemmer

    return Stemmer.Stemmer("english", maxCacheSize=0)


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    return str(_stemmer().stemWord(word.encode(errors="replace").decode()))


def key_stems(words: Sequence[str]) -> list[str]:
    """Of the two longest words, which are the likeliest to be clinical."""
    return [stem(word) for word in sorted(" ".join(words).split(), key=len)[-2:]]


@lru_cache(maxsize=2**13)
def _stems_in(quote: str) -> frozenset[str]:
    return frozenset(map(stem, words_of(quote)))


def quote_has(evidence: Evidence, words: Sequence[str]) -> bool:
    return _stems_in(evidence.quote).issuperset(stem(part) for w in words for part in w.split())


@lru_cache(maxsize=2**13)
def states_in(quote: str) -> frozenset[str]:
    """The lexicon's states, such as `treated`, that a clause of the record mentions."""
    words, found, at = words_of(quote), set(), 0
    while at < len(words):
        phrase = phrase_at(words, at)
        if (
            phrase
            and phrase.role == "state"
            and not {"no", "not", "never"} & set(words[max(0, at - 2) : at])
        ):
            found.add(phrase.value)
        elif phrase and phrase.text == "treated with":
            found.add("treated")
        at += phrase.length if phrase else 1
    return frozenset(found)


def count_given(text: str, fact: Fact) -> Amount | None:
    """The number in "three sessile polyps", "4 cycles of cisplatin" or "cisplatin x4"."""
    if times := _TIMES.match(text, fact.end):
        return Amount.exactly(int(times[1]))
    before = Tokens(text[max(fact.evidence.start, fact.start - 40) : fact.start])
    for quantity in find_quantities(before)[-1:]:
        between = before.words[quantity.last :]
        is_near = len(between) <= 4 and not {",", ":", "and", "with"}.intersection(between)
        is_label = before.words[quantity.first - 1 : quantity.first] in (
            ["type"],
            ["stage"],
            ["grade"],
        )
        if (
            is_near
            and not is_label
            and not quantity.amount.unit
            and max(quantity.amount.numbers) < 100
        ):
            return quantity.amount
    return None


def _is_own(context: Context) -> bool:
    return context.affirmed or (context.negated and not context.other_person)


class Wording:
    def __init__(self, patient: Patient) -> None:
        self._patient = patient
        self._tokens = Tokens(patient.redacted_text())
        self._contexts = token_contexts(self._tokens)
        self._sentences = sentences(self._tokens)
        self._firsts = [first for first, _ in self._sentences]
        self._stems = list(map(stem, self._tokens.words))
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, context in enumerate(self._contexts):
            if _is_own(context):
                self._places[self._stems[at]].append(at)
        self.stems = frozenset(self._places)
        """Of the words that the record affirms or denies of the patient."""

    def find(self, words: Sequence[str]) -> tuple[bool | None, Evidence] | None:
        """Whether the record affirms or denies these words together; None if it has only some."""
        words = " ".join(words).split()
        key, sought = key_stems(words)[-1], set(map(stem, words))
        partly = None
        for at in reversed(self._places.get(key, [])[-50:]):
            first, last = self._sentences[bisect_right(self._firsts, at) - 1]
            reach = len(words) - 1 + _SLACK
            near = range(max(first, at - reach), min(last, at + reach + 1))
            negated = self._contexts[at].negated
            alike = {self._stems[i] for i in near if self._contexts[i].negated == negated}
            if sought <= alike:
                return not negated, self._quote(at)
            if not negated and partly is None and len(sought & alike) * 2 >= len(sought):
                partly = None, self._quote(at)
        return partly

    @cached_property
    def labels(self) -> list[tuple[Label, bool, Evidence]]:
        """Each label in the record, and whether it is affirmed."""
        found, words, done = [], self._tokens.words, 0
        for at, context in enumerate(self._contexts):
            if at >= done and (phrase := phrase_at(words, at)):
                done = at + phrase.length
                if phrase.role == "label" and _is_own(context) and not self._is_a_relative(done):
                    found.append((labels()[phrase.value], not context.negated, self._quote(at)))
        return found

    def _is_a_relative(self, at: int) -> bool:
        """The last word of "her left-handed sister" governs only the words after it."""
        return any(context.other_person for context in self._contexts[at + 1 : at + 2])

    def _quote(self, at: int) -> Evidence:
        first, last = self._sentences[bisect_right(self._firsts, at) - 1]
        first, last = min(at, max(first, at - _QUOTED)), max(at + 1, min(last, at + _QUOTED))
        start, end = self._tokens.starts[first], self._tokens.ends[last - 1]
        quote = self._patient.text[start:end].rstrip()
        return Evidence(quote, start, start + len(quote), self._patient.source_at(start))
