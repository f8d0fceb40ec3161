"""Which words of a sentence a cue governs."""

from collections.abc import Iterator
from typing import NamedTuple

from trialsieve.clinical.cues import Rule, Unit
from trialsieve.clinical.spelling import APOSTROPHES, HYPHENS

_LONGEST = 80  # units; keeps the time linear in a text without full stops
_CONJUNCTIONS = frozenset({"and", "or", "nor", "/", "&"})
_JOINERS = _CONJUNCTIONS | {","}
_DASHES = HYPHENS | {"—"}
_ANSWER_MARKS = _DASHES | {":", "?", "="}
_BEFORE_A_CUE = _ANSWER_MARKS | {"all", "both", "also", "has", "have", "had", "now", "("}
_PLURAL = frozenset({"are", "were", "have", "all", "both"})
_BARE_DENIALS = frozenset({"no", "never", "neither", "not"})
_COMPANION = frozenset({"by", "with", "per", "to", "from", "old"})
_CARE = frozenset({"rx", "treatment", "therapy", "chemotherapy", "surgery"})
_KIN = frozenset({"maternal", "paternal", "older", "younger", "twin", "my", "one", "two"})

_STATEMENT = frozenset({"clause", "verb", "link"})
_LIMITS = _STATEMENT | {"turn", "phrase"}
_PASSED_OVER = frozenset({"filler", "echo"})
_EMPTY = _LIMITS | {"filler"}
_EDGE = Unit(0, 0, "\n")


class Scope(NamedTuple):
    """The cue governs tokens `first` to `last` (half-open), on one side of it."""

    cue: Unit
    rule: Rule
    first: int
    last: int


def _is_content(unit: Unit) -> bool:
    return unit.role not in _EMPTY and unit.word[0].isalnum() and unit.word not in _CONJUNCTIONS


class Sentence:
    def __init__(self, units: list[Unit]) -> None:
        self.units = units

    def scopes(self) -> Iterator[Scope]:
        units = self.units
        for at, cue in enumerate(units):
            if cue.rule is None or not cue.rule.flags:
                continue
            if cue.role == "itself":
                yield Scope(cue, cue.rule, cue.first, cue.last)
            forward, backward = self._sides(at, cue.rule)
            if forward and (end := self._forward(at, cue.rule)) > at + 1:
                yield Scope(cue, cue.rule, cue.last, units[end - 1].last)
            if backward and (behind := self._backward(at, cue.rule)):
                yield Scope(cue, cue.rule, units[behind[0]].first, units[behind[-1]].last)

    def _unit(self, at: int) -> Unit:
        return self.units[at] if 0 <= at < len(self.units) else _EDGE

    def _after(self, at: int, count: int) -> list[Unit]:
        return self.units[at + 1 : at + 1 + count]

    def _before(self, at: int, count: int) -> list[Unit]:
        return self.units[max(at - count, 0) : at]

    def _sides(self, at: int, rule: Rule) -> tuple[bool, bool]:
        """Whether the cue looks forward, and whether it looks back."""
        before = self._unit(at - 1)
        if rule.role == "relative":
            return self._relative_sides(at)
        if rule.role == "either":
            return self._either_sides(at)
        if rule.role == "trailing":
            back = _is_content(before) or before.role == "link" or before.word in {*_DASHES, ")"}
            return not back, back
        return rule.role == "forward", rule.role == "backward"

    def _either_sides(self, at: int) -> tuple[bool, bool]:
        if self.units[at].word in _BARE_DENIALS and self._is_bare(at):
            return True, False
        rest = (unit for unit in self._after(at, 5) if unit.role not in _PASSED_OVER)
        following = next((unit for unit in rest if unit.word not in _ANSWER_MARKS), _EDGE)
        # "Warfarin stopped 2 weeks ago", and "stopped in May both warfarin and aspirin".
        if following.role == "timing" or following.word.isdigit():
            return True, self.units[at].word not in _BARE_DENIALS
        if following.word == "on":
            back = self._unit(at - 1).role == "link"
            return not back, back
        if _is_content(following) or following.role == "verb" or following.word == "been":
            return True, False
        return any(unit.role in _PASSED_OVER for unit in self._after(at, 2)), True

    def _is_bare(self, at: int) -> bool:
        """A denial looks back only as the answer to a label, or in "aspirin is not used"."""
        is_phrase = self.units[at].last - self.units[at].first > 1
        before = self._unit(at - 1)
        return before.word not in _ANSWER_MARKS and not (is_phrase and before.role == "link")

    def _relative_sides(self, at: int) -> tuple[bool, bool]:
        leading = (u.word for u in reversed(self._before(at, 4)) if u.role != "filler")
        lead = next((word for word in leading if word not in _KIN), "")
        following = self._unit(at + 1).word
        if lead == "in" or (lead == "(" and following in (")", ",")):
            return False, True
        for unit in self._after(at, 3):
            if unit.reports:
                return False, False
            if _is_content(unit) and unit.role != "relative" and len(unit.word) > 1:
                break
        described = following in APOSTROPHES or any(u.word == "who" for u in self._after(at, 2))
        gave_birth = any(unit.word == "born" for unit in self._before(at, 9))
        return described or gave_birth or lead not in _COMPANION, False

    def _forward(self, at: int, rule: Rule) -> int:
        """The index just past the last unit governed."""
        if "other_person" in rule.flags:
            return self._about_another(at, rule)
        covered = depth = 0
        end = at + 1
        for unit in self._after(at, _LONGEST):
            depth += (unit.word == "(") - (unit.word == ")")
            if depth < 0 or unit.role == "turn" or covered == rule.reach:
                break
            if unit.role == "phrase" and not depth and (covered or unit.last - unit.first > 1):
                # The noun of "no recurrence of" is denied; what follows it is not.
                return end + 1
            is_comma = unit.word == "," and not depth
            if is_comma and not (covered and self._list_goes_on(at, end, rule)):
                break
            if covered and self._starts_statement(at, end, rule):
                break
            covered += _is_content(unit)
            end += 1
        return end

    def _about_another(self, at: int, rule: Rule) -> int:
        """A relative who is the subject keeps the verbs that follow. "Mother with HIV" is none."""
        is_subject = rule.role == "relative" and self._unit(at + 1).word != "with"
        limits = ("clause",) if is_subject else ("clause", "verb")
        covered = depth = 0
        for end, unit in enumerate(self._after(at, _LONGEST), at + 1):
            depth += (unit.word == "(") - (unit.word == ")")
            if depth < 0 or unit.role == "turn" or covered == rule.reach:
                return end
            if covered and unit.role in limits:
                return end
            covered += _is_content(unit)
        return min(at + 1 + _LONGEST, len(self.units))

    def _starts_statement(self, cue: int, at: int, rule: Rule) -> bool:
        unit = self.units[at]
        if unit.word != "and":
            denies = unit.rule is not None and "negated" in unit.rule.flags
            return unit.role in _STATEMENT or (denies and unit.word in ("no", "denies", "without"))
        if rule.reach is not None or self._is_aside(cue):
            return True
        return self._unit(at + 1).role == "affirming" or self._unit(at + 2).role == "verb"

    def _is_aside(self, cue: int) -> bool:
        """In "stroke without deficits, asthma and gout" the denial has one item."""
        return self.units[cue].word in ("without", "w") or self._unit(cue - 1).word == "with"

    def _list_goes_on(self, cue: int, comma: int, rule: Rule) -> bool:
        """True for "no fever, chills or rash", and false for "no fever, rash on both arms"."""
        if rule.reach is not None:
            return False
        for unit in self._after(comma, 40):
            if unit.word in ("or", "nor"):
                return True
            if unit.role == "turn" or unit.role in _STATEMENT or unit.word == "no":
                break
        if "negated" not in rule.flags:
            return "past" in rule.flags or self.units[cue].word in ("if", "risks", "differential")
        if self._is_aside(cue):
            return False
        for unit in self._after(comma, 12):
            if unit.word == "," or unit.role == "turn":
                break
            affirms = unit.role in ("affirming", "link") or unit.word in ("on", "since")
            if affirms or unit.word[0].isdigit():
                return False
        # In "asthma, no diabetes, gout" the denial is itself an item of a list.
        is_item = self._unit(cue - 1).word == "," and self.units[cue].word in _BARE_DENIALS
        return not is_item or any(unit.word in ("no", "denies") for unit in self._before(cue, 8))

    def _backward(self, at: int, rule: Rule) -> range:
        """The indices of the units governed."""
        end = at
        while end > max(at - 4, 0) and (
            self.units[end - 1].role == "link" or self.units[end - 1].word in _BEFORE_A_CUE
        ):
            end -= 1
        joint = self.units[end:at]
        is_purpose = self._unit(end - 2).word == "for" and self._unit(end - 3).word in _CARE
        if self._unit(end - 1).role == "aspect" and not is_purpose:
            # "Asthma exacerbations: none" denies no asthma.
            return range(end - 1, end)
        marks = {unit.word for unit in joint} & _ANSWER_MARKS
        if marks - _DASHES or (marks and rule.reach is None):
            return self._label(end)
        # A verb makes the whole subject the cue's: "ankle reflexes are absent".
        reach = None if any(unit.role == "link" for unit in joint) else rule.reach
        start, covered = end, 0
        while start > max(at - _LONGEST, 0) and covered != reach:
            unit = self.units[start - 1]
            if unit.word in _JOINERS or unit.role in _LIMITS or (unit.word == "(" and covered):
                break
            covered += _is_content(unit)
            start -= 1
        joiner = self._unit(start - 1).word
        if joiner == "or" or (joiner in _CONJUNCTIONS and _PLURAL & {u.word for u in joint}):
            start = self._subject_start(start)
        return range(self._tests_start(start) if covered else end, end)

    def _label(self, end: int) -> range:
        """The head of the label before an answer: "Chemotherapy | for breast cancer: none"."""
        start = end
        while start > max(end - 20, 0):
            unit = self.units[start - 1]
            if unit.word in (",", ":") or unit.role == "turn":
                break
            start -= 1
        limits = (at for at in range(start + 1, end) if self.units[at].role == "phrase")
        return range(start, next(limits, end))

    def _subject_start(self, start: int) -> int:
        """Widen "… and rash are absent" over the list, unless that has a statement of its own."""
        lowest = max(start - 30, 0)
        for at in range(start - 1, lowest - 1, -1):
            unit = self.units[at]
            if unit.role == "turn" or unit.word in (":", "for"):
                return at + 1
            if unit.role in _LIMITS or unit.role == "affirming":
                return start
        return lowest

    def _tests_start(self, start: int) -> int:
        """Widen "HIV, HBV and HCV negative" over the tests, but not over "NSCLC, EGFR negative"."""
        for at in range(start - 1, max(start - 20, -1), -1):
            if self.units[at].role == "tested" and self.units[at + 1].word in _JOINERS:
                start = at
            elif self.units[at].word not in _JOINERS:
                break
        return start
