"""Everything that is worked out about a trial at index time."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from xxhash import xxh3_64_hexdigest

from trialsieve.clinical.times import DAYS_IN
from trialsieve.clinical.vocabulary import FOLDER as VOCABULARY_FOLDER
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility import compiler
from trialsieve.index import keys, locations
from trialsieve.index.audience import PROBLEM_KINDS, Audience, TrialText, audience_of, main_targets
from trialsieve.index.columns import SEX_CODES, bits, in_steps, word_slots
from trialsieve.index.encoding import encoder
from trialsieve.search.arrays import Array
from trialsieve.search.bm25 import Field, term_weights
from trialsieve.search.encoder import unit_length
from trialsieve.search.packing import pack, seal
from trialsieve.search.segment import Document
from trialsieve.search.terms import Floats, Terms, distinct, in_field, terms_of_keys, terms_of_text
from trialsieve.trials.model import Trial

_REVISION = 3
"""Raise it when `analyse` changes, so that stored trials are analysed again."""

_HEADING = Field(3.0, 16)
_KEYWORDS = Field(1.0, 12)
_SUMMARY = Field(1.0, 70)
_INCLUSION = Field(0.8, 60)
_INTERVENTIONS = Field(1.0, 6)
_DESCRIPTION = Field(0.25, 100)
_DESCRIPTION_CHARACTERS = 1000
_HEADING_SHARE_OF_VECTOR = 0.55
_OPENING_STEMS = 50
_STAND_IN_STEMS = 20
_WORDS_KEPT = 48
_COMMON_WORD = 0.55
_USUAL_CRITERIA_STEMS = 70


@cache
def analysis_version() -> str:
    concepts = xxh3_64_hexdigest((VOCABULARY_FOLDER / "concepts.marisa").read_bytes())
    return f"{_REVISION}-{compiler.VERSION}-{locations.VERSION}-{concepts}-{encoder().version}"


def analyse(trial: Trial) -> Document:
    rules, profile = compiler.compile_with_profile(trial)
    has_criteria = bool(trial.criteria.strip())
    text = TrialText.of(trial, profile.inclusion_text if has_criteria else "")
    audience = audience_of(trial, text, profile)
    criteria = distinct(
        terms_of_text(f"{profile.inclusion_text} {profile.exclusion_text}" if has_criteria else "")
    )
    stand_in = text.inclusion.stems[: 0 if trial.title else _STAND_IN_STEMS]
    heading = distinct(text.heading.stems, stand_in)
    demands, rarity = encoder().demand(heading), encoder().rarity(criteria)
    terms, weights = zip(
        (in_field(heading, keys.HEADING), demands),
        (in_field(criteria, keys.CRITERIA), rarity / np.sqrt(rarity.sum() + np.float32(5))),
        *_postings(trial, text, audience),
        strict=True,
    )
    # A trial without criteria counts as a usual one, so that their absence tells nothing.
    strictness = math.log((len(criteria) + 1) / _USUAL_CRITERIA_STEMS) if len(criteria) else 0
    worded = {
        "vector": in_steps(_vector(text)),
        "words": _common_words(distinct(heading, text.summary.stems[:_OPENING_STEMS])),
        "demand": np.array(demands.sum(), np.float32),
        "strictness": np.array(max(-2, min(strictness, 2)), np.float32),
    }
    return Document(
        trial.id,
        np.concatenate(terms),
        np.concatenate(weights),
        _columns(trial, audience) | worded,
        {"trial": pack(trial), "rules": seal(rules), "sites": locations.site_points(trial)},
    )


def _postings(trial: Trial, text: TrialText, audience: Audience) -> Iterator[tuple[Terms, Floats]]:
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

    targets = audience.targets
    yield keys.target_keys(targets), keys.floats(targets)
    main = main_targets(targets)
    broader = keys.with_ancestors(main)
    yield keys.subtype_keys(broader), keys.floats(broader)
    problems = {c: sure**2 for c, sure in main.items() if vocabulary().kind(c) in PROBLEM_KINDS}
    worth = keys.floats(problems) * encoder().rarity(keys.subtype_keys(problems))
    yield keys.share_keys(problems), worth / max(worth.sum(), np.float32(1e-6))

    yield keys.marker_keys(audience.markers), keys.floats(audience.markers)
    places = terms_of_keys(locations.location_keys(trial))
    yield places, np.ones(len(places), np.float32)


def _vector(text: TrialText) -> Floats:
    heading = encoder().encode(text.heading.terms)
    body = encoder().encode(np.concatenate([text.summary.terms, text.inclusion.terms]))
    return unit_length(_HEADING_SHARE_OF_VECTOR * heading + (1 - _HEADING_SHARE_OF_VECTOR) * body)


def _common_words(stems: Terms) -> Array:
    """They hint at how widely a trial enrols: "registry" and "survey" against "refractory"."""
    slots = word_slots(stems[encoder().rarity(stems) < _COMMON_WORD])[:_WORDS_KEPT]
    words = np.zeros(_WORDS_KEPT, np.uint16)
    words[: len(slots)] = slots
    return words


def _columns(trial: Trial, audience: Audience) -> dict[str, Array]:
    youngest, oldest = trial.minimum_age, trial.maximum_age
    bounds = (
        youngest.days if youngest else 0.0,
        oldest.days + DAYS_IN[oldest.unit] if oldest else np.inf,
    )
    return {
        "updated": np.array(trial.updated.toordinal() if trial.updated else 0, np.int32),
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
    }
