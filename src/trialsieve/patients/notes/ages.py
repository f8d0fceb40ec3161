"""The patient's own age, among those of everyone else that a note names."""

import re
from collections.abc import Iterator

from trialsieve.clinical.times import DAYS_IN
from trialsieve.patients.age import Age
from trialsieve.patients.notes.people import (
    CHILD,
    KIN,
    NEARBY,
    PLAIN_FEMALE,
    PLAIN_MALE,
    Found,
    Stretch,
    pattern,
)

_ONES = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_VALUES = {word: number for number, word in enumerate(f"{_ONES}|{_TEENS}".split("|"), 1)}
_VALUES |= {word: 10 * number for number, word in enumerate(_TENS.split("|"), 2)}
_UNITS = {"y": "year", "m": "month", "w": "week", "d": "day", "h": "hour"}
_OLDEST = 125 * DAYS_IN["year"]

_NUMBER = rf"(?:\d{{1,3}}(?:[.,]\d\d?)?|(?:{_TENS})(?:[-\s](?:{_ONES}))?|{_TEENS}|{_ONES})"
_UNIT = r"(?:years?|yrs?|y|months?|mos?|mths?|weeks?|wks?|days?|d|hours?|hrs?)"
_GAP = r"[-‐‑–\s]{0,3}"
_PERSON = f"{PLAIN_FEMALE}|{PLAIN_MALE}"

_AGE = pattern(rf"""(?<![\w.])(?:
    # 58-year-old, 2 years 3 months old, 41 year man, 58yo, 58 y.o., 6 m/o
      (?P<n1>{_NUMBER}){_GAP}(?:
        (?P<u1>{_UNIT})(?:,?{_GAP}(?:and\s)?(?P<more>\d\d?){_GAP}(?P<more_unit>{_UNIT}))?\.?{_GAP}
        (?:old|of\sage|(?=(?:,\s)?(?:{_PERSON}|infant|baby|child|(?-i:[MF]))\b))
      | (?:(?P<u2>[ymwd])/o|y\.\s?o\.?|yo|y\so\b)(?=[mf]?\b|\W|$))
    # Age: 58, aged 6 months, Age (years): 58
    | age(?:d|\s?\((?:years|yrs|y)\)|[\s_](?:in[\s_])?years|\s?/\s?(?:sex|gender))?
      [\s:=*|]{{1,9}}(?:is\s)?(?P<n2>{_NUMBER})
      (?:{_GAP}(?P<u3>{_UNIT})\b|(?=[mf]\b)
        |\b(?![.,/:-]?\d|\ ?(?:%|(?:kg|lb|cm|mm|mg|g|ml|and|or|to|pack|min|time)s?\b)))
    # 58F, 58 male
    | (?P<terse>\d{{1,3}})\s?[/,-]?\s?(?:(?-i:[MF])|male|female|(?:wo)?man)\b(?![/-]\w)
    # M/58; Male, 58; woman of 58; she is 58; Mr. Smith, 58,
    | (?:(?:(?-i:[MF])\s?[/,]|(?:{_PERSON})(?:,|\sof)
        |(?:s?he|patient|(?:mr|mrs|ms|miss)\b\.?(?-i:\ [A-Z][\w-]{{0,20}}|\ {{1,30}}))\sis(?:\snow)?
        |(?:weeker|preterm|term),?\snow)\s?
        |(?:mr|mrs|ms|miss)\b[^,\n]{{0,40}},\s)
      (?P<n3>\d{{1,3}})(?:{_GAP}(?P<u4>{_UNIT})(?:{_GAP}old)?)?
      (?=\s?(?:[,;)]|\.(?!\d)|$|with\b|and\s[a-z]|who\b|w/))
    # in her late 60s
    | in\s(?:his|her)\s(?:(?P<part>early|mid|late)[-\s])?
      (?P<decade>[2-9]0|{_TENS.replace("ty", "t")})(?:'?s|ies)\b
    # What de-identified notes leave of a great age
    | (?P<ninety>age\sover\s(?:89|90)\b|90\+[-\s]?(?:year|yo))
    | (?P<elder>sexa|septua|octo|nona)genarian\b
    | (?:day\sof\slife|dol)\s?\#?(?P<day>\d\d?)\b
)""")
_OPENING_AGE = re.compile(r"[^.:\n\d]{2,60},\s(\d{1,3}),\s(?!\d)")
_AGE_AFTER_TITLE = pattern(r"""[^.\n\d]{2,70}\.\s
    (?![^,\n]{0,40}\b(?:pulse|rate|hr|weight|score|sats?|room|bed|ward|is|was)\b)
    [^.:,\n\d]{2,40}\.?,\s([1-9]\d)(?:\syears)?,\s(?!\d)""")
_NEWBORN = pattern(r"""(?:^|[.:]\s)
    (?:(?:an?|the|this|term|preterm|premature|full-term|male|female|patient\sis)\s){0,5}
    (newborn|neonate|infant)\b""")
_THEN_BEFORE = pattern(r"""(?:
    \b(?:at|since|from|until|by|before|after|under|over|than|around|gestational|bone|mental|maternal
      |paternal|corrected|postmenstrual|developmental|onset|menarche|diagnosis)(?:\s(?:the|an|about))?
    | \b(?:when|since|until)\s(?:s?he|the\spatient)\swas(?:\sabout|\sonly)? | [<>≤≥])\ ?\Z""")
_THING_AFTER = pattern(r"""\ ?(?:at\s(?:diagnosis|onset|menarche)
    |(?:scar|wound|injury|fracture|infarct|stroke|lesion|rash|graft|stent|burn|ulcer)s?\b)""")
_TERSE_BEFORE = pattern(r"(?:\A|[.:;,(|\n-]|\s\s|\b(?:an?|is|this|pt|patient|pleasant))\s*\Z")
_DEGREES = pattern(r"\b(?:t|tm|tmax|temp|temperature|fevers?|febrile|vitals|vs)\b[^.\n]{0,12}\Z")
_GAUGE = pattern(r"\s?(?:foley|cath|sheath|drain|tube|stent|chest\stube|pigtail|coude|ng\b)")

_OWNED = pattern(r"""(?:\b(?:his|her|their|whose|(?:has|have)\san?)|['’]s
    | \b(?:born|delivered)\b[^.]{0,60}\b(?:to|by|of)\san?
    | (?P<preposition>\b(?:with|from|of|to)\san?))\s(?:[a-z]{1,12}\s)?\Z""")
_NOUN_AFTER = pattern(rf"""[-\s,]{{0,3}}(?:[\w-]{{1,14}},?\s){{0,3}}?
    \b(?:(?P<kin>{KIN}|primigravida|g\d\w*)|{CHILD}|woman|man)\b""")
_KIN_BEFORE = pattern(rf"""\b(?:{KIN}|(?:his|her|their)\s(?:{CHILD}))(?:['’]s)?
    (?:[\ ,(:]|\b(?:who|is|was|now|an?|are|died|healthy|currently)\b){{1,12}}\Z""")
_CHILD_AFTER = pattern(rf"[-\s,]{{0,3}}(?:[\w-]{{1,14}}\s){{0,2}}?(?:{CHILD})\b")
_SPEAKS_FOR_CHILD = pattern(r"""\b(?:brings?|brought|bringing
    | (?:(?:presents|comes(?:\sin)?|attends)\swith|presents
      | (?:reports|says|states|notes|noticed|notices|concerned|worried|calls|asks)
        (?:\s(?:that|about|because))?)\s(?=her|his))""")
_CHILD_IS_ILL = pattern(r",?\s(?:who|because\s(?:he|the))")
_ADULT_IS_ILL = pattern(r"\b(?:with|who\shas|for)\b")
_ADULT_COMPLAINS = pattern(r"\b(?:presents|complains|reports|admitted|seen)\s(?:with|of|for)\b")
_GAVE_BIRTH = pattern(r"\b(?:g[ai]ves?\sbirth|delivered|delivers|mother|mom|maternal)\b")
_CHILD_AS_SUBJECT = pattern(rf"""(?:who\sis\snow\s | [.;\n]\s*(?:
    (?:(?:the|her|this|their)\s)?(?:\w{{1,12}}\s)?(?:{CHILD}|patient)\b[^.]{{0,20}}
    | (?:the|her|this|their|now|at)\s))\Z""")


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
    newborn = _NEWBORN.search(text, 0, 3 * NEARBY)
    if own is None or (newborn and own.value.years >= 12 and newborn.start() < own.start):
        for child in others:
            if carer := _carer_of(text, 0, child):
                return child, carer
        if not newborn:
            return None, None
        days = 2 * DAYS_IN["year"] if newborn[1].lower() == "infant" else 28
        return Found(Age(0, days), *newborn.span(1)), None
    if own.value.years < 12 and others and ". " not in text[others[-1].end : own.start]:
        # "Born to a 34-year-old mother, this 10-day-old"
        lead_in = text.rfind(" to a", max(0, others[-1].start - 7), others[-1].start)
        return own, (others[-1].start if lead_in < 0 else lead_in, own.start)
    following = next(ages, None) if own.value.years >= 12 else None
    if following and (carer := _carer_of(text, own.start, following)):
        return following, carer
    return own, None


def _ages(text: str) -> Iterator[Found[Age]]:
    if bare := _OPENING_AGE.match(text):  # "Retired teacher, 71, with"
        yield Found(Age.stated(int(bare[1])), *bare.span(1))
    for match in _AGE.finditer(text):
        start, end = match.span()
        before = text[max(0, start - 40) : start]
        if _THEN_BEFORE.search(before) and not match["day"] and not match["n3"]:
            continue
        if _THING_AFTER.match(text, end):
            continue
        if match["terse"] and not _is_terse_age(match, before):
            continue
        if match["decade"] and start > NEARBY:
            continue
        if (age := _age_of(match)).low < _OLDEST:
            yield Found(age, start, end)
    if bare := _AGE_AFTER_TITLE.match(text):  # "Chest clinic. Retired driver, 66, with"
        yield Found(Age.stated(int(bare[1])), *bare.span(1))


def _is_terse_age(match: re.Match[str], before: str) -> bool:
    """ "58F" is a woman; "Temp 101 F" and "a 16F Foley" are not."""
    if _DEGREES.search(before) or _GAUGE.match(match.string, match.end()):
        return False
    is_spelled_out = match[0].endswith("ale") and int(match["terse"]) >= 18  # Not "2 male donors".
    return is_spelled_out or bool(_TERSE_BEFORE.search(before))


def _age_of(match: re.Match[str]) -> Age:
    if decade := match["decade"]:
        base = int(decade) if decade.isdigit() else _VALUES[decade.lower() + "y"]
        parts = {"early": (0, 5), "mid": (3, 8), "late": (6, 10)}
        low, high = parts.get((match["part"] or "").lower(), (0, 10))
        return Age((base + low) * DAYS_IN["year"], (base + high) * DAYS_IN["year"])
    if match["ninety"]:
        return Age(90 * DAYS_IN["year"], _OLDEST)
    if elder := match["elder"]:
        base = 60 + 10 * ["sexa", "septua", "octo", "nona"].index(elder.lower())
        return Age(base * DAYS_IN["year"], (base + 10) * DAYS_IN["year"])
    if match["day"]:
        return Age(max(0, int(match["day"]) - 1), int(match["day"]) + 1)
    written = match["n1"] or match["n2"] or match["n3"] or match["terse"]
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
    owner, noun = _OWNED.search(before), _NOUN_AFTER.match(text, found.end)
    # "The case of a 40-year-old woman" is the patient; "born to a 40-year-old woman" is not.
    return bool(owner and noun and (noun["kin"] or not owner["preposition"]))


def _carer_of(text: str, adult_start: int, child: Found[Age]) -> Stretch | None:
    """The words about an adult who only brings this child, or gave birth to it."""
    between = text[adult_start : child.start]
    if child.value.years >= 18 or len(between) > 2 * NEARBY:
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
