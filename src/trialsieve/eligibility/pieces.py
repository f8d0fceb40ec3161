"""A line of criteria as a row of pieces: cues, clinical things, and words that were not known."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.doses import find_doses
from trialsieve.clinical.marker_finder import find_markers
from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.quantities import find_quantities
from trialsieve.clinical.reading_model import Reading
from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.times import Window
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.clinical.windows import find_windows
from trialsieve.eligibility.kinship import anchor
from trialsieve.eligibility.lexicon import Cue, Phrase, lexicon, phrase_at
from trialsieve.eligibility.tree import HasMarker, HasStage, Measured, Rule, States

Found = Literal[
    "reading", "marker", "stage", "window", "dose", "quantity", "count", "condition", "aside",
]  # fmt: skip
Role = Cue | Found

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
_RESTATED = re.compile(r"(?<=[a-z]) \((?:H[BCI]V|CNS|GI|ULN)\)")
"""They only repeat the words before them, and would cut a longer name in two."""
_GLUED = re.compile(r"\d(?<=[eors]\d)(?:(?<=[Aa]ge\d)|(?<= to\d)|(?<= or\d)|(?<=status\d))")
_ALLERGY = frozenset({"allergy", "allergies", "hypersensitivity"})
_NEED_A_LOOK = frozenset({"stop", "not", "treatment"})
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


def read_pieces(text: str) -> list[Piece]:
    text = _GLUED.sub(r" \g<0>", _RESTATED.sub("", text) if "(" in text else text)
    tokens = Tokens(text if text.isascii() else text.translate(_PLAIN_SIGNS))
    words, cues = tokens.words, lexicon()
    found = _find_all(tokens)
    pieces: list[Piece] = []
    done = 0
    for at, word in enumerate(words):
        if at < done and at not in found:
            continue
        entry = cues.get(word) if at >= done else None
        phrase = entry and (phrase_at(words, at) if entry.longer else entry.phrase)
        reach = at + phrase.length if phrase else done
        if at in found:
            last, things = found[at]
            if last > reach or (phrase and last == reach and things[0].role in _OUTRANK_CUES):
                done = last
                pieces += things
                continue
        if phrase:
            done = reach
            if phrase.role in _NEED_A_LOOK:
                pieces += _cue_pieces(tokens, at, phrase)
            elif phrase.role != "filler":
                pieces.append(Piece(phrase.role, phrase.value, phrase.text))
        elif at >= done and (word[0].isalnum() or word in "<>≤≥"):
            is_enumerator = len(word) == 1 and word.isalpha() and words[at + 1 : at + 2] == [")"]
            pieces.append(Piece("stop", "item") if is_enumerator else Piece("word", "", word))
    return pieces


def _cue_pieces(tokens: Tokens, at: int, phrase: Phrase) -> list[Piece]:
    piece = Piece(phrase.role, phrase.value, phrase.text)
    if phrase.role == "stop":
        return [] if _is_abbreviation_dot(tokens, at) else [piece]
    if phrase.role == "not":
        return (
            [Piece("stop", "."), piece] if at and _starts_run_on_sentence(tokens, at) else [piece]
        )
    name = phrase.value.removeprefix("not ")
    piece.value = vocabulary().lookup(name) or ""
    return [piece] if name == phrase.value else [Piece("not"), Piece("tense", "ever"), piece]


def _starts_run_on_sentence(tokens: Tokens, at: int) -> bool:
    before, following = tokens.written[at - 1], "".join(tokens.written[at + 1 : at + 2])
    ends_phrase = before.isalnum() and before not in ("OR", "or", "and", "AND")
    return ends_phrase and tokens.written[at] in ("No", "Not") and following.islower()


def _is_abbreviation_dot(tokens: Tokens, at: int) -> bool:
    if tokens.words[at] != "." or at + 1 == len(tokens):
        return False
    after_initial = len(tokens.words[at - 1]) <= 2 and tokens.words[at - 1].isalpha()
    return after_initial and tokens.written[at + 1].islower()


def _find_all(tokens: Tokens) -> dict[int, tuple[int, list[Piece]]]:
    """By first token: where the find ends, and its pieces. An earlier find keeps its words."""
    found: dict[int, tuple[int, list[Piece]]] = {}
    taken = bytearray(len(tokens))
    for first, last, piece in _finds(tokens):
        piece.text = tokens.text[tokens.starts[first] : tokens.ends[last - 1]].lower()
        rival = found.get(first)
        if (
            rival
            and rival[1][0].role == piece.role
            and piece.role in ("reading", "marker", "stage")
        ):
            found[first] = max(last, rival[0]), [*rival[1], piece]
        elif taken.find(1, first, last) < 0 or (piece.joined and not rival):
            found[first] = last, [piece]
        elif piece.role in ("condition", "treatment") and not taken[last - 1]:
            # Of "HER2-low breast cancer", the marker has its words and "breast cancer" is left.
            start = taken.rindex(1, first, last) + 1
            rest = tokens.text[tokens.starts[start] : tokens.ends[last - 1]]
            piece.value = vocabulary().lookup(rest) or piece.value
            found[start] = last, [piece]
        else:
            continue
        taken[first:last] = b"\1" * (last - first)
    return found


def _finds(tokens: Tokens) -> Iterator[tuple[int, int, Piece]]:
    readings = find_readings(tokens)
    pregnancy = anchor("pregnancy")  # The lexicon reads it, and allergies too.
    mentions = [
        mention
        for mention in find_mentions(tokens)
        if mention.concept not in pregnancy and tokens.words[mention.last - 1] not in _ALLERGY
    ]
    yield from (_reading(reading) for reading in readings if reading.known)
    for marker in find_markers(tokens):
        condition = vocabulary().lookup(marker.condition) if marker.condition else None
        rule = HasMarker(marker.marker, condition or "")
        yield marker.first, marker.last, Piece("marker", rule=rule, joined=marker.joined)
    for stage in find_stages(tokens):
        in_a_name = stage.stage.axis == "course" and any(
            m.first <= stage.first and stage.last < m.last for m in mentions
        )
        of_treatment = stage.stage.axis == "extent" and "".join(
            tokens.words[stage.last : stage.last + 1]
        ).startswith(("treatment", "therap", "radi"))
        if not in_a_name and not of_treatment:
            yield stage.first, stage.last, Piece("stage", rule=HasStage(stage.stage))
    for window in find_windows(tokens):
        yield window.first, window.last, Piece("window", window=window.window)
    if any(mention.kind is Kind.DRUG or mention.kind is Kind.PROCEDURE for mention in mentions):
        for dose in find_doses(tokens):
            yield dose.first, dose.last, Piece("dose", amount=dose.amount)
    for mention in mentions:
        if role := _ROLE_OF_KIND.get(mention.kind):
            yield mention.first, mention.last, Piece(role, mention.concept)
    yield from (_reading(reading) for reading in readings if not reading.known)
    for quantity in find_quantities(tokens):
        yield quantity.first, quantity.last, Piece("quantity", amount=quantity.amount)


def _reading(reading: Reading) -> tuple[int, int, Piece]:
    rule = Measured(reading.measure, reading.amount)
    piece = Piece("reading", reading.measure, "", rule, sex=reading.sex, joined=reading.joined)
    return reading.first, reading.last, piece
