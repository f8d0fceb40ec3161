"""Compile the diagnosis model: each condition's telling terms and a typical case's vector."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from training.conditions import Condition
from training.encoder import replace_arrays
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.index.columns import SEX_CODES
from trialsieve.index.encoding import encoder
from trialsieve.matching.diagnoses import Diagnosis
from trialsieve.matching.presentations import Prior
from trialsieve.search.encoder import unit_length
from trialsieve.search.segment import Document, Segment
from trialsieve.search.terms import Floats, Terms, sum_by_term

_MOST_TERMS = 320
_ANNOTATION = 0.4


def compile_diagnoses(conditions: Sequence[Condition], path: Path) -> None:
    profiles = [_profile(condition) for condition in conditions]
    terms, spread = sum_by_term(*map(np.concatenate, zip(*profiles, strict=True)))
    rarity = np.log(len(conditions) / (spread + 1)).clip(0.05) / np.log(len(conditions))
    documents = []
    for condition, (found, weights) in zip(conditions, profiles, strict=True):
        rare = rarity[np.searchsorted(terms, found)]
        # The query's side of TF-IDF is folded in, and a short profile gains little by it.
        weights = weights * rare**1.5 / (np.linalg.norm(weights * rare) + 3)
        best = np.argsort(-weights, kind="stable")[:_MOST_TERMS]
        documents.append(_document(condition, found[best], weights[best]))
    replace_arrays(path, Segment.build(documents).arrays)


def _profile(condition: Condition) -> tuple[Terms, Floats]:
    """How surely a case of the condition has each term."""
    cases = [case.description.terms for case in condition.cases]
    sources = [
        (condition.name_terms, 0.7),
        *((terms, 0.7) for terms in map(np.unique, condition.findings)),
        *((terms, _ANNOTATION) for terms in map(np.unique, condition.annotations)),
        *((terms, 1.5 / (len(cases) + 1.5)) for terms in cases),
    ]
    terms, counts = sum_by_term(
        np.concatenate([terms for terms, _ in sources]),
        np.concatenate([np.full(len(terms), weight) for terms, weight in sources]),
    )
    return terms, 1 - np.exp(-counts)


def _document(condition: Condition, terms: Terms, weights: Floats) -> Document:
    findings = np.concatenate(condition.findings or condition.annotations)
    cases = [case.description.vector for case in condition.cases]
    typical = unit_length(sum(cases, 2 * encoder().encode(findings)))
    vector = unit_length(encoder().encode(condition.name_terms) + typical)
    prior = condition.prior or Prior(condition.names[0])
    needs = vocabulary().lookup(prior.needs) or ""
    diagnosis = Diagnosis(tuple(condition.names), condition.concept, needs, prior.sex)
    familiarity = (prior.commonness + bool(condition.findings)) / 4
    return Document(
        condition.concept or condition.names[0],
        terms,
        weights,
        {
            "vector": np.rint(vector / np.abs(vector).max() * 127).astype(np.int8),
            "familiarity": np.array(familiarity, np.float32),
            "ages": np.array(condition.ages, np.float32),
            "sex": np.array(SEX_CODES[condition.sex], np.uint8),
        },
        {"diagnosis": msgspec.msgpack.encode(diagnosis)},
    )
