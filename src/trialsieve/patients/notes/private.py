"""What identifies a person in a note. It is blanked before anything else reads the text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from trialsieve.patients.model import Address, Private

Kind = Literal["name", "number", "birth_date", "address", "contact"]

_WORD = r"[A-ZÀ-Þ][^\W\d_]{0,30}(?:['’-][^\W\d_]{2,30}){0,2}"
_NOT_NAME = (
    r"(?!(?i:dob|mrn|age|aged|sex|gender|date|born|male|female|is|was|has|the|this|patient|pt|id"
    r"|he|she|nhs|man|woman|a|an|with|presents)\b|\w{1,20} ?:)"
)
_NAME = rf"{_NOT_NAME}{_WORD}(?:(?: [A-Z]\.)? (?:(?:van|von|de|der|del|la|al) ){{0,2}}{_NOT_NAME}{_WORD}){{0,3}}"
_LISTED_NAME = rf"{_NAME}(?:, ?{_NAME})?"
_DATE = (
    r"(?:\d{1,4}[-/. ]\d{1,2}[-/. ]\d{1,4}|\d{8}|\d{1,2}(?:st|nd|rd|th)?[-/. ]{0,2}(?:of )?[a-z]{3,9}[-/., ]{0,2}\d{2,4}"
    r"|[a-z]{3,9}\.? (?:\d{1,2}(?:st|nd|rd|th)?,? )?\d{4}|\d{4}-\d\d|(?:19|20)\d\d)(?![\d])"
)
_AGE_AHEAD = (
    r"(?:,| is| was| \()\s?(?:an? )?(?:[a-z]{1,12} ){0,2}\d{1,3}[- ]?(?:y|month|week|day|[MF]\b)"
)
_STREET = (
    r"\b\d{1,5} (?:[A-Z][a-z]{1,20} ){1,3}(?:Street|St|Avenue|Ave|Road|Rd|Lane|Ln|Drive|Boulevard"
    r"|Blvd|Court|Way|Close|Place|Terrace)\b\.?(?:, ?[A-Z#][\w #]{1,30}){0,3}"
)
_FIELD_START = r"(?:^|(?<=[.;,|/\t] )|(?<=  )|(?<=[\t|]))[ *#>-]{0,6}"

_PATTERNS: list[tuple[Kind, re.Pattern[str]]] = [
    (kind, re.compile(pattern, re.MULTILINE))
    for kind, pattern in {
        "name": rf"{_FIELD_START}(?i:(?:(?:patient|pt|full|first|last|given|family)(?:'s)?[ _]?)?name"
        rf"|surname|forename|next of kin|attending|signed(?: by)?)\** ?:[ *\t]{{0,9}}(?P<it>{_LISTED_NAME}|[a-z]{{2,20}}(?: [a-z]{{2,20}})?$)"
        rf"|^[ *#]{{0,6}}(?i:patient|pt|re)\** ?:[ *\t]{{0,9}}(?P<maybe>{_LISTED_NAME})"
        rf"|\b(?:Mr|Mrs|Ms|Miss|Mx|Dr|Prof)\.? (?P<titled>(?:[A-Z]\. ?){{0,2}}{_NAME})"
        rf"|(?:^|(?<=\. ))(?P<opening>{_LISTED_NAME})(?={_AGE_AHEAD}|, \d{{1,3}},|[,;|( \t\n-]{{1,6}}(?i:mrn|dob|d\.o\.b|date of birth|born \d))",
        "number": r"(?i)\b(?:mrn|ssn|(?:medical )?record (?:number|no|#)|(?:nhs|hospital|chart|account|unit"
        r"|insurance|member|patient|subject|social security)[ _](?:number|no\b|id\b|#)|mr ?#)[.:#* \t]{0,9}"
        r"(?P<it>[a-z]{0,6}-?\d[\w-]{0,24}(?: \d{3,4}\b){0,2})|(?P<bare>\b\d{3}-\d\d-\d{4}\b)",
        "birth_date": rf"(?i)\b(?:dob|d\.o\.b\.?|date[ _]of[ _]birth|birth[ _]?date|birthday|born(?: on| in)?"
        rf"|year[ _]of[ _]birth|birth[ _]year)[:* \t]{{0,9}}(?:is )?(?P<it>{_DATE})",
        "address": rf"{_FIELD_START}(?i:(?:home |street )?address|zip(?: ?code)?|post(?:al)? ?code)\** ?:[ *\t]{{0,9}}"
        rf"(?P<it>(?:(?!\b\w{{1,20}}:|(?<=\w{{4}})\. )[^\n;|]){{1,120}})|(?P<bare>{_STREET})",
        "contact": r"(?i:\b(?:tel|telephone|phone|mobile|cell|fax)\b)[.:#* \t]{0,9}(?P<it>\+?[\d(][\d() .-]{5,18}\d)"
        r"|(?P<bare>(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}"
        r"|(?:\(\d{3}\) ?|\b\d{3}[-.])\d{3}[-.]\d{4}\b|\+\d{1,3}(?:[ -]\d{2,4}){3,4}\b)",
    }.items()
]  # fmt: skip
_CAPITALISED = re.compile(r"\b[^\Wa-z_]\w+")
_EPONYM = re.compile(r"(?:['’]s?)? (?:disease|syndrome|palsy|lymphoma|sarcoma|tumou?r|sign)")
_PLACE = re.compile(
    r"(?:(?P<city>[A-Za-z][A-Za-z .'-]{1,40}), ?)?(?P<state>[A-Z]{2}),? (?P<postcode>\d{5})\b"
)


def find_private(text: str, identifiers: Sequence[str] = ()) -> list[Private]:
    """In order, and without overlaps."""
    found = [
        Private(kind, *match.span(match.lastgroup or 0))
        for kind, pattern in _PATTERNS
        for match in pattern.finditer(text)
        if match.lastgroup not in ("maybe", "opening") or _could_be_name(match[match.lastgroup])
    ]
    known = [text[span.start : span.end] for span in found if span.kind in ("name", "number")]
    return _without_overlaps([*found, *_repeats(text, [*known, *identifiers])])


def blank(text: str, spans: Iterable[tuple[int, int]], filler: str = " ") -> str:
    """The same offsets, with the spans filled over. They must be in order."""
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], filler * (end - max(start, done))]
        done = max(done, end)
    return "".join(pieces) + text[done:]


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
    """ "Breast Cancer, 54 F" and "Oncology Clinic, 54 F" open with no name."""
    from trialsieve.clinical.vocabulary import vocabulary

    words = written.replace(",", " ").split()
    if len(words) == 1 and written.isupper():
        return False
    return not (
        vocabulary().lookup(written)
        or (
            words[1:]
            and vocabulary().lookup(words[-1])
            and vocabulary().lookup(" ".join(words[-2:]))
        )
    )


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
