"""The form in which the index stores a trial's rules."""

import msgspec
from msgspec import Struct

from trialsieve.eligibility.examiner import SUBJECT_OF
from trialsieve.eligibility.logic import NO_SCOPE, Logic, Scope, when_silent
from trialsieve.eligibility.tree import (
    AgeIs,
    AllOf,
    HasCondition,
    HasLabel,
    HasMarker,
    HasStage,
    HasTreatment,
    Healthy,
    Measured,
    Rule,
    SexIs,
    leaves,
)


class Criterion(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    wanted: bool
    """True for an inclusion, whose rule must hold; an exclusion's must not."""
    silent: int
    """The rule's level for a record that speaks of none of its subjects."""
    subjects: tuple[str, ...]
    rule: bytes
    scoped: bool = False
    """Its answer depends on which diseases are under study."""
    cohorts: tuple[str, ...] = ()
    about_someone_else: bool = False


class Compiled(Struct, frozen=True, array_like=True, gc=False):
    """Without the texts, which `criteria_texts` gives again in the same order."""

    criteria: list[Criterion]
    studied: dict[str, tuple[str, ...]]
    """The diseases under study: of the whole trial under "", and of each cohort."""

    def scope(self, criterion: Criterion) -> Scope:
        return Scope(self.studied[criterion.cohorts[0] if criterion.cohorts else ""], ())


class Line(Struct, gc=False):
    """A criterion, and what the rest of its trial and the search index need to know of it."""

    criterion: Criterion
    required: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()
    barred: tuple[str, ...] = ()
    treatments: tuple[str, ...] = ()
    """Those that an inclusion asks for."""
    barred_treatments: tuple[str, ...] = ()
    """Those that are barred with no time limit."""
    sex: str = ""
    """The sex that it requires."""
    is_personal: bool = False
    """It speaks of age or sex."""
    is_of_health: bool = False
    demands: tuple[Rule, ...] = ()
    """The stages, ranges and markers that an inclusion asks for outright."""


encode = msgspec.msgpack.Encoder().encode
decode_rule = msgspec.msgpack.Decoder(Rule).decode
decode_compiled = msgspec.msgpack.Decoder(Compiled).decode
_MAY_CLASH = frozenset({HasStage, HasLabel, HasMarker, Measured})
_SILENCE = Logic(when_silent)


def line_of(rule: Rule, wanted: bool) -> Line:
    subjects: dict[str, None] = {}
    required: list[str] = []
    markers: list[str] = []
    barred: list[str] = []
    treatments: list[str] = []
    barred_treatments: list[str] = []
    scoped = is_personal = is_of_health = False
    sex = ""
    for leaf, helps in leaves(rule, wanted):
        if subject := SUBJECT_OF[type(leaf)](leaf):
            subjects[subject] = None
        is_asked = helps and wanted
        if type(leaf) is HasCondition:
            scoped = True
            if leaf.concept and not leaf.in_family and (is_asked or not helps):
                (required if is_asked else barred).append(leaf.concept)
        elif type(leaf) is HasTreatment:
            if leaf.concept and (is_asked or not (helps or leaf.window)):
                (treatments if is_asked else barred_treatments).append(leaf.concept)
        elif type(leaf) is HasStage:
            scoped = True
        elif type(leaf) is AgeIs or type(leaf) is SexIs:
            is_personal = True
            sex = leaf.sex if is_asked and type(leaf) is SexIs else sex
        elif type(leaf) is Healthy:
            is_of_health = True
        elif is_asked and type(leaf) is HasMarker and leaf.marker.state != "negative":
            markers.append(leaf.marker.gene)
    silent = _SILENCE.level(rule, wanted, NO_SCOPE)
    criterion = Criterion(wanted, silent, tuple(subjects), encode(rule), scoped)
    found = (
        tuple(required),
        tuple(markers),
        tuple(barred),
        tuple(treatments),
        tuple(barred_treatments),
    )
    asked = (rule.parts if type(rule) is AllOf else (rule,)) if wanted else ()
    demands = tuple([part for part in asked if type(part) in _MAY_CLASH])
    return Line(criterion, *found, sex, is_personal, is_of_health, demands)
