"""A patient as a query for articles. The record is read by the same code as for trials."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from msgspec import Struct

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.common.knowledge import load_table
from trialsieve.index.encoding import ENCODER_FILE, Text, concept_terms, encoder
from trialsieve.literature.techniques import Question, Technique, Techniques
from trialsieve.matching.description import Description, describe
from trialsieve.matching.problems import find_problems
from trialsieve.matching.queries import ProblemQuery, Query, fused, problem_query
from trialsieve.matching.results import Problem
from trialsieve.patients.model import Patient
from trialsieve.search.encoder import unit_length
from trialsieve.search.expansion import Neighbours, heaviest
from trialsieve.search.terms import Floats, Terms, sum_by_term, terms_of_text

Rarity = Callable[[Terms], Floats]
"""The IDF of terms in the articles; 0 for a term that none has."""

# The length of each part of a query, where that of the record's words is 1.
_CONCEPTS = 0.5
_SYNONYMS = 0.1
_GENES = 1.5
_PROBLEMS = 1.5
_NEIGHBOURS = 1.2

_SYNONYMS_OF_A_CONCEPT = 12
_NEIGHBOUR_TERMS = 40
_MOST_TERMS = 150


class _QuestionWords(Struct):
    question: Question
    words: tuple[str, ...]


def build_query(
    patient: Patient, techniques: Techniques, rarity: Rarity
) -> tuple[Query, list[Problem]]:
    """The record's words, and what each technique adds. IDF is folded into the weights."""

    def part(query: Query, share: float) -> Query:
        terms, weights = heaviest(query.terms, query.weights * rarity(query.terms), _MOST_TERMS)
        return Query(terms, unit_length(weights)).scaled(share)

    negation = Technique.NEGATION in techniques
    text = Text.of(patient.affirmed_text() if negation else patient.redacted_text())
    description = describe(patient)
    problems = find_problems(patient, description) if Technique.DIAGNOSES in techniques else []
    asked = list(map(problem_query, problems))

    words = _counted(text.stems)
    if Technique.CONCEPTS in techniques:
        concepts = _concepts(text, description)
        parts = [
            part(_medical_first(words), 1.0),
            part(_medical_first(_counted(concept_terms(concepts))), _CONCEPTS),
            part(_medical_first(_synonyms(concepts)), _SYNONYMS),
            part(_counted(terms_of_text(" ".join(_altered_genes(patient)))), _GENES),
        ]
    else:
        parts = [part(words, 1.0)]
    parts += [part(_named(query), _PROBLEMS * query.problem.weight) for query in asked]
    if Technique.EMBEDDING in techniques:
        vector = description.vector if negation else encoder().encode(text.terms)
        parts.append(part(Query(*_neighbours().nearest(vector, _NEIGHBOUR_TERMS)), _NEIGHBOURS))
    return Query(*heaviest(*fused(parts), _MOST_TERMS)), problems


@cache
def question_terms() -> dict[str, Terms]:
    rows = load_table(Path(__file__).parent / "data" / "questions.tsv", _QuestionWords)
    return {row.question: np.unique(terms_of_text(" ".join(row.words))) for row in rows}


def _counted(terms: Terms) -> Query:
    return Query(*sum_by_term(terms, np.ones(len(terms), np.float32)))


def _medical_first(query: Query) -> Query:
    return Query(query.terms, query.weights * encoder().importance(query.terms))


def _concepts(text: Text, description: Description) -> list[str]:
    """Those that the text names, and those read from codes and abnormal values."""
    findings = description.conditions + description.treatments
    named = {mention.concept for mention in text.mentions}
    return sorted(named.union(finding.concept for finding in findings if finding.concept))


def _altered_genes(patient: Patient) -> set[str]:
    return {result.marker.gene for result in patient.markers if result.marker.state == "positive"}


def _synonyms(concepts: Iterable[str]) -> Query:
    """Each word counts by the share of a concept's names that use it."""
    return fused([_counted(np.empty(0, np.uint64)), *map(_words_of, concepts)])


def _words_of(concept: str) -> Query:
    names: Sequence[str] = vocabulary().synonyms(concept)[:_SYNONYMS_OF_A_CONCEPT]
    return _counted(terms_of_text(" ".join(names))).scaled(1 / len(names))


def _named(query: ProblemQuery) -> Query:
    concept = _counted(concept_terms(filter(None, [query.problem.concept])))
    return fused([query.words, concept.scaled(_CONCEPTS)])


@cache
def _neighbours() -> Neighbours:
    return Neighbours(ENCODER_FILE)
