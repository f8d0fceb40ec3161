"""The patient's sex at birth."""

import re

from trialsieve.patients.age import Age
from trialsieve.patients.model import Sex
from trialsieve.patients.notes.people import (
    FEMALE_KIN,
    KIN,
    MALE_KIN,
    NEARBY,
    PLAIN_FEMALE,
    PLAIN_MALE,
    Found,
    Scanner,
    pattern,
)

_FEMALE_WORDS = frozenset(f"{PLAIN_FEMALE}|{FEMALE_KIN}|she|her|mrs|ms|miss|f|afab".split("|"))
_NOT_A_PERSON = rf"(?![-\s](?:pattern|factor|fo?etus|{KIN})\b)"
_AT_BIRTH = r"""\b(?:assigned\s(female|male)\sat\sbirth | (a[fm]ab)\b
    | (?:sex\s(?:assigned\s)?at\sbirth|birth\ssex|natal\ssex)[\s:]{1,4}(female|male|f|m)\b)"""
_TRANS = pattern(r"\btrans(?:gender)?[-\s]?(?:(man|male|boy)|woman|female|girl)\b")
_FIELD = r"""\b(?:sex|gender)[\s*]{0,3}[:=|][\s*]{0,9}(?:\d{1,3}\s?y?\s?/?\s?)?
    (f|m|female|male|woman|man)\b"""
_ANOTHERS = pattern(rf"\b(?:{KIN}|fetal|foetal|fetus)(?:['’]s)?\ \Z")
_LETTER = re.compile(
    r"(?:(?<![A-Za-z])|(?<=yo)|(?<=YO))(?:W|AA)?([MF])(?![/-][A-Za-z]|\w)|(?i:yo) ?([mf])\b"
)
_NOUN = pattern(rf"""(?<!his\s)(?<!her\s)
    \b({PLAIN_FEMALE}|{PLAIN_MALE}|{FEMALE_KIN}|{MALE_KIN})\b{_NOT_A_PERSON}""")
_PHRASE_END = pattern(r"""[.;]\s | \n
    | \b(?:with|who|whose|born|delivered|to|is|was|and|by|presents?|brought|has|carrying)\b""")
_BABY = pattern(r"""\b(?:(female|male)\s(?:infant|baby|newborn|neonate)
    | (?:baby|infant|newborn)\s(girl|boy))\b""")
_CHILD_BEFORE = pattern(r"\b(son|daughter|boy|girl)[,(\ ]{1,3}\Z")
_PERSON = pattern(rf"""\b(?:
      (?P<adult>(?-i:Mr|Mrs|Ms|Miss)|woman|man|lady|gentleman)\b{_NOT_A_PERSON}
    | (?P<kin>{FEMALE_KIN}|{MALE_KIN})\b
    | (?P<womanly>(?-i:G\d\d?\s?P\d|G0\b)|(?:post|pre)-?menopausal
        |primigravida|(?:nulli|primi|multi)p(?:arous)?\b|weeks\spregnant)
    | (?:she|her|he|his|him)\b | (?:female|male|girl|boy)\b{_NOT_A_PERSON})
    | (?<=\s\s)(?-i:[MF])\ *$  # Alone at the end of a heading, after a name or a birth date.""")


def find_sex(text: str, age: Found[Age] | None, start: int = 0) -> Found[Sex] | None:
    """`start` is past any words about a parent who only brings the patient."""
    if stated := statements_of_birth_sex(text):
        return _found(stated[0])
    if match := _TRANS.search(text, 0, (age.end if age else 0) + NEARBY):
        return Found("female" if match[1] else "male", *match.span())
    if match := _own_field(text) or (_beside(text, age) if age else None):
        return _found(match)
    return _from_wording(text, age, start)


def statements_of_birth_sex(text: str) -> list[re.Match[str]]:
    return list(Scanner(text).matches(r"birth|natal|a[fm]ab", _AT_BIRTH))


def _own_field(text: str) -> re.Match[str] | None:
    """Not "Donor sex: F"."""
    for field in Scanner(text).matches("sex|gender", _FIELD):
        if not _ANOTHERS.search(text, max(0, field.start() - 20), field.start()):
            return field
    return None


def _found(match: re.Match[str]) -> Found[Sex]:
    return Found(_sex_of(match[match.lastindex or 0]), *match.span())


def _sex_of(word: str) -> Sex:
    return "female" if word.strip().lower() in _FEMALE_WORDS else "male"


def _beside(text: str, age: Found[Age]) -> re.Match[str] | None:
    """In the words of the age itself, or the few that follow it."""
    stop = _PHRASE_END.search(text, age.end, age.end + 60)
    end = stop.start() if stop else age.end + 60
    letter = _LETTER.search(text, age.start, age.end + 8)
    if letter and letter.start() <= min(end, age.end + 3):
        return letter
    baby = _BABY.search(text, max(0, age.start - NEARBY), end) if age.value.years < 2 else None
    child = _CHILD_BEFORE.search(text, max(0, age.start - 12), age.start)
    return _NOUN.search(text, age.start, end) or baby or child


def _from_wording(text: str, age: Found[Age] | None, start: int) -> Found[Sex] | None:
    """The first title, noun or pronoun that cannot stand for a relative."""
    relative_at: dict[Sex, int] = {}
    is_child = age is not None and age.value.years < 12
    for match in _PERSON.finditer(text, start):
        sex = "female" if match["womanly"] else _sex_of(match[0])
        if match["kin"] or (is_child and (match["adult"] or match["womanly"])):
            relative_at[sex] = match.start()
            continue
        relative = relative_at.get(sex, -2 * NEARBY)
        patient_named_since = age is not None and relative < age.start < match.start()
        if patient_named_since or match.start() - relative > NEARBY:
            return Found(sex, *match.span())
    return None
