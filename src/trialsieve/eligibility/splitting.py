"""A clause cut into phrases, and how far each qualifier reaches among them."""

from trialsieve.eligibility.kinship import anchor
from trialsieve.eligibility.phrases import CONCEPTS, HEADS, Phrase
from trialsieve.eligibility.pieces import Piece

LINKS = frozenset({"with", "both", "requiring", "required", "for", "due"})
_CARRIED_FLAGS = frozenset(
    {"allergy", "contraindication", "family", "hedge", "washout", "judged", "suspected"}
)


def split_phrases(pieces: list[Piece]) -> list[Phrase]:
    phrases = [Phrase()]
    for at, piece in enumerate(pieces):
        phrase, role = phrases[-1], piece.role
        if role == "join":
            joiner = "or" if piece.value == "/" else piece.value
            if at and pieces[at - 1].role == "join":
                phrase.joiner = joiner if joiner != "," else phrase.joiner
            else:
                phrases.append(Phrase(joiner))
        elif role == "link":
            _follow_link(phrases, pieces, at)
        elif role == "not":
            if phrase.has_head or (phrase.has_content and piece.value == "with"):
                phrases.append(Phrase("with"))
            phrases[-1].negated = not phrases[-1].negated
        elif role in CONCEPTS and phrase.concepts and phrase.concepts[-1].role != role:
            phrases.append(_split_off(phrase, pieces, at))
        else:
            phrase.add(piece)
    return phrases


def _follow_link(phrases: list[Phrase], pieces: list[Piece], at: int) -> None:
    """A word such as "with" starts a new phrase only if there is a head on both sides."""
    phrase, piece = phrases[-1], pieces[at]
    is_anchor = phrase.has_head or (phrase.words and piece.text in ("after", "following"))
    if is_anchor and _head_follows(pieces, at):
        phrases.append(Phrase(piece.value))
    elif phrase.concepts and piece.value in ("with", "due") and _only_generic_follows(pieces, at):
        phrase.words.append(f"{piece.text} another condition")
    elif phrase.generics and piece.value == "for" and _head_follows(pieces, at):
        phrases.append(Phrase("for"))
    elif piece.value != "with" and not phrase.has_content and phrase.joiner == ",":
        phrase.joiner = piece.value
    elif at and pieces[at - 1].value == "," and len(phrases) > 1:
        phrase.joiner = "with"
    if piece.value == "requiring":
        phrases[-1].tenses |= {"ever" if "ever" in phrase.tenses else "undergoing"}
    elif piece.value == "required":
        phrases[-1].tenses |= {"had"}


def _split_off(phrase: Phrase, pieces: list[Piece], at: int) -> Phrase:
    """In "diabetes currently on insulin", what stands between the two heads goes to the second."""
    second = Phrase("with" if pieces[at].role == "treatment" else "for")
    start = at
    while pieces[start - 1].role in ("tense", "state"):
        start -= 1
    for piece in pieces[start : at + 1]:
        second.add(piece)
    phrase.tenses -= second.tenses
    phrase.states = tuple(group for group in phrase.states if group not in second.states)
    return second


def _head_follows(pieces: list[Piece], at: int) -> bool:
    for piece in pieces[at + 1 : at + 12]:
        if piece.role in HEADS or (piece.role == "generic" and piece.value != "disease"):
            return True
        if piece.role in ("join", "link", "not"):
            return False
    return False


def attached(phrases: list[Phrase]) -> list[Phrase]:
    """A phrase of nothing but qualifiers belongs to its neighbour."""
    kept: list[Phrase] = []
    waiting: Phrase | None = None
    for at, phrase in enumerate(phrases):
        waiting_states = waiting.states if waiting else ()
        if waiting:
            phrase.absorb(waiting)
            phrase.joiner, phrase.negated = waiting.joiner, phrase.negated or waiting.negated
            phrase.window_leads = phrase.window_leads or bool(waiting.window)
            waiting = None
        is_last = at == len(phrases) - 1
        if kept and kept[-1].kind == "condition" and _means_treated(phrase):
            kept[-1].states += (("under_treatment",),)
            kept[-1].window = kept[-1].window or phrase.window
            continue
        if (
            phrase.has_content
            or (is_last and not kept)
            or phrase.flags & {"allergy", "naive"}
            or (kept and phrase.negated and phrase.states)
        ):
            kept.append(phrase)
        elif kept and (is_last or phrase.window or phrase.asides) and phrase.joiner != "or":
            kept[-1].absorb(phrase)
        elif kept and is_last and (phrase.states or phrase.window):
            phrase.concepts, phrase.ready = kept[-1].concepts, kept[-1].ready
            kept.append(phrase)
        elif not (waiting_states and phrase.negated):  # Of "mild, but not severe, asthma", mild.
            waiting = phrase
        else:
            waiting = Phrase(phrase.joiner, states=waiting_states)
    return kept


def _means_treated(phrase: Phrase) -> bool:
    """ "Requiring treatment", with no word of which."""
    named = [
        piece
        for piece in phrase.concepts + phrase.ready
        if piece.value not in anchor("any_cancer_therapy")
    ]
    is_generic = not named and not phrase.words and phrase.kind == "treatment"
    return is_generic and phrase.joiner in ("requiring", "required") and not phrase.negated


def share_qualifiers(phrases: list[Phrase], lead: Phrase | None) -> None:
    """In "history of A, B or C within 6 months", both ends reach all three."""
    source = lead
    for phrase in phrases:
        if (phrase.joiner in LINKS and phrase.joiner != "both") or (
            phrase.negated and source is not lead
        ):
            source = phrase
            continue
        if source:
            opens_anew = bool(phrase.tenses or phrase.states) and source is not lead
            phrase.flags |= source.flags & (_CARRIED_FLAGS if not opens_anew else {"judged"})
            if "other" in source.flags and not opens_anew:
                phrase.flags |= {"other"}
            if source is lead or source.kind == phrase.kind or "word" in (source.kind, phrase.kind):
                reaches = (
                    phrase.joiner != "," or source is lead or source.states == phrases[0].states
                )
                phrase.states = phrase.states or (
                    source.states if reaches and not opens_anew else ()
                )
            is_plan = "planned" in source.tenses and phrase.joiner == "and"
            phrase.tenses = source.tenses if is_plan else phrase.tenses or source.tenses
            if source.window and (source.window_leads or source is lead) and not phrase.window:
                phrase.window, phrase.window_leads = source.window, True
        source = lead if lead and not phrase.tenses and not phrase.states else phrase
    for later, phrase in zip(phrases[:0:-1], phrases[-2::-1], strict=True):
        stands_alone = "now" in phrase.tenses or {"active", "uncontrolled"} & set(
            sum(phrase.states, ())
        )
        if later.window and not later.window_leads and not phrase.window and not later.negated:
            about_treatment = later.joiner in ("with", "requiring") and later.kind == "treatment"
            if not about_treatment and not (stands_alone and later.joiner == ","):
                phrase.window = later.window
            if later.joiner == "for" and phrase.kind == "treatment":
                later.window = None
        if (
            later.kind == phrase.kind == "treatment"
            and later.joiner in ("or", ",")
            and not phrase.states
        ):
            phrase.states = tuple(g for g in later.states if {"failed", "not_tolerated"} & set(g))
        if "naive" in later.flags and phrase.kind == later.kind:
            phrase.flags |= {"naive"}
        if "allergy" in later.flags and not phrase.flags and phrase.kind == "treatment":
            phrase.flags |= {"allergy"}


def _only_generic_follows(pieces: list[Piece], at: int) -> bool:
    ahead = (piece for piece in pieces[at + 1 : at + 4] if piece.role not in ("flag", "aside"))
    return next(ahead, pieces[at]).value == "disease"
