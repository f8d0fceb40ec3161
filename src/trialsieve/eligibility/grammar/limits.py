"""Limits that belong together: shared names, one for each sex, and looser ones with a proviso."""

from collections.abc import Iterator
from itertools import pairwise

from trialsieve.eligibility.grammar.pieces import Piece, roles_of
from trialsieve.eligibility.tree import (
    AllOf,
    HasCondition,
    HasTreatment,
    If,
    Measured,
    Rule,
    SexIs,
    Unread,
    all_of,
    any_of,
    leaves,
)

_LONGEST_PROVISO = 14
_MOST_LIMITS = 8
_AFTER_A_PROVISO = ("stop", "close", "reading")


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
    for order, piece in enumerate(pieces):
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
        if before and piece.joined and not _is_a_variant(before, pieces, order):
            both = piece.joined == "and" or (piece.joined == "slash" and wanted)
            # "AST or ALT ≤ 2.5 × ULN" is meant of each.
            both = both or (wanted and piece.text == before.text)
            before.rule = (all_of if both else any_of)([before.rule, piece.rule])
            del folded[at + 1 :]
        else:
            folded.append(piece)
    return folded


def _is_a_variant(usual: Piece, pieces: list[Piece], at: int) -> bool:
    """The second limit of "≤ 1.5 × ULN or ≤ 3 × ULN with Gilbert syndrome" is no plain choice."""
    first, second = usual.rule, pieces[at].rule
    first = first.parts[0] if type(first) is AllOf else first
    if pieces[at].joined != "or" or type(first) is not Measured or type(second) is not Measured:
        return False
    if _form(first) != _form(second):
        return False
    after = [piece for piece in pieces[at : at + _LONGEST_PROVISO] if not piece.joined]
    is_opened = bool(after) and after[0].role in ("link", "if", "open")
    return is_opened and any(_provisos(after[: _end_of_proviso(after, 0)]))


def _form(limit: Measured) -> tuple[str, str, bool, bool]:
    amount = limit.amount
    return limit.measure, amount.unit, amount.low is None, amount.high is None


def _for_sex(sex: str, limit: Rule, before: Piece | None, wanted: bool) -> Rule | None:
    if before and before.sex and before.sex != sex and before.rule:
        earlier = before.rule
        other = (
            earlier.then if isinstance(earlier, If) else getattr(earlier, "parts", [earlier])[-1]
        )
        return If(SexIs(sex), limit, other)
    return If(SexIs(sex), limit) if wanted else all_of([SexIs(sex), limit])


def fold_provisos(pieces: list[Piece], wanted: bool) -> None:
    """ "ALT ≤ 3 × ULN (≤ 5 × ULN with liver metastases)" is one limit that depends on something."""
    for run in reversed(_runs_of_one_test(pieces)):
        if len(run) > 2 and _is_plain_bound(pieces, run[0]) and _fold_run(pieces, run, wanted):
            continue
        for base, variant in reversed(list(pairwise(run))):
            _fold_pair(pieces, base, variant, wanted)


def _runs_of_one_test(pieces: list[Piece]) -> list[list[int]]:
    runs: list[list[int]] = []
    for at in [at for at, piece in enumerate(pieces) if piece.role == "reading"]:
        is_near = runs and at - runs[-1][-1] <= _LONGEST_PROVISO and len(runs[-1]) < _MOST_LIMITS
        if is_near and _same_test(pieces[runs[-1][-1]], pieces[at]):
            runs[-1].append(at)
        else:
            runs.append([at])
    return runs


def _is_plain_bound(pieces: list[Piece], at: int) -> bool:
    """Neither a stray number nor a limit with a proviso of its own."""
    rule = pieces[at].rule
    is_point = type(rule) is Measured and rule.amount.value is not None
    return not is_point and pieces[at + 1].value != "with"


def _fold_pair(pieces: list[Piece], base: int, variant: int, wanted: bool) -> None:
    usual, special, between = pieces[base], pieces[variant], pieces[base + 1 : variant]
    if between and between[0].value == "with" and between[-1].value == "or":
        # In "BMI ≥ 35 with diabetes, or BMI ≥ 40" the proviso is the first limit's.
        usual.rule = any_of([all_of([usual.rule, _proviso_of_first(between)]), special.rule])
        del pieces[base + 1 : variant + 1]
    elif not _fold_run(pieces, [base, variant], wanted):
        is_alone = _end_of_proviso(pieces, variant) == variant + 1
        if is_alone and pieces[variant - 1].role == "open":  # The same limit in another unit.
            _drop(pieces, base + 1, variant + 1)


def _fold_run(pieces: list[Piece], run: list[int], wanted: bool) -> bool:
    """The first limit of each test is the usual one. Under any proviso, the loosest other holds."""
    end = _end_of_proviso(pieces, run[-1])
    condition = any_of([*_provisos(pieces[run[0] + 1 : end])])
    usual: list[Rule | None] = []
    special: dict[frozenset[str], list[Rule | None]] = {}
    seen: set[str] = set()
    for rule in [pieces[at].rule for at in run] if condition else ():
        tests = frozenset(leaf.measure for leaf, _ in leaves(rule) if type(leaf) is Measured)
        (usual if seen.isdisjoint(tests) else special.setdefault(tests, [])).append(rule)
        seen |= tests
    each, loosest = (all_of, any_of) if wanted else (any_of, all_of)
    then = each([loosest(limits) for limits in special.values()])
    if not condition or not then:
        return False
    pieces[run[0]].rule = If(condition, then, each(usual))
    _drop(pieces, run[0] + 1, end)
    return True


def _end_of_proviso(pieces: list[Piece], limit: int) -> int:
    ends = (at for at in range(limit + 1, len(pieces)) if pieces[at].role in _AFTER_A_PROVISO)
    return next(ends, len(pieces))


def _drop(pieces: list[Piece], start: int, end: int) -> None:
    """With the bracket that closes one opened among them."""
    roles = roles_of(pieces[start:end])
    is_open = roles.count("open") > roles.count("close")
    del pieces[start : end + (is_open and roles_of(pieces[end : end + 1]) == ["close"])]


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
