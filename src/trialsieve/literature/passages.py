"""The sentence of an article that best matches a query."""

from collections.abc import Iterator, Mapping
from heapq import nlargest
from textwrap import wrap
from typing import NamedTuple

from trialsieve.clinical.sentences import sentences
from trialsieve.clinical.tokens import Tokens
from trialsieve.literature.articles import Article
from trialsieve.search.terms import terms_of_text

_PARAGRAPHS_READ = 3
_LONGEST = 500
_BODY = 0.7
"""A sentence of the abstract reads better alone, so one of the body must match better to win."""


class Passage(NamedTuple):
    field: str
    text: str


def best_passage(article: Article, weights: Mapping[int, float]) -> Passage:
    """The title stands in if nothing else matches."""

    def worth(passage: Passage) -> float:
        shared = weights.keys() & terms_of_text(passage.text).tolist()
        return sum(weights[term] for term in shared) * (_BODY if passage.field == "body" else 1)

    body = (Passage("body", paragraph) for paragraph in article.body.splitlines())
    paragraphs = [Passage("abstract", article.abstract), *nlargest(_PARAGRAPHS_READ, body, worth)]
    found = (sentence for paragraph in paragraphs for sentence in _sentences(paragraph))
    best = max(found, key=worth, default=None)
    return best if best and worth(best) else Passage("title", article.title)


def _sentences(paragraph: Passage) -> Iterator[Passage]:
    tokens = Tokens(paragraph.text)
    for first, last in sentences(tokens):
        text = " ".join(tokens.text[tokens.starts[first] : tokens.ends[last - 1]].split())
        for piece in [text] if len(text) <= _LONGEST else wrap(text, _LONGEST):
            yield Passage(paragraph.field, piece)
