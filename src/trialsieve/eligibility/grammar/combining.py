"""Statements, exceptions, conditions and lists put together as one rule."""

from typing import Literal

from msgspec import Struct

from trialsieve.eligibility.grammar.clauses import explained
from trialsieve.eligibility.grammar.repairs import repaired
from trialsieve.eligibility.tree import (
    Adequate,
    AllOf,
    AtLeast,
    Formality,
    HasCondition,
    HasLabel,
    HasStage,
    If,
    Measured,
    Not,
    Rule,
    Unless,
    Unread,
    all_of,
    any_of,
    kinds_in,
    leaves,
    negate,
)


class Statement(Struct, gc=False):
    mode: Literal["plain", "required", "allowed"]
    """A plain one takes its force from the side that it is listed on."""
    rule: Rule | None
    proviso: Rule | None = None
    is_alternative: bool = False


def combined(statements: list[Statement], wanted: bool) -> Rule | None:
    rule: Rule | None = None
    for statement in statements:
        new = statement.rule
        if statement.mode == "allowed":
            if rule:
                rule = excepting(rule, all_of([new, statement.proviso]), wanted)
            elif new and statement.proviso:
                rule = If(new, statement.proviso)
                rule = rule if wanted else Not(rule)
            continue
        if statement.mode == "required" and not wanted:
            new = negate(repaired(new, True, "") if new else None)
        join = all_of if wanted and not statement.is_alternative else any_of
        rule = join([rule, new]) if rule else new
    return rule


def excepting(rule: Rule, allowed: Rule | None, wanted: bool, narrows: bool = False) -> Rule:
    if allowed is None or isinstance(rule, Formality):
        return rule
    if not wanted:
        return _unless(rule, allowed)
    if isinstance(rule, Not):
        return Not(_unless(rule.rule, allowed))
    if isinstance(rule, AllOf) and any(isinstance(part, Not) for part in rule.parts):
        return AllOf(
            tuple(excepting(p, allowed, True) if isinstance(p, Not) else p for p in rule.parts)
        )
    kinds, excused = kinds_in(rule), kinds_in(allowed)
    is_timed = narrows and any(getattr(leaf, "window", None) for leaf, _ in leaves(rule))
    if narrows and HasCondition in kinds & excused and Measured not in kinds and not is_timed:
        return AllOf((rule, Not(allowed)))
    if narrows or excused & {HasCondition, HasStage, Measured}:
        return any_of([rule, allowed]) or rule
    return rule


def _unless(rule: Rule, allowed: Rule) -> Rule:
    """A third exception joins the second, as each level of nesting doubles the work of judging."""
    if isinstance(rule, Unless) and isinstance(rule.rule, Unless):
        return Unless(rule.rule, any_of([rule.exception, allowed]) or allowed)
    return Unless(rule, allowed)


def given(condition: Rule | None, then: Rule | None, wanted: bool) -> Rule | None:
    if condition is None or then is None or isinstance(condition, Formality):
        return then
    if isinstance(condition, Unread):
        condition = Unread(condition.unread, pressing=not isinstance(then, Formality))
    return If(condition, then) if wanted else all_of([condition, then])


def chosen(own: Rule | None, count: int, parts: list[Rule | None], wanted: bool) -> Rule | None:
    """A lead-in and its list. `count` items must hold; 0 means all, and -n fewer than n."""
    if count < 0:
        return all_of([own, negate(chosen(None, -count, parts, not wanted))])
    rules = tuple(part for part in parts if part)
    listed = (
        AtLeast(count, rules) if 1 < count <= len(rules) else (any_of if count else all_of)(rules)
    )
    if own is None or isinstance(own, Unread | Formality):
        return listed or own
    if not wanted:
        return explained(own, listed, "defined", wanted) if count == 1 else all_of([own, listed])
    if count == 1 and isinstance(own, HasCondition) and HasCondition in kinds_in(listed):
        return listed
    is_heading = kinds_in(own) <= {Adequate, Unread, HasLabel}
    return listed if is_heading else all_of([own, listed])
