"""A trial's criteria as the bytes that the index stores."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

import msgspec
from msgspec import Struct

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.times import DAYS_IN
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Kind
from trialsieve.eligibility.caution import as_one_group, without_age_or_sex
from trialsieve.eligibility.examiner import SUBJECT_OF
from trialsieve.eligibility.items import item_rule
from trialsieve.eligibility.kinship import are_kin, is_kind_of
from trialsieve.eligibility.logic import NO_SCOPE, Logic, Scope, when_silent
from trialsieve.eligibility.outline import Entry, Item, outline
from trialsieve.eligibility.repairs import as_afterthought
from trialsieve.eligibility.results import Side
from trialsieve.eligibility.tree import (
    AgeIs,
    HasCondition,
    HasMarker,
    HasStage,
    Healthy,
    If,
    Rule,
    SexIs,
    Unread,
    leaves,
)
from trialsieve.trials.model import Trial

VERSION = "5"
"""Raise it when stored rules can no longer be read, or would now be compiled differently."""
MAX_CRITERIA_CHARACTERS = 200_000
"""Ten times the registry's limit. A longer text is shown whole, as one unknown criterion."""
_NAMES_A_GROUP = re.compile(r"(?:patients?|subjects|participants|those) with ", re.IGNORECASE)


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


class Profile(Struct, frozen=True):
    """What a search index wants to know of the criteria."""

    inclusion_text: str
    exclusion_text: str
    required: tuple[str, ...]
    markers: tuple[str, ...]
    barred: tuple[str, ...]


class _Line(Struct, frozen=True, gc=False):
    criterion: Criterion
    required: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()
    barred: tuple[str, ...] = ()
    sex: str = ""
    """The sex that it requires."""
    ages: AgeIs | None = None
    """The rule, if it is about age alone."""
    is_personal: bool = False
    """It speaks of age or sex."""
    is_of_health: bool = False


_encode = msgspec.msgpack.Encoder().encode
decode_rule = msgspec.msgpack.Decoder(Rule).decode
decode_compiled = msgspec.msgpack.Decoder(Compiled).decode
_SILENCE = Logic(when_silent)
_lines: dict[tuple[str, bool, bool], _Line] = {}


def compiler_version() -> str:
    return VERSION


def compile_trial(trial: Trial) -> bytes:
    return compile_with_profile(trial)[0]


def compile_with_profile(trial: Trial) -> tuple[bytes, Profile]:
    bounds = list(_registry_bounds(trial))
    entries = _written_entries(trial.criteria)
    lines: list[_Line] = []
    for entry in entries:
        lines.append(_line(entry, not any(line.required for line in lines[:5]) and len(lines) < 3))
    lines = _reconciled(trial, entries, lines)
    criteria = [_compile_rule(rule, True).criterion for _, rule in bounds]
    for entry, line in zip(entries, lines, strict=True):
        criterion = line.criterion
        if entry.about_someone_else:
            criterion = msgspec.structs.replace(criterion, about_someone_else=True)
        elif entry.cohorts:
            criterion = msgspec.structs.replace(criterion, cohorts=entry.cohorts)
        criteria.append(criterion)
    own = [line for entry, line in zip(entries, lines, strict=True) if not entry.about_someone_else]
    profile = Profile(
        "\n".join(entry.text for entry in entries if entry.side is Side.INCLUSION),
        "\n".join(entry.text for entry in entries if entry.side is Side.EXCLUSION),
        tuple(dict.fromkeys(concept for line in own for concept in line.required)),
        tuple(dict.fromkeys(gene for line in own for gene in line.markers)),
        tuple(dict.fromkeys(concept for line in own for concept in line.barred)),
    )
    return _encode(Compiled(criteria, _studied(trial, entries, lines))), profile


def criteria_texts(trial: Trial) -> list[str]:
    """The text of each compiled criterion, in order."""
    return [text for text, _ in _registry_bounds(trial)] + _written_texts(trial.criteria)


@lru_cache(maxsize=256)  # One trial may be shown for each of thousands of patients.
def _written_texts(text: str) -> list[str]:
    return [entry.text for entry in _written_entries(text)]


def _written_entries(text: str) -> list[Entry]:
    if len(text) > MAX_CRITERIA_CHARACTERS:
        text = f"Criteria too long to read (over {MAX_CRITERIA_CHARACTERS:,} characters): {text}"
        return [Entry(text, Item("overlong criteria"), Side.INCLUSION)]
    missing = Entry("The record gives no criteria", Item("unpublished criteria"), Side.INCLUSION)
    return outline(text) or [missing]


def _registry_bounds(trial: Trial) -> Iterator[tuple[str, Rule]]:
    low, high = trial.minimum_age, trial.maximum_age
    if low and high and low.unit == high.unit:
        yield f"Age {low.value:g} to {high}", AgeIs(Amount(low.value, high.value, low.unit))
    else:
        if low:
            yield f"Age at least {low}", AgeIs(Amount(low.value, None, low.unit))
        if high:
            yield f"Age at most {high}", AgeIs(Amount(None, high.value, high.unit))
    if trial.sex:
        yield f"Sex: {trial.sex} only", SexIs(trial.sex)


def _line(entry: Entry, names_disease: bool) -> _Line:
    wanted = entry.side is Side.INCLUSION
    key = entry.text, wanted, names_disease and wanted
    line = _lines.get(key)
    if line is None:
        if len(_lines) > 50_000:
            _lines.clear()
        try:
            line = _compile_rule(item_rule(entry.item, wanted, key[2]), wanted)
        except (ArithmeticError, LookupError, RecursionError, ValueError):
            # One odd criterion must not cost the index a trial; it is shown as unknown.
            line = _compile_rule(Unread(("unreadable",), pressing=True), wanted)
        _lines[key] = line
    return line


def _compile_rule(rule: Rule, wanted: bool) -> _Line:
    subjects: dict[str, None] = {}
    required: list[str] = []
    barred: list[str] = []
    markers = []
    scoped, sex = False, ""
    kinds = set()
    for leaf, helps in leaves(rule, wanted):
        subjects[SUBJECT_OF[type(leaf)](leaf)] = None
        kinds.add(type(leaf))
        is_asked = helps and wanted
        if type(leaf) is HasCondition:
            scoped = True
            if leaf.concept and not leaf.in_family and (is_asked or not helps):
                (required if is_asked else barred).append(leaf.concept)
        elif type(leaf) is HasStage:
            scoped = True
        elif is_asked and type(leaf) is HasMarker and leaf.marker.state != "negative":
            markers.append(leaf.marker.gene)
        elif is_asked and type(leaf) is SexIs:
            sex = leaf.sex
    subjects.pop("", None)
    silent = _SILENCE.level(rule, wanted, NO_SCOPE)
    criterion = Criterion(wanted, silent, tuple(subjects), _encode(rule), scoped)
    ages = rule if type(rule) is AgeIs else None
    found = tuple(required), tuple(markers), tuple(barred)
    return _Line(criterion, *found, sex, ages, AgeIs in kinds or SexIs in kinds, Healthy in kinds)


def _reconciled(trial: Trial, entries: list[Entry], lines: list[_Line]) -> list[_Line]:
    """Each criterion in the light of the others and of the registry's fields."""
    subjects = _conditions_named(trial) + [c for line in lines[:3] for c in line.required]
    groups = [
        order
        for order, (entry, line) in enumerate(zip(entries, lines, strict=True))
        if line.criterion.wanted and not entry.cohorts and _NAMES_A_GROUP.match(entry.text)
    ]
    reconciled = []
    for order, (entry, line) in enumerate(zip(entries, lines, strict=True)):
        is_of_controls = line.is_of_health and any(is_kind_of(c, "cancer") for c in subjects)
        if line.is_personal and not entry.cohorts and _yields_to_registry(trial, line, entry.side):
            line = _rewritten(line, without_age_or_sex)
        if order > 2 and subjects and line.required and _is_aside(entry, line, subjects):
            line = _rewritten(line, as_afterthought)
        elif is_of_controls or (order in groups and (order > groups[0] or order > 2)):
            line = _rewritten(line, as_one_group)
        reconciled.append(line)
    return _with_each_sex_apart(entries, reconciled)


def _rewritten(line: _Line, change: Callable[[Rule, bool], Rule]) -> _Line:
    wanted = line.criterion.wanted
    return _compile_rule(change(decode_rule(line.criterion.rule), wanted), wanted)


def _with_each_sex_apart(entries: list[Entry], lines: list[_Line]) -> list[_Line]:
    """A list that requires both men and women has an item for each, which binds only them."""
    sexes = {line.sex for entry, line in zip(entries, lines, strict=True) if not entry.cohorts}
    if not {"female", "male"} <= sexes:
        return lines
    return [
        _compile_rule(If(SexIs(line.sex), decode_rule(line.criterion.rule)), True)
        if line.sex
        else line
        for line in lines
    ]


def _conditions_named(trial: Trial) -> list[str]:
    return [concept for name in trial.conditions for concept in _conditions_in(name)]


def _is_aside(entry: Entry, line: _Line, subjects: list[str]) -> bool:
    """Far down the list, "patients with cured hepatitis C" allows it and requires nothing."""
    if entry.cohorts or len(entry.text) < 70:
        return False
    return not any(are_kin(own, listed) for own in line.required for listed in subjects)


def _yields_to_registry(trial: Trial, line: _Line, side: Side) -> bool:
    """Then the text is most often for one group of several, or stands under the wrong heading."""
    low, high = (
        bound and bound.days / DAYS_IN["year"] for bound in (trial.minimum_age, trial.maximum_age)
    )
    if line.ages is None:
        return bool(low or high)
    own = line.ages.amount
    if own.unit != "year" or own.outside:
        return False
    if side is Side.EXCLUSION:
        return bool(low and own.low and own.high is None and own.low <= low)
    return bool(
        (low and own.low and own.low > low + 2) or (high and own.high and own.high < high - 2)
    )


def _studied(trial: Trial, entries: list[Entry], lines: list[_Line]) -> dict[str, tuple[str, ...]]:
    by_cohort: dict[str, list[str]] = {"": []}
    for entry, line in zip(entries, lines, strict=True):
        for cohort in entry.cohorts or ("",):
            by_cohort.setdefault(cohort, []).extend(line.required)
    listed = _conditions_named(trial)
    everywhere = [concept for concepts in by_cohort.values() for concept in concepts]
    studied = {
        cohort: own + by_cohort[""] if cohort and own else listed + everywhere
        for cohort, own in by_cohort.items()
    }
    return {cohort: tuple(dict.fromkeys(concepts))[:40] for cohort, concepts in studied.items()}


@lru_cache(maxsize=2**14)
def _conditions_in(name: str) -> tuple[str, ...]:
    kinds = (Kind.CONDITION, Kind.FINDING, Kind.ORGANISM)
    return tuple(found.concept for found in find_mentions(Tokens(name)) if found.kind in kinds)
