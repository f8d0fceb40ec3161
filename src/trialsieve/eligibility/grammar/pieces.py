"""A line of criteria as a row of pieces: cues, clinical things, and words that were not known."""

import re
from bisect import bisect_right
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.doses import find_doses
from trialsieve.clinical.marker_finder import find_markers
from trialsieve.clinical.mentions import Mention, find_mentions
from trialsieve.clinical.quantities import find_quantities
from trialsieve.clinical.reading_model import Reading
from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.staging import StageMention
from trialsieve.clinical.times import Window
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.clinical.windows import find_windows
from trialsieve.clinical.wording import word_at
from trialsieve.eligibility.kinship import anchor
from trialsieve.eligibility.lexicon import Cue, CueRole, lexicon, phrase_at
from trialsieve.eligibility.tree import HasMarker, HasStage, Measured, Rule, States

Found = Literal[
    "reading", "marker", "stage", "window", "dose", "quantity", "count", "condition", "aside",
]  # fmt: skip
Role = CueRole | Found
CONCEPTS = frozenset({"condition", "treatment"})
READY = frozenset({
    "reading", "marker", "stage", "age", "age_group", "sex", "status", "organ", "measurable",
    "label", "healthy",
})  # fmt: skip
"""Heads that come with their rules."""
HEADS = CONCEPTS | READY
"""What a phrase can be about."""

_ROLE_OF_KIND: dict[Kind, Role] = {
    Kind.CONDITION: "condition",
    Kind.FINDING: "condition",
    Kind.ORGANISM: "condition",
    Kind.DRUG: "treatment",
    Kind.PROCEDURE: "treatment",
}
_PLAIN_SIGNS = str.maketrans("，、；：（）＜＞≦≧\uf0a3\uf0b3。£", ",,;:()<>≤≥≤≥.≤") | {
    0xFB01: "fi",
    0xFB02: "fl",
}
_RESTATED = re.compile(r" \((?<=[a-z] \()(?:H[BCI]V|CNS|GI|ULN)\)")
"""They only repeat the words before them, and would cut a longer name in two."""
_GLUED = re.compile(r"[0-9](?<=[eors]\d)(?:(?<=[Aa]ge\d)|(?<= to\d)|(?<= or\d)|(?<=status\d))")
_RUN_ON = re.compile(
    r" (?<=[a-z)] )(?=([A-Z][a-z]+) [a-z]|[A-Z]{3}\S* (?:positive|negative)\b(?! [a-z]))"
)
_MID_SENTENCE = re.compile(
    r"(?:[A-Z]\w*|\b(?:an?|the|of|to|in|at|by|as|on|from|is|are|be|ha[sd]|have|any|than|and|or|with"
    r"|for|no|not|prior|known|active|concurrent|\w+ly))$"
)
_AFTER_AN_ADJECTIVE = ("-related", " vaccin", " immuniz", " immunis", " prophyla")
_ALLERGY = frozenset({"allergy", "allergies", "hypersensitivity"})
_SPECIAL_CUES = frozenset({"filler", "stop", "not", "treatment"})
_SHARE_WORDS = frozenset({"reading", "marker", "stage"})
_OUTRANK_CUES = frozenset({"reading", "marker", "window", "dose"})


class Piece(Struct, gc=False):
    role: Role
    value: str = ""
    """A cue's value in the lexicon, a concept's ID, or a measure's key."""
    text: str = ""
    rule: Rule | None = None
    amount: Amount | None = None
    window: Window | None = None
    states: States = ()
    inner: list["Piece"] | None = None
    sex: str | None = None
    """On a reading: the sex that this limit is for."""
    joined: str = ""
    """On a reading or a marker: how it joins the one before, with which it shares words."""


_Find = tuple[int, int, Piece]
"""A piece and its half-open span of tokens."""


def read_pieces(text: str) -> list[Piece]:
    """Where a clinical find and a cue start together, the longer one wins."""
    tokens = Tokens(_plain(text))
    words, prefixes, found = tokens.words, lexicon(), _find_all(tokens)
    following = [*words[1:], ""]
    pieces: list[Piece] = []
    done = 0
    for at, word in enumerate(words):
        if at >= done and word in prefixes:
            prefix = prefixes[word]
            cue = phrase_at(words, at) if following[at] in prefix.longer else prefix.cue
        else:
            cue = None
        if at in found:
            last, things = found[at]
            reach = at + cue.length if cue else done
            if last > reach or (cue and last == reach and things[0].role in _OUTRANK_CUES):
                done = last
                pieces += things
                continue
        if cue:
            done = at + cue.length
            if cue.role not in _SPECIAL_CUES:
                pieces.append(Piece(cue.role, cue.value, cue.text))
            elif cue.role != "filler":
                pieces += _cue_pieces(tokens, at, cue)
        elif at >= done and (word[0].isalnum() or word in "<>≤≥"):
            is_enumerator = following[at] == ")" and len(word) == 1 and word.isalpha()
            pieces.append(Piece("stop", "item") if is_enumerator else Piece("word", "", word))
    return pieces


def with_lost_stops(text: str) -> str:
    """Old records mark a new sentence only by the capital of an everyday word."""

    def stop(gap: re.Match[str]) -> str:
        is_name = gap[1] and gap[1].lower() not in lexicon()
        at = gap.start()
        return " " if is_name or _MID_SENTENCE.search(text, max(0, at - 20), at) else "; "

    return text if text[1:].islower() else _RUN_ON.sub(stop, text)


def _plain(text: str) -> str:
    text = _GLUED.sub(_spaced, _RESTATED.sub("", text) if "(" in text else text)
    return text if text.isascii() else text.translate(_PLAIN_SIGNS)


def _spaced(digit: re.Match[str]) -> str:
    return f" {digit[0]}"


def _cue_pieces(tokens: Tokens, at: int, cue: Cue) -> list[Piece]:
    piece = Piece(cue.role, cue.value, cue.text)
    if cue.role == "stop":
        return [] if _is_abbreviation_dot(tokens, at) else [piece]
    if cue.role == "not":
        return [Piece("stop", "."), piece] if _starts_run_on_sentence(tokens, at) else [piece]
    name = cue.value.removeprefix("not ")
    piece.value = vocabulary().lookup(name) or ""
    return [piece] if name == cue.value else [Piece("not"), Piece("tense", "ever"), piece]


def _starts_run_on_sentence(tokens: Tokens, at: int) -> bool:
    if not at or tokens.written[at] not in ("No", "Not"):
        return False
    before, following = tokens.written[at - 1], word_at(tokens.written, at + 1)
    return before.isalnum() and before not in ("OR", "or", "and", "AND") and following.islower()


def _is_abbreviation_dot(tokens: Tokens, at: int) -> bool:
    if tokens.words[at] != "." or at + 1 == len(tokens.words):
        return False
    after_initial = len(tokens.words[at - 1]) <= 2 and tokens.words[at - 1].isalpha()
    return after_initial and tokens.written[at + 1].islower()


def _find_all(tokens: Tokens) -> dict[int, tuple[int, list[Piece]]]:
    """By first token: where the find ends, and its pieces. An earlier find keeps its words."""
    found: dict[int, tuple[int, list[Piece]]] = {}
    text, starts, ends = tokens.text, tokens.starts, tokens.ends
    taken = bytearray(len(starts))
    for first, last, piece in _finds(tokens):
        rival = found.get(first)
        if rival and piece.role in _SHARE_WORDS and rival[1][0].role == piece.role:
            found[first] = max(last, rival[0]), [*rival[1], piece]
        elif not rival and (piece.joined or 1 not in taken[first:last]):
            found[first] = last, [piece]
        elif piece.role in CONCEPTS and not taken[last - 1]:
            # Of "HER2-low breast cancer", the marker has its words and "breast cancer" is left.
            start = taken.rindex(1, first, last) + 1
            piece.value = vocabulary().lookup(text[starts[start] : ends[last - 1]]) or piece.value
            found[start] = last, [piece]
        else:
            continue
        piece.text = text[starts[first] : ends[last - 1]].lower()
        taken[first:last] = b"\1" * (last - first)
    return found


def _finds(tokens: Tokens) -> list[_Find]:
    """Those with the better claim to their words come first."""
    finds: list[_Find] = []
    unknown_readings: list[_Find] = []
    for reading in find_readings(tokens):
        (finds if reading.known else unknown_readings).append(_reading(reading))
    for marker in find_markers(tokens):
        condition = vocabulary().lookup(marker.condition) if marker.condition else None
        rule = HasMarker(marker.marker, condition or "")
        finds.append((marker.first, marker.last, Piece("marker", rule=rule, joined=marker.joined)))
    concepts, has_treatment = _concepts(tokens)
    for stage in find_stages(tokens):
        if _is_of_the_disease(tokens, stage, concepts):
            finds.append((stage.first, stage.last, Piece("stage", rule=HasStage(stage.stage))))
    for window in find_windows(tokens):
        finds.append((window.first, window.last, Piece("window", window=window.window)))
    quantities = find_quantities(tokens)
    for dose in find_doses(tokens) if has_treatment and quantities else ():
        finds.append((dose.first, dose.last, Piece("dose", amount=dose.amount)))
    for mention in concepts:
        if role := _ROLE_OF_KIND.get(mention.kind):
            role = "word" if role == "condition" and _is_an_adjective(tokens, mention) else role
            finds.append((mention.first, mention.last, Piece(role, mention.concept)))
    finds += unknown_readings
    for quantity in quantities:
        finds.append((quantity.first, quantity.last, Piece("quantity", amount=quantity.amount)))
    return finds


def _concepts(tokens: Tokens) -> tuple[list[Mention], bool]:
    """All but pregnancy and allergies, which the lexicon reads; and whether one is a treatment."""
    kept, has_treatment = [], False
    for mention in find_mentions(tokens):
        is_allergy = tokens.words[mention.last - 1] in _ALLERGY
        if not is_allergy and mention.concept not in anchor("pregnancy"):
            kept.append(mention)
            has_treatment = has_treatment or _ROLE_OF_KIND.get(mention.kind) == "treatment"
    return kept, has_treatment


def _is_an_adjective(tokens: Tokens, disease: Mention) -> bool:
    """As in "anti-CMV activity", "rabies immunization" and "cancer-related pain"."""
    text = tokens.text
    return text.startswith(_AFTER_AN_ADJECTIVE, disease.end) or text.endswith(
        ("anti-", "Anti-"), 0, disease.start
    )


def _is_of_the_disease(tokens: Tokens, stage: StageMention, concepts: list[Mention]) -> bool:
    """Not the "progressive" in the name of a disease, nor the "local" of "local therapy"."""
    if stage.stage.axis == "extent":
        return not word_at(tokens.words, stage.last).startswith(("treatment", "therap", "radi"))
    if stage.stage.axis != "course":
        return True
    at = bisect_right(concepts, stage.first, key=attrgetter("first"))
    return not at or concepts[at - 1].last <= stage.last


def _reading(reading: Reading) -> _Find:
    rule = Measured(reading.measure, reading.amount)
    piece = Piece("reading", reading.measure, "", rule, sex=reading.sex, joined=reading.joined)
    return reading.first, reading.last, piece


def roles_of(pieces: list[Piece]) -> list[Role]:
    return [piece.role for piece in pieces]


def has_head(pieces: list[Piece]) -> bool:
    return not HEADS.isdisjoint([piece.role for piece in pieces])
