"""Neighbouring pieces folded into one, before any sentence is parsed: ages, limits and lists."""

from collections.abc import Callable
from functools import cache

from trialsieve.eligibility.grammar.ages import age_group_rule, fold_ages
from trialsieve.eligibility.grammar.limits import fold_provisos, fold_shared_words, repeat_measures
from trialsieve.eligibility.grammar.phrases import within
from trialsieve.eligibility.grammar.pieces import CONCEPTS, Piece, Role
from trialsieve.eligibility.grammar.senses import with_senses_settled
from trialsieve.eligibility.tree import (
    Adequate,
    HadLines,
    HasStatus,
    Measurable,
    Not,
    Rule,
    SexIs,
    Tense,
    all_of,
    any_of,
)

_LISTED = frozenset({"stage", "marker", "state", "sex", "age_group", "tense", "organ", "label"})
_WITHIN_A_LIST = ("join", "person", "generic")
_FLOORS = ("least", "more", "over", ">", "≥", "greater", "longer", "minimum", "since", "beyond")


def fold(pieces: list[Piece], wanted: bool) -> list[Piece]:
    roles = {piece.role for piece in pieces}
    pieces = with_senses_settled(pieces, roles, wanted)
    if "reading" in roles:
        repeat_measures(pieces)
        pieces = fold_shared_words(pieces, "reading", wanted)
        fold_provisos(pieces, wanted)
    if "marker" in roles:
        pieces = fold_shared_words(pieces, "marker", False)
    if "quantity" in roles or "age" in roles:
        pieces = _counts(fold_ages(_lines(pieces)))
    if "window" in roles and not wanted:
        for piece in pieces:  # Barred "surgery two weeks before entry" means within two weeks.
            if piece.window and piece.window.kind == "ago" and _is_bare(piece):
                piece.window = within(piece.window)
    if "join" in roles and not _LISTED.isdisjoint(roles):
        pieces = _lists(pieces, wanted)
    return pieces if _UNSETTLED.isdisjoint(roles) else _settled(pieces)


def _counts(pieces: list[Piece]) -> list[Piece]:
    """ "At least 2 exacerbations". "At least one" says no more than the noun does."""
    counted = []
    for at, piece in enumerate(pieces):
        amount = piece.amount if piece.role == "quantity" else None
        if amount and not amount.unit:
            if amount.high is None and (amount.low or 0) + amount.low_open == 1:
                continue
            ahead = (
                p.role for p in pieces[at + 1 : at + 5] if p.role not in ("tense", "state", "word")
            )
            if next(ahead, "") in CONCEPTS and amount.value is None:
                piece = Piece("count", text=piece.text, amount=amount)
        counted.append(piece)
    return counted


def _lines(pieces: list[Piece]) -> list[Piece]:
    """ "More than 2 prior lines of systemic therapy"."""
    for at, piece in enumerate(pieces):
        if piece.role != "quantity" or not piece.amount or piece.amount.unit:
            continue
        for ahead in range(at + 1, min(at + 6, len(pieces))):
            noun = pieces[ahead]
            is_generic = noun.role == "generic" and noun.value in ("lines", "treatment")
            if is_generic or noun.text.endswith(("regimen", "regimens", "therapies")):
                pieces[at] = Piece("generic", "counted", piece.text, HadLines(piece.amount))
                break
            if noun.role not in ("tense", "state", "treatment", "word"):
                break
    return pieces


def _lists(pieces: list[Piece], wanted: bool) -> list[Piece]:
    """One piece for "locally advanced, recurrent or metastatic" and for "men and women"."""
    folded: list[Piece] = []
    done = 0
    for at, piece in enumerate(pieces[:-2]):
        if piece.role in _LISTED and at >= done and pieces[at + 1].role in _WITHIN_A_LIST:
            run, joins, end = _run(pieces, at)
            if len(run) > 1:
                folded += pieces[done:at] + _merged(run, "or" in joins or "/" in joins, wanted)
                done = end
    return folded + pieces[done:]


def _run(pieces: list[Piece], at: int) -> tuple[list[Piece], set[str], int]:
    """The pieces of one role that are listed from here, the words that join them, and the end."""
    run, end = [pieces[at]], at + 1
    joins: set[str] = set()
    pending: list[str] = []
    for ahead in range(at + 1, len(pieces)):
        piece = pieces[ahead]
        if piece.role == "join":
            pending.append(piece.value)
        elif piece.role == run[0].role and pending and not ("and" in pending and "or" in joins):
            run.append(piece)
            joins, pending, end = joins.union(pending), [], ahead + 1
        elif not (piece.role == "person" or (piece.role, piece.value) == ("generic", "disease")):
            break
    return run, joins, end


def _merged(run: list[Piece], either: bool, wanted: bool) -> list[Piece]:
    first, text = run[0], " ".join(piece.text for piece in run)
    values = tuple(dict.fromkeys(piece.value for piece in run))
    match first.role:
        case "sex":
            return [Piece("person") if len(values) > 1 else first]
        case "age_group":
            return [Piece("age_group", text=text, rule=any_of([*map(age_group_rule, values)]))]
        case "state" if either and {"acute", "chronic"} == set(values):
            return []
        case "state":
            return [Piece("state", text=text, states=(values,))] if either else run
        case "tense":
            return [*run, Piece("tense", "either")]
        case "organ":
            return [Piece("organ", "+".join(values), text)]
    join = any_of if either else all_of
    if first.role == "label" or (first.role == "marker" and not wanted and len(run) > 2):
        join = any_of
    return [Piece(first.role, text=text, rule=join([piece.rule for piece in run]))]


def _settled(pieces: list[Piece]) -> list[Piece]:
    """Give the remaining cues their rules, and demote those that found no partner to words."""
    roles = {piece.role for piece in pieces}
    has_pack_years = "status" in roles and any(piece.value == "pack_years" for piece in pieces)
    settled: list[Piece] = []
    for piece in pieces:
        role = piece.role
        if role not in _UNSETTLED:
            pass
        elif role == "state":
            piece.states = piece.states or (_grades(piece, settled),)
        elif _says_nothing_new(piece, piece is pieces[0], roles, has_pack_years):
            continue
        elif role == "age_group" and "age" in roles:
            piece = Piece("person")
        elif role == "adequate" or (role == "organ" and "adequate" not in roles):
            piece = Piece("word", text=piece.text)
        elif role in _RULE_OF:
            piece.rule = piece.rule or _RULE_OF[role](piece.value)
        settled.append(piece)
    return settled


def _grades(state: Piece, before: list[Piece]) -> tuple[str, ...]:
    """ "Mild to severe" is one state, which takes its first word from `before`."""
    if (
        state.value in ("moderate", "severe")
        and before
        and before[-1].value in ("mild", "moderate")
    ):
        return tuple(dict.fromkeys((*before.pop().states[0], "moderate", state.value)))
    return (state.value,)


def _says_nothing_new(piece: Piece, is_first: bool, roles: set[Role], has_pack_years: bool) -> bool:
    match piece.role:
        case "status" if piece.value in ("smoking", "ever smoking", "former_smoking"):
            return has_pack_years
        case "age_group":  # The baby of "nursing a baby".
            return not is_first and not roles.isdisjoint(("status", "formality"))
        case "healthy":
            return not roles.isdisjoint(("condition", "treatment", "quantity"))
    return piece.role == "adequate" and "organ" in roles


@cache
def _status(value: str) -> Rule | None:
    *cues, topics = value.split()
    tense: Tense = "ever" if "ever" in cues else ""
    rule = any_of([HasStatus(topic, tense) for topic in topics.split("+")])
    if "female" in cues:
        return all_of([SexIs("female"), rule])
    return Not(rule) if rule and "not" in cues else rule


def _is_bare(piece: Piece) -> bool:
    has_floor_only = piece.window is not None and piece.window.amount.high is None
    return has_floor_only and not any(cue in piece.text for cue in _FLOORS)


_RULE_OF: dict[Role, Callable[[str], Rule | None]] = {
    "sex": SexIs,
    "status": _status,
    "age_group": age_group_rule,
    "measurable": lambda _: Measurable(),
    "organ": lambda keys: Adequate(tuple(dict.fromkeys(keys.split("+")))),
}
_UNSETTLED = frozenset({*_RULE_OF, "state", "healthy", "adequate"})
