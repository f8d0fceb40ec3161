"""Names of measures in a text, gathered into the lists that share one value."""

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import LIMIT_UNITS, NORMAL, Amount
from trialsieve.clinical.measures import Measure, Name, names
from trialsieve.clinical.quantities import comparator_before
from trialsieve.clinical.reading_model import Joined, Reading
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.wording import meanings, place, word_at

_LIST_LINKS = frozenset({",", "and", "or", "/", "&", "(", ")", "[", "]", "+", "nor"})
_JOINS: dict[str, Joined] = {"or": "or", "/": "slash", "and": "and"}
_MOST_WORDS_BETWEEN = 7
_LONGEST_LIST = 20
_HIGH, _LOW = Amount.bound(">", 1, "xULN"), Amount.bound("<", 1, "xLLN")
_ABNORMAL = replace(NORMAL, outside=True)
_LEVELS = {"normal": NORMAL, "abnormal": _ABNORMAL, "high": _HIGH, "low": _LOW}
_REPORTED_AS_NEGATIVE = frozenset({"troponin", "d_dimer", "hcg"})


class Named(Struct, gc=False):
    """A name in the text, with everything that it could mean. The likeliest gives the rest."""

    options: list[Name]
    first: int
    last: int
    subject: Measure
    is_host: bool
    is_short: bool
    is_panel: bool
    scale: Measure | None
    """The first graded measure among the options."""
    joined: Joined = ""

    @classmethod
    def of(cls, options: list[Name], first: int, last: int) -> "Named":
        name, scale = options[0], None
        for option in options:
            scale = scale or option.scale
        is_short, is_panel = name.written != "", name.when_normal != ()
        return cls(options, first, last, name.subject, name.is_host, is_short, is_panel, scale)

    def may_have_value(self, units: set[str]) -> bool:
        """Words such as `tumor` and `pain` are everywhere, and seldom with a measurement."""
        if not self.is_host or self.scale:
            return True
        return "cm" in units or "mm" in units if self.subject.unit == "cm" else bool(units)

    def fitting(self, amount: Amount) -> list[Measure]:
        for option in self.options:
            if amount.unit == "normal" and option.when_normal:
                return [] if amount.outside else list(option.when_normal)
            if found := [each for each in option.measures if each.possible(amount)]:
                return found
        return []


Group = list[Named]


def find_groups(tokens: Tokens) -> list[Group]:
    words = tokens.words
    groups: list[Group] = []
    for options, first, last in names().scan(words):
        written = tokens.text[tokens.starts[first] : tokens.ends[last - 1]]
        options = [option for option in options if option.written in ("", written)]
        if not options or "corrected for" in " ".join(words[max(first - 3, 0) : first]):
            continue
        named = Named.of(options, first, last)
        if groups and _continues(words, groups[-1], named):
            between = words[groups[-1][-1].last : first]
            named.joined = next((join for link, join in _JOINS.items() if link in between), "")
            groups[-1].append(named)
        else:
            groups.append([named])
    return groups


def _continues(words: list[str], group: Group, named: Named) -> bool:
    before = group[-1]
    if named.first - before.last > _MOST_WORDS_BETWEEN or len(group) >= _LONGEST_LIST:
        return False
    return before.is_host == named.is_host and all(
        word in _LIST_LINKS or word in meanings("lead") or meanings("filler").get(word) == "noun"
        for word in words[before.last : named.first]
    )


def share(tokens: Tokens, group: Group, amount: Amount, first: int, last: int) -> list[Reading]:
    """A bound holds for every name in the list; a single value only for the last."""
    if amount.value is not None and amount.unit not in LIMIT_UNITS:
        own = next(filter(None, (named.fitting(amount) for named in group[::-1][:2])), [])
        if not own or (len(own) > 1 and amount.unit != "U/L"):
            return []
        same = [named for named in group if named.fitting(amount) == own]
        first, group = first if same[0] is group[0] else same[0].first, same
    elif len(group) > 1 and group[0].is_panel and tokens.words[group[0].last] == "(":
        group = group[1:]  # `liver tests (ALT, AST)` says which are meant.
    measures = list(dict.fromkeys(each for named in group for each in named.fitting(amount)))
    if len(measures) == 1 and measures[0].kind == "score" and amount == measures[0].ranges[0]:
        return []  # `VAS (0-10)` describes the scale.
    links = [named.joined for named in group if named.joined]
    joined: Joined = "or" if "or" in links else links[-1] if links else "slash"
    span = place(tokens, first, last)
    return [
        Reading(each.key, amount, joined=joined if index else "", **span)
        for index, each in enumerate(measures)
    ]


def pair_off(
    tokens: Tokens, group: Group, amounts: list[Amount], first: int, last: int
) -> list[Reading]:
    """`AST/ALT 45/60`, `BP 120/80`, and `28/30`, a score out of its maximum."""
    span = place(tokens, first, last)
    measures = list(dict.fromkeys(each for named in group for each in named.options[0].measures))
    if len(measures) == len(amounts) and all(map(Measure.possible, measures, amounts)):
        return [
            Reading(each.key, amount, joined="slash" if index else "", **span)
            for index, (each, amount) in enumerate(zip(measures, amounts, strict=True))
        ]
    for score in group[-1].fitting(amounts[0])[:1]:
        is_maximum = score.kind == "score" and amounts[1].numbers[0] == score.ranges[0].high
        if is_maximum or score.key.endswith("joints"):
            return [Reading(score.key, amounts[0], **span)]
    return []


def from_level(
    tokens: Tokens, group: Group, level: str, at: int, first: int, last: int
) -> list[Reading]:
    """A result in words, which start at `at`: `normal`, `elevated`, `undetectable`."""
    words, named = tokens.words, group[-1]
    subject = named.subject
    if named.is_host or (named.is_short and subject.kind != "lab"):
        return []
    if tokens.written[named.first] == "EGFR" or word_at(words, last) in meanings("not a level"):
        return []
    if level == "normal":
        amount: Amount | None = _side_of_normal(words, at, named.last)
        while at > first and word_at(words, last) in meanings("after normal"):
            last += 1
    else:
        amount = None if word_at(words, at - 1) == "not" else _level_of(subject, level)
    if amount is None or (amount.unit in LIMIT_UNITS and subject.normal is None):
        return []
    # `Raised liver tests` does not say which of them is.
    return [] if named.is_panel and amount != NORMAL else share(tokens, group, amount, first, last)


def _side_of_normal(words: list[str], at: int, free_from: int) -> Amount:
    """`within normal limits`, `above institutional normal`, `outside the normal range`."""
    start = at
    while at - start < 4 and meanings("limit word").get(word_at(words, start - 1)) == "whose":
        start -= 1
    comparator = comparator_before(words, start)[0]
    if comparator[:1] in ("<", ">") and words[start - 1] != "within":
        return Amount.bound(comparator, 1, "xULN" if comparator in (">", "<=") else "xLLN")
    denied = not {"outside", "not"}.isdisjoint(words[max(start - 3, free_from) : start])
    return _ABNORMAL if denied else NORMAL


def _level_of(subject: Measure, level: str) -> Amount | None:
    if level in _LEVELS:
        return _LEVELS[level]
    if subject.key.endswith(("_rna", "_dna")):
        return Amount.bound("=" if level == "none" else ">", 0, subject.unit)
    if subject.key in _REPORTED_AS_NEGATIVE:
        return Amount.bound("<=" if level == "none" else ">", 1, "xULN")
    return None
