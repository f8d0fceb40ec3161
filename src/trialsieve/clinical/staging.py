"""How far a disease has gone, and whether that satisfies what a criterion asks."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import Comparison, Span, Truth, agreed, opposite

Axis = Literal["stage", "T", "N", "M", "grade", "extent", "site", "course"]
Answer = tuple[Truth, int]
_NUMERALS = {"1": "I", "2": "II", "3": "III", "4": "IV"}
_SITE_GROUPS = {
    "cns": {"brain", "leptomeningeal"},
    "visceral": {"liver", "lung", "adrenal", "peritoneum", "pleura", "brain"},
}
_ACTIVE_AGAIN = frozenset({"relapsed", "refractory", "progressive"})
_UNKNOWN: Answer = None, -1


class Stage(Struct, frozen=True, omit_defaults=True, gc=False):
    axis: Axis
    values: tuple[str, ...]
    """Any one of them. On the numbered axes they are like `3` and `3b`, and `3` covers `3b`."""
    present: bool = True

    def negated(self) -> "Stage":
        return replace(self, present=not self.present)

    def __str__(self) -> str:
        values = [value.replace("_", " ") for value in self.values]
        if self.axis == "stage":
            values = [_NUMERALS.get(value[0], value[0]) + value[1:].upper() for value in values]
        elif self.axis in ("T", "N", "M"):
            values = [self.axis + value for value in values]
        text = " or ".join(values)
        if self.axis == "site":
            return f"{'' if self.present else 'no '}{text.replace('cns', 'CNS')} metastases"
        text = f"{self.axis} {text}" if self.axis in ("stage", "grade") else text
        return text if self.present else f"not {text}"


class StageMention(Span, frozen=True):
    stage: Stage


def satisfies(have: Sequence[Stage], asked: Stage) -> Comparison:
    """`have` is all that is known of one disease, oldest first."""
    holds, used = _Disease(have).answer(asked)
    holds = holds if asked.present else opposite(holds)
    told = f"the record says {have[used]}" if used >= 0 else "the record does not say"
    return Comparison(holds, f"{told}; the criterion says {asked}", used)


def _covers(values: Sequence[str], value: str) -> Truth:
    if value.startswith(tuple(values)):
        return True
    return None if any(each.startswith(value) for each in values) else False


def _first(*answers: Answer) -> Answer:
    return next((answer for answer in answers if answer[0] is not None), _UNKNOWN)


def _only(truth: bool, answer: Answer, gives: bool) -> Answer:
    """An inference that runs one way: if the answer is `truth`, it `gives` this."""
    return (gives, answer[1]) if answer[0] is truth else _UNKNOWN


class _Disease:
    def __init__(self, facts: Sequence[Stage]) -> None:
        self.facts = facts

    def answer(self, asked: Stage) -> Answer:
        if asked.axis in ("T", "N", "grade"):
            return self.numbered(asked.axis, *asked.values)
        if asked.axis in ("stage", "M"):
            return self.stage(asked)
        if asked.axis == "course":
            return self.course(set(asked.values))
        one = self.site if asked.axis == "site" else self.extent
        answers = [one(value) for value in asked.values]
        if hit := next((answer for answer in answers if answer[0]), None):
            return hit
        for index, fact in enumerate(self.facts):  # `locally advanced or metastatic`, in a note
            if fact.present and fact.axis == asked.axis and set(fact.values) <= set(asked.values):
                return True, index
        return agreed(answer[0] for answer in answers), max(answer[1] for answer in answers)

    def numbered(self, axis: Axis, *values: str) -> Answer:
        for index in reversed(range(len(self.facts))):
            fact = self.facts[index]
            if fact.axis == axis and fact.present:
                return agreed(_covers(values, value) for value in fact.values), index
            if fact.axis == axis and all(_covers(fact.values, value) for value in values):
                return False, index
        return _UNKNOWN

    def stated(self, axis: Axis, *values: str) -> Answer:
        """The latest word on any of these values."""
        for index in reversed(range(len(self.facts))):
            fact = self.facts[index]
            says = set(fact.values) <= {*values} if fact.present else values[0] in fact.values
            if fact.axis == axis and says:
                return fact.present, index
        return _UNKNOWN

    def spread(self) -> Answer:
        """Whether there is distant spread, as told in any way but by the stage."""
        for index, fact in enumerate(self.facts):
            if fact.axis == "site" and fact.present and "node" not in fact.values:
                return True, index
        told = [self.stated("extent", "metastatic"), self.numbered("M", "1")]
        told.append(_only(True, self.stated("extent", "localized"), False))
        known = [answer for answer in told if answer[0] is not None]
        return max(known, key=lambda answer: answer[1], default=_UNKNOWN)

    def metastatic(self) -> Answer:
        spread = self.spread()
        # Stage IVA of the head and neck or the cervix has no distant spread.
        late = self.numbered("stage", "4")
        if self.numbered("stage", "4a")[0] or (late[0] is False and self.came_back()):
            late = _UNKNOWN
        if spread[0] is False and late[0] and late[1] > spread[1] + 1:
            return None, late[1]
        return _first(spread, late)

    def came_back(self) -> bool:
        return any(
            f.axis == "course" and f.present and _ACTIVE_AGAIN & {*f.values} for f in self.facts
        )

    def stage(self, asked: Stage) -> Answer:
        own, spread = self.numbered(asked.axis, *asked.values), self.spread()
        last = "4" if asked.axis == "stage" else "1"
        if spread[0] and not self.numbered(asked.axis, last)[0]:
            holds = _covers(asked.values, last)
            # The stage at diagnosis and today's spread may disagree; the later one counts.
            return (None if own[1] > spread[1] and own[0] != holds else holds), spread[1]
        if own[1] >= 0:
            return own
        if asked.axis == "M":
            holds, used = self.metastatic()
            return None if holds is None else _covers(asked.values, "1" if holds else "0"), used
        if spread[0] is False and all(value in ("4", "4b", "4c") for value in asked.values):
            return spread
        return _UNKNOWN

    def site(self, site: str) -> Answer:
        members = sorted(_SITE_GROUPS.get(site, ()))
        stated = [self.stated("site", each) for each in (site, *members)]
        # Where these are clear, so is the site. A clear brain is how a clear CNS is reported.
        covering = [group for group, sites in _SITE_GROUPS.items() if site in sites]
        covering += ["brain"] if site == "cns" else []
        return _first(
            next((answer for answer in stated if answer[0]), stated[0]),
            *(_only(False, self.stated("site", each), False) for each in covering),
            self.in_nodes() if site == "node" else _only(False, self.metastatic(), False),
        )

    def in_nodes(self) -> Answer:
        return self.numbered("N", "1", "2", "3")

    def extent(self, value: str) -> Answer:
        metastatic = self.metastatic()
        if value == "metastatic":
            return metastatic
        stated = self.stated("extent", value)
        if value == "resectable":
            return _first(stated, _only(True, self.stated("extent", "unresectable"), False))
        if value == "unresectable":
            resectable = self.stated("extent", "resectable")
            return _first(stated, _only(True, resectable, False), _only(True, metastatic, True))
        if metastatic[0]:
            return value == "advanced", metastatic[1]
        return _first(stated, self.localized() if value == "localized" else self.advanced(value))

    def localized(self) -> Answer:
        small = _UNKNOWN if self.in_nodes()[0] else self.numbered("T", "a", "is", "1", "2")
        early = self.numbered("stage", "0", "1", "2")
        return _first(_only(True, early, True), _only(True, small, True))

    def advanced(self, value: str) -> Answer:
        """`value` is `advanced` or `locally_advanced`."""
        is_local = value == "locally_advanced"
        words = ["locally_advanced", "unresectable"] + ([] if is_local else ["metastatic"])
        late = [self.stated("extent", *words), self.numbered("stage", "3", "4")]
        late += [self.numbered("T", "3", "4")] if is_local else []
        early = [self.numbered("stage", "0", "1"), self.stated("extent", "localized")]
        return _first(
            *(_only(True, answer, True) for answer in late),
            *(_only(True, answer, False) for answer in early if not self.came_back()),
        )

    def course(self, asked: set[str]) -> Answer:
        facts = [(index, fact) for index, fact in enumerate(self.facts) if fact.axis == "course"]
        wanted = set(asked)
        if "progressive" in asked or {"relapsed", "refractory"} <= asked:
            wanted |= _ACTIVE_AGAIN
        held = [(index, set(fact.values)) for index, fact in facts if fact.present]
        denied = [index for index, fact in facts if not fact.present and asked & {*fact.values}]
        if not held:
            whole = denied and ((asked <= _ACTIVE_AGAIN and "relapsed" in asked) or len(asked) == 1)
            return (False, denied[-1]) if whole else _UNKNOWN
        index, latest = held[-1]
        if latest <= wanted:
            return (None if denied and denied[-1] > index else True), index
        if earlier := [at for at, values in held if values <= wanted]:
            # It may be both relapsed and refractory; but a relapse ends a remission.
            if latest <= _ACTIVE_AGAIN:
                return (True, earlier[-1]) if asked & _ACTIVE_AGAIN else (False, index)
            return None, index
        if latest <= _ACTIVE_AGAIN:
            return (None if asked & _ACTIVE_AGAIN else False), index
        return (None if latest == {"remission"} and "newly_diagnosed" in asked else False), index
