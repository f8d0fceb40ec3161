"""Whom a trial is for: its conditions, markers and setting, and what kind of study it is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from trialsieve.clinical.context import read_contexts
from trialsieve.clinical.marker_finder import find_markers
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.staging import Stage
from trialsieve.clinical.vocabulary import Kind
from trialsieve.common.knowledge import load_table
from trialsieve.eligibility.compiler import Profile
from trialsieve.index.encoding import Text
from trialsieve.search.phrases import PhraseTable
from trialsieve.search.terms import Terms, terms_of_text
from trialsieve.trials.model import Trial

_DATA = Path(__file__).parent / "data"
PROBLEM_KINDS = frozenset({Kind.CONDITION, Kind.FINDING, Kind.ORGANISM})
ANY_AGE = 200.0

# How surely one mention in each place shows that the trial is about a concept.
_IN_HEADING = 0.9
_IN_SUMMARY_OPENING = 0.45
_IN_SUMMARY = 0.2
_IN_KEYWORDS = 0.25
_REQUIRED_FIRST = 0.6
_REQUIRED = 0.3
_LEAST_MAIN_TARGET = 0.35
_GROWN_UP = 13
_ANY_GROWN_UP = 100
_OPENING_TOKENS = 45
_OPENING_STEMS = 40
_SUMMARY_CHARACTERS = 2000
_INCLUSION_CHARACTERS = 700


class StudyKind(StrEnum):
    BASKET = "basket"
    PREVENTION = "prevention"
    SUPPORTIVE_CARE = "supportive_care"
    DIAGNOSTIC = "diagnostic"
    HEALTHY_VOLUNTEER = "healthy_volunteer"
    CARER = "carer"
    """It enrols carers, relatives or staff."""


class Setting(StrEnum):
    EARLY = "early"
    ADVANCED = "advanced"
    UNTREATED = "untreated"
    RELAPSED = "relapsed"


class TrialText(NamedTuple):
    """The parts of a trial that say what it is about."""

    heading: Text
    summary: Text
    inclusion: Text
    keywords: Text

    @classmethod
    def of(cls, trial: Trial, inclusion_text: str) -> "TrialText":
        return cls(
            Text.of(*dict.fromkeys((trial.title, trial.official_title, *trial.conditions))),
            Text.of((trial.summary or trial.description)[:_SUMMARY_CHARACTERS]),
            Text.of(inclusion_text[:_INCLUSION_CHARACTERS]),
            Text.of(*trial.keywords[:20], *trial.mesh_terms[:20]),
        )


class Group(Struct, frozen=True):
    """People of some ages, in years, and perhaps of one sex."""

    youngest: float
    oldest: float
    sex: Literal["female", "male"] | None = None
    phrases: tuple[str, ...] = ()


class Audience(Struct, frozen=True):
    targets: dict[str, float]
    """Concepts, each with how surely the trial is about it."""
    markers: dict[str, float]
    settings: frozenset[Setting]
    kinds: frozenset[StudyKind]
    group: Group
    """As the title hints."""


class _KindCue(Struct, frozen=True):
    kind: StudyKind
    where: Literal["title", "purpose", "inclusion"]
    phrases: tuple[str, ...]


def audience_of(trial: Trial, text: TrialText, profile: Profile) -> Audience:
    places = {
        "title": text.heading.stems,
        "purpose": terms_of_text(trial.purpose),
        "inclusion": text.inclusion.stems[:_OPENING_STEMS],
    }
    in_heading = [found.marker.gene for found in find_markers(text.heading.tokens)]
    return Audience(
        targets=targets_of(text, profile.required),
        markers=dict.fromkeys(profile.markers, _REQUIRED_FIRST) | dict.fromkeys(in_heading, 1.0),
        settings=settings_of(found.stage for found in find_stages(text.heading.tokens)),
        kinds=frozenset(
            kind for where, stems in places.items() for kind in _kind_cues(where).find(stems)
        ),
        group=group_named_in(text.heading.stems),
    )


def group_named_in(stems: Terms) -> Group:
    groups = _groups().find(stems)
    sexes = {group.sex for group in groups if group.sex}
    # "Older women" is narrower than "women", while "children and adults" is wider than either.
    aged = [group for group in groups if group.oldest - group.youngest < _ANY_GROWN_UP]
    aged = aged if aged and min(group.youngest for group in aged) >= _GROWN_UP else groups
    return Group(
        min((group.youngest for group in aged), default=0.0),
        max((group.oldest for group in aged), default=ANY_AGE),
        sexes.pop() if len(sexes) == 1 else None,
    )


def targets_of(text: TrialText, required: Iterable[str] = ()) -> dict[str, float]:
    """Each mention adds to the certainty, so no one field has to be there."""
    doubt: dict[str, float] = defaultdict(lambda: 1.0)
    for concept, certainty in _hints(text, required):
        doubt[concept] *= 1 - certainty
    return {concept: 1 - left for concept, left in doubt.items()}


def main_targets(targets: dict[str, float]) -> dict[str, float]:
    """Without those that are only mentioned in passing."""
    return {concept: sure for concept, sure in targets.items() if sure >= _LEAST_MAIN_TARGET}


def settings_of(stages: Iterable[Stage]) -> frozenset[Setting]:
    return frozenset(
        setting
        for stage in stages
        if stage.present
        for value in stage.values
        if (
            setting := _setting_cues().get(
                (stage.axis, value[0] if stage.axis == "stage" else value)
            )
        )
    )


def _hints(text: TrialText, required: Iterable[str]) -> Iterator[tuple[str, float]]:
    named = text.heading.mentions
    contexts = read_contexts(text.heading.tokens, [(m.first, m.last) for m in named])
    denied = {m.concept for m, context in zip(named, contexts, strict=True) if context.negated}
    for concept in dict.fromkeys(mention.concept for mention in named):
        yield concept, _IN_SUMMARY if concept in denied else _IN_HEADING
    for mention in text.summary.mentions:
        opens = mention.first < _OPENING_TOKENS
        yield mention.concept, _IN_SUMMARY_OPENING if opens else _IN_SUMMARY
    for concept in dict.fromkeys(mention.concept for mention in text.keywords.mentions):
        yield concept, _IN_KEYWORDS
    for place, concept in enumerate(required):
        yield concept, _REQUIRED if place else _REQUIRED_FIRST


class _SettingCue(Struct, frozen=True):
    setting: Setting
    axis: str
    values: tuple[str, ...]


@cache
def _setting_cues() -> dict[tuple[str, str], Setting]:
    cues = load_table(_DATA / "settings.tsv", _SettingCue)
    return {(cue.axis, value): cue.setting for cue in cues for value in cue.values}


@cache
def _kind_cues(where: str) -> PhraseTable[StudyKind]:
    cues = [cue for cue in load_table(_DATA / "study_kinds.tsv", _KindCue) if cue.where == where]
    return PhraseTable((phrase, cue.kind) for cue in cues for phrase in cue.phrases)


@cache
def _groups() -> PhraseTable[Group]:
    groups = load_table(_DATA / "age_groups.tsv", Group)
    return PhraseTable((phrase, group) for group in groups for phrase in group.phrases)
