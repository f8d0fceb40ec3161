"""TNM classes: `cT3N1M0`, `T2-4a`, `≥ pT3`."""

import re
from bisect import bisect_left, bisect_right
from typing import cast

from trialsieve.clinical.quantities import comparator_after, comparator_before
from trialsieve.clinical.stage_ranges import TOP, between, bounded
from trialsieve.clinical.staging import Axis, Stage, StageMention
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.wording import DASHES, meanings, place, word_at

_TNM_VALUE = r"(?:[0-4](?:mi|[a-dA-D](?![a-z]))?|is|a|[xX]|any|\+)"
_TNM_LINK = r"(?: ?[-–/] ?| to |,? or |, ?)"
_TNM_MORE = r"(?:[0-4][a-d]?|(?<=[a-d][-–/])[b-d]|(?<=T)(?:is|a))(?![\d%]|\.\d|[e-z])"
_TNM = re.compile(
    rf"[ ,/]{{0,2}}(?:yp|yc|[cpru])?([TNM])({_TNM_VALUE})"
    rf"((?:{_TNM_LINK}(?:[cp]?\1)?{_TNM_MORE}){{0,6}})"
)
_TNM_PART = re.compile(r"([-–]|to)|([0-4][a-d]?|is|(?<![a-z])[a-d](?![a-zA-Z])|(?<=T)a)")
_TNM_OPENING = re.compile(r"[TNM](?:[0-4+]|(?:is|a|any|x)(?![a-z]))")
_OF_A_TUMOUR = ("stag", "tumo", "cancer", "metasta", "tnm", "disease", "nod")


def find_tnm(tokens: Tokens) -> list[StageMention]:
    words, text = tokens.words, tokens.text
    found: list[StageMention] = []
    if "T" not in text and "N" not in text and "M" not in text:
        return found
    done = 0
    for opening in _TNM_OPENING.finditer(text):
        at = bisect_right(tokens.starts, opening.start()) - 1
        if at < done:
            continue
        parts: list[re.Match[str]] = []
        position, done = tokens.starts[at], at + 1
        while len(parts) < 6 and (part := _TNM.match(text, position)):
            parts.append(part)
            position = part.end()
        if not parts or text[parts[-1].end() : parts[-1].end() + 1].isalnum():
            continue
        done = bisect_left(tokens.starts, parts[-1].end())
        is_plain = len({part[1] for part in parts}) > 1 or words[at][0] not in "tnm"
        if is_plain or _is_lone_tnm(tokens, at, done):
            found += _tnm_mentions(tokens, parts, at, done)
    return found


def _is_lone_tnm(tokens: Tokens, first: int, last: int) -> bool:
    """`T2` is also a vertebra, an MRI sequence and a hormone, so it needs talk of a tumour."""
    words = tokens.words
    after = word_at(words, last + (word_at(words, last) in DASHES))
    if after[:1].isdecimal() or meanings("not TNM").keys() & (after, word_at(words, first - 1)):
        return False
    near = words[max(first - 12, 0) : last + 8]
    return len(words) < 8 or any(w.startswith(_OF_A_TUMOUR) or w.endswith("oma") for w in near)


def _tnm_mentions(
    tokens: Tokens, parts: list[re.Match[str]], first: int, last: int
) -> list[StageMention]:
    comparator, first = comparator_before(tokens.words, first)
    if not comparator:
        comparator, last = comparator_after(tokens, last)
    found: list[StageMention] = []
    for part in parts:
        axis, value = cast(Axis, part[1]), part[2].lower()
        if value in ("x", "any"):
            continue
        values, ranged = between("1", str(TOP[axis])) if value == "+" else [value], False
        further = part[3].replace(f"c{axis}", axis).replace(f"p{axis}", axis)
        for dash, more in _TNM_PART.findall(further):
            if more:
                more = values[-1][0] + more if more in "bcd" else more
                values += between(values.pop(), more) if ranged else [more]
            ranged = bool(dash)
        stage = Stage(axis, bounded(axis, "" if found else comparator, values))
        found.append(StageMention(stage, **place(tokens, first, last)))
    return found
