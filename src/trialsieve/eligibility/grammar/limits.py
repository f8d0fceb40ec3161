"""Limits that belong together: shared names, one for each sex, and looser ones with a proviso."""

from collections.abc import Iterator
from itertools import pairwise

from trialsieve.eligibility.grammar.pieces import Piece
from trialsieve.eligibility.tree import (
    HasCondition,
    HasTreatment,
    If,
    Measured,
    Rule,
    SexIs,
    Unread,
    all_of,
    any_of,
)

_LONGEST_PROVISO = 14


def repeat_measures(pieces: list[Piece]) -> None:
    """In "BMI ≥ 30, or ≥ 27 with diabetes", the second bound is BMI's too."""
    last: Measured | None = None
    for at, piece in enumerate(pieces):
        amount = piece.amount if piece.role == "quantity" else None
        if piece.role == "reading" and type(piece.rule) is Measured:
            last = piece.rule
        elif last and amount and amount.is_one_sided and amount.unit in ("", last.amount.unit):
            if pieces[at - 1].value == "or":
                rule = Measured(last.measure, amount.in_unit(last.amount.unit))
                pieces[at] = Piece("reading", last.measure, piece.text, rule)
        elif piece.role not in ("join", "open"):
            last = None


def fold_shared_words(pieces: list[Piece], role: str, wanted: bool) -> list[Piece]:
    """One piece for "AST and ALT ≤ 2.5 × ULN", and one for a limit given for each sex."""
    folded: list[Piece] = []
    for piece in pieces:
        if not piece.sex and not piece.joined:
            folded.append(piece)
            continue
        at = len(folded) - 1
        while at > max(-1, len(folded) - 5) and folded[at].role in ("join", "open", "sex", "link"):
            at -= 1
        before = folded[at] if at >= 0 and folded[at].role == role == piece.role else None
        if piece.sex and piece.rule:
            piece.rule = _for_sex(piece.sex, piece.rule, before, wanted)
            if before and before.sex and before.sex != piece.sex:
                opened = [p for p in folded[at:] if p.role == "open"]
                folded[at:] = [piece, *opened]
                continue
        if before and piece.joined:
            both = piece.joined == "and" or (piece.joined == "slash" and wanted)
            # "AST or ALT ≤ 2.5 × ULN" is meant of each.
            both = both or (wanted and piece.text == before.text)
            before.rule = (all_of if both else any_of)([before.rule, piece.rule])
            del folded[at + 1 :]
        else:
            folded.append(piece)
    return folded


def _for_sex(sex: str, limit: Rule, before: Piece | None, wanted: bool) -> Rule | None:
    if before and before.sex and before.sex != sex and before.rule:
        earlier = before.rule
        other = (
            earlier.then if isinstance(earlier, If) else getattr(earlier, "parts", [earlier])[-1]
        )
        return If(SexIs(sex), limit, other)
    return If(SexIs(sex), limit) if wanted else all_of([SexIs(sex), limit])


def fold_provisos(pieces: list[Piece], wanted: bool) -> list[Piece]:
    """ "ALT ≤ 3 × ULN (≤ 5 × ULN with liver metastases)" is one limit that depends on something."""
    readings = [at for at, piece in enumerate(pieces) if piece.role == "reading"]
    for base, variant in reversed(list(pairwise(readings))):
        usual, special = pieces[base], pieces[variant]
        if variant - base > _LONGEST_PROVISO or not _same_test(usual, special):
            continue
        between = pieces[base + 1 : variant]
        if between and between[0].value == "with" and between[-1].value == "or":
            # In "BMI ≥ 35 with diabetes, or BMI ≥ 40" the proviso is the first limit's.
            usual.rule = any_of([all_of([usual.rule, _proviso_of_first(between)]), special.rule])
            del pieces[base + 1 : variant + 1]
            continue
        end = variant + 1
        while end < len(pieces) and pieces[end].role not in ("stop", "close", "reading"):
            end += 1
        condition = any_of([*_provisos(pieces[base + 1 : end])])
        if condition and usual.rule and special.rule:
            usual.rule = If(condition, special.rule, usual.rule)
        elif pieces[variant - 1].role != "open" or end > variant + 1:
            continue
        depth = sum((p.role == "open") - (p.role == "close") for p in pieces[base + 1 : end])
        closed = depth > 0 and end < len(pieces) and pieces[end].role == "close"
        del pieces[base + 1 : end + closed]
    return pieces


def _proviso_of_first(pieces: list[Piece]) -> Rule | None:
    words = tuple(piece.text for piece in pieces if piece.role in ("word", "generic"))
    return any_of([*_provisos(pieces), Unread(words, pressing=True) if words else None])


def _same_test(first: Piece, second: Piece) -> bool:
    return first.value == second.value or {first.value, second.value} == {"alt", "ast"}


def _provisos(pieces: list[Piece]) -> Iterator[Rule | None]:
    denied = False
    for piece in pieces:
        if piece.role in ("not", "reading"):
            denied = piece.role == "not"
        elif piece.role == "condition" and not denied:
            yield HasCondition(piece.value)
        elif piece.role == "treatment" and not denied:
            yield HasTreatment(piece.value)
        elif piece.role == "stage" and not denied:
            yield piece.rule
