"""Ages in criteria: which numbers are ages, and what words such as `adult` take in."""

from functools import cache

from msgspec.structs import replace

from trialsieve.clinical.amounts import TIME_UNITS, Amount
from trialsieve.eligibility.grammar.pieces import Piece, roles_of
from trialsieve.eligibility.tree import AgeIs, Rule, Unsure

_ABOUT_PEOPLE = frozenset({"person", "sex", "age_group", "healthy"})
_PASSED_OVER = frozenset({"join", "open", "must", "colon"})


def fold_ages(pieces: list[Piece]) -> list[Piece]:
    folded: list[Piece] = []
    of_age = False
    for at, piece in enumerate(pieces):
        amount = piece.amount if piece.role == "quantity" else None
        if piece.role == "age":
            of_age = True
        elif amount and _is_age(pieces, at, amount, of_age):
            of_age = True
            start = folded[-2].amount if len(folded) > 1 and folded[-1].value == "and" else None
            if start and start.value is not None and amount.value is not None:
                amount = replace(amount, low=start.value)  # "Between the ages of 18 and 75".
                del folded[-2:]
            age: Rule = _as_age(amount, pieces[at - 1] if at else None)
            is_of_onset = "onset" in [earlier.value for earlier in folded[-2:]]
            if is_of_onset and folded[-1].role not in ("join", "link"):
                age = Unsure(age)  # "Diagnosed before the age of 40" is not today's age.
            folded.append(Piece("age", "", piece.text, age, amount))
        elif not (of_age and piece.role == "colon" and pieces[at - 1].role == "age"):
            of_age = of_age and piece.role in ("join", "open", "must", "tense", "person")
            folded.append(piece)
    return folded


def _is_age(pieces: list[Piece], at: int, amount: Amount, of_age: bool) -> bool:
    text = pieces[at].text
    if amount.unit and amount.unit not in TIME_UNITS:
        return False
    if amount.unit == "week" and 22 <= max(amount.numbers) <= 44 and "old" not in text:
        return False  # Weeks of gestation.
    after = pieces[at + 1].role if at + 1 < len(pieces) else "stop"
    if of_age or after == "age" or "old" in text or "young" in text or "age" in text:
        return True
    if amount.value is not None:
        return False
    before = [role for role in roles_of(pieces[max(0, at - 3) : at]) if role not in _PASSED_OVER]
    about_people = bool(before) and before[-1] in _ABOUT_PEOPLE
    alone = not before and (after in ("stop", "join") or after in _ABOUT_PEOPLE)
    if amount.unit:
        return about_people or (alone and amount.unit == "year")
    is_majority = amount.high is None and amount.low == 18 and pieces[at - 1].role == "join"
    ends_there = after in ("stop", "link", "close", "join")
    return ends_there and (about_people or alone or is_majority) and min(amount.numbers) > 9


def _as_age(amount: Amount, before: Piece | None) -> AgeIs:
    amount = amount if amount.unit else amount.in_unit("year")
    if amount.value is None:
        return AgeIs(amount)
    if before and before.role == "age" and before.value:
        return AgeIs(Amount.bound(before.value, amount.value, amount.unit))
    # A lone age is most often a bound whose sign was lost on its way into the registry.
    is_lowest = amount.unit == "year" and amount.value in (16, 18, 19, 20, 21)
    return (
        AgeIs(replace(amount, high=None))
        if is_lowest
        else AgeIs(amount, Amount(0, None, amount.unit))
    )


@cache
def age_group_rule(value: str) -> AgeIs:
    surely, at_most = (
        Amount(float(low), float(high), "year", high_open=True)
        for low, high in (span.split("-") for span in value.split())
    )
    return AgeIs(surely, at_most)
