"""Time windows in criteria: `within 4 weeks of the first dose`, `for at least 3 months`."""

from typing import Literal

from trialsieve.clinical.amounts import TIME_UNITS, Amount, Span
from trialsieve.clinical.quantities import Quantity, find_quantities
from trialsieve.clinical.times import Window
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.wording import meanings, phrases, place, word_at

Kind = Literal["ago", "lasting", "ahead"]
_WINDOW_UNITS = TIME_UNITS | {"half-life"}
_BARE_UNITS = frozenset({"year", "month", "week"})
_AGE_WORDS = frozenset({"age", "aged", "ages", "old", "older", "younger", "olds"})
_MOST_WORDS_IN_START = 12
_MOST_WORDS_TO_WHICHEVER = 16
_MOST_WORDS_TO_LEAD = 8


class WindowMention(Span, frozen=True):
    window: Window


def find_windows(tokens: Tokens) -> list[WindowMention]:
    lengths = [q for q in find_quantities(tokens) if q.amount.unit in _WINDOW_UNITS]
    if not _BARE_UNITS.isdisjoint(tokens.words):
        lengths = sorted(lengths + _uncounted(tokens), key=lambda quantity: quantity.first)
    found: list[WindowMention] = []
    for index, length in enumerate(lengths):
        if found and length.first < found[-1].last:
            continue
        if mention := _read_window(tokens, length, lengths[index + 1 : index + 2]):
            found.append(mention)
    return found


def _uncounted(tokens: Tokens) -> list[Quantity]:
    """`the past year`, `within a month`, `at least a year`."""
    words, found = tokens.words, []
    for at in [index for index, word in enumerate(words) if word in _BARE_UNITS and index]:
        if meanings("window filler").get(words[at - 1]) in ("past", "next", "first"):
            found.append(Quantity(Amount.exactly(1, words[at]), **place(tokens, at, at + 1)))
        elif words[at - 1] == "a":
            half = word_at(words, at - 2) == "half"
            if bound := phrases("comparator", True).at(words, at - 1 - half):
                amount = Amount.bound(bound[0], 0.5 if half else 1, words[at])
                found.append(Quantity(amount, **place(tokens, bound[1], at + 1)))
    return found


def _read_window(
    tokens: Tokens, length: Quantity, following: list[Quantity]
) -> WindowMention | None:
    words = tokens.words
    if not _AGE_WORDS.isdisjoint(words[max(length.first - 1, 0) : length.last]):
        return None
    amount, last, half_lives = length.amount, length.last, 0.0
    if following and (pair := _with_half_lives(words, length, following[0])):
        amount, half_lives = pair
        last = following[0].last
    whichever, last = _whichever(words, last, 4) if half_lives else ("", last)
    lead, side, first = _lead(words, length.first)
    if first < length.first and not amount.is_one_sided:
        if bound := phrases("comparator", True).at(words, first):  # `for at least the past year`
            amount = Amount.bound(bound[0], amount.numbers[-1], amount.unit)
            lead, _, first = _lead(words, bound[1])
    trail, after = phrases("window trail").at(words, last) or ("", last)
    start_end = _study_start(words, after) if trail else after
    kind = _kind(words, amount, first, lead, side, trail, start_end > after)
    if kind is None:
        return None
    if lead == "within" and not amount.is_one_sided and kind != "lasting":
        amount = Amount(None, amount.high, amount.unit)
    elif amount.value is not None:
        amount = Amount(amount.low, None, amount.unit)
    from_event = (
        trail in ("of", "before", "after") and start_end == after and _names_event(words, after)
    )
    anchored = side != "first" and not (from_event and (trail != "after" or amount.low is None))
    if (
        start_end > after
        or trail in ("since", "after", "lasting")
        or words[after - 1] in ("ago", "prior", "previously", "earlier")
    ):
        last = start_end
    if half_lives and not whichever:
        whichever, _ = _whichever(words, last, _MOST_WORDS_TO_WHICHEVER)
    window = Window(kind, amount, half_lives, whichever, anchored or kind == "lasting")
    return WindowMention(window, **place(tokens, first, last))


def _with_half_lives(
    words: list[str], one: Quantity, other: Quantity
) -> tuple[Amount, float] | None:
    """`4 weeks or 5 half-lives`, in either order."""
    between = words[one.last : other.first]
    if "or" not in between or len(between) > 6:
        return None
    if (one.amount.unit == "half-life") == (other.amount.unit == "half-life"):
        return None
    if other.amount.unit == "half-life":
        return one.amount, other.amount.numbers[-1]
    return one.amount.moved_to(other.amount.numbers[-1], other.amount.unit), one.amount.numbers[-1]


def _whichever(
    words: list[str], at: int, reach: int
) -> tuple[Literal["", "longer", "shorter"], int]:
    for index in range(at, at + reach):
        if found := phrases("whichever").at(words, index):
            last = found[1] + (word_at(words, found[1]) in (")", "]", ","))
            return "longer" if found[0] == "longer" else "shorter", last
    return "", at + (word_at(words, at) == ")")


def _lead(words: list[str], first: int) -> tuple[str, str, int]:
    """What stands before the length: ("within", "past") for `in the last`, and where it starts."""
    side, at = "", first
    while first - at < 4 and (filler := phrases("window filler", True).at(words, at)):
        side = side if filler[0] == "the" else filler[0]
        at = filler[1]
    if found := phrases("lasting lead", True).at(words, at):
        return "lasting", side, found[1] if words[found[1]] == "for" else at
    if found := phrases("window lead", True).at(words, at):
        return "within", side, found[1]
    if words[first] == "within" or side in ("past", "next"):
        return "within", side, at
    return "", side, first


def _kind(
    words: list[str], amount: Amount, first: int, lead: str, side: str, trail: str, at_start: bool
) -> Kind | None:
    if side == "next" or (trail == "after" and at_start):
        return "ahead"
    if lead == "lasting":
        return "ago" if words[first - 1] in ("off", "discontinued", "stopped") else "lasting"
    if trail == "lasting" or (
        trail == "of" and not at_start and lead != "within" and _is_of(words, first)
    ):
        return "lasting" if amount.value is None else None
    if lead == "within":
        return "ago" if amount.value is None or side or trail else None
    if trail in ("before", "since") or (trail and amount.value is None):
        return "ago"
    before = words[max(first - _MOST_WORDS_TO_LEAD, 0) : first]
    if amount.value is None and not meanings("ago lead").keys().isdisjoint(before):
        return "ago"
    return None


def _is_of(words: list[str], first: int) -> bool:
    """`at least 3 months of treatment` is a duration; `3 months from treatment` is not."""
    links = (word for word in words[first + 1 : first + 14] if word in ("of", "from", "to"))
    return next(links, "") != "from"


def _study_start(words: list[str], at: int) -> int:
    """The token after `the first dose of study drug`, if such a phrase starts here; else `at`."""
    roles = meanings("study start")
    last, named = at, False
    for index in range(at, min(at + _MOST_WORDS_IN_START, len(words))):
        role = roles.get(words[index])
        if role is None:
            break
        named |= (
            role == "start"
            or words[index] in ("treatment", "therapy")
            and at < index
            and words[index - 1] != "the"
        )
        if role == "start" or words[index] not in (
            "the",
            "of",
            "to",
            "on",
            "in",
            "into",
            "-",
            "/",
            "first",
        ):
            last = index + 1
    return last if named else at


def _names_event(words: list[str], at: int) -> bool:
    return not meanings("own event").keys().isdisjoint(words[at : at + 3])
