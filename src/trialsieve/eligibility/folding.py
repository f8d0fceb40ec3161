"""Neighbouring pieces folded into one, before any sentence is parsed: ages, limits and lists."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility.ages import age_group_rule, fold_ages
from trialsieve.eligibility.kinship import anchor, is_kind_of
from trialsieve.eligibility.lexicon import labels
from trialsieve.eligibility.limits import fold_provisos, fold_shared_words, repeat_measures
from trialsieve.eligibility.phrases import CONCEPTS, within
from trialsieve.eligibility.pieces import Piece, Role
from trialsieve.eligibility.tree import (
    Adequate,
    HadLines,
    HasLabel,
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
_DISEASE_WORDS = ("disease", "disorder", "condition", "illne", "dysfunction", "problem")
_FLOORS = ("least", "more", "over", ">", "≥", "greater", "longer", "minimum", "since", "beyond")


def fold(pieces: list[Piece], wanted: bool) -> list[Piece]:
    roles = {piece.role for piece in pieces}
    pieces = _reworded(pieces, roles, wanted)
    if "reading" in roles:
        repeat_measures(pieces)
        pieces = fold_provisos(fold_shared_words(pieces, "reading", wanted), wanted)
    if "marker" in roles:
        pieces = fold_shared_words(pieces, "marker", False)
    if "quantity" in roles or "age" in roles:
        pieces = _counts(fold_ages(_lines(pieces)))
    if "window" in roles and not wanted:
        for piece in pieces:  # Barred "surgery two weeks before entry" means within two weeks.
            if piece.window and piece.window.kind == "ago" and _is_bare(piece):
                piece.window = within(piece.window)
    if "join" in roles:
        pieces = _lists(pieces, wanted)
    return _settled(pieces)


def _reworded(pieces: list[Piece], roles: set[Role], wanted: bool) -> list[Piece]:
    """Settle the words whose sense depends on their neighbours."""
    if "flag" in roles:
        pieces = _grouped(list(_without_irrelevancies(pieces)))
    if "flag" in roles or "naive" in roles:
        _results_without_a_test(pieces)
    if "join" in roles and ("word" in roles or "organ" in roles) and "adequate" not in roles:
        _organ_diseases(pieces)
    if "generic" in roles and "condition" in roles:
        _named_by_disease(pieces)
    if "label" in roles:
        _label(pieces)
    if "dose" in roles:
        pieces = _steroid_doses(pieces)
    if wanted and "flag" in roles and "not" not in roles:  # A tumor's "sensitivity" is no allergy.
        pieces = [
            Piece("word", text=p.text) if p.text.startswith("sensitiv") else p for p in pieces
        ]
    return _prefixed(pieces) if "non" in roles else pieces


def _without_irrelevancies(pieces: list[Piece]) -> Iterator[Piece]:
    """Drop "with or without X" and "regardless of X"."""
    skipping, depth = False, 0
    for piece in pieces:
        if piece.role == "flag" and piece.value == "regardless":
            skipping, depth = True, 0
            continue
        depth += (piece.role == "open") - (piece.role == "close")
        ends = piece.role in ("stop", "allowed", "barred", "must", "window") and depth == 0
        if not skipping or ends or depth < 0:
            skipping = False
            yield piece


def _grouped(pieces: list[Piece]) -> list[Piece]:
    """The "and" of "both A and B", and of "A and either B or C", can be read in only one way."""
    grouped: list[Piece] = []
    after_both = False
    for piece in pieces:
        if piece.role == "flag" and piece.value in ("both", "either"):
            after_both = piece.value == "both"
            if not after_both and grouped and grouped[-1].value == "and":
                grouped[-1] = Piece("link", "both")
        elif after_both and piece.value == "and" and grouped and grouped[-1].role in CONCEPTS:
            grouped.append(Piece("link", "both"))
            after_both = False
        else:
            grouped.append(piece)
    return grouped


def _results_without_a_test(pieces: list[Piece]) -> None:
    """Beside a disease, "positive" and "negative" say whether it is there; elsewhere, who knows."""
    for at, piece in enumerate(pieces):
        if piece.value in ("positive", "negative") and piece.role in ("flag", "naive"):
            beside = [other.role for other in pieces[max(0, at - 1) : at + 2]]
            if "condition" not in beside or "word" in beside:
                pieces[at] = Piece("word", text=piece.value)


def _organ_diseases(pieces: list[Piece]) -> None:
    """In "cardiac, hepatic or other systemic disease", each adjective names a disease."""
    is_shared = False
    for at in reversed(range(len(pieces))):
        piece = pieces[at]
        if piece.role in ("condition", "generic"):
            is_shared = piece.text.rstrip("s").endswith(_DISEASE_WORDS)
        elif is_shared and piece.role in ("word", "organ"):
            ends_phrase = pieces[at + 1].role in ("join", "generic")
            concept = vocabulary().lookup(f"{piece.text} disease") if ends_phrase else None
            if concept and (at == 0 or pieces[at - 1].role != "word"):
                pieces[at] = Piece("condition", concept, piece.text)
        elif piece.role not in ("join", "state", "flag"):
            is_shared = False


def _named_by_disease(pieces: list[Piece]) -> None:
    """ "Asthma medication" is not asthma."""
    for at, (piece, following) in enumerate(pairwise(pieces)):
        if piece.role == "condition" and following.value == "medication":
            pieces[at] = Piece("word", text=piece.text)


def _label(pieces: list[Piece]) -> None:
    """In "low- or intermediate-risk", the last word is shared."""
    shared = ""
    for at in reversed(range(len(pieces))):
        piece = pieces[at]
        if piece.role == "word" and f"{piece.text} {shared}" in labels():
            piece = pieces[at] = Piece("label", f"{piece.text} {shared}", piece.text)
        if piece.role == "label":
            piece.rule, shared = HasLabel(piece.value), piece.value.split()[-1]
        elif piece.role != "join":
            shared = ""


def _steroid_doses(pieces: list[Piece]) -> list[Piece]:
    """In "steroids (> 10 mg of prednisone)", prednisone is the unit, not the drug."""
    steroids = [p for p in pieces if p.role == "treatment" and is_kind_of(p.value, "steroid")]
    units = [piece for piece in steroids if piece.value in anchor("steroid_unit")]
    if not units or (len(steroids) == 1 and not any(p.value == "equivalent" for p in pieces)):
        return pieces
    if steroids[0] is units[0]:
        units.pop(0).value = min(anchor("steroid"))
    return [piece for piece in pieces if not any(piece is unit for unit in units)]


def _prefixed(pieces: list[Piece]) -> list[Piece]:
    """ "Non-diabetic" denies something; "non-cranial injury" is a kind of injury."""
    folded: list[Piece] = []
    for at, piece in enumerate(pieces):
        if not folded or folded[-1].role != "non":
            folded.append(piece)
        elif (
            piece.role != "word"
            and (piece.role not in CONCEPTS or " " not in piece.text)
            and all(p.role not in (*CONCEPTS, "word") for p in pieces[at + 1 : at + 2])
        ):
            folded[-1:] = [Piece("not"), piece]
        else:
            folded[-1] = Piece("word", text=f"non-{piece.text}")
    return folded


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
            if noun.role == "generic" and noun.value in ("lines", "treatment"):
                pieces[at] = Piece("generic", "counted", piece.text, HadLines(piece.amount))
                break
            if noun.role not in ("tense", "state", "treatment", "word"):
                break
    return pieces


def _lists(pieces: list[Piece], wanted: bool) -> list[Piece]:
    """One piece for "locally advanced, recurrent or metastatic" and for "men and women"."""
    folded: list[Piece] = []
    at = 0
    while at < len(pieces):
        run, joins, end = _run(pieces, at) if pieces[at].role in _LISTED else ([], [], at + 1)
        either = "or" in joins or "/" in joins
        folded += _merged(run, either, wanted) if len(run) > 1 else [pieces[at]]
        at = end
    return folded


def _run(pieces: list[Piece], at: int) -> tuple[list[Piece], list[str], int]:
    run, end = [pieces[at]], at + 1
    joins: list[str] = []
    pending: list[str] = []
    for ahead in range(at + 1, len(pieces)):
        piece = pieces[ahead]
        if piece.role == "join":
            pending.append(piece.value)
        elif piece.role == run[0].role and pending and not ("and" in pending and "or" in joins):
            run.append(piece)
            joins, pending, end = joins + pending, [], ahead + 1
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
            return [Piece("age_group", text=text, rule=any_of(map(age_group_rule, values)))]
        case "state":
            return [Piece("state", text=text, states=(values,))] if either else run
        case "tense":
            return [*run, Piece("tense", "either")]
        case "organ":
            return [Piece("organ", "+".join(values), text)]
    join: Callable[..., Rule | None] = any_of if either else all_of
    if first.role == "label" or (first.role == "marker" and not wanted and len(run) > 2):
        join = any_of
    return [Piece(first.role, text=text, rule=join(piece.rule for piece in run))]


def _settled(pieces: list[Piece]) -> list[Piece]:
    """Give the remaining cues their rules, and demote those that found no partner to words."""
    roles = {piece.role for piece in pieces}
    if roles.isdisjoint(_UNSETTLED):
        return pieces
    settled: list[Piece] = []
    for piece in pieces:
        role = piece.role
        if role in _UNSETTLED and _says_nothing_new(piece, pieces, roles):
            continue
        if role == "age_group" and "age" in roles:
            piece = Piece("person")
        elif role == "state" and not piece.states:
            is_range = (
                piece.value in ("moderate", "severe")
                and settled
                and settled[-1].value in ("mild", "moderate")
            )
            span = (*settled.pop().states[0], "moderate") if is_range else ()
            piece.states = (tuple(dict.fromkeys((*span, piece.value))),)
        elif role == "adequate" or (role == "organ" and "adequate" not in roles):
            piece = Piece("word", text=piece.text)
        elif role in _RULE_OF:
            piece.rule = piece.rule or _RULE_OF[role](piece.value)
        settled.append(piece)
    return settled


def _says_nothing_new(piece: Piece, pieces: list[Piece], roles: set[Role]) -> bool:
    match piece.role:
        case "status" if piece.value in ("smoking", "ever smoking", "former_smoking"):
            return any(other.value == "pack_years" for other in pieces)
        case "age_group":  # The baby of "nursing a baby".
            return piece is not pieces[0] and not roles.isdisjoint(("status", "formality"))
        case "healthy":
            return not roles.isdisjoint(("condition", "treatment", "quantity"))
    return piece.role == "adequate" and "organ" in roles


def _status(value: str) -> Rule | None:
    *cues, topics = value.split()
    tense: Tense = "ever" if "ever" in cues else ""
    rule = any_of(HasStatus(topic, tense) for topic in topics.split("+"))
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
