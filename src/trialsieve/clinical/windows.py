"""Time windows in criteria: `within 4 weeks of the first dose`, `for at least 3 months`."""

from itertools import takewhile
from typing import Literal

from msgspec import Struct

from trialsieve.clinical.amounts import TIME_UNITS, Amount, Span
from trialsieve.clinical.quantities import Quantity, find_quantities
from trialsieve.clinical.times import Window, WindowKind
from trialsieve.clinical.tokens import Tokens, places_of
from trialsieve.clinical.wording import meanings, phrases, place, word_at
from trialsieve.clinical.wrapping import across_lines

_WINDOW_UNITS = TIME_UNITS | {"half-life"}
_BARE_UNITS = frozenset({"year", "month", "week"})
_AGE_WORDS = frozenset({"age", "aged", "ages", "old", "older", "younger", "olds"})
_MOST_WORDS_IN_START = 12
_MOST_WORDS_TO_WHICHEVER = 16
_MOST_WORDS_TO_LEAD = 8


class WindowMention(Span, frozen=True):
    window: Window


@across_lines
def find_windows(tokens: Tokens) -> list[WindowMention]:
    quantities = find_quantities(tokens)
    lengths = quantities and [q for q in quantities if q.amount.unit in _WINDOW_UNITS]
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
    for at in places_of(_BARE_UNITS, words):
        before = word_at(words, at - 1)
        if meanings("window filler").get(before) in ("past", "next", "first"):
            found.append(Quantity(Amount.exactly(1, words[at]), **place(tokens, at, at + 1)))
        elif before == "a":
            half = word_at(words, at - 2) == "half"
            if bound := phrases("comparator", True).at(words, at - 1 - half):
                amount = Amount.bound(bound[0], 0.5 if half else 1, words[at])
                found.append(Quantity(amount, **place(tokens, bound[1], at + 1)))
    return found


class _Frame(Struct, gc=False):
    """The words around a length of time."""

    first: int
    lead: str
    side: str
    trail: str
    from_start: bool
    """It is counted from the start of the study, and says so."""
    after_trail: int


def _read_window(
    tokens: Tokens, length: Quantity, following: list[Quantity]
) -> WindowMention | None:
    words = tokens.words
    if not _AGE_WORDS.isdisjoint(words[max(length.first - 1, 0) : length.last]):
        return None
    amount, last, half_lives = length.amount, length.last, 0.0
    if following and (pair := _with_half_lives(words, length, following[0])):
        (amount, half_lives), last = pair, following[0].last
    whichever, last = _whichever(words, last, 4) if half_lives else ("", last)
    lead, side, first = _lead(words, length.first)
    if amount.value is not None and (bound := phrases("comparator", True).at(words, first)):
        amount = Amount.bound(bound[0], amount.value, amount.unit)  # `for at least the past year`
        lead, _, first = _lead(words, bound[1])
    trail, after = phrases("window trail").at(words, last) or ("", last)
    end = _study_start(words, after) if trail else after
    frame = _Frame(first, lead, side, trail, end > after, after)
    kind = _kind(words, amount, frame)
    if kind is None:
        return None
    if end > after or (trail and words[after - 1] not in ("of", "from", "to", "before")):
        last = end
    if half_lives and not whichever:
        whichever, _ = _whichever(words, last, _MOST_WORDS_TO_WHICHEVER)
    amount = _as_bound(words, amount, kind, frame)
    anchored = kind == "lasting" or _is_anchored(words, amount, frame)
    window = Window(kind, amount, half_lives, whichever, anchored)
    return WindowMention(window, **place(tokens, first, last))


def _as_bound(words: list[str], amount: Amount, kind: WindowKind, frame: _Frame) -> Amount:
    """A plain `4 weeks` is the most in `within 4 weeks`, and the least in `stopped 4 weeks ago`."""
    if amount.is_one_sided or (amount.value is None and frame.lead != "within"):
        return amount
    waited = frame.trail in ("since", "after") or _follows_an_ending(words, frame.first)
    if kind == "lasting" or (kind == "ago" and frame.lead != "within" and waited):
        return Amount(amount.low, None, amount.unit)
    return Amount(None, amount.high, amount.unit)


def _follows_an_ending(words: list[str], first: int) -> bool:
    before = words[max(first - _MOST_WORDS_TO_LEAD, 0) : first]
    return not meanings("ago lead").keys().isdisjoint(before)


def _is_anchored(words: list[str], amount: Amount, frame: _Frame) -> bool:
    """`Relapse within 6 months of chemotherapy` is not counted back from today."""
    if frame.side == "first":
        return False
    following = words[frame.after_trail : frame.after_trail + 3]
    if frame.from_start or not following or not following[0].isalpha():
        return True
    if frame.trail == "before":
        return meanings("own event").keys().isdisjoint(following)
    return frame.trail not in ("of", "after") or amount.low is not None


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


def _kind(words: list[str], amount: Amount, frame: _Frame) -> WindowKind | None:
    lead, trail, is_plain = frame.lead, frame.trail, amount.value is not None
    during = words[frame.first] in ("during", "throughout") and trail == "of" and not frame.side
    follows_start = trail == "after" and (frame.from_start or lead == "lasting")
    if frame.side == "next" or during or follows_start:
        return "ahead"
    if lead == "lasting":
        ended = word_at(words, frame.first - 1) in ("off", "discontinued", "stopped")
        return "ago" if ended else "lasting"
    if lead == "within":
        is_bound = not is_plain or frame.side or trail or words[frame.first] == "within"
        return "ago" if is_bound else None
    of_something = trail == "of" and not frame.from_start and words[frame.after_trail - 1] == "of"
    of_something &= word_at(words, frame.after_trail) not in ("prior", "last")
    if trail == "lasting" or of_something:
        return None if is_plain else "lasting"
    if trail in ("before", "since"):
        return "ago"
    return "ago" if not is_plain and (trail or _follows_an_ending(words, frame.first)) else None


def _study_start(words: list[str], at: int) -> int:
    """The token after `the first dose of study drug`, if such a phrase starts here; else `at`."""
    roles = meanings("study start")
    phrase = [*takewhile(roles.__contains__, words[at : at + _MOST_WORDS_IN_START])]
    while phrase and roles[phrase[-1]] == "link":
        phrase.pop()
    return at + len(phrase) if "start" in map(roles.get, phrase) else at
