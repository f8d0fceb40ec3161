"""Codes of structured records, in the words that a note would use."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from msgspec import Struct

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.common.knowledge import load_table
from trialsieve.patients.notes.cues import DATA

_TRANSCRIPT = re.compile(r"\b(?:N[MPCG]_|ENS[TP])[\d.]+(?:\((\w+)\))?:")
_ABSENT = re.compile(r"(?i)absent|not (?:detected|present|found)|undetected|negative|wild|\Ano\Z")
_NO_RESULT = re.compile(
    r"(?i)no call|not (?:tested|done)|indeterminate|equivocal|inconclusive|unknown|pending|fail"
)


class _Observation(Struct):
    wording: str
    codes: tuple[str, ...]


class _Answer(Struct):
    words: str
    codes: tuple[str, ...]


@cache
def _wordings() -> dict[str, str]:
    rows = load_table(DATA / "observations.tsv", _Observation)
    return {code: row.wording for row in rows for code in row.codes}


@cache
def _answers() -> dict[str, str]:
    return {
        code: row.words for row in load_table(DATA / "answers.tsv", _Answer) for code in row.codes
    }


def observation_wording(codes: Iterable[str]) -> str:
    """Such as `Stage {}`; empty for a code that the table lacks."""
    return next(filter(None, map(_wordings().get, codes)), "")


def answer_in_words(code: str) -> str:
    return _answers().get(code, "")


def variant_in_words(
    gene: str, hgnc_ids: Sequence[str], changes: Sequence[str], result: str
) -> str:
    """Such as `EGFR p.L858R mutation detected`."""
    if not re.fullmatch(r"[\w-]+", gene):
        known = (vocabulary().from_code("HGNC", code) for code in hgnc_ids)
        gene = next((vocabulary().name(concept) for concept in known if concept), gene)
    plain = (_TRANSCRIPT.sub(r"\1 ", change).strip() for change in changes if change)
    described = [change.removeprefix(gene).strip() for change in plain]
    origin = [word for word in described if word.lower() in ("germline", "somatic")]
    text = " ".join([*origin, gene, *(words for words in described if words not in origin)])
    if not re.search(r"(?i)fusion|amplif|rearrang|deletion|insertion|mutation|variant|loss", text):
        text += " mutation"
    if _NO_RESULT.search(result):
        return f"{text} not tested"
    if _ABSENT.search(result):
        return f"{text} not detected"
    return text if re.search(r"(?i)uncertain|benign", text) else f"{text} detected"
