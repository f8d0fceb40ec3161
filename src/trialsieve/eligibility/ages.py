"""Ages in criteria: which numbers are ages, and what words such as `adult` take in."""

from msgspec.structs import replace

from trialsieve.clinical.amounts import TIME_UNITS, Amount
from trialsieve.eligibility.pieces import Piece
from trialsieve.eligibility.tree import (
    AgeIs,
    Rule,
    Unsure,
)

_ABOUT_PEOPLE = frozenset({"person", "sex", "age_group", "healthy"})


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
            if any(p.value == "onset" for p in folded[-2:]) and folded[-1].role not in (
                "join",
                "link",
            ):
                age = Unsure(age)  # "Diagnosed before the age of 40" is not today's age.
            folded.append(Piece("age", "", piece.text, age, amount))
        elif not (of_age and piece.role == "colon" and pieces[at - 1].role == "age"):
            of_age = of_age and piece.role in ("join", "open", "must", "tense", "person")
            folded.append(piece)
    return folded


def _is_age(pieces: list[Piece], at: int, amount: Amount, of_age: bool) -> bool:
    if amount.unit and amount.unit not in TIME_UNITS:
        return False
    if amount.unit == "week" and 22 <= max(amount.numbers) <= 44 and "old" not in pieces[at].text:
        return False  # Weeks of gestation.
    if of_age or any(p.role == "age" for p in pieces[at + 1 : at + 2]):
        return True
    if any(cue in pieces[at].text for cue in ("old", "young", "age")):
        return True
    before = [
        p for p in pieces[max(0, at - 3) : at] if p.role not in ("join", "open", "must", "colon")
    ]
    about_people = bool(before) and before[-1].role in _ABOUT_PEOPLE
    alone = not before and all(
        p.role in ("stop", "join", *_ABOUT_PEOPLE) for p in pieces[at + 1 : at + 2]
    )
    if not amount.unit:
        is_majority = amount.high is None and amount.low == 18 and pieces[at - 1].role == "join"
        alone = alone or is_majority
        ends_there = all(
            p.role in ("stop", "link", "close", "join") for p in pieces[at + 1 : at + 2]
        )
        return (
            amount.value is None
            and ends_there
            and (about_people or alone)
            and min(amount.numbers) > 9
        )
    return (about_people or (alone and amount.unit == "year")) and amount.value is None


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


def age_group_rule(value: str) -> AgeIs:
    surely, at_most = (
        Amount(float(low), float(high), "year", high_open=True)
        for low, high in (span.split("-") for span in value.split())
    )
    return AgeIs(surely, at_most)
