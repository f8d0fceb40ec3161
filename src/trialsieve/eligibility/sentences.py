"""A row of pieces cut into sentences, with brackets set aside."""

from trialsieve.eligibility.phrases import CONCEPTS, HEADS, Phrase
from trialsieve.eligibility.pieces import Piece
from trialsieve.eligibility.splitting import split_phrases


def split_sentences(pieces: list[Piece]) -> list[list[Piece]]:
    """Brackets become asides. After "one of" or "except", a semicolon only parts the options."""
    sentences: list[list[Piece]] = [[]]
    brackets: list[list[Piece]] = []
    in_list = False
    for piece in pieces:
        role = piece.role
        current = brackets[-1] if brackets else sentences[-1]
        if role == "open":
            brackets += [[]] if len(brackets) < 4 else []
        elif role == "close":
            if brackets:
                inner = brackets.pop()
                (brackets[-1] if brackets else sentences[-1]).extend(_aside(inner, in_list))
        elif role == "stop" and not brackets and (piece.value == "." or not in_list):
            sentences += [[]] if current else []
            in_list = False
        elif role == "stop" and (in_list or piece.value != "."):
            current.append(Piece("join", ",", ";"))
        else:
            in_list = in_list or role == "choice" or (role == "colon" and _opens_list(current))
            current.append(piece)
    while brackets:
        inner = brackets.pop()
        (brackets[-1] if brackets else sentences[-1]).extend(_aside(inner, False))
    return [sentence for sentence in sentences if sentence]


def _opens_list(before: list[Piece]) -> bool:
    return any(piece.role in ("except", "example", "link", "person") for piece in before[-2:])


def _aside(inner: list[Piece], in_list: bool) -> list[Piece]:
    if all(piece.role in ("quantity", "join", "stop") and len(piece.text) < 3 for piece in inner):
        return [Piece("join", ",", ";")] if in_list else []
    if any(
        piece.role in ("except", "allowed", "barred", "must", "if", "remark") for piece in inner
    ):
        return [Piece("aside", "sentence", inner=inner)]
    if inner[0].role == "join" and inner[0].value == "or" and has_head(inner):
        return inner
    if all(piece.role in ("window", "tense") for piece in inner):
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


def has_head(pieces: list[Piece]) -> bool:
    return any(piece.role in HEADS for piece in pieces)


def topics_in(pieces: list[Piece]) -> list[Piece]:
    topics = [piece for piece in pieces if piece.role in CONCEPTS]
    return (topics or [piece for piece in pieces if piece.role == "stage"])[:4]


def unknown_words(pieces: list[Piece]) -> int:
    """Those of a formality do not count: it is taken whole."""
    count = 0
    for piece in pieces:
        if piece.role in ("formality", "judgement", "example"):
            break
        count += piece.role in ("word", "quantity")
    return count


def lead_of(pieces: list[Piece]) -> Phrase | None:
    """The qualifiers that a lead-in passes on to its list."""
    lead = Phrase()
    for phrase in split_phrases(pieces):
        lead.absorb(phrase)
    lead.flags -= {"relative"} if "allergy" in lead.flags else {"relative", "contraindication"}
    if has_head(pieces):
        lead.states = tuple(g for g in lead.states if {"failed", "not_tolerated"} & set(g))
    lead.states = tuple(group for group in lead.states if not {"significant", "major"} & set(group))
    lead.asides, lead.flags = [], lead.flags - {"hedge"}
    return lead if lead.tenses or lead.states or lead.window or lead.flags else None


def picks_out_some(subject: list[Piece]) -> bool:
    """Whether a subject such as "women" or "patients with HIV" stands for only some patients."""
    if not subject:
        return False
    if subject[0].role in ("sex", "status", "age_group", "age"):
        return all(piece.role != "condition" for piece in subject[:2])
    if (subject[0].role, subject[0].value) == ("link", "for") or subject[0].role == "if":
        return True
    if any(piece.role == "organ" and piece.rule for piece in subject):
        return False
    people = [at for at, piece in enumerate(subject[:4]) if piece.role == "person"]
    return bool(people) and any(piece.role in HEADS or piece.role == "word" for piece in subject)
