"""A clause cut into phrases, and how far each qualifier reaches among them."""

import re
from itertools import pairwise

from trialsieve.eligibility.grammar.phrases import Phrase, failures
from trialsieve.eligibility.grammar.pieces import CONCEPTS, HEADS, Piece
from trialsieve.eligibility.kinship import anchor

LINKS = frozenset({"with", "both", "requiring", "required", "for", "due"})
_ADVANCED_SETTING = ("advanced_setting",)
_SPREAD = re.compile(r"metasta|advanced|recurren|relaps|stage iv")
_REQUIRING = ("requiring", "required")
_CARRIED_FLAGS = frozenset(
    {"allergy", "contraindication", "family", "hedge", "washout", "judged", "suspected", "other"}
)


def split_phrases(pieces: list[Piece]) -> list[Phrase]:
    phrase = Phrase()
    phrases = [phrase]
    for at, piece in enumerate(pieces):
        role = piece.role
        if role == "word":
            phrase.words.append(piece.text)
            continue
        if role == "join":
            joiner = "or" if piece.value == "/" else piece.value
            if not at or pieces[at - 1].role != "join":
                phrases.append(Phrase(joiner))
            elif joiner != ",":
                phrase.joiner = joiner
        elif role == "link":
            _follow_link(phrases, pieces, at)
        elif role == "not":
            if phrase.has_head or (piece.value == "with" and phrase.has_content):
                phrases.append(Phrase("with"))
            phrases[-1].negated = not phrases[-1].negated
        elif phrase.concepts and role in CONCEPTS and phrase.kind != role:
            phrases.append(_split_off(phrase, pieces, at))
        else:
            phrase.add(piece)
        phrase = phrases[-1]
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
    for phrase in phrases:
        waiting_states = waiting.states if waiting else ()
        if waiting:
            phrase.absorb(waiting)
            phrase.joiner, phrase.negated = waiting.joiner, phrase.negated or waiting.negated
            phrase.window_leads = phrase.window_leads or bool(waiting.window)
            waiting = None
        is_last = phrase is phrases[-1]
        if kept and phrase.joiner in _REQUIRING and _means_treated(kept[-1], phrase):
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
            phrase.share_heads(kept[-1])
            kept.append(phrase)
        elif not (waiting_states and phrase.negated):  # Of "mild, but not severe, asthma", mild.
            waiting = phrase
        else:
            waiting = Phrase(phrase.joiner, states=waiting_states)
    return kept


def _means_treated(before: Phrase, phrase: Phrase) -> bool:
    """A disease "requiring treatment", with no word of which."""
    if before.kind != "condition" or phrase.kind != "treatment" or phrase.words or phrase.negated:
        return False
    heads = phrase.concepts + phrase.ready
    return all(piece.value in anchor("any_cancer_therapy") for piece in heads)


def share_qualifiers(phrases: list[Phrase], lead: Phrase | None) -> None:
    """In "history of A, B or C within 6 months", both ends reach all three."""
    source = lead
    for phrase in phrases:
        is_complement = phrase.joiner in LINKS and phrase.joiner != "both"
        if is_complement or (phrase.negated and source is not lead):
            if source and is_complement:
                _carry_to_complement(source, phrase)
            source = phrase
            continue
        if source:
            _carry_forward(source, phrase, source is lead, phrases[0])
        if lead and not phrase.states:
            phrase.states = lead.states
        source = lead if lead and not phrase.tenses and not phrase.states else phrase
    for later, phrase in pairwise(reversed(phrases)):
        if phrase.kind == "treatment" and _names_the_setting(later):
            phrase.states += (_ADVANCED_SETTING,) * (_ADVANCED_SETTING not in phrase.states)
            if any(piece.text.startswith(("recurren", "relaps")) for piece in later.ready):
                phrase.flags |= {"for_recurrence"}
        if later.window or later.states or later.flags:
            _carry_back(later, phrase)


def _names_the_setting(phrase: Phrase) -> bool:
    """Treatment "for metastatic breast cancer" is not any treatment of one who now has it."""
    if phrase.joiner != "for":
        return phrase.joiner in ("or", ",") and _ADVANCED_SETTING in phrase.states
    return any(p.role == "stage" and _SPREAD.search(p.text) for p in phrase.ready)


def _carry_to_complement(source: Phrase, phrase: Phrase) -> None:
    """In "prior systemic therapy with an anthracycline", the anthracycline is prior too."""
    phrase.flags |= source.flags & {"judged"}
    if source.kind == phrase.kind == "treatment" and not (phrase.tenses or phrase.negated):
        phrase.tenses = source.tenses & {"ever", "had"}


def _carry_forward(source: Phrase, phrase: Phrase, is_lead: bool, first: Phrase) -> None:
    opens_anew = not is_lead and (phrase.tenses or phrase.states)
    if source.flags:
        phrase.flags |= source.flags & ({"judged"} if opens_anew else _CARRIED_FLAGS)
    if source.states and not phrase.states and not opens_anew:
        reaches = phrase.joiner != "," or source.states == first.states
        if is_lead or (reaches and are_alike(source.kind, phrase.kind)):
            phrase.states = source.states
    if not phrase.tenses or (phrase.joiner == "and" and "planned" in source.tenses):
        phrase.tenses = source.tenses
    if source.window and (source.window_leads or is_lead) and not phrase.window:
        phrase.window, phrase.window_leads = source.window, True


def _carry_back(later: Phrase, phrase: Phrase) -> None:
    if later.window and not later.window_leads and not phrase.window and not later.negated:
        about_treatment = later.joiner in ("with", "requiring") and later.kind == "treatment"
        if not about_treatment and not (later.joiner == "," and _is_of_now(phrase)):
            phrase.window = later.window
        if later.joiner == "for" and phrase.kind == "treatment":
            later.window = None
    is_drug_list = later.kind == phrase.kind == "treatment" and later.joiner in ("or", ",")
    if is_drug_list and later.states and not phrase.states:
        phrase.states = failures(later.states)
    if "naive" in later.flags and phrase.kind == later.kind:
        # Not in "on metformin for 3 months, or treatment-naive".
        is_bare = not phrase.tenses and phrase.window in (None, later.window)
        phrase.flags |= {"naive"} if is_bare and later.has_head else set()
    if "allergy" in later.flags and not phrase.flags and phrase.kind == "treatment":
        phrase.flags |= {"allergy"}


def _is_of_now(phrase: Phrase) -> bool:
    is_active = any("active" in group or "uncontrolled" in group for group in phrase.states)
    return is_active or "now" in phrase.tenses


def are_alike(kind: str, other: str) -> bool:
    """Words that were not known may be of any kind."""
    return kind == other or kind == "word" or other == "word"


def _only_generic_follows(pieces: list[Piece], at: int) -> bool:
    ahead = (piece for piece in pieces[at + 1 : at + 4] if piece.role not in ("flag", "aside"))
    return next(ahead, pieces[at]).value == "disease"
