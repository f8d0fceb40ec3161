"""The patient's own age and sex, among those of everyone else that a note names."""

import re
from collections.abc import Iterator
from typing import Generic, TypeVar

from msgspec import Struct

from trialsieve.patients.age import DAYS_IN, Age
from trialsieve.patients.model import Sex

_ONES = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = {word: n for n, word in enumerate(_ONES, 1)} | {
    word: 10 * n for n, word in enumerate(_TENS, 2)
}
_UNITS = {"y": "year", "m": "month", "w": "week", "d": "day", "h": "hour"}
_OLDEST = 125 * DAYS_IN["year"]
_NEARBY = 160

_FEMALE = "female|woman|lady|girl|daughter|mother|mom|mum|wife|sister|grandmother|granddaughter|aunt|niece|girlfriend"
_MALE = "male|man|gentleman|boy|son|father|dad|husband|brother|grandfather|grandson|uncle|nephew|boyfriend"
_CHILD = "son|daughter|child|infant|baby|newborn|neonate|toddler|boy|girl|grandson|granddaughter"
_KIN = (
    "mother|mom|mum|father|dad|parents?|wife|husband|partner|spouse|sisters?|brothers?|siblings?|sons?"
    "|daughters?|children|grand[a-z]{3,8}|aunt|uncle|cousin|niece|nephew|donor|(?:girl|boy)?friend|caregiver|roommate|twin"
)
_NUMBER = rf"(?:\d{{1,3}}(?:[.,]\d{{1,2}})?|(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_ONES[:9])}))?|{'|'.join(reversed(_ONES))})"
_UNIT = r"(?:years?|yrs?|y|months?|mos?|mths?|weeks?|wks?|days?|d|hours?|hrs?)"
_GAP = r"[-‐‑–\s]{0,3}"
_NO_UNIT_AFTER = r"(?![.,/:-]?\d|\s?(?:%|[a-z]{1,2}/|(?:kg|lb|cm|mm|mg|g|ml|and|or|to|pack|percent|min|times)s?\b))"

_AGE = re.compile(
    rf"""(?<![\w.])(?:
      (?P<n1>{_NUMBER}){_GAP}(?P<u1>{_UNIT})(?:,?{_GAP}(?:and\s)?(?P<more>\d{{1,2}}){_GAP}(?P<more_unit>{_UNIT}))?
        \.?{_GAP}(?:old|of\sage|(?=(?:man|woman|male|female|boy|girl|gentleman|lady|infant|baby|child|(?-i:[MF]))\b))
    | (?P<n2>{_NUMBER}){_GAP}(?:(?P<u2>[ymwd])/o|y\.\s?o\.?|yo|y\so\b)(?=[mf]?\b|\W|$)
    | age(?:d|\s?\((?:years|yrs|y)\)|[\s_]in[\s_]years|[\s_]years|\s?/\s?(?:sex|gender))?[\s:=*|]{{1,9}}(?:is\s)?(?P<n3>{_NUMBER})
        (?:{_GAP}(?P<u3>{_UNIT})\b|(?=[mf]\b)|\b{_NO_UNIT_AFTER})
    | (?P<terse>\d{{1,3}})\s?[/,-]?\s?(?:(?-i:[MF])|male|female)\b(?![/-]\w)
    | (?:(?:(?-i:[MF])\s?[/,]|(?:fe)?male,|(?:wo)?man(?:,|\sof)|(?:boy|girl|lady)(?:,|\sof)|(?:s?he|patient)\sis(?:\snow)?)\s?
        |(?:mr|mrs|ms|miss)\b[^,\n]{{0,40}},\s)
        (?P<n4>\d{{1,3}})(?:{_GAP}(?P<u4>{_UNIT})(?:{_GAP}old)?)?(?=\s?(?:[,;)\n]|\.(?!\d)|$|with\b|and\s[a-z]|who\b|w/))
    | in\s(?:his|her)\s(?:(?P<part>early|mid|late)[-\s])?(?P<decade>[2-9]0|{"|".join(tens[:-1] for tens in _TENS)})(?:'?s|ies)\b
    | (?:day\sof\slife|dol)\s?\#?(?P<day>\d{{1,2}})\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE_AGE = re.compile(r"\s{2,60},\s(\d{1,3}),")
_NEWBORN = re.compile(
    r"(?i)(?:^|[.:] )(?:(?:an?|the|this|term|preterm|premature|full-term|male|female|patient is) ){0,5}(newborn|neonate|infant)\b"
)
_NOT_AN_AGE_BEFORE = re.compile(
    r"(?i)(?:\b(?:at|since|from|until|by|before|after|under|over|than|around|gestational|bone|mental|maternal"
    r"|paternal|corrected|postmenstrual|developmental|onset|menarche|diagnosis)(?: the| an| about)?"
    r"|\b(?:when|since|until) (?:s?he|the patient) was(?: about| only)?|[<>≤≥])\s?$"
)
_NOT_AN_AGE_AFTER = re.compile(
    r"(?i)\s?(?:at (?:diagnosis|onset|menarche)|(?:scar|wound|injury|fracture|infarct|stroke|lesion|rash|graft|stent|burn|ulcer)s?\b)"
)
_TERSE_BEFORE = re.compile(r"(?i)(?:^|[.:;,(|\n-]|\b(?:an?|is|this|pt|patient|pleasant))\s*$")
_DEGREES_OR_GAUGE = re.compile(
    r"(?i)\b(?:t|tm|tmax|temp|temperature|fevers?|febrile|vitals|vs)\b[^.\n]{0,12}$"
)
_DEVICE = re.compile(r"(?i)\s?(?:foley|cath|sheath|drain|tube|stent|chest tube|pigtail|coude|ng\b)")
_OWNED = re.compile(
    r"(?i)(?:\b(?:his|her|their|whose)|['’]s|\b(?:born|delivered)\b[^.]{0,60}\b(?:to|by|of) an?|\b(?:has|have|with|from|of|to) an?) (?:[a-z]{1,12} )?$"
)
_KIN_AFTER = re.compile(
    rf"(?i)[-\s,]{{0,3}}(?:[\w-]{{1,14}},? ){{0,3}}?\b({_KIN}|{_CHILD}|woman|man|primigravida|g\d\w*)\b"
)
_KIN_BEFORE = re.compile(
    rf"(?i)\b(?:{_KIN}|(?:his|her|their) (?:{_CHILD}))(?:['’]s)?(?:[\s,(:]|\b(?:who|is|was|now|an?|are|died|healthy|currently)\b){{1,12}}$"
)
_CHILD_AFTER = re.compile(rf"(?i)[-\s,]{{0,3}}(?:[\w-]{{1,14}} ){{0,2}}?({_CHILD})\b")
_SPEAKS_FOR_CHILD = re.compile(
    r"(?i)\b(?:brings?|brought|bringing|(?:presents|comes(?: in)?|attends) with (?=her|his)|presents (?=her|his)"
    r"|(?:reports|says|states|notes|noticed|notices|concerned|worried|calls|asks)(?: that| about| because)? (?=her|his))"
)
_CHILD_IS_ILL = re.compile(r",? (?:who|because (?:he|the))")
_ADULT_IS_ILL = re.compile(r"\b(?:with|who has|for)\b")
_ADULT_COMPLAINS = re.compile(
    r"(?i)\b(?:presents|complains|reports|admitted|seen) (?:with|of|for)\b"
)
_GAVE_BIRTH = re.compile(
    r"(?i)\b(?:gave birth|gives birth|delivered|delivers|mother|mom|maternal)\b"
)
_CHILD_AS_SUBJECT = re.compile(
    rf"(?i)(?:[.;\n]\s*(?:the|her|this|their) (?:\w{{1,12}} )?(?:{_CHILD}|patient)\b[^.]{{0,20}}|[.;\n]\s*(?:the|her|this|their|now|at) |who is now )$"
)

_AT_BIRTH = re.compile(
    r"(?i)\b(?:assigned (fe)?male at birth|a(f)?m?ab\b(?<=a[fm]ab)|(?:sex (?:assigned )?at birth|birth sex|natal sex)[\s:]{1,4}(?:(f)|m))"
)
_TRANS = re.compile(
    r"(?i)\btrans(?:gender)?[- ]?(?:(man|male|boy|masculine)|woman|female|girl|feminine)\b"
)
_SEX_FIELD = re.compile(
    r"(?i)\b(?:sex|gender)[\s*]{0,3}[:=|][\s*]{0,9}(?:\d{1,3}\s?y?\s?/?\s?)?(f|m|female|male|woman|man)\b"
)
_SEX_LETTER = re.compile(
    r"(?:(?<![A-Za-z])|(?<=yo)|(?<=YO))(?:W|AA)?([MF])(?![/-][A-Za-z]|\w)|(?<=\dyo)([mf])\b|(?<=yo )([mf])\b"
)
_SEX_NOUN = re.compile(rf"(?i)\b(?:({_FEMALE})|{_MALE})\b(?![- ](?:pattern|partner|factor))")
_PERSON = re.compile(
    rf"\b(?:(?P<title>Mr|Mrs|Ms|Miss)\b|(?i:(?P<pronoun>she|her|he|his|him)|(?P<noun>{_FEMALE}|{_MALE}))\b"
    r"|(?P<womanly>G\d{1,2} ?P\d|G0\b|(?i:(?:post|pre)-?menopausal|primigravida|weeks pregnant)))"
)
_PLAIN_NOUNS = frozenset(["female", "woman", "lady", "girl", "male", "man", "gentleman", "boy"])
_FEMALE_WORDS = frozenset([*_FEMALE.split("|"), "she", "her", "mrs", "ms", "miss", "f"])


Value = TypeVar("Value")
Stretch = tuple[int, int]


class Found(Struct, Generic[Value]):
    value: Value
    start: int
    end: int


def find_age(text: str) -> tuple[Found[Age] | None, Stretch | None]:
    """The age, and any words that bring in a child by its parent: they make it look like kin."""
    ages = _ages(text)
    others: list[Found[Age]] = []
    own = None
    for found in ages:
        if not _is_someone_elses(text, found):
            own = found
            break
        others.append(found)
    newborn = _NEWBORN.search(text, 0, 3 * _NEARBY)
    if own is None or (newborn and own.value.years >= 12 and newborn.start() < own.start):
        for child in others:
            if carer := _carer_of(text, 0, child):
                return child, carer
        if not newborn:
            return None, None
        days = 2 * DAYS_IN["year"] if newborn[1].lower() == "infant" else 28
        return Found(Age(0, days), *newborn.span(1)), None
    if own.value.years >= 12 and (following := next(ages, None)):
        if carer := _carer_of(text, own.start, following):
            return following, carer
    return own, None


def find_sex(text: str, age: Found[Age] | None, start: int = 0) -> Found[Sex] | None:
    if match := _AT_BIRTH.search(text):
        return Found("female" if match.lastindex else "male", *match.span())
    if match := _TRANS.search(text, 0, (age.end if age else 0) + _NEARBY):
        return Found("female" if match[1] else "male", *match.span())
    if match := _SEX_FIELD.search(text):
        return Found(_sex_of(match[1]), *match.span())
    return (age and _sex_beside(text, age)) or _sex_from_wording(text, age, start)


def _ages(text: str) -> Iterator[Found[Age]]:
    if bare := _BARE_AGE.match(text):  # After a name, which is blank by now.
        yield Found(Age.stated(int(bare[1])), *bare.span(1))
    for match in _AGE.finditer(text):
        start, end = match.span()
        before = text[max(0, start - 40) : start]
        if _NOT_AN_AGE_BEFORE.search(before) and not match["day"] and not match["n4"]:
            continue
        if _NOT_AN_AGE_AFTER.match(text, end):
            continue
        if match["terse"] and match[0][-1] in "MF" and not _is_terse_age(match, before):
            continue
        if match["decade"] and start > _NEARBY:
            continue
        if (age := _age_of(match)).low < _OLDEST:
            yield Found(age, start, end)


def _is_terse_age(match: re.Match[str], before: str) -> bool:
    """ "58F" is a woman; "Temp 101 F" and "a 16F Foley" are not."""
    if _DEGREES_OR_GAUGE.search(before) or _DEVICE.match(match.string, match.end()):
        return False
    return bool(_TERSE_BEFORE.search(before) or before.endswith("  "))


def _age_of(match: re.Match[str]) -> Age:
    if decade := match["decade"]:
        base = int(decade) if decade.isdigit() else _VALUES[decade.lower() + "y"]
        parts = {"early": (0, 5), "mid": (3, 8), "late": (6, 10)}
        low, high = parts.get((match["part"] or "").lower(), (0, 10))
        return Age((base + low) * DAYS_IN["year"], (base + high) * DAYS_IN["year"])
    if match["day"]:
        return Age(max(0, int(match["day"]) - 1), int(match["day"]) + 1)
    written = match["n1"] or match["n2"] or match["n3"] or match["n4"] or match["terse"]
    unit = _UNITS[(match["u1"] or match["u2"] or match["u3"] or match["u4"] or "y")[0].lower()]
    if written[0].isdigit():
        value = float(written.replace(",", "."))
    else:
        value = sum(_VALUES[word] for word in re.split("[- ]", written.lower()))
    if match["more"]:
        smaller = _UNITS[match["more_unit"][0].lower()]
        whole = value * DAYS_IN[unit]
        rest = Age.stated(int(match["more"]), smaller)
        return Age(whole + rest.low, whole + rest.high)
    return Age.stated(value, unit)


def _is_someone_elses(text: str, found: Found[Age]) -> bool:
    before = text[max(0, found.start - 90) : found.start]
    if _KIN_BEFORE.search(before):
        return True
    owner = _OWNED.search(before)
    kin = _KIN_AFTER.match(text, found.end)
    if not (owner and kin):
        return False
    # "The case of a 40-year-old woman" is the patient; "born to a 40-year-old woman" is not.
    by_preposition = owner[0].lower().startswith(("of ", "to ", "with ", "from "))
    return not (by_preposition and kin[1].lower() in _PLAIN_NOUNS | {"child", "infant", "baby"})


def _carer_of(text: str, adult_start: int, child: Found[Age]) -> Stretch | None:
    """The words about an adult who only brings this child, or gave birth to it."""
    between = text[adult_start : child.start]
    if child.value.years >= 18 or len(between) > 2 * _NEARBY:
        return None
    noun = _CHILD_AFTER.match(text, child.end)
    end = noun.end() if noun else child.end
    if speaks := _SPEAKS_FOR_CHILD.search(between, max(0, between.rfind(". "))):
        came_along = "with" in speaks[0] and not _CHILD_IS_ILL.match(text, end)
        is_ill = _ADULT_IS_ILL.search(between, 0, speaks.start())
        return None if came_along or is_ill else (adult_start, end)
    if child.value.years < 2 and _GAVE_BIRTH.search(between) and _CHILD_AS_SUBJECT.search(between):
        return None if _ADULT_COMPLAINS.search(between) else (adult_start, child.start)
    return None


def _sex_of(word: str) -> Sex:
    return "female" if word.lower() in _FEMALE_WORDS else "male"


def _sex_beside(text: str, age: Found[Age]) -> Found[Sex] | None:
    """From the words of the age itself, or the few that follow it."""
    ahead = re.split(
        r"[.;\n] |\b(?:with|who|whose|born|is|was|and|by|presents?|brought|has)\b",
        text[age.end : age.end + 60],
    )[0]
    end = age.end + len(ahead)
    if letter := _SEX_LETTER.search(text, age.start, min(end, age.end + 5) + 2):
        if letter.start() <= age.end + 3:
            return Found(_sex_of(letter[letter.lastindex or 0]), *letter.span())
    noun = _SEX_NOUN.search(text, age.start, end)
    if noun and not re.search(
        r"(?i)\b(?:his|her) $", text[max(0, noun.start() - 4) : noun.start()]
    ):
        return Found(_sex_of(noun[0]), *noun.span())
    return None


def _sex_from_wording(text: str, age: Found[Age] | None, start: int) -> Found[Sex] | None:
    """The first title, noun or pronoun that cannot stand for a relative."""
    relative_at: dict[Sex, int] = {}
    is_child = age is not None and age.value.years < 12
    for match in _PERSON.finditer(text, start):
        word = match[0].lower()
        sex = "female" if match["womanly"] else _sex_of(word)
        adult = match["womanly"] or match["title"] or word in ("woman", "man", "lady")
        if (match["noun"] and word not in _PLAIN_NOUNS) or (is_child and adult):
            relative_at[sex] = match.start()
        elif match["noun"] and re.match(rf" (?:{_KIN}|pattern|factor)", text[match.end() :][:12]):
            continue
        elif sex not in relative_at or match.start() - relative_at[sex] > _NEARBY:
            return Found(sex, *match.span())
    return None
