"""An article as a document of the search store."""

import numpy as np

from trialsieve.index.encoding import Text
from trialsieve.literature.articles import Article
from trialsieve.search.arrays import Array
from trialsieve.search.bm25 import Field, term_weights
from trialsieve.search.packing import pack
from trialsieve.search.segment import Document
from trialsieve.search.terms import in_field, terms_of_text

FRONT = "front"
"""Title, keywords and abstract. They have postings of their own beside the whole text's, so a
search can weigh them or not."""

_TITLE, _KEYWORDS, _ABSTRACT = Field(2.0, 16), Field(1.0, 12), Field(0.5, 160)
_WHOLE = Field(1.0, 3000)
_FULL_TEXT = 10**8
"""Above any date, so that a citation never replaces the full text."""


def analyse(article: Article, fingerprint: int = 0) -> Document:
    """Concepts are looked for in all but the body, which is ten times as long as the rest."""
    texts = (Text.of(article.title), Text.of(*article.keywords), Text.of(article.abstract))
    fields = [np.concatenate([text.stems, text.concepts]) for text in texts]
    terms, weights = term_weights(
        [(_WHOLE, np.concatenate([*fields, terms_of_text(article.body)]))]
    )
    front, front_weights = term_weights(zip((_TITLE, _KEYWORDS, _ABSTRACT), fields, strict=True))
    postings = np.r_[terms, in_field(front, FRONT)], np.r_[weights, front_weights]
    columns: dict[str, Array] = {
        "fingerprint": np.array(fingerprint, np.uint64),
        "precedence": np.array(_FULL_TEXT if article.body else article.revised, np.int32),
    }
    blobs = {"article": pack(article)}
    return Document(article.id, *postings, columns, blobs)
