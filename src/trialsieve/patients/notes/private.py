"""What a label, a title or its shape marks as identifying a person in a note."""

import re
from collections.abc import Iterable

from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.patients.model import Address, Private, PrivateKind
from trialsieve.patients.notes.cues import everyday_words, word_set
from trialsieve.patients.notes.layout import section_named
from trialsieve.patients.notes.people import CHILD, KIN, Scanner

_CAPITALISED_WORD = r"(?-i:[^\W\d_a-zß-ÿ])[^\W\d_]{0,30}(?:['’-][^\W\d_]{2,30}){0,2}"
_NAME_WORD = rf"""(?!(?:dob|mrn|age|aged|sex|gender|date|born|male|female|is|was|has|the|this
    |patient|pt|id|he|she|nhs|man|woman|a|an|with|presents|mr|mrs|ms|miss|dr
    |{KIN}|{CHILD})\b|\w{{1,20}}\ ?:)
    {_CAPITALISED_WORD}"""
# John A. Smith; van der Berg; SMITH, JOHN; Robert "Bob" Smith
_NAME = rf"""(?:(?:(?<=\w)(?:\ (?-i:[A-Z])\.)?["”)]?,?\ ["“(]?
    (?:(?:van|von|de|der|del|la|al|bin|da|dos)\ ){{0,2}}|(?<!\w)){_NAME_WORD}){{1,6}}"""
_DATE = r"""(?:\d{1,4}[-/.\ ]\d\d?[-/.\ ]\d{1,4} | \d{8}
    | \d\d?(?:st|nd|rd|th)?[-/.\ ]{0,2}(?:of\ )?[a-z]{3,9}[-/.,\ ]{0,2}\d{2,4}
    | [a-z]{3,9}\.?\ (?:\d\d?(?:st|nd|rd|th)?,?\ )?\d{4} | \d{4}-\d\d | (?:19|20)\d\d)(?!\d)"""
_BREAK = r"\ ?(?:[,;|\n\t]|\ \ )\s{0,4}"
_BARE_NUMBER = r"[a-z]{0,2}\d{7,12}\b"
_OF_A_PERSON = r"[^.\n]{0,40}(?:(?:old|of\ age|male|man|yo[mf]?|y/o|\d\ ?[mf])\b|y\.o)"
"""What tells "Ann is 3 days old" from "Onset was 3 days ago"."""
_STREET = "Street|St|Avenue|Ave|Road|Rd|Lane|Ln|Drive|Boulevard|Blvd|Court|Way|Close|Place|Terrace"
_COLON = r"\**\ ?:[\ *\t]{0,9}"

# The kind, the trigger for a `Scanner`, and the pattern.
# What is private is the group that matched; a `maybe` group may instead be a disease's name.
_PATTERNS: list[tuple[PrivateKind, str, str]] = [
    ("name", r"name(?:[*\s]{0,3}[-–=:\t]|  )|(?:kin|attending|signed|signed by)\** ?:", rf"""
        (?:\b(?:patient|pt|full|first|middle|last|given|family|preferred|maiden)(?:'s)?[\ _]?name
            (?:\ [-–=]\ |\t|\ \ |{_COLON})
          | ^name(?:\t|\ \ )(?=\ {{0,20}}\w+,?\ \w+\ ?$)
          | (?:^|[.;,|/\t]|\ \ )[\ *\#>-]{{0,6}}
            (?:name|surname|forename|next\ of\ kin|attending|signed(?:\ by)?){_COLON})
        (?:(?P<it>{_NAME}|[a-z]{{2,20}}(?:\ [a-z]{{2,20}}){{0,3}}(?=\ ?$|[;,|]))
          | \ {{0,20}}\n?(?P<maybe>{_NAME})(?=\ ?$|\ \ |\t))"""),
    ("name", r"(?:patient|pt|re|client)\** ?:", rf"""
        ^[\ *\#]{{0,6}}(?:patient|pt|re|client){_COLON}(?P<maybe>{_NAME})"""),
    ("name", r"(?:mrs?|ms|miss|mx|dr|prof)\.? ", rf"""
        \b(?-i:Mr|Mrs|Ms|Miss|Mx|Dr|Prof)\.?\ (?P<it>(?-i:[A-Z]\.\ ?){{0,2}}{_NAME_WORD}
        (?:\ (?:(?-i:[A-Z])\.\ )?{_NAME_WORD}){{0,2}})"""),
    ("name", r"\d(?:[- ]?(?:y|month|week|day|[mf]\b)|,|\d{6})|mrn|dob|d\.o\.b|birth|born", rf"""
        (?:^|\.\ )(?:(?:patient|pt)\ )?(?P<maybe>{_NAME})(?=
        (?:,|\ [(|–-]|\ ?\n|\ (?:is|was)(?={_OF_A_PERSON}))
          \s?(?:an?\ )?(?:[a-z]{{1,12}}\ ){{0,2}}
          \d{{1,3}}[-\ ]?(?:y|month|week|day|(?-i:[MF])\b)
        | ,\ \d{{1,3}}, | [,;|(\s-]{{1,6}}(?:mrn|dob|d\.o\.b|date\ of\ birth|born\ \d)
        | (?:{_BREAK}|\ \#){_BARE_NUMBER})"""),
    ("name", rf"(?:is|er|eir) (?:{KIN}|{CHILD})|named |name is |ed by ", rf"""
        \b(?:(?:his|her|their)\ (?:{KIN}|{CHILD})[,(\ ]{{1,2}} | (?:named|name\ is)\ (?=\w)
          | (?:dictated|signed|accompanied)\ by\ )
        (?P<maybe>(?=\w(?-i:[a-z])){_NAME_WORD}(?:\ {_NAME_WORD})?)"""),
    # A name, a number and a date that open the note with no labels.
    ("number", r"\A\D{0,140}\d{7}", rf"""
        \A\s{{0,9}}{_NAME}{_BREAK}(?P<it>{_BARE_NUMBER})"""),
    ("birth_date", r"\A\D{0,140}\d{7}", rf"""
        \A\s{{0,9}}{_NAME}{_BREAK}{_BARE_NUMBER}{_BREAK}
        (?=[^\n]{{0,14}}(?:19\d|20[01])\d\b|\d\d?[-/.]\d\d?[-/.][3-9]\d\b)(?P<it>{_DATE})"""),
    ("number", r"mrn|ssn|number|#|[ _](?:no|id)[.:#*\s]+\w*-?\d", r"""
        \b(?:mrn|ssn|mr\ ?\#|(?:record|nhs|hospital|chart|account|unit|insurance|member|patient
          |subject|social\ security)[\ _](?:number|no\b|id\b|\#))[.:\#*\ \t]{0,9}
        (?P<it>[a-z]{0,6}-?\d[\w-]{0,24}(?:\ \d{3,4}\b){0,2})"""),
    ("number", r"\d{5}", r"""
        (?:\b(?:id|ref|reference)[.:\#\ \t]{1,9}|\#\ ?)(?P<it>[a-z]{0,6}-?\d{5,24})
        \b(?!\ ?[-–/]\ ?\d)  # Not a reference range."""),
    ("number", r"-\d\d-\d{4}", r"(?P<it>\b\d{3}-\d\d-\d{4}\b)"),
    ("birth_date", r"dob|d\.o\.b|birth|born", rf"""
        \b(?:dob|d\.o\.b\.?|(?:date|year)[\ _]of[\ _]birth|birth[\ _]?(?:date|day|year)
          |born(?:\ on|\ in)?)[:*\ \t]{{0,9}}(?:is\ )?(?P<it>{_DATE})"""),
    ("address", "address|zip|code", rf"""\b(?:address|zip(?:\ ?code)?|post(?:al)?\ ?code){_COLON}
        (?P<it>(?:(?!\b\w{{1,20}}:|(?<=\w{{4}})\.\ )[^\n;|]){{1,120}})"""),
    ("address", rf" (?:{_STREET.lower()})\b", rf"""
        (?P<it>\b\d{{1,5}}\ (?-i:(?:[A-Z][a-z]{{1,20}}\ ){{1,3}}(?:{_STREET})
        \b\.?(?:,\ ?[A-Z\#][\w\ \#]{{1,30}}){{0,3}}))"""),
    ("contact", r"tel\b|phone|mobile|cell:|fax", r"""
        \b(?:tel|telephone|phone|mobile|cell(?=:)|fax)\b
        [.:\#*\ \t]{0,9}(?P<it>\+?[\d(][\d()\ .-]{5,18}\d)"""),
    ("contact", "@", r"(?P<it>(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4})"),
    ("contact", r"\+\d|[-.]\d{4}", r"""(?P<it>(?:\(\d{3}\)\ ?|\b\d{3}[-.])\d{3}[-.]\d{4}\b
        | \+\d{1,3}(?:[\ -]\d{2,4}){3,4}\b)"""),
]  # fmt: skip
_NOT_SURNAMES = word_set(
    "clinic consult consultation note visit oncology surgery medicine review summary letter report "
    "referral history presentation description vignette information details"
)
_PLACE = re.compile(
    r"(?:(?P<city>[A-Za-z][A-Za-z .'-]{1,40}), ?)?(?P<state>[A-Z]{2}),? (?P<postcode>\d{5})\b"
)


def with_plain_spaces(text: str) -> str:
    """The offsets stay the same."""
    return text.replace("\r\n", " \n").replace("\r", "\n").replace("\xa0", " ")


def find_private(text: str) -> list[Private]:
    """In order, and without overlaps."""
    scanner = Scanner(with_plain_spaces(text))
    return without_overlaps(
        _span(kind, match)
        for kind, trigger, source in _PATTERNS
        for match in scanner.matches(trigger, source)
        if match.lastgroup != "maybe" or _could_be_name(match["maybe"])
    )


def read_address(text: str, private: Iterable[Private]) -> Address | None:
    for span in private:
        if span.kind != "address":
            continue
        written = text[span.start : span.end].strip(" .")
        if place := _PLACE.search(written):
            return Address((place["city"] or "").strip(), place["state"], place["postcode"])
        if len(written) == 5 and written.isdigit():
            return Address(postcode=written)
        if parts := [part.strip() for part in written.split(",") if not re.search(r"\d", part)]:
            return Address(city=parts[-2], state=parts[-1]) if parts[1:] else Address(parts[0])
    return None


def _span(kind: PrivateKind, match: re.Match[str]) -> Private:
    """The name in "Ann Lee, Breast Cancer" ends at the comma."""
    start, end = match.span(match.lastgroup or 0)
    name, _, rest = match.string[start:end].partition(", ")
    is_followed = kind == "name" and " " in name and rest and _is_term(rest)
    return Private(kind, start, start + len(name) if is_followed else end)


def _could_be_name(written: str) -> bool:
    """ "Relapsed Myeloma, 54 F", "NSCLC, 54 F" and "Clinic Letter" open with no name."""
    words = written.lower().split()
    is_abbreviation = len(words) == 1 and written.isupper()
    is_title = words[-1] in _NOT_SURNAMES or section_named(written)
    readings = find_readings(Tokens(f"{written} 10"))
    is_test = any(reading.known and reading.first == 0 for reading in readings)
    return not (is_abbreviation or is_title or is_test or _is_term(written))


def _is_term(written: str) -> bool:
    tokens = Tokens(written)
    in_terms = {at for term in find_mentions(tokens) for at in range(term.first, term.last)}
    others = {word for at, word in enumerate(tokens.words) if at not in in_terms and word.isalpha()}
    return bool((in_terms and others <= everyday_words()) or vocabulary().lookup(written))


def without_overlaps(spans: Iterable[Private]) -> list[Private]:
    kept: list[Private] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
        elif span.end > kept[-1].end:
            kept[-1] = Private(kept[-1].kind, kept[-1].start, span.end)
    return kept
