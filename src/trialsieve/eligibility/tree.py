"""The rules that criteria compile to. Each states something that is true or false of a patient.

No rule has a subclass, and `type(rule) is Not` is several times quicker than `isinstance`.
"""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.markers import Marker
from trialsieve.clinical.staging import Stage
from trialsieve.clinical.times import Window

Tense = Literal["", "now", "ever", "planned"]
States = tuple[tuple[str, ...], ...]
"""One word from each group must hold: (("moderate", "severe"), ("active",))."""


class Node(Struct, frozen=True, tag=True, array_like=True, omit_defaults=True, gc=False):
    pass


class AgeIs(Node, frozen=True):
    amount: Amount
    at_most: Amount | None = None
    """For a vague word such as `elderly`: the ages that it may be meant to take in."""


class SexIs(Node, frozen=True):
    sex: str


class HasStatus(Node, frozen=True):
    """A habit or a reproductive state."""

    topic: str
    tense: Tense = ""
    window: Window | None = None
    severity: States = ()


class HasCondition(Node, frozen=True):
    concept: str
    """Empty for the disease under study."""
    tense: Tense = ""
    states: States = ()
    window: Window | None = None
    unread: tuple[str, ...] = ()
    """Qualifying words that were not understood."""
    other: bool = False
    """Other than the disease under study."""
    in_family: bool = False
    count: Amount | None = None


class HasTreatment(Node, frozen=True):
    concept: str
    """Empty for any treatment of the disease under study."""
    tense: Tense = ""
    states: States = ()
    window: Window | None = None
    unread: tuple[str, ...] = ()
    dose: Amount | None = None
    count: Amount | None = None


class HasAllergy(Node, frozen=True):
    concept: str
    """Empty where the substance is the study's own, or is named only in `unread`."""
    unread: tuple[str, ...] = ()


class Measured(Node, frozen=True):
    measure: str
    amount: Amount
    window: Window | None = None
    """How recent the value must be."""


class Adequate(Node, frozen=True):
    """Organ function for which no limits are given."""

    measures: tuple[str, ...]


class HasMarker(Node, frozen=True):
    marker: Marker
    condition: str = ""
    """The infection that a positive test shows."""


class HasStage(Node, frozen=True):
    stage: Stage
    disease: str = ""
    states: States = ()
    unread: tuple[str, ...] = ()


class HadLines(Node, frozen=True):
    count: Amount
    unread: tuple[str, ...] = ()


class Healthy(Node, frozen=True):
    pass


class Measurable(Node, frozen=True):
    """There is disease that can be measured."""


class HasLabel(Node, frozen=True):
    """Such as a risk group: see `data/labels.tsv`."""

    label: str


class Formality(Node, frozen=True):
    """What no record settles, and is presumed until screening."""

    kind: str
    """`consent`, `willingness`, `ability`, `judgement`, `procedure` or `allowance`."""


class Unread(Node, frozen=True):
    """Words that were not understood. They are only ever matched literally."""

    unread: tuple[str, ...]
    pressing: bool = False
    """It asks for a value or narrows a part that was understood, so silence does not settle it."""
    alone: bool = False
    """The criterion says nothing else."""


class AllOf(Node, frozen=True):
    parts: tuple["Rule", ...]


class AnyOf(Node, frozen=True):
    parts: tuple["Rule", ...]


class AtLeast(Node, frozen=True):
    count: int
    parts: tuple["Rule", ...]


class Not(Node, frozen=True):
    rule: "Rule"


class Unless(Node, frozen=True):
    rule: "Rule"
    exception: "Rule"


class If(Node, frozen=True):
    condition: "Rule"
    then: "Rule"
    otherwise: "Rule | None" = None


class Defined(Node, frozen=True):
    """A term and the values that define it: "renal impairment (eGFR < 30)"."""

    term: "Rule"
    meaning: "Rule"


class Unsure(Node, frozen=True):
    """Read, but not well enough, or too much a matter of judgement, to rule anyone out."""

    rule: "Rule"


Leaf = (
    AgeIs
    | SexIs
    | HasStatus
    | HasCondition
    | HasTreatment
    | HasAllergy
    | Measured
    | Adequate
    | HasMarker
    | HasStage
    | HadLines
    | Healthy
    | Measurable
    | HasLabel
    | Formality
    | Unread
)
Branch = AllOf | AnyOf | AtLeast | Not | Unless | If | Defined | Unsure
Rule = Leaf | Branch
BRANCHES = frozenset(Branch.__args__)
_NEAR_ENOUGH_TO_REPEAT = 6


def all_of(parts: Sequence[Rule | None]) -> Rule | None:
    return parts[0] if len(parts) == 1 else _joined(parts, AllOf)


def any_of(parts: Sequence[Rule | None]) -> Rule | None:
    return parts[0] if len(parts) == 1 else _joined(parts, AnyOf)


def negate(rule: Rule | None) -> Rule | None:
    if rule is None or type(rule) is Formality:
        return rule
    return rule.rule if type(rule) is Not else Not(rule)


def unsure(rule: Rule | None) -> Rule | None:
    return rule if rule is None or type(rule) in (Formality, Unsure) else Unsure(rule)


def _joined(parts: Sequence[Rule | None], kind: type[AllOf | AnyOf]) -> Rule | None:
    flat: list[Rule] = []
    for part in parts:
        if type(part) is kind:
            flat += part.parts
        elif part is not None and not (flat and part in flat[-_NEAR_ENOUGH_TO_REPEAT:]):
            flat.append(part)
    return kind(tuple(flat)) if len(flat) > 1 else flat[0] if flat else None


def branches(rule: Rule, wanted: bool) -> list[tuple[Rule, bool]]:
    """The rules directly under this one, each with whether its being true helps the patient."""
    if type(rule) is AnyOf or type(rule) is AllOf or type(rule) is AtLeast:
        return [(part, wanted) for part in rule.parts]
    if type(rule) is Unsure:
        return [(rule.rule, wanted)]
    if type(rule) is Not:
        return [(rule.rule, not wanted)]
    if type(rule) is Unless:
        return [(rule.rule, wanted), (rule.exception, not wanted)]
    if type(rule) is If:
        otherwise = [(rule.otherwise, wanted)] if rule.otherwise else []
        return [(rule.condition, False), (rule.then, wanted), *otherwise]
    if type(rule) is Defined:
        return [(rule.term, wanted), (rule.meaning, wanted)]
    return []


def leaves(rule: Rule | None, wanted: bool = True) -> list[tuple[Leaf, bool]]:
    """In reading order, each with whether its being true helps the patient."""
    if rule is None:
        return []
    if type(rule) not in BRANCHES:
        return [(rule, wanted)]  # type: ignore[list-item]
    found: list[tuple[Leaf, bool]] = []
    for part, helps in branches(rule, wanted):
        if type(part) in BRANCHES:
            found += leaves(part, helps)
        else:
            found.append((part, helps))  # type: ignore[arg-type]
    return found


def depth(rule: Rule) -> int:
    levels, level = 0, [rule]
    while level:
        levels += 1
        level = [part for one in level if type(one) in BRANCHES for part, _ in branches(one, True)]
    return levels


def kinds_in(rule: Rule | None) -> set[type[Leaf]]:
    return {type(leaf) for leaf, _ in leaves(rule)}


def doubted(rule: Rule, wanted: bool, is_doubtful: Callable[[Leaf, bool], bool]) -> Rule:
    """The rule with some of its leaves made unable to rule anyone out."""
    if type(rule) not in BRANCHES:
        return Unsure(rule) if is_doubtful(rule, wanted) else rule  # type: ignore[arg-type]
    if type(rule) is Unsure:
        return rule
    if type(rule) is AnyOf or type(rule) is AllOf or type(rule) is AtLeast:
        return replace(rule, parts=tuple([doubted(p, wanted, is_doubtful) for p in rule.parts]))
    if type(rule) is Unless:
        return Unless(doubted(rule.rule, wanted, is_doubtful), rule.exception)
    parts = [doubted(part, helps, is_doubtful) for part, helps in branches(rule, wanted)]
    if type(rule) is If:
        parts[0] = rule.condition
    return type(rule)(*parts)  # type: ignore[arg-type]


def unread_words(rule: Rule) -> int:
    return survey(rule)[1]


def survey(rule: Rule) -> tuple[list[Leaf], int]:
    """The leaves, and how many words they leave unread."""
    if type(rule) not in BRANCHES:
        return [rule], len(getattr(rule, "unread", ()))  # type: ignore[list-item]
    found, unread = [], 0
    for leaf, _ in leaves(rule):
        found.append(leaf)
        unread += len(getattr(leaf, "unread", ()))
    return found, unread
