"""Searching an index of articles for a patient."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec import Struct

from trialsieve.common.errors import TrialsieveError
from trialsieve.literature.analysis import FRONT
from trialsieve.literature.articles import Article
from trialsieve.literature.indexing import KIND, article_folder
from trialsieve.literature.passages import best_passage
from trialsieve.literature.queries import build_query, question_terms
from trialsieve.literature.techniques import DEFAULTS, Question, Technique, Techniques
from trialsieve.matching.queries import Query, fused
from trialsieve.matching.results import Problem
from trialsieve.patients.model import Patient
from trialsieve.search.collection import Collection
from trialsieve.search.expansion import heaviest, relevance_model
from trialsieve.search.packing import unpack
from trialsieve.search.segment import Rows
from trialsieve.search.store import damaged, has_store, open_store
from trialsieve.search.terms import Floats, Terms, in_field, terms_of_text

_FRONT_WEIGHT = 1.5
"""Beside the whole text's 1."""
_FEEDBACK_ARTICLES = 10
_FEEDBACK_TERMS = 20
_FEEDBACK_SHARE = 0.3
_OPENING_CHARACTERS = 2000
_QUESTION_LIFT = 0.2


class Hit(Struct, frozen=True):
    rank: int
    id: str
    score: float
    title: str
    journal: str
    year: str
    passage: str
    passage_field: str
    url: str


@dataclass(frozen=True)
class Results:
    """Articles are fetched only for `hits`, so a deep ranking stays cheap."""

    patient: Patient
    question: str
    problems: list[Problem]
    ranking: dict[str, float]
    """Each article's score, best first."""
    _library: "Library"
    _numbers: Rows
    _query: Query

    def hits(self) -> Iterator[Hit]:
        weights = dict(zip(self._query.terms.tolist(), self._query.weights.tolist(), strict=True))
        for place, (name, score) in enumerate(self.ranking.items()):
            article = self._library.article(int(self._numbers[place]))
            field, passage = best_passage(article, weights)
            yield Hit(
                rank=place + 1,
                id=name,
                score=score,
                title=article.title,
                journal=article.journal,
                year=article.year,
                passage=passage,
                passage_field=field,
                url=article.url,
            )


@dataclass(frozen=True)
class Library:
    """A snapshot of an index of articles."""

    articles: Collection
    folder: Path

    @classmethod
    def open(cls, index: Path | str | None = None) -> "Library":
        folder = article_folder(index)
        if not has_store(folder):
            raise TrialsieveError(
                f"there are no articles in {folder}: run 'trialsieve literature index SOURCE'"
            )
        return cls(open_store(folder, KIND)[1], folder)

    def search(
        self,
        patient: Patient,
        top: int = 10,
        question: Question | None = None,
        techniques: Techniques = DEFAULTS,
    ) -> Results:
        """A TREC topic's own question holds unless another is given."""
        weigh_fields = Technique.FIELDS in techniques
        query, problems = build_query(patient, techniques, self._rarity)
        scores = self._score(query, weigh_fields)
        if Technique.FEEDBACK in techniques and (scores[self.articles.live] > 0).any():
            feedback = self._feedback(scores).scaled(_FEEDBACK_SHARE * query.weights.sum())
            scores = (1 - _FEEDBACK_SHARE) * scores + self._score(feedback, weigh_fields)
        asked = question or (patient.question if Technique.QUESTION in techniques else "")
        if asked in question_terms():
            scores *= self._lift(question_terms()[asked])
        numbers = self.articles.best(scores, scores > 0, top)
        ids = (name.decode() for name in self.articles.ids[numbers].tolist())
        ranking = dict(zip(ids, scores[numbers].tolist(), strict=True))
        return Results(patient, asked, problems, ranking, self, numbers, query)

    def article(self, number: int) -> Article:
        try:
            return unpack(self.articles.blob("article", number), Article)
        except ValueError:
            raise damaged(self.folder) from None

    def _rarity(self, terms: Terms) -> Floats:
        return self.articles.idf(terms)

    def _score(self, query: Query, weigh_fields: bool) -> Floats:
        front = Query(in_field(query.terms, FRONT), query.weights).scaled(_FRONT_WEIGHT)
        return self.articles.score(*(fused([query, front]) if weigh_fields else query))

    def _feedback(self, scores: Floats) -> Query:
        """The telling words of the best articles' openings. The weights add up to 1."""
        best = self.articles.best(scores, scores > 0, _FEEDBACK_ARTICLES)
        openings = [terms_of_text(_opening(self.article(number))) for number in best.tolist()]
        terms, shares = relevance_model(openings, scores[best])
        terms, weights = heaviest(terms, shares * self._rarity(terms), _FEEDBACK_TERMS)
        return Query(terms, weights / weights.sum())

    def _lift(self, terms: Terms) -> Floats:
        """A factor, so that a question reorders the patient's articles and brings in no others."""
        answers = self.articles.score(in_field(terms, FRONT), np.ones(len(terms), np.float32))
        return (1 + _QUESTION_LIFT * np.tanh(answers)).astype(np.float32)


def _opening(article: Article) -> str:
    summary = article.abstract or article.body[:_OPENING_CHARACTERS]
    return " ".join([article.title, *article.keywords, summary])
