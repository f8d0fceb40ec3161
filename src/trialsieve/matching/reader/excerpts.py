"""A record as numbered sentences, reduced to the relevant ones where it is too long to send."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, zip_longest
from math import log
from typing import NamedTuple

from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.sentences import sentences
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.matching.reader.wording import as_data, estimated_tokens
from trialsieve.patients.model import Evidence, Patient
from trialsieve.search.terms import term_of, terms_of_text

_LONGEST_SENTENCE = 120
"""In words and signs. Text without full stops is split, each part under the first."""
_NUMBER_TOKENS = 6
_SENTENCES_KEPT_FIRST = 4
_BEST_FOR_A_QUESTION = 40
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_LABEL = re.compile(r"[#*\s]{0,9}[^\W\d_][^:.\n]{1,50}:")


class Sentence(NamedTuple):
    text: str
    """As the model sees it, with what identifies anyone masked."""
    evidence: Evidence
    needs: tuple[int, ...]
    """The heading and opening without which it may be misread, as under "Family history:"."""


class Excerpt(NamedTuple):
    text: str
    sentences: dict[int, Sentence]
    """By the number that the model cites."""
    whole: bool

    def cited(self, numbers: Iterable[int]) -> list[Evidence]:
        return [self.sentences[n].evidence for n in numbers if n in self.sentences]

    def quoted(self, quote: str, cited: Sequence[int]) -> list[Evidence]:
        """The whole sentences that hold the quote, so that a "no" before it is not lost."""
        wanted = _comparable(quote.strip(" .\"'“”"))
        if not len(terms_of_text(wanted)):
            return []
        runs = [list(cited), *([number] for number in (*cited, *self.sentences))]
        for run in sorted(runs, key=len):
            text = " ".join(self.sentences[n].text for n in run if n in self.sentences)
            if wanted in _comparable(text):
                return self.cited(run)
        return []


class Record:
    def __init__(self, patient: Patient, key_evidence: Iterable[Evidence] = ()) -> None:
        """`key_evidence`, after that of the age and sex, has the first claim on an excerpt."""
        self.patient = patient
        self._sentences = dict(enumerate(_split(patient), 1))
        self._starts = [sentence.evidence.start for sentence in self._sentences.values()]
        self._costs = {
            number: estimated_tokens(sentence.text) + _NUMBER_TOKENS
            for number, sentence in self._sentences.items()
        }
        self._key_evidence = [*filter(None, (patient.age_evidence, patient.sex_evidence))]
        self._key_evidence += key_evidence

    @property
    def condition_names(self) -> list[str]:
        """Those that the record mentions most come first."""
        counts = Counter(fact.concept for fact in self.patient.conditions if fact.concept)
        return [vocabulary().name(concept) for concept, _ in counts.most_common()]

    def excerpt(self, questions: Sequence[str], room: int) -> Excerpt:
        """The whole record if it fits in `room` tokens; else what bears most on the questions."""
        room -= estimated_tokens(self._heading(whole=False))
        whole = sum(self._costs.values()) <= room
        numbers = self._sentences if whole else sorted(self._select(questions, room))
        shown = {number: self._sentences[number] for number in numbers}
        lines = (f"{number} {sentence.text}" for number, sentence in shown.items())
        return Excerpt("\n".join([self._heading(whole), *lines]), shown, whole)

    def _heading(self, whole: bool) -> str:
        patient = self.patient
        known = "".join(f", {fact}" for fact in (patient.age, patient.sex) if fact)
        return f"PATIENT{'' if whole else ' (excerpts)'} on {patient.as_of}{known}"

    def _select(self, questions: Sequence[str], room: int) -> set[int]:
        """Each question takes its best sentence in turn, so that none crowds out the others."""
        turns = zip_longest(self._key_sentences, *map(self._bearing_on, questions))
        chosen: set[int] = set()
        for number in filter(
            None, chain(self._key_sentences[:_SENTENCES_KEPT_FIRST], chain.from_iterable(turns))
        ):
            wanted = {number, *self._latest_values.get(number, ())}
            new = wanted.union(*(self._sentences[n].needs for n in wanted)) - chosen
            if (cost := sum(self._costs[n] for n in new)) <= room:
                chosen |= new
                room -= cost
        return chosen

    def _bearing_on(self, question: str) -> list[int]:
        """Best first; among equals the most recent, by its date or else by its place."""
        scores: dict[int, float] = defaultdict(float)
        for term in _terms(question, with_ancestors=False):
            holders = self._holders.get(term, ())
            for number in holders:
                scores[number] += log(1 + len(self._sentences) / len(holders))
        best = sorted(scores, key=lambda n: (round(scores[n], 6), self._dates[n], n), reverse=True)
        return best[:_BEST_FOR_A_QUESTION]

    @cached_property
    def _holders(self) -> dict[int, list[int]]:
        """The sentences that hold each term. One that is repeated counts where it stands last."""
        holders = defaultdict(list)
        for text, number in {s.text: number for number, s in self._sentences.items()}.items():
            for term in _terms(text, with_ancestors=True):
                holders[term].append(number)
        return holders

    @cached_property
    def _dates(self) -> dict[int, str]:
        return {n: max(_DATE.findall(s.text), default="") for n, s in self._sentences.items()}

    @cached_property
    def _latest_values(self) -> dict[int, list[int]]:
        """A sentence with an old result is never sent without the latest one."""
        results = self.patient.measurements
        latest = {result.measure: self._number_of(result.evidence) for result in results}
        newer = defaultdict(list)
        for result in results:
            newer[self._number_of(result.evidence)].append(latest[result.measure])
        return newer

    @cached_property
    def _key_sentences(self) -> list[int]:
        return list(dict.fromkeys(map(self._number_of, self._key_evidence)))

    def _number_of(self, evidence: Evidence) -> int:
        return max(1, bisect_right(self._starts, evidence.start))


def _terms(text: str, with_ancestors: bool) -> set[int]:
    """Stems and concepts. By its ancestors, "warfarin" answers a question on anticoagulants."""
    concepts = {mention.concept for mention in find_mentions(Tokens(text))}
    if with_ancestors:
        concepts = concepts.union(*map(vocabulary().ancestors, concepts))
    return {*terms_of_text(text).tolist(), *(term_of(f"concept:{c}") for c in concepts)}


def _split(patient: Patient) -> Iterator[Sentence]:
    text = patient.redacted_text()
    tokens = Tokens(text)
    number = heading = label = previous_end = 0
    for first, last in sentences(tokens):
        words = [at for at in range(first, last) if tokens.words[at] != "\n"]
        opening = 0
        for at in range(0, len(words), _LONGEST_SENTENCE):
            part = words[at : at + _LONGEST_SENTENCE]
            start, end = tokens.starts[part[0]], tokens.ends[part[-1]]
            written, number = text[start:end], number + 1
            if "\n" in text[previous_end:start]:
                label = 0
            if _is_heading(written):
                heading = number
            elif _LABEL.match(written):
                label = number
            opening, previous_end = opening or number, end
            evidence = Evidence(patient.text[start:end], start, end, patient.source)
            yield Sentence(
                as_data(written), evidence, tuple(filter(None, (heading, label, opening)))
            )


def _is_heading(line: str) -> bool:
    bare = line.strip("*_ ")
    capitals = bare.isupper() and bare.replace(" ", "").isalpha()
    return len(bare) <= 60 and (bare.endswith(":") or bare.startswith("#") or capitals)


def _comparable(text: str) -> str:
    """Whole words and numbers, whatever their case and spacing."""
    return f" {' '.join(Tokens(as_data(text).replace('’', chr(39))).words)} "
