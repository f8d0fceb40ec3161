"""Checks on a finished rule. One that nobody could meet, or that bars everybody, was misread."""

import re
from itertools import combinations

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.comparing import compare
from trialsieve.clinical.measures import measure
from trialsieve.eligibility.kinship import seats_of
from trialsieve.eligibility.lexicon import labels
from trialsieve.eligibility.tree import (
    BRANCHES,
    AgeIs,
    AllOf,
    AnyOf,
    Formality,
    HadLines,
    HasCondition,
    HasLabel,
    HasMarker,
    HasStage,
    HasStatus,
    HasTreatment,
    If,
    Leaf,
    Measured,
    Not,
    Rule,
    SexIs,
    Unless,
    Unread,
    Unsure,
    all_of,
    doubted,
    kinds_in,
    leaves,
    survey,
    unread_words,
)
from trialsieve.eligibility.wording import states_in

_MOST_UNREAD = 3
_QUIET = ("treated", "controlled", "asymptomatic")
_LONG = 240
_ASKS_FOR_HEALTH = re.compile(r"\b(?:adequate|normal|acceptable)\b.{0,60}function", re.IGNORECASE)
_OPENS_WITH_NO = re.compile(r"(?:[^:\n]{3,60}: )?not? ", re.IGNORECASE)
_WHO_IT_IS_FOR = (HasCondition, HasStatus, HasTreatment, SexIs, AgeIs)
_REPRODUCTIVE = frozenset({"pregnancy", "pregnancy_test", "breastfeeding", "sterility"})


def repaired(rule: Rule, wanted: bool, text: str) -> Rule:
    if not wanted and _OPENS_WITH_NO.match(text) and _names_a_thing(rule):
        return Unsure(rule)  # "No prior chemotherapy", as an exclusion, seldom means what it says.
    if type(rule) is Unread and len(text) < 40:
        is_alone = len(text.split()) <= len(rule.unread) + 3 and not states_in(text)
        return Unread(rule.unread, rule.pressing, is_alone)
    if wanted and (site := _site_to_be_quiet(rule)):
        return If(site, rule)
    if "considered normal" in text:
        return Unsure(rule)
    if type(rule) not in BRANCHES and len(text) < _LONG:
        return rule
    parts, unread = survey(rule)
    if wanted:
        rule = _as_requirement(rule)
        rule = _with_doubt(rule) if unread > _MOST_UNREAD else rule
    elif unread or len(text) > _LONG // 3:
        rule = _as_garbled_bar(rule)
    if Measured not in map(type, parts):
        return rule
    if unread > _MOST_UNREAD or len(text) > _LONG or (wanted and _ASKS_FOR_HEALTH.search(text)):
        return doubted(rule, wanted, rules_out_the_normal)
    return rule


def _site_to_be_quiet(rule: Rule) -> Rule | None:
    """ "Treated, stable brain metastases" among inclusions says which ones are allowed."""
    first = rule.parts[0] if type(rule) is AllOf else rule
    if type(first) is HasStage and _is_site(first):
        is_quiet = any(state in _QUIET for group in first.states for state in group)
        return HasStage(first.stage) if is_quiet else None
    return None


def _is_site(rule: Rule) -> bool:
    return type(rule) is HasStage and rule.stage.axis == "site"


def _names_a_thing(rule: Rule) -> bool:
    return any(
        isinstance(leaf, HasCondition | HasTreatment | HadLines) or leaf == HasStatus("pregnancy")
        for leaf, _ in leaves(rule)
    )


def rules_out_the_normal(leaf: Leaf, wanted: bool) -> bool:
    """In a long list of laboratory limits, such a limit is a proviso or a misprint."""
    if type(leaf) is not Measured or not (found := measure(leaf.measure)) or not found.normal:
        return False
    if wanted and found.kind != "lab":  # Trials do ask for a low LVEF or a high blood pressure.
        return False
    ends = found.normal.numbers
    typical = Amount.exactly(sum(ends) / 2 if found.normal.high else ends[0] * 1.1, found.unit)
    return compare(leaf.measure, typical, leaf.amount).holds is (not wanted)


def as_afterthought(rule: Rule, wanted: bool) -> Rule:
    """A later sentence may bar something or set a limit, but does not say whom the trial is for."""
    return doubted(
        rule,
        wanted,
        lambda leaf, helps: helps and (type(leaf) in _WHO_IT_IS_FOR or _is_site(leaf)),
    )


def _as_garbled_bar(rule: Rule) -> Rule:
    """In a list that was only partly read, a stray "not" must not bar all who lack something."""
    if type(rule) is AnyOf:
        return AnyOf(tuple(map(_as_garbled_bar, rule.parts)))
    if type(rule) is Unless:
        return Unless(_as_garbled_bar(rule.rule), rule.exception)
    is_lack = all(map(_is_a_lack, rule.parts)) if type(rule) is AllOf else _is_a_lack(rule)
    return Unsure(rule) if is_lack else rule


def _is_a_lack(rule: Rule) -> bool:
    return not _is_a_demand(rule.rule) if type(rule) is Not else _says_whom(rule)


def _is_a_demand(rule: Rule) -> bool:
    """Such as "if there is HIV, CD4 must be over 350", which exclusions often add."""
    return isinstance(rule, If) and not unread_words(rule)


def _with_doubt(rule: Rule) -> Rule:
    """After words that were not read, "and" may have been "or". Limits and bars stand alone."""
    if type(rule) is not AllOf:
        return rule
    parts, is_clear = [], True
    for part in rule.parts:
        stands_alone = type(part) in (Not, Unsure) or Measured in kinds_in(part)
        parts.append(part if is_clear or stands_alone else Unsure(part))
        is_clear = is_clear and not unread_words(part)
    return AllOf(tuple(parts))


def _as_requirement(rule: Rule) -> Rule:
    if type(rule) is Not:
        return Not(_as_garbled_bar(rule.rule)) if unread_words(rule) else rule
    if type(rule) is AnyOf:
        return AnyOf(tuple(map(_as_requirement, rule.parts)))
    if type(rule) is not AllOf:
        return rule
    parts = _with_precautions_made_conditional(rule.parts)
    clashing = {
        at
        for pair in combinations(range(min(len(parts), 24)), 2)
        if clash(parts[pair[0]], parts[pair[1]])
        for at in pair
    }
    if not clashing:
        return all_of([*map(_as_requirement, parts)]) or rule
    rest = [part for at, part in enumerate(parts) if at not in clashing]
    if all(isinstance(parts[at], SexIs) for at in clashing) and len(parts) < 6:
        return all_of(rest) or rule
    if len({type(parts[at]) for at in clashing}) == 1 and len(rest) < 3:
        either = AnyOf(tuple(parts[at] for at in sorted(clashing)))
        return all_of([either, *rest]) or rule
    return Unsure(rule)


def _with_precautions_made_conditional(parts: tuple[Rule, ...]) -> tuple[Rule, ...]:
    """ "A negative pregnancy test in women" does not ask for a woman."""
    whom = list(filter(_says_whom, parts))
    if not whom:
        return parts
    precautions = list(filter(_is_precaution, parts))
    condition, then = all_of(whom), all_of(precautions)
    if condition is None or then is None or len({*whom} & {SexIs("male"), SexIs("female")}) > 1:
        return parts
    rest = [
        p for p in parts if p not in whom and p not in precautions and not isinstance(p, Unread)
    ]
    return (If(condition, then), *rest)


def _says_whom(rule: Rule) -> bool:
    return type(rule) is SexIs or (type(rule) is HasStatus and rule.topic == "fertility")


def _is_precaution(rule: Rule) -> bool:
    return any(
        (isinstance(leaf, HasStatus) and leaf.topic in _REPRODUCTIVE and not affirmed)
        or leaf == Formality("willingness")
        for leaf, affirmed in leaves(rule)
    )


def _offers_another_stage(stage: HasStage, rest: Rule) -> bool:
    """In "locally advanced (inoperable), recurrent or metastatic", the first is only an option."""
    if type(rest) is Not and unread_words(rest) and HasCondition in kinds_in(rest):
        rest = rest.rule  # A "no" before words that were not read may have reached too far.
    is_list = type(rest) in (Unsure, AnyOf, AllOf)
    return is_list and any(helps and clash(stage, leaf) for leaf, helps in leaves(rest))


def clash(first: Rule, second: Rule) -> bool:
    if type(first) is not type(second):
        is_denied = Not(first) == second or Not(second) == first
        return is_denied or (type(first) is HasStage and _offers_another_stage(first, second))
    match first, second:
        case SexIs() as one, SexIs() as other:
            return one.sex != other.sex
        case AgeIs() as one, AgeIs() as other:
            return one.amount.unit == other.amount.unit and one.amount.within(other.amount) is False
        case Measured() as one, Measured() as other:
            comparable = (one.measure, one.amount.unit) == (other.measure, other.amount.unit)
            return comparable and one.amount.within(other.amount) is False
        case HasMarker() as one, HasMarker() as other:
            marker = one.marker
            return marker.gene == other.marker.gene and marker.negated() == other.marker
        case HasStage() as one, HasStage() as other:
            if one.stage.axis != other.stage.axis or one.stage.axis in ("course", "site"):
                return False
            values = {*one.stage.values, *other.stage.values}
            is_extent = one.stage.axis == "extent"
            apart = "metastatic" in values and bool(values & {"localized", "locally_advanced"})
            disjoint = set(one.stage.values).isdisjoint(other.stage.values)
            return (
                one.stage.present and other.stage.present and disjoint and (apart or not is_extent)
            )
        case HasLabel() as one, HasLabel() as other:
            return labels()[one.label].group == labels()[other.label].group
        case HasCondition() as one, HasCondition() as other:
            seats = dict(seats_of(one.concept))
            return any(seats.get(group, seat) != seat for group, seat in seats_of(other.concept))
    return False
