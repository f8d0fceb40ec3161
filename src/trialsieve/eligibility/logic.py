"""Three-valued logic over a rule tree. An unknown may lean, which is what `presumed` reports."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from trialsieve.eligibility.tree import (
    BRANCHES,
    AgeIs,
    AllOf,
    AnyOf,
    AtLeast,
    Defined,
    Formality,
    HasAllergy,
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
    Unless,
    Unread,
    Unsure,
    branches,
    leaves,
)
from trialsieve.patients.model import Evidence

# In this order "and" is `min`, "or" is `max`, and "not" is `YES - level`.
NO, PRESUMED_NO, UNKNOWN, PRESUMED_YES, YES = range(5)


def level_of(truth: bool | None) -> int:
    return UNKNOWN if truth is None else YES if truth else NO


class Finding(Struct, frozen=True, gc=False):
    """What the record says of one leaf."""

    level: int
    evidence: tuple[Evidence, ...] = ()
    working: str | Callable[[], str] = ""
    """Wording that takes time is put off, as few findings are ever shown."""
    inapplicable: bool = False
    """It is false because it concerns the other sex or another time of life."""
    only_wider: bool = False
    """The record has something of which this is one kind."""

    def explain(self) -> str:
        return self.working if isinstance(self.working, str) else self.working()


class Scope(Struct, frozen=True, gc=False, cache_hash=True):
    studied: tuple[str, ...] = ()
    """The diseases under study."""
    excepted: tuple[str, ...] = ()
    """Concepts whose facts are to be overlooked."""


NO_SCOPE = Scope()


class Reason(NamedTuple):
    leaf: Leaf
    finding: Finding
    sets_aside: bool = False
    """It makes the condition of an `If` false."""


Ask = Callable[[Leaf, bool, Scope], Finding]
_ABSENT_UNLESS_TOLD = frozenset({HasCondition, HasTreatment, HasAllergy, HasLabel, Formality})
_TOLD_AXES = ("site", "extent", "course", "grade")
_FINDINGS = [Finding(level) for level in range(5)]


def when_silent(leaf: Leaf, wanted: bool, scope: Scope = NO_SCOPE) -> Finding:
    """A record mentions the diseases and drugs that matter; of values it proves nothing."""
    if wanted:
        return _FINDINGS[PRESUMED_YES if type(leaf) is Formality else UNKNOWN]
    is_presumed = (
        type(leaf) in _ABSENT_UNLESS_TOLD
        or (type(leaf) is Unread and not leaf.pressing)
        or (type(leaf) is HasStatus and leaf.topic != "pregnancy_test")
        or (type(leaf) is HasStage and leaf.stage.present and leaf.stage.axis in _TOLD_AXES)
        or (type(leaf) is HasMarker and leaf.condition and leaf.marker.state == "positive")
    )
    return _FINDINGS[PRESUMED_NO if is_presumed else UNKNOWN]


class Logic:
    """`wanted` says whether the rule's being true helps the patient; doubt never hurts them."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    def level(self, rule: Rule, wanted: bool, scope: Scope) -> int:
        if type(rule) not in BRANCHES:
            return self._ask(rule, wanted, scope).level  # type: ignore[arg-type]
        if type(rule) is AnyOf:
            return max(self._levels(rule.parts, wanted, scope))
        if type(rule) is AllOf:
            return min(self._levels(rule.parts, wanted, scope))
        if type(rule) is Not:
            return YES - self.level(rule.rule, not wanted, scope)
        if type(rule) is Unsure:
            level = self.level(rule.rule, wanted, scope)
            return max(level, PRESUMED_NO) if wanted else min(level, PRESUMED_YES)
        if type(rule) is If:
            return self._if(rule, wanted, scope)
        if type(rule) is Defined:
            return self._defined(rule, wanted, scope)
        if type(rule) is AtLeast:
            return sorted(self._levels(rule.parts, wanted, scope))[-rule.count]
        assert type(rule) is Unless
        return self._unless(rule, wanted, scope)

    def _levels(self, parts: Iterable[Rule], wanted: bool, scope: Scope) -> list[int]:
        levels, ask = [], self._ask
        for part in parts:  # The hottest loop of a match, so it spares every call that it can.
            if type(part) in BRANCHES:
                levels.append(self.level(part, wanted, scope))
            else:
                levels.append(ask(part, wanted, scope).level)  # type: ignore[arg-type]
        return levels

    def _if(self, rule: If, wanted: bool, scope: Scope) -> int:
        condition = self.level(rule.condition, False, scope)
        then = self.level(rule.then, wanted, scope)
        otherwise = self.level(rule.otherwise, wanted, scope) if rule.otherwise else YES
        # The last term: where both branches agree, the condition does not matter.
        level = max(min(condition, then), min(YES - condition, otherwise), min(then, otherwise))
        return min(level, max(then, otherwise))

    def _defined(self, rule: Defined, wanted: bool, scope: Scope) -> int:
        term, meaning = self._levels((rule.term, rule.meaning), wanted, scope)
        if wanted:
            return NO if term == NO and meaning != YES else meaning
        return min(term, meaning) if NO < meaning < YES else meaning

    def _unless(self, rule: Unless, wanted: bool, scope: Scope) -> int:
        """An excepted disease or drug excuses only itself; any other exception excuses it all."""
        level = self.level(rule.rule, wanted, scope)
        if level <= PRESUMED_NO:
            return level
        named, general = _sorted_exceptions(rule)
        if named:
            concepts = tuple(concept for part in named for concept in _concepts(part))
            rest = self.level(rule.rule, wanted, Scope(scope.studied, scope.excepted + concepts))
            excused = max(self._excuses(part, not wanted, scope) for part in named)
            level = max(rest, min(level, YES - excused))
        return min([level, *(YES - self.level(part, not wanted, scope) for part in general)])

    def _excuses(self, exception: Rule, wanted: bool, scope: Scope) -> int:
        """An exception that is met in part stays open, unless a test result denies the rest."""
        level = self.level(exception, wanted, scope)
        if level != NO or not isinstance(exception, AllOf):
            return level
        levels = [(part, self.level(part, wanted, scope)) for part in exception.parts]
        denied = [part for part, found in levels if found == NO]
        is_settled = any(_concepts(part) for part in denied) or any(
            isinstance(leaf, Measured | HasMarker | HasStage)
            for part in denied
            for leaf, _ in leaves(part)
        )
        return NO if is_settled else UNKNOWN

    def reasons(self, rule: Rule, wanted: bool, scope: Scope) -> Iterator[Reason]:
        """The leaves that decide the rule's level."""
        if type(rule) not in BRANCHES:
            yield Reason(rule, self._ask(rule, wanted, scope))  # type: ignore[arg-type]
            return
        level = self.level(rule, wanted, scope)
        parts = branches(rule, wanted)
        if isinstance(rule, If):
            condition = self.level(rule.condition, False, scope)
            if condition == NO and rule.otherwise is None:
                for reason in self.reasons(rule.condition, False, scope):
                    yield reason._replace(sets_aside=True)
                return
            skipped = (
                rule.otherwise if condition == YES else rule.then if condition < UNKNOWN else None
            )
            is_moot = level in (NO, YES) and NO < condition < YES
            parts = [part for part in parts[is_moot:] if part[0] is not skipped]
        elif isinstance(rule, Unless):
            parts = parts[: 2 if self.level(rule.rule, wanted, scope) != level else 1]
        elif isinstance(rule, AllOf | AnyOf | AtLeast | Defined):
            parts = [part for part in parts if self.level(*part, scope) == level] or parts
        for part, part_wanted in parts:
            yield from self.reasons(part, part_wanted, scope)


def _sorted_exceptions(rule: Unless) -> tuple[list[Rule], list[Rule]]:
    kinds = {type(leaf) for leaf, _ in leaves(rule.rule)}
    if HasStatus in kinds and HasCondition not in kinds:  # "Drug use, except prescribed opioids".
        kinds |= {HasCondition, HasTreatment}
    exception = rule.exception
    named: list[Rule] = []
    general: list[Rule] = []
    for part in exception.parts if isinstance(exception, AnyOf) else (exception,):
        first = next((leaf for leaf, _ in leaves(part) if type(leaf) is not AgeIs), None)
        (named if type(first) in kinds and _concepts(part) else general).append(part)
    return named, general


def _concepts(rule: Rule) -> list[str]:
    found = (leaf for leaf, affirmed in leaves(rule) if affirmed)
    return [
        leaf.concept
        for leaf in found
        if isinstance(leaf, HasCondition | HasTreatment) and leaf.concept
    ]
