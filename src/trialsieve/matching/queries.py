"""One short query for each problem, marker and treatment, and one for the record as a whole."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from trialsieve.clinical.markers import gene_row
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.index import keys
from trialsieve.index.encoding import encoder, name_terms
from trialsieve.matching.description import Description
from trialsieve.matching.diagnoses import diagnosis_model
from trialsieve.matching.results import Origin, Problem
from trialsieve.patients.model import Patient
from trialsieve.search.encoder import unit_length
from trialsieve.search.terms import Floats, Terms, distinct, in_field, sum_by_term, terms_of_text

_NUMBER = re.compile(r"\b\d+\b")
_DENIAL = 3
_LEAN, _LEAN_TO_CHOSEN = 0.5, 3.0
_RARE = 0.35
_RECORD_STEMS = 60
_LEAST_CLOSENESS = 0.15


class Query(NamedTuple):
    terms: Terms
    weights: Floats

    def scaled(self, factor: float) -> "Query":
        return Query(self.terms, self.weights * np.float32(factor))


NO_QUERY = Query(np.empty(0, np.uint64), np.empty(0, np.float32))


class ProblemQuery(NamedTuple):
    problem: Problem
    vector: Floats
    words: Query
    """Its weights add up to 1."""
    exact: Query
    narrower: Query
    broader: Query
    """The ancestors, each weighted by how nearly it is as specific as the problem."""
    is_solid_tumour: bool


class Queries(NamedTuple):
    problems: list[ProblemQuery]
    vector: Floats
    words: Query
    heading: Query
    """Every stem of the record and the problems, against what the trial's heading is about."""
    conditions: Query
    """Every condition that the patient has or is thought to have, against the trial's."""
    criteria: Query
    """What the record speaks of at all, even to deny it, against what the criteria do."""
    markers: Query
    altered_genes: Query
    """By key and by name, since a summary may name a gene that the criteria do not."""
    treatments: Query


def build_queries(
    patient: Patient, description: Description, problems: Sequence[Problem]
) -> Queries:
    asked = list(map(problem_query, problems))
    stems = description.terms[description.is_stem]
    presence = description.weights[description.is_stem]
    worth = presence * encoder().importance(stems)
    best = np.argsort(-worth, kind="stable")[:_RECORD_STEMS]

    said = dict(zip(stems.tolist(), presence.tolist(), strict=True))
    had = dict.fromkeys((finding.concept for finding in description.conditions), 1.0)
    for query in asked:
        belief = query.problem.weight**0.5
        for stem in query.words.terms.tolist():
            said[stem] = max(said.get(stem, 0.0), belief)
        if query.problem.concept:
            had[query.problem.concept] = max(had.get(query.problem.concept, 0.0), belief)
    had = keys.with_ancestors(had)

    genes = {result.marker.gene for result in patient.markers if result.marker.state == "positive"}
    genes |= {family for gene in genes for family in gene_row(gene).family}
    altered = [gene for gene in genes if gene_row(gene).kind == "gene"]
    treatments = sorted({finding.concept for finding in description.treatments})
    treatment_keys = keys.target_keys(treatments)
    return Queries(
        problems=asked,
        vector=_record_vector(description, asked),
        words=Query(stems[best], unit_length(worth[best])),
        heading=Query(in_field(np.fromiter(said, np.uint64), keys.HEADING), keys.floats(said)),
        conditions=Query(keys.share_keys(had), keys.floats(had)),
        criteria=_addressed(patient, stems),
        markers=_evenly(keys.marker_keys(sorted(genes))),
        altered_genes=_evenly(
            distinct(keys.marker_keys(altered), terms_of_text(" ".join(_names_of(altered))))
        ),
        treatments=Query(treatment_keys, encoder().rarity(treatment_keys)),
    )


def fused(queries: Iterable[Query]) -> Query:
    """One query whose score is the sum of theirs."""
    terms, weights = zip(*queries, strict=True)
    return Query(*sum_by_term(np.concatenate(terms), np.concatenate(weights)))


def problem_query(problem: Problem) -> ProblemQuery:
    return _query_for(Problem(problem.name, 1, concept=problem.concept))._replace(problem=problem)


@lru_cache(maxsize=4096)
def _query_for(problem: Problem) -> ProblemQuery:
    words = vocabulary()
    concepts = [problem.concept] if problem.concept else []
    number = diagnosis_model().number_of.get(problem.concept or problem.name)
    names = diagnosis_model()[number].names if number is not None else ()
    terms = [name_terms(name, problem.concept) for name in (problem.name, *names)]
    vector = encoder().encode(terms[0]) + encoder().encode(np.concatenate(terms))

    stems = distinct(terms_of_text(problem.name))
    worth = encoder().importance(stems) ** 2
    ancestors = sorted(words.ancestors(problem.concept)) if concepts else []
    own = encoder().rarity(keys.subtype_keys(concepts)).max(initial=0.1)
    closeness = np.minimum(encoder().rarity(keys.subtype_keys(ancestors)) / own, 1) ** 2
    close = closeness >= _LEAST_CLOSENESS
    return ProblemQuery(
        problem,
        unit_length(vector),
        Query(stems, worth / max(worth.sum(), np.float32(1e-6))),
        _evenly(keys.target_keys(concepts)),
        _evenly(keys.subtype_keys(concepts)),
        Query(keys.target_keys(ancestors)[close], closeness[close]),
        words.lookup("solid tumor") in (*concepts, *ancestors),
    )


def _record_vector(description: Description, asked: Sequence[ProblemQuery]) -> Floats:
    """It leans towards the problems, as rare words of the background would otherwise lead it.

    Once the user has named the problem, the rest of the record only tells its trials apart.
    """
    vector = description.vector
    for query in asked:
        lean = _LEAN_TO_CHOSEN if query.problem.origin is Origin.USER else _LEAN
        vector = vector + lean * query.problem.weight * query.vector
    return unit_length(vector)


def _addressed(patient: Patient, stems: Terms) -> Query:
    """Denials count for more: a record seldom denies what nobody asked about."""
    names = " ".join({c.name for c in patient.conditions} | {t.name for t in patient.treatments})
    written = _NUMBER.sub("", patient.redacted_text())
    every = distinct(terms_of_text(written), terms_of_text(names))
    weights = np.where(np.isin(every, stems), 1, _DENIAL) / np.sqrt(
        encoder().rarity(every).sum() + 5
    )
    return Query(in_field(every, keys.CRITERIA), weights.astype(np.float32))


def _names_of(genes: Iterable[str]) -> Iterator[str]:
    """Those that are one word, and no ordinary one as MET and KIT are."""
    names = (name for gene in genes for name in (gene, *gene_row(gene).names) if name.isalnum())
    return (name for name in names if encoder().rarity(terms_of_text(name)).max(initial=0) > _RARE)


def _evenly(terms: Terms) -> Query:
    return Query(terms, np.ones(len(terms), np.float32))
