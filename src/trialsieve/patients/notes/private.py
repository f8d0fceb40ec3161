"""What identifies a person in a note. It is blanked before anything else reads the text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.patients.model import Address, Private, PrivateKind
from trialsieve.patients.notes.people import CHILD, KIN, pattern

_CAPITALISED_WORD = r"(?-i:[A-ZÀ-ÞĀ-ſ])[^\W\d_]{0,30}(?:['’-][^\W\d_]{2,30}){0,2}"
_NAME_WORD = rf"""(?!(?:dob|mrn|age|aged|sex|gender|date|born|male|female|is|was|has|the|this
    |patient|pt|id|he|she|nhs|man|woman|a|an|with|presents|mr|mrs|ms|miss|dr
    |{KIN}|{CHILD})\b|\w{{1,20}}\ ?:)
    {_CAPITALISED_WORD}"""
# John A. Smith; van der Berg; SMITH, JOHN
_NAME = rf"""{_NAME_WORD}
    (?:(?:\ (?-i:[A-Z])\.)?,?\ (?:(?:van|von|de|der|del|la|al)\ ){{0,2}}{_NAME_WORD}){{0,3}}"""
_DATE = r"""(?:\d{1,4}[-/.\ ]\d\d?[-/.\ ]\d{1,4} | \d{8}
    | \d\d?(?:st|nd|rd|th)?[-/.\ ]{0,2}(?:of\ )?[a-z]{3,9}[-/.,\ ]{0,2}\d{2,4}
    | [a-z]{3,9}\.?\ (?:\d\d?(?:st|nd|rd|th)?,?\ )?\d{4} | \d{4}-\d\d | (?:19|20)\d\d)(?!\d)"""
_BREAK = r"\ ?(?:[,;|\n\t]|\ \ )\s{0,4}"
_BARE_NUMBER = r"[a-z]{0,2}\d{7,12}\b"
_COLON = r"\**\ ?:[\ *\t]{0,9}"

# Each pattern is tried only on a text that holds one of its trigger words or signs.
# What is private is the group that matched; a `maybe` group may instead be a disease's name.
_PATTERNS: list[tuple[PrivateKind, str, str]] = [
    ("name", "name|kin|attending|signed", rf"""
        (?:(?:^|[.;,|/\t]|\ \ )[\ *\#>-]{{0,6}}
          |\b(?:patient|pt|full|first|last|given|family)(?:'s)?[\ _]?)
        (?:name|surname|forename|next\ of\ kin|attending|signed(?:\ by)?){_COLON}
        (?P<it>{_NAME}|[a-z]{{2,20}}(?:\ [a-z]{{2,20}})?(?=$|[;,|]))"""),
    ("name", "patient|pt|re:", rf"^[\ *\#]{{0,6}}(?:patient|pt|re){_COLON}(?P<maybe>{_NAME})"),
    ("name", "mr|ms|miss|mx|dr|prof", rf"""
        \b(?-i:Mr|Mrs|Ms|Miss|Mx|Dr|Prof)\.?\ (?P<it>(?-i:[A-Z]\.\ ?){{0,2}}{_NAME_WORD}
        (?:\ (?:(?-i:[A-Z])\.\ )?{_NAME_WORD}){{0,2}})"""),
    ("name", "", rf"""(?:^|\.\ )(?:(?:patient|pt)\ )?(?P<maybe>{_NAME})(?=
        (?:,|\ is|\ was|\ [(|–-])\s?(?:an?\ )?(?:[a-z]{{1,12}}\ ){{0,2}}
          \d{{1,3}}[-\ ]?(?:y|month|week|day|(?-i:[MF])\b)
        | ,\ \d{{1,3}}, | [,;|(\s-]{{1,6}}(?:mrn|dob|d\.o\.b|date\ of\ birth|born\ \d)
        | {_BREAK}{_BARE_NUMBER})"""),
    # A name, a number and a date that open the note with no labels.
    ("number", "", rf"\A\s{{0,9}}{_NAME}{_BREAK}(?P<it>{_BARE_NUMBER})"),
    ("birth_date", "", rf"""\A\s{{0,9}}{_NAME}{_BREAK}{_BARE_NUMBER}{_BREAK}
        (?=[^\n]{{0,14}}(?:19\d|20[01])\d\b)(?P<it>{_DATE})"""),
    ("number", "mrn|ssn|number|#| no|id", r"""
        \b(?:mrn|ssn|mr\ ?\#|(?:record|nhs|hospital|chart|account|unit|insurance|member|patient
          |subject|social\ security)[\ _](?:number|no\b|id\b|\#))[.:\#*\ \t]{0,9}
        (?P<it>[a-z]{0,6}-?\d[\w-]{0,24}(?:\ \d{3,4}\b){0,2})"""),
    ("number", "-", r"(?P<it>\b\d{3}-\d\d-\d{4}\b)"),
    ("birth_date", "dob|d.o.b|birth|born", rf"""
        \b(?:dob|d\.o\.b\.?|(?:date|year)[\ _]of[\ _]birth|birth[\ _]?(?:date|day|year)
          |born(?:\ on|\ in)?)[:*\ \t]{{0,9}}(?:is\ )?(?P<it>{_DATE})"""),
    ("address", "address|zip|code", rf"""\b(?:address|zip(?:\ ?code)?|post(?:al)?\ ?code){_COLON}
        (?P<it>(?:(?!\b\w{{1,20}}:|(?<=\w{{4}})\.\ )[^\n;|]){{1,120}})"""),
    ("address", "", r"""(?P<it>\b\d{1,5}\ (?-i:(?:[A-Z][a-z]{1,20}\ ){1,3}
        (?:Street|St|Avenue|Ave|Road|Rd|Lane|Ln|Drive|Boulevard|Blvd|Court|Way|Close|Place|Terrace)
        \b\.?(?:,\ ?[A-Z\#][\w\ \#]{1,30}){0,3}))"""),
    ("contact", "tel|phone|mobile|cell:|fax", r"""\b(?:tel|telephone|phone|mobile|cell(?=:)|fax)\b
        [.:\#*\ \t]{0,9}(?P<it>\+?[\d(][\d()\ .-]{5,18}\d)"""),
    ("contact", "@", r"(?P<it>(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4})"),
    ("contact", "", r"""(?P<it>(?:\(\d{3}\)\ ?|\b\d{3}[-.])\d{3}[-.]\d{4}\b
        | \+\d{1,3}(?:[\ -]\d{2,4}){3,4}\b)"""),
]  # fmt: skip
_CAPITALISED = re.compile(r"\b[^\Wa-z_]\w+")
_NOT_SURNAMES = ("clinic", "consult", "note", "visit", "oncology", "surgery", "medicine", "review")
_EPONYM = re.compile(r"(?:['’]s?)? (?:disease|syndrome|palsy|lymphoma|sarcoma|tumou?r|sign)")
_PLACE = re.compile(
    r"(?:(?P<city>[A-Za-z][A-Za-z .'-]{1,40}), ?)?(?P<state>[A-Z]{2}),? (?P<postcode>\d{5})\b"
)


def find_private(text: str, identifiers: Sequence[str] = ()) -> list[Private]:
    """In order, and without overlaps."""
    lowered = text.lower()
    found = [
        Private(kind, *match.span(match.lastgroup or 0))
        for kind, triggers, source in _PATTERNS
        if any(trigger in lowered for trigger in triggers.split("|"))
        for match in pattern(source).finditer(text)
        if match.lastgroup != "maybe" or _could_be_name(match["maybe"])
    ]
    known = [text[span.start : span.end] for span in found if span.kind in ("name", "number")]
    return _without_overlaps([*found, *_repeats(text, [*known, *identifiers])])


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


def _could_be_name(written: str) -> bool:
    """ "Breast Cancer, 54 F" and "NSCLC, 54 F" open with no name."""
    words = written.replace(",", " ").split()
    is_abbreviation = len(words) == 1 and written.isupper()
    is_term = any(map(vocabulary().lookup, (written, " ".join(words[-2:]))))
    return not (is_abbreviation or is_term or words[-1].lower() in _NOT_SURNAMES)


def _repeats(text: str, known: list[str]) -> Iterator[Private]:
    """Other places where a name or a number is used. A short number may be a lab value."""
    words = {word.lower() for name in known for word in re.findall(r"\w{3,}", name)}
    words = {word for word in words if len(word) > 5 or not word.isdecimal()}
    for match in _CAPITALISED.finditer(text) if words else ():
        if match[0].lower() in words and not _EPONYM.match(text, match.end()):
            yield Private("number" if match[0].isdecimal() else "name", *match.span())


def _without_overlaps(spans: list[Private]) -> list[Private]:
    kept: list[Private] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
        elif span.end > kept[-1].end:
            kept[-1] = Private(kept[-1].kind, kept[-1].start, span.end)
    return kept
