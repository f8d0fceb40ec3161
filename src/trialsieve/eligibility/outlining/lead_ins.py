"""What the words above a list say of it."""

import re

from trialsieve.eligibility.outlining import headings
from trialsieve.eligibility.results import Side

_LONGEST_LABEL = 300
_CHOICE = re.compile(
    r"\b(?:(?:one|two|three|four|any|either|[1-4]\+?)(?: \(\d\))?(?: or more)?"
    r"(?: \w+){0,2}? (?:of|among|from)(?: the| these)?(?: \d)?(?: following| below|:|$)"
    r"|either:?$|(?:either|one) or both|more than one\b|examples?\b.{0,12}$"
    r"|(?:at least|≥|>=) ?(?:one|two|[12])\b[^.:]{0,50}(?:following|below|:$))",
    re.IGNORECASE,
)
_EXCEPTIONS = re.compile(r"\b(?:except\w*|unless|allowed|permitted|provided|if)\b[^.]{0,50}$", re.I)
_ALL = re.compile(r"\b(?:all|both|each) (?:of )?the following", re.IGNORECASE)
_LAST_WORDS = ("below", "follows", "including", "as", "of", "by", "to", "are", "include")
_LEADS_IN = re.compile(rf"\b(?:following(?: \w+){{0,2}}|{'|'.join(_LAST_WORDS)})$")
_SEVERAL = re.compile(r"\b(?:two|three|2|3)\b.{0,12}\bof\b")
_EXCEPTS = re.compile(r"\b(?:except\w*|unless)\b", re.IGNORECASE)
_BOILERPLATE = re.compile(
    r"\b(?:patients?|subjects?|participants?|individuals?|volunteers?|persons?|people|you|they|who"
    r"|a|an|the|this|these|to|be|is|are|will|may|must|should|not|have|has|with|if|of|in|for|from|or"
    r"|and|any|all|none|following|follows?|as|meets?|meeting|fulfil\w*|criteri\w+|eligible|study"
    r"|ineligible|excluded|included?|enrolled|required|trial|entry|order|participat\w+|conditions?"
    r"|symptoms|apply|applies|other|general|co-existing|medical|only|enroll?ment|inclusion|below"
    r"|t|take part|join"
    r"|exclusion|can|cannot|satisfy|present\w*|protocol|into|that|at|screening|requirements?)\b|\W",
    re.IGNORECASE,
)
_PASSED_ON = re.compile(r"\b(?:within|for (?:wo|fe)?m[ae]|childbearing)", re.IGNORECASE)


def leads_in(text: str) -> bool:
    if text.endswith(":"):
        return True
    end = text[-40:].lower().removesuffix(".")
    return (end.endswith(_LAST_WORDS) or "following" in end) and bool(_LEADS_IN.search(end))


def offers_choice(lead_in: str) -> bool:
    return bool(_CHOICE.search(lead_in)) or lead_in.rstrip(": ").lower().endswith(" or")


def awaits_list(text: str) -> bool:
    """Whether the items after this one are its options or exceptions, though not indented."""
    if not leads_in(text) or headings.cohort_tag(text)[0]:
        return False
    return bool(_CHOICE.search(text) or _EXCEPTIONS.search(text[-70:]))


def only_introduces(text: str, side: Side) -> bool:
    """False for a lead-in whose list must be read as a whole, such as "one of the following"."""
    if (headings.side_of_lead_in(text) or side) is Side.EXCLUSION:
        is_whole = _ALL.search(text) or _SEVERAL.search(text)
    else:
        is_whole = _CHOICE.search(text)
    return not is_whole and len(_BOILERPLATE.sub("", text)) < 40 and not _EXCEPTS.search(text)


def as_label(text: str) -> str:
    """What a lead-in puts before each of its items; nothing if it is only boilerplate."""
    return text.rstrip(":") + ": " if _BOILERPLATE.sub("", text) else ""


def is_a_criterion_itself(label: str) -> bool:
    return len(label) > _LONGEST_LABEL or (len(label.split()) > 4 and not _PASSED_ON.search(label))


def cohorts_in_title(text: str) -> tuple[str, ...]:
    named = headings.cohorts_named(text.rstrip(": ")) if len(text) <= 90 else ()
    return named if named and not (_CHOICE.search(text) or headings.side_of_lead_in(text)) else ()
