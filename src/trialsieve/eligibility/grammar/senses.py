"""Words whose sense depends on their neighbours."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility.grammar.pieces import CONCEPTS, Piece, Role, roles_of
from trialsieve.eligibility.kinship import anchor, is_kind_of, steroid_factors
from trialsieve.eligibility.lexicon import labels
from trialsieve.eligibility.tree import HasLabel

_DISEASE_WORDS = ("disease", "disorder", "condition", "illne", "dysfunction", "problem")


def with_senses_settled(pieces: list[Piece], roles: set[Role], wanted: bool) -> list[Piece]:
    """`roles` are those of the pieces. They and the values tell which steps have work to do."""
    values = {piece.value for piece in pieces}
    if "regardless" in values:
        pieces = list(_without_irrelevancies(pieces))
    if "both" in values or "either" in values:
        pieces = _grouped(pieces)
    if "positive" in values or "negative" in values:
        _results_without_a_test(pieces)
    if "join" in roles and ("word" in roles or "organ" in roles) and "adequate" not in roles:
        _organ_diseases(pieces)
    if "generic" in roles and "condition" in roles:
        _named_by_disease(pieces)
    if "active" in values and "ever" in values:
        _active_as_tense(pieces)
    if "condition" in roles and "non" in [piece.text[:3] for piece in pieces]:
        pieces = [part for piece in pieces for part in _with_own_denial(piece)]
    if "label" in roles:
        _label(pieces)
    if "dose" in roles:
        pieces = _steroid_doses(pieces, "equivalent" in values)
    if wanted and "and" in values and "treatment" in roles:
        pieces = _with_additions_doubted(pieces)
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
            beside = roles_of(pieces[max(0, at - 1) : at + 2])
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
            concept = _disease_of(piece.text) if ends_phrase else None
            if concept and (at == 0 or pieces[at - 1].role != "word"):
                pieces[at] = Piece("condition", concept, piece.text)
        elif piece.role not in ("join", "state", "flag"):
            is_shared = False


@lru_cache(maxsize=2**12)
def _disease_of(adjective: str) -> str | None:
    return vocabulary().lookup(f"{adjective} disease")


def _named_by_disease(pieces: list[Piece]) -> None:
    """ "Asthma medication" is not asthma."""
    for at, (piece, following) in enumerate(pairwise(pieces)):
        if piece.role == "condition" and following.value in ("medication", "treatment"):
            pieces[at] = Piece("word", text=piece.text)


def _with_own_denial(piece: Piece) -> tuple[Piece, ...]:
    """The vocabulary finds diabetes in "nondiabetic", and leaves the denial to its reader."""
    rest = piece.text[3:].lstrip(" -") if piece.text[:3] == "non" else ""
    is_denied = piece.role == "condition" and rest and vocabulary().lookup(rest) == piece.value
    return (Piece("not"), piece) if is_denied else (piece,)


def _active_as_tense(pieces: list[Piece]) -> None:
    """In "active or prior colitis", "active" only says when."""
    for first, joiner, second in zip(pieces, pieces[1:], pieces[2:], strict=False):
        if joiner.value in ("or", "/") and {first.value, second.value} == {"active", "ever"}:
            first.role = second.role = "tense"
            first.value = second.value = "ever"


def _label(pieces: list[Piece]) -> None:
    """In "low- or intermediate-risk", the last word is shared."""
    shared = ""
    for at in reversed(range(len(pieces))):
        piece = pieces[at]
        if piece.role in ("word", "state") and f"{piece.text} {shared}" in labels():
            piece = pieces[at] = Piece("label", f"{piece.text} {shared}", piece.text)
        if piece.role == "label":
            piece.rule, shared = HasLabel(piece.value), piece.value.split()[-1]
        elif piece.role != "join":
            shared = ""


def _steroid_doses(pieces: list[Piece], or_equivalent: bool) -> list[Piece]:
    """In "steroids (> 10 mg of prednisone)", prednisone is the unit, not the drug."""
    steroids = [p for p in pieces if p.role == "treatment" and is_kind_of(p.value, "steroid")]
    units = [piece for piece in steroids if piece.value in anchor("steroid_unit")]
    others = [piece for piece in steroids if piece.value in steroid_factors()]
    if or_equivalent and not units and len(others) == 1:
        units, factor = others, steroid_factors()[others[0].value]
        for piece in pieces:
            if piece.role == "dose" and piece.amount:
                piece.amount = piece.amount.mapped(factor.__mul__, piece.amount.unit)
    if not units or (len(steroids) == 1 and not or_equivalent):
        return pieces
    if steroids[0] is units[0]:
        units.pop(0).value = min(anchor("steroid"))
    dropped = set(map(id, units))
    return [piece for piece in pieces if id(piece) not in dropped]


def _with_additions_doubted(pieces: list[Piece]) -> list[Piece]:
    """What a treatment is taken "in addition to" is often the study's own drug."""
    for at, piece in enumerate(pieces, 1):
        if piece.text == "in addition to":
            return [*pieces[:at], Piece("flag", "judged"), *pieces[at:]]
    return pieces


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
