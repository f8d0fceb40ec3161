"""A row of pieces cut into sentences, with brackets set aside."""

from trialsieve.eligibility.grammar.phrases import Phrase, failures, without_judgements
from trialsieve.eligibility.grammar.pieces import CONCEPTS, HEADS, Piece, has_head, roles_of
from trialsieve.eligibility.grammar.splitting import split_phrases

_MOST_BRACKETS = 4
_PUNCTUATION = frozenset({"open", "close", "stop", "choice", "colon"})
_OF_A_SENTENCE = frozenset({"except", "allowed", "barred", "must", "if", "remark"})


def split_sentences(pieces: list[Piece]) -> list[list[Piece]]:
    """Brackets become asides. After "one of" or "except", a semicolon only parts the options."""
    sentences: list[list[Piece]] = []
    current: list[Piece] = []
    outer: list[list[Piece]] = []  # What each open bracket interrupts.
    in_list = False
    for piece in pieces:
        role = piece.role
        if role not in _PUNCTUATION:
            current.append(piece)
        elif role == "open":
            if len(outer) < _MOST_BRACKETS:
                outer.append(current)
                current = []
        elif role == "close":
            if outer:
                inner, current = current, outer.pop()
                current += _aside(inner, in_list)
        elif role == "stop" and not outer and (piece.value == "." or not in_list):
            sentences += [current] if current else []
            current, in_list = [], False
        elif role == "stop" and (in_list or piece.value != "."):
            current.append(Piece("join", ",", ";"))
        else:
            in_list = in_list or role == "choice" or (role == "colon" and _opens_list(current))
            current.append(piece)
    while outer:
        current = outer.pop() + _aside(current, False)
    return [*sentences, current] if current else sentences


def _opens_list(before: list[Piece]) -> bool:
    return not {"except", "example", "link", "person"}.isdisjoint(roles_of(before[-2:]))


def _aside(inner: list[Piece], in_list: bool) -> list[Piece]:
    roles = set(roles_of(inner))
    if roles <= {"quantity", "join", "stop"} and all(len(piece.text) < 3 for piece in inner):
        return [Piece("join", ",", ";")] if in_list else []
    if roles & _OF_A_SENTENCE:
        return [Piece("aside", "sentence", inner=inner)]
    if inner[0].role == "join" and inner[0].value == "or" and roles & HEADS:
        return inner
    if roles <= {"window", "tense"}:
        return inner
    if inner[0].role == "example":
        return [Piece("aside", inner[0].value or "example", inner=inner[1:])]
    return [Piece("aside", inner=[piece for piece in inner if piece.role != "stop"])]


def split_options(pieces: list[Piece]) -> list[list[Piece]]:
    colon = next((at for at, piece in enumerate(pieces[:8]) if piece.role == "colon"), -1)
    pieces = pieces[colon + 1 :]
    if len(pieces) == 1 and pieces[0].inner:
        pieces = pieces[0].inner
    marks = {piece.text for piece in pieces if piece.role == "join"}
    separators = {";"} if ";" in marks else {",", "or"} if "," in marks else {"or", "and"}
    options: list[list[Piece]] = [[]]
    for piece in pieces:
        if piece.role == "join" and piece.text in separators:
            options.append([])
        elif options[-1] or piece.role != "join":
            options[-1].append(piece)
    options = [option for option in options if option]
    return options if len(options) > 1 else []


def topics_in(pieces: list[Piece]) -> list[Piece]:
    topics = [piece for piece in pieces if piece.role in CONCEPTS]
    return (topics or [piece for piece in pieces if piece.role == "stage"])[:4]


def unknown_words(pieces: list[Piece]) -> int:
    """Those of a formality do not count: it is taken whole."""
    count = 0
    for piece in pieces:
        if piece.role in ("formality", "judgement", "example"):
            break
        if piece.role in ("word", "quantity"):
            count += 1
    return count


def lead_of(pieces: list[Piece], wanted: bool) -> Phrase | None:
    """The qualifiers that a lead-in passes on to its list."""
    lead = Phrase()
    for phrase in split_phrases(pieces):
        lead.absorb(phrase)
    lead.flags -= {"relative"} if "allergy" in lead.flags else {"relative", "contraindication"}
    is_own = wanted and has_head(pieces)  # The signs of an "active arthritis" need not be active.
    lead.states = without_judgements(failures(lead.states) if is_own else lead.states)
    lead.asides, lead.flags = [], lead.flags - {"hedge"}
    return lead if lead.tenses or lead.states or lead.window or lead.flags else None


def picks_out_some(subject: list[Piece]) -> bool:
    """Whether a subject such as "women" or "patients with HIV" stands for only some patients."""
    if not subject:
        return False
    roles = roles_of(subject)
    if roles[0] in ("sex", "status", "age_group", "age"):
        return "condition" not in roles[:2]
    if (subject[0].role, subject[0].value) == ("link", "for") or subject[0].role == "if":
        return True
    if "organ" in roles or "person" not in roles[:4]:
        return False
    return "word" in roles or not HEADS.isdisjoint(roles)
