"""The other names that a source's term stands for."""

import re
from collections.abc import Iterator

from trialsieve.clinical.spelling import acronym_key, fold, term_key

WORD = re.compile(r"[A-Za-z]{2,}")
_ACRONYM = re.compile(r"[A-Z][A-Z\d]+|(?=.+[A-Z])[A-Za-z]{2,5}")
_PREFIX = re.compile(
    r"\b(non|anti|post|pre|peri|intra|extra|hyper|hypo|auto|immuno|chemo|radio|neo|co|re)( "
    r"?)(?=[a-z]{4})"
)
_HEADS = (
    "cancer carcinoma adenocarcinoma tumor sarcoma melanoma lymphoma fracture infection "
    "cirrhosis osteoarthritis arthritis ulcer stenosis abscess metastasis injury cyst polyp "
    "aneurysm resection biopsy amputation adenoma disease inflammation obstruction perforation "
    "rupture"
)
_HEAD = "|".join(map(fold, _HEADS.split()))
_HEAD_LAST = re.compile(
    rf"(.+?) ((?:(?:squamou?s|small|clear|basal|transitional) cell |ductal )?(?:{_HEAD}))"
)
_HEAD_FIRST = re.compile(r"(.+) of ([^,]+)")
_SALT = re.compile(
    r"(?<!yl)(?<!ous)(?<!ium)(?<!ic) (?:(?:di)?hydrochloride|mesylate|sodium|calcium|potassium|"
    r"sulfate|acetate|citrate|maleate|fumarate|tartrate|succinate|phosphate|bromide|besylate|"
    r"tosylate|malate|hydrobromide|disodium)$",
    re.I,
)
_SWAPS = {
    "cancer": ("carcinoma", "ca"),
    "carcinoma": ("cancer", "ca"),
    " metastas": (" met",),
    "tumor": ("neoplasms",),
    "neoplasms": ("tumor",),
    "squamous cell carcinoma": ("scc", "squamous carcinoma"),
    "adenocarcinoma": ("adenoca",),
    "fracture": ("fx",),
}


def is_acronym(name: str) -> bool:
    return _ACRONYM.fullmatch(name) is not None


def key_of(name: str) -> str:
    return acronym_key(name) if is_acronym(name) else term_key(name)


def uninverted(name: str) -> str:
    """MeSH's "Leukemia, Myeloid, Acute" is "Acute Myeloid Leukemia"."""
    return " ".join(reversed(name.split(", ")))


def plain_case(name: str, common: set[str]) -> str:
    """The name with its `common` words in lower case."""

    def lower(word: re.Match[str]) -> str:
        return word[0].lower() if word[0].istitle() and word[0].lower() in common else word[0]

    return WORD.sub(lower, name)


def without_salt(name: str) -> str:
    return _SALT.sub("", name)


def usable(name: str) -> bool:
    """Whether a source's synonym is safe: short acronyms mean too many things."""
    letters = sum(map(str.isalpha, name))
    if " " not in name and sum(map(str.isupper, name)) > 1:
        return letters > 4
    return letters > 2 and len(name) < 90 and not re.search(r"[\[\];\t(]|^other ", name, re.I)


def variants(key: str) -> Iterator[str]:
    """Other keys that mean the same, which a term gets if no other term has them."""
    if found := _HEAD_LAST.fullmatch(key):
        if "," not in key and " of " not in key:
            yield f"{found[2]} of {found[1]}"
    elif (found := _HEAD_FIRST.fullmatch(key)) and re.search(rf"\b(?:{_HEAD})$", found[1]):
        yield f"{found[2]} {found[1]}"
    for found in _PREFIX.finditer(key):
        if found[2] or len(found[1]) > 2:
            yield key[: found.end(1)] + ("" if found[2] else " ") + key[found.end() :]
    if re.search(r"[a-z] ?\d", key):
        yield re.sub(r"\b([a-z]{2,5}) (\d)", r"\1\2", key)
        yield re.sub(r"\b([a-z]{2,})(\d+)\b", r"\1 \2", key)
    for word, others in _SWAPS.items():
        if word in key:
            yield from (re.sub(rf"\b{word}\b", other, key) for other in others)
