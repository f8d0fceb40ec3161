"""Clinical text as search terms, and the shipped encoder that turns them into a vector."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trialsieve.clinical.mentions import Mention, find_mentions
from trialsieve.clinical.tokens import Tokens
from trialsieve.search.encoder import Encoder
from trialsieve.search.terms import Terms, pairs_of, terms_of_keys, terms_of_text

ENCODER_FILE = Path(__file__).parent / "data" / "encoder.arrays"


class Text(NamedTuple):
    stems: Terms
    tokens: Tokens
    mentions: list[Mention]

    @classmethod
    def of(cls, *parts: str) -> "Text":
        tokens = Tokens(" .\n".join(filter(None, parts)))
        return cls(terms_of_text(tokens.text), tokens, find_mentions(tokens))

    @property
    def concepts(self) -> Terms:
        return concept_terms(mention.concept for mention in self.mentions)

    @property
    def terms(self) -> Terms:
        """What the encoder reads: stems, two-word phrases and concepts."""
        return np.concatenate([self.stems, pairs_of(self.stems), self.concepts])


def concept_terms(concepts: Iterable[str]) -> Terms:
    return terms_of_keys(f"concept:{concept}" for concept in concepts)


def name_terms(name: str, concept: str) -> Terms:
    """What the encoder reads of a condition's name. The concept may be empty."""
    stems = terms_of_text(name)
    return np.concatenate([stems, pairs_of(stems), concept_terms(filter(None, [concept]))])


@cache
def encoder() -> Encoder:
    return Encoder(ENCODER_FILE)
