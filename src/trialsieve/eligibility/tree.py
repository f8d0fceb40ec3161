"""The rules that criteria compile to. Each states something that is true or false of a patient."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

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


def all_of(parts: Iterable[Rule | None]) -> Rule | None:
    return _joined(parts, AllOf)


def any_of(parts: Iterable[Rule | None]) -> Rule | None:
    return _joined(parts, AnyOf)


def negate(rule: Rule | None) -> Rule | None:
    if rule is None or isinstance(rule, Formality):
        return rule
    return rule.rule if isinstance(rule, Not) else Not(rule)


def unsure(rule: Rule | None) -> Rule | None:
    return rule if rule is None or isinstance(rule, Formality | Unsure) else Unsure(rule)


def _joined(parts: Iterable[Rule | None], kind: type[AllOf | AnyOf]) -> Rule | None:
    flat: list[Rule] = []
    for part in parts:
        if type(part) is kind:
            flat += part.parts
        elif part is not None and not (flat and part in flat[-6:]):
            flat.append(part)
    return kind(tuple(flat)) if len(flat) > 1 else flat[0] if flat else None


def branches(rule: Rule, wanted: bool) -> list[tuple[Rule, bool]]:
    """The rules directly under this one, each with whether its being true helps the patient."""
    match rule:
        case AnyOf() | AllOf() | AtLeast():
            return [(part, wanted) for part in rule.parts]
        case Not():
            return [(rule.rule, not wanted)]
        case Unless():
            return [(rule.rule, wanted), (rule.exception, not wanted)]
        case If():
            otherwise = [(rule.otherwise, wanted)] if rule.otherwise else []
            return [(rule.condition, False), (rule.then, wanted), *otherwise]
        case Defined():
            return [(rule.term, wanted), (rule.meaning, wanted)]
        case Unsure():
            return [(rule.rule, wanted)]
    return []


def leaves(rule: Rule | None, wanted: bool = True) -> list[tuple[Leaf, bool]]:
    """In reading order, each with whether its being true helps the patient."""
    found: list[tuple[Any, bool]] = []
    waiting = [(rule, wanted)] if rule else []
    while waiting:
        pair = waiting.pop()
        if type(pair[0]) in BRANCHES:
            waiting += branches(*pair)[::-1]
        else:
            found.append(pair)
    return found


def doubted(rule: Rule, wanted: bool, is_doubtful: Callable[[Leaf, bool], bool]) -> Rule:
    """The rule with some of its leaves made unable to rule anyone out."""
    if type(rule) not in BRANCHES:
        return Unsure(rule) if is_doubtful(rule, wanted) else rule  # type: ignore[arg-type]
    if isinstance(rule, Unsure):
        return rule
    parts = [doubted(part, helps, is_doubtful) for part, helps in branches(rule, wanted)]
    if isinstance(rule, AllOf | AnyOf | AtLeast):
        return replace(rule, parts=tuple(parts))
    if isinstance(rule, If):
        parts[0] = rule.condition
    elif isinstance(rule, Unless):
        parts[1] = rule.exception
    return type(rule)(*parts)  # type: ignore[arg-type]


def unread_words(rule: Rule) -> int:
    return sum(len(getattr(leaf, "unread", ())) for leaf, _ in leaves(rule))


def fully_read(rule: Rule) -> bool:
    return not unread_words(rule)
