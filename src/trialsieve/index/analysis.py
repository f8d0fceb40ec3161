"""Everything that is worked out about a trial at index time."""

from collections.abc import Iterator
from datetime import date
from functools import cache

import numpy as np

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility.compiler import Profile, compile_with_profile, compiler_version
from trialsieve.index import keys, locations
from trialsieve.index.audience import PROBLEM_KINDS, Audience, TrialText, audience_of, main_targets
from trialsieve.index.columns import SEX_CODES, bits
from trialsieve.index.encoding import encoder
from trialsieve.index.records import pack_trial
from trialsieve.search.arrays import Array
from trialsieve.search.bm25 import Field, term_weights
from trialsieve.search.encoder import unit_length
from trialsieve.search.segment import Document
from trialsieve.search.terms import Floats, Terms, in_field, terms_of_keys, terms_of_text
from trialsieve.trials.model import DAYS_IN, Trial

_REVISION = 1
"""Raise it when `analyse` or the vocabulary changes, so that stored trials are analysed again."""

_HEADING = Field(3.0, 16)
_KEYWORDS = Field(1.0, 12)
_SUMMARY = Field(1.0, 70)
_INCLUSION = Field(0.8, 60)
_INTERVENTIONS = Field(1.0, 6)
_DESCRIPTION = Field(0.25, 100)
_DESCRIPTION_CHARACTERS = 1000
_HEADING_SHARE_OF_VECTOR = 0.55


@cache
def analysis_version() -> str:
    return f"{_REVISION}-{compiler_version()}-{locations.VERSION}-{encoder().version}"


def analyse(trial: Trial) -> Document:
    rules, profile = compile_with_profile(trial)
    text = TrialText.of(trial, profile.inclusion_text)
    audience = audience_of(trial, text, profile)
    terms, weights = zip(*_postings(trial, text, profile, audience), strict=True)
    return Document(
        trial.id,
        np.concatenate(terms),
        np.concatenate(weights),
        _columns(trial, audience) | {"vector": _vector(text)},
        {"trial": pack_trial(trial), "rules": rules, "sites": locations.site_points(trial)},
    )


def _postings(
    trial: Trial, text: TrialText, profile: Profile, audience: Audience
) -> Iterator[tuple[Terms, Floats]]:
    names = " ".join(name for i in trial.interventions for name in (i.name, *i.other_names))
    yield term_weights(
        [
            (_HEADING, text.heading.stems),
            (_KEYWORDS, text.keywords.stems),
            (_SUMMARY, text.summary.stems),
            (_INCLUSION, text.inclusion.stems),
            (_INTERVENTIONS, terms_of_text(names)),
            (_DESCRIPTION, terms_of_text(trial.description[:_DESCRIPTION_CHARACTERS])),
        ]
    )
    heading = np.unique((text.heading if len(text.heading.stems) else text.inclusion).stems)
    yield in_field(heading, keys.HEADING), _shares(encoder().importance(heading))

    targets = audience.targets
    yield keys.target_keys(targets), keys.floats(targets)
    main = main_targets(targets)
    broader = keys.with_ancestors(main)
    yield keys.subtype_keys(broader), keys.floats(broader)
    problems = {c: sure**2 for c, sure in main.items() if vocabulary().kind(c) in PROBLEM_KINDS}
    specificity = encoder().rarity(keys.subtype_keys(problems))
    yield keys.share_keys(problems), _shares(keys.floats(problems) * specificity)

    yield keys.marker_keys(audience.markers), keys.floats(audience.markers)
    places = np.unique(terms_of_keys(locations.location_keys(trial)))
    yield places, np.ones(len(places), np.float32)


def _vector(text: TrialText) -> Floats:
    heading = encoder().encode(text.heading.terms)
    body = encoder().encode(np.concatenate([text.summary.terms, text.inclusion.terms]))
    return unit_length(_HEADING_SHARE_OF_VECTOR * heading + (1 - _HEADING_SHARE_OF_VECTOR) * body)


def _columns(trial: Trial, audience: Audience) -> dict[str, Array]:
    youngest, oldest = trial.minimum_age, trial.maximum_age
    bounds = (
        youngest.days if youngest else 0.0,
        oldest.days + DAYS_IN[oldest.unit] if oldest else np.inf,
    )
    # A site's own protocol is never replaced by a registry record.
    precedence = date.max if trial.local else trial.updated
    return {
        "precedence": np.array(precedence.toordinal() if precedence else 0, np.int32),
        "local": np.array(trial.local, np.uint8),
        "status": np.array(bits([trial.status]), np.uint16),
        "phases": np.array(bits(trial.phases), np.uint8),
        "study_type": np.array(bits([trial.study_type] if trial.study_type else []), np.uint8),
        "sex": np.array(SEX_CODES[trial.sex], np.uint8),
        "ages": np.array(bounds, np.float32) / np.float32(DAYS_IN["year"]),
        "hinted_sex": np.array(SEX_CODES[audience.group.sex], np.uint8),
        "hinted_ages": np.array((audience.group.youngest, audience.group.oldest), np.float32),
        "kinds": np.array(bits(audience.kinds), np.uint8),
        "settings": np.array(bits(audience.settings), np.uint8),
        "marker_need": np.array(max(audience.markers.values(), default=0), np.float16),
    }


def _shares(weights: Floats) -> Floats:
    shares: Floats = weights / max(weights.sum(), np.float32(1e-6))
    return shares
