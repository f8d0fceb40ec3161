"""Kinds of criterion that are misread too often to rule anyone out. A failure becomes `unknown`."""

import re

from trialsieve.clinical.measures import measure
from trialsieve.eligibility.grammar.repairs import rules_out_the_normal
from trialsieve.eligibility.kinship import anchor
from trialsieve.eligibility.tree import (
    AgeIs,
    AllOf,
    AnyOf,
    Defined,
    Formality,
    HasCondition,
    HasStage,
    HasStatus,
    HasTreatment,
    Healthy,
    If,
    Leaf,
    Measurable,
    Measured,
    Not,
    Rule,
    SexIs,
    Unless,
    branches,
    doubted,
    kinds_in,
    leaves,
    survey,
    unsure,
)
from trialsieve.eligibility.values import HARMLESS_WHEN_LOW

_MANY_UNREAD = 3
_MANY_PARTS = 4
_PROSE = 160
"""Characters. A longer line is seldom a plain list."""
_BEYOND_THE_GRAMMAR = re.compile(
    r"\b(?:only\)|stratum\b|sub-?study\b|(?:portion|part|phase) of th\w+ (?:study|protocol)"
    r"|d?l above (?:the )?(?:uln|upper|normal)|age outside|level of consciousness"
    r"|sub-?(?:score|scale)"
    r"|excluded from (?!(?:\S+ ){0,4}?(?:study|trial|protocol|research|investigation|program"
    r"|project|participat|enrol|entry|enter|inclusion|consideration|eligib|random|treatment)))",
    re.IGNORECASE,
)
"""It is for a group or part named nowhere else, or limits a difference or one item of a scale."""
_HINTS_OF_IT = (
    "only)", "stratum", "sub-", "subst", "subsc", "n of th", "t of th", "e of th", "l above",
    "e outside", "of consc", "excluded from",
)  # fmt: skip
_TURNS_A_RANGE = re.compile(
    r"\b(?:outside|outwith|out[ -]of[ -](?:the )?(?:\w+ )?range|beyond|deviat"
    r"|differ(?:s|ing|ent) from|other than \d|exceed\w* the range|(?:above or below|below or above)"
    r"|not (?:\w+ )?(?:within|in|between) the)",
    re.IGNORECASE,
)
_BARS_OR_CAPS = re.compile(
    r"(?:[^:\n]{3,30}: )?(?:not?|seronegative|negative|(?:\w+ ){0,4}(?:free of|absence of))\b"
    r"|.*?\b(?:no (?:more|greater) than|(?:day|week|month|year)s? since)\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"(?:[^:\n]{3,30}: )?(?:If|When|For (?:patients|those)|In the absence)\b"
    r"|.*?(?:: If|(?:required|mandatory) for patients| for all patients) "
)
_EXCEPTION = re.compile(r"\b(?:but(?! (?:is |are )?not (?:be )?limited)|unless|except)\b")
_HINTS_OF_A_TURN = ("but ", "unless", "except"), ("If ", "When ", "For ", "absence", " patients ")
"""In an exclusion, and in an inclusion."""
_STARTS_OR_STOPS = re.compile(
    r"\b(?:(?:to|be|not|cannot) (?:\w+ly )?(?:discontinu|stop|withh|switch|suspend)"
    r"|(?:begun|started|initiated|changed) (?:within|in the)"
    r"|(?:Initiation|Start|[Cc]hanges?) (?:of|in)\b)"
)
_PRECAUTION = re.compile(r"pregnancy test|contracep|birth control")
_WOMEN = re.compile(r"\b(?:wom[ae]n|females?|girls?)\b", re.IGNORECASE)
_MEN = re.compile(r"\b(?:m[ae]n|males?|boys?)\b", re.IGNORECASE)
_JUDGEMENT = Formality("judgement")
_NAMED_IN_PASSING = (HasCondition, HasTreatment, HasStage)
_CLINICAL = (HasCondition, HasStatus, Measured)
_OF_FERTILITY = ("menopause", "fertility", "sterility")
_PREGNANT = HasStatus("pregnancy")


def cautious(rule: Rule, wanted: bool, text: str) -> Rule:
    if type(rule) is Formality:
        return rule
    is_unclear = text.endswith(":") or _is_beyond_the_grammar(text)
    if is_unclear or _is_remnant(rule, wanted, text) or _has_lost_a_turn(rule, wanted, text):
        return unsure(rule) or rule
    parts, unread = survey(rule)
    kinds = set(map(type, parts))
    if Measured in kinds and any(map(_is_plain_range, parts)) and _TURNS_A_RANGE.search(text):
        rule = doubted(rule, wanted, lambda leaf, _: _is_plain_range(leaf))
    if unread and _is_tangled(wanted, text, len(parts), unread):
        plain = _plain_parts(rule, wanted)
        return doubted(rule, wanted, lambda leaf, _: not (leaf in plain or _is_lab_limit(leaf)))
    if HasTreatment in kinds and _STARTS_OR_STOPS.search(text):
        rule = doubted(rule, wanted, _is_a_barred_use)
    return (_as_inclusion if wanted else _as_exclusion)(rule, parts, unread, text)


def _as_inclusion(rule: Rule, parts: list[Leaf], unread: int, text: str) -> Rule:
    kinds = set(map(type, parts))
    if HasStatus in kinds and _is_lost_exclusion(rule, text):
        return unsure(rule) or rule
    if Measured in kinds and type(rule) is Not:  # "No diabetes (glucose < 126)".
        rule = doubted(rule, True, rules_out_the_normal)
    if HasStatus in kinds and _PRECAUTION.search(text):
        rule = doubted(rule, True, _says_who_takes_care)
    is_of_one_sex = SexIs in kinds and len({leaf for leaf in parts if type(leaf) is SexIs}) == 1
    if is_of_one_sex and _WOMEN.search(text) and _MEN.search(text):
        rule = doubted(rule, True, lambda leaf, _: type(leaf) is SexIs)
    if not kinds.isdisjoint(_NAMED_IN_PASSING) and _BARS_OR_CAPS.match(text):
        rule = doubted(rule, True, _is_named_in_passing)
    return doubted(rule, True, _may_pick_out_some) if unread else rule


def _has_lost_a_turn(rule: Rule, wanted: bool, text: str) -> bool:
    """The text has a condition or an exception, and the rule has none."""
    is_hinted = any(map(text.__contains__, _HINTS_OF_A_TURN[wanted]))  # Quicker than the patterns.
    turn = is_hinted and (_CONDITION.match(text) if wanted else _EXCEPTION.search(text))
    return bool(turn) and not _has_a_turn(rule)


def _has_a_turn(rule: Rule) -> bool:
    return type(rule) in (If, Unless) or any(_has_a_turn(part) for part, _ in branches(rule, True))


def _is_a_barred_use(leaf: Leaf, helps: bool) -> bool:
    """Where a new drug is barred, or one that cannot be stopped, taking it is not enough."""
    return not helps and type(leaf) is HasTreatment and bool(leaf.window or leaf.tense != "ever")


def _is_named_in_passing(leaf: Leaf, helps: bool) -> bool:
    """ "No more than 10 bone metastases" asks for none."""
    if type(leaf) is HasCondition and (leaf.count or (leaf.window and leaf.window.amount.low)):
        return helps and leaf.concept in anchor("cancer")  # It means an earlier one.
    return helps and type(leaf) in _NAMED_IN_PASSING


def _is_beyond_the_grammar(text: str) -> bool:
    lowered = text.lower()
    for hint in _HINTS_OF_IT:  # Far quicker than the pattern.
        if hint in lowered:
            return bool(_BEYOND_THE_GRAMMAR.search(text))
    return False


def without_age_or_sex(rule: Rule, wanted: bool) -> Rule:
    """ "Pregnant women" and "children with asthma" are barred for more than their sex or age."""
    if not wanted and type(rule) is AnyOf:
        return AnyOf(tuple(without_age_or_sex(part, wanted) for part in rule.parts))
    if not wanted and type(rule) is AllOf and not kinds_in(rule).isdisjoint(_CLINICAL):
        return rule
    return doubted(rule, wanted, lambda leaf, _: type(leaf) in (AgeIs, SexIs))


def as_one_group(rule: Rule, wanted: bool) -> Rule:
    """A later item that opens "patients with" may name one more group that the trial takes."""
    kinds = (HasCondition, HasStage, Healthy)
    return doubted(rule, wanted, lambda leaf, helps: helps and type(leaf) in kinds)


def _is_lost_exclusion(rule: Rule, text: str) -> bool:
    """ "Pregnancy or lactation" under the wrong heading."""
    is_asked = _PREGNANT in getattr(rule, "parts", ())
    return is_asked and (isinstance(rule, AnyOf) or "contracep" in text)


def _says_who_takes_care(leaf: Leaf, _helps: bool) -> bool:
    """ "A pregnancy test in premenopausal women" does not ask for one of them."""
    return type(leaf) is SexIs or (type(leaf) is HasStatus and leaf.topic in _OF_FERTILITY)


def _is_remnant(rule: Rule, wanted: bool, text: str) -> bool:
    """A sentence that came down to an age or a sex said more than that."""
    if type(rule) not in (AgeIs, SexIs):
        return False
    is_a_word = type(rule) is not AgeIs or rule.at_most is not None
    return len(text.split()) > 4 if is_a_word and not wanted else len(text) > _PROSE // 2


def _is_tangled(wanted: bool, text: str, parts: int, unread: int) -> bool:
    """With many words unread, which part is a condition, an example or an option is a guess."""
    longest = max(map(len, text.split("\n"))) if "\n" in text else len(text)
    if not wanted:  # A long list of barred things is safe, if it is little else.
        return longest > _PROSE and unread >= max(_MANY_UNREAD, parts)
    if unread < _MANY_UNREAD:
        return longest > _PROSE * 1.5
    return longest > _PROSE or parts >= _MANY_PARTS


def _is_plain_range(leaf: Leaf) -> bool:
    if type(leaf) is not Measured or leaf.amount.outside or leaf.amount.unit == "normal":
        return False
    return leaf.amount.value is None and not leaf.amount.is_one_sided


def _plain_parts(rule: Rule, wanted: bool) -> list[Rule]:
    """A barred "history of tuberculosis" stands alone, and so does an opening "stage II"."""
    if not wanted:
        return list(filter(_is_a_plain_history, rule.parts)) if type(rule) is AnyOf else []
    first = rule.parts[0] if type(rule) is AllOf else None
    if type(first) is not HasStage or first.stage.axis != "stage" or first.unread:
        return []
    is_the_only = sum(type(leaf) is HasStage for leaf, _ in leaves(rule)) == 1
    return [first] if is_the_only else []


def _is_a_plain_history(rule: Rule) -> bool:
    if type(rule) is not HasCondition or rule.unread or rule.tense != "ever":
        return False
    return not _is_vague(rule) and rule.concept not in anchor("cancer")


def _is_lab_limit(leaf: Leaf) -> bool:
    """These stand alone, however long the list."""
    found = measure(leaf.measure) if type(leaf) is Measured else None
    return bool(found and found.kind == "lab")


def _as_exclusion(rule: Rule, parts: list[Leaf], unread: int, text: str) -> Rule:
    is_half_defined = bool(unread) and type(rule) is Defined
    is_narrowed = bool(unread) or len(text) > _PROSE or _JUDGEMENT in parts

    def is_doubtful(leaf: Leaf, helps: bool) -> bool:
        if type(leaf) is Measured:
            if leaf.measure == "ecog":  # No trial bars the fully active.
                return not helps and leaf.amount.low == 0 and not leaf.amount.low_open
            is_suspect = leaf.measure in HARMLESS_WHEN_LOW or _is_plain_range(leaf)
            return is_suspect and rules_out_the_normal(leaf, helps)
        # The words not read may be the definition; and no trial bars measurable disease as such.
        if is_half_defined or (type(leaf) is Measurable and not helps):
            return True
        if helps:  # In a list, a lack is most often a "not" that reached too far.
            return len(parts) > 2 and type(leaf) in (HasCondition, HasStatus, HasTreatment)
        if type(leaf) is HasTreatment:
            return _is_narrowed_beside(leaf, parts)
        return is_narrowed and _is_vague(leaf)

    return doubted(rule, False, is_doubtful)


def _is_narrowed_beside(leaf: HasTreatment, parts: list[Leaf]) -> bool:
    """No list bars a narrow kind and then the whole, so the words of the first are for both."""
    at = parts.index(leaf)
    before = parts[at - 1] if at else None
    return type(before) is HasTreatment and before.concept == leaf.concept and bool(before.unread)


def _may_pick_out_some(leaf: Leaf, helps: bool) -> bool:
    """ "Maximum age for smokers is 35" does not ask for a smoker."""
    is_qualified = type(leaf) is HasCondition and bool(leaf.states)
    is_site = type(leaf) is HasStage and leaf.stage.axis == "site"
    is_aside = is_qualified or is_site or type(leaf) in (HasStatus, Healthy)
    return is_aside if helps else _is_vague(leaf)


def _is_vague(leaf: Leaf) -> bool:
    """Such as "neurological disorder", which the words around it most often narrow."""
    return type(leaf) is HasCondition and leaf.concept in anchor("vague")
