"""The registry's trials as bags of terms. No judgments are read."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.data import registry
from trialsieve.common.parallel import batched, map_in_parallel
from trialsieve.eligibility.outlining.outline import outline
from trialsieve.eligibility.results import Side
from trialsieve.index import keys
from trialsieve.index.audience import PROBLEM_KINDS, TrialText, main_targets, targets_of
from trialsieve.index.encoding import Text
from trialsieve.search.terms import Terms, terms_of_text
from trialsieve.trials.model import Trial
from trialsieve.trials.reading import Record, find_records, parse_record


class Bag(NamedTuple):
    heading: Terms
    heading_concepts: Terms
    body: Terms
    description: Terms
    words: Terms
    """Every stem and concept: what may get a vector, beside the phrases of headings."""
    naming: Terms
    """The stems with which the heading names a condition."""
    demanded: Terms | None
    """The heading's stems that the inclusions repeat; None without criteria."""
    targets: Terms
    """Search keys, whose frequency tells how specific a concept is."""
    condition: str
    """The main one; empty if none was found."""


def read_corpus(part: str) -> Iterator[Bag]:
    for bags in map_in_parallel(_bags, batched(find_records([registry(part)]), 500)):
        yield from bags


def _bags(records: list[Record]) -> list[Bag]:
    return [_bag(trial) for record in records for trial in parse_record(record)]


def _bag(trial: Trial) -> Bag:
    inclusions = "\n".join(e.text for e in outline(trial.criteria) if e.side is Side.INCLUSION)
    text = TrialText.of(trial, inclusions)
    description = Text.of(trial.description[:1000])
    targets = main_targets(targets_of(text))
    named = [mention for mention in text.heading.mentions if mention.kind in PROBLEM_KINDS]
    names = " ".join(text.heading.tokens.text[mention.start : mention.end] for mention in named)
    parts = (text.heading, text.summary, text.inclusion, description)
    return Bag(
        heading=np.unique(text.heading.terms),
        heading_concepts=np.unique(text.heading.concepts),
        body=np.union1d(text.summary.terms, text.inclusion.terms),
        description=np.unique(description.terms),
        words=np.unique(np.concatenate([terms for p in parts for terms in (p.stems, p.concepts)])),
        naming=np.unique(terms_of_text(names)),
        demanded=np.intersect1d(text.heading.stems, terms_of_text(inclusions))
        if inclusions
        else None,
        targets=np.union1d(
            keys.target_keys(targets), keys.subtype_keys(keys.with_ancestors(targets))
        ),
        condition=max((m.concept for m in named), key=lambda c: targets.get(c, 0), default=""),
    )
