"""What a heading says: which side its criteria are on, and whom they concern."""

import re
from functools import lru_cache
from typing import NamedTuple

from trialsieve.eligibility.results import Side

EVERYONE = "*"
PATIENTS = "Patients"
HEALTHY = "Healthy controls"
SOMEONE_ELSE = "Someone else"
"""Donors, carers and staff, whose criteria say nothing of the patient."""

_SIDE = re.compile(
    r"(?P<before>[^:.;]{0,60}?)\b(?:criteri\w+ (?:for|of) )?"
    r"(?:(?P<out>non[- ]?inclusion|exclusion|ineligibility)|inclusion|eligibility|entry(?= crit))s?"
    r"\b(?P<criteria> criteri\w+)?(?P<after>[^:]{0,110})(?P<colon>:\s*(?P<rest>.*))?",
    re.IGNORECASE,
)
_MISSPELT = re.compile(r"\b(in|ex)[cklu]{2,4}[st]{1,2}[io]{1,2}n(?= criteri)", re.IGNORECASE)
_NOT_A_HEADING = re.compile(
    r"\b(?:may apply|could apply|not|no|at|before|prior|preceding|during|who|see|an|any|meets?"
    r"|ex-?clusion|inclusion|after|time|since|from|weeks?|days?|months?)\b",
    re.IGNORECASE,
)
_BARRING = re.compile(
    r"\b(?:excluded|ineligible|not (?:be )?(?:eligible|included|enrolled|allowed|permitted)"
    r"|(?:must|may|should|can) ?not|can['’]t|none of the following|prohibited)\b",
    re.IGNORECASE,
)
_ADMITTING = re.compile(r"\b(?:must(?! not)|required|(?<!not )(?<!not be )eligible)\b", re.I)
_OLD_SECTION = re.compile(r"(?:disease|patient) characteristics|prior concurrent therapy", re.I)
_UNIT = r"cohort|arm|part|group|phase|stratum|sub-? ?study|module|study|step|panel|aim"
_ID = r"#?(?:\d{1,2}[a-z]?|[ivx]{1,3}[ab]?|[a-h]\d?)\b"
_NAMED = re.compile(
    rf"\b(?P<unit>{_UNIT})s? (?P<ids>{_ID}(?:(?:, and |, | and | or | & |/|,){_ID})*)"
    r"|\b(?:dose[- ])?(?P<stage>escalation|expansion)\b",
    re.IGNORECASE,
)
_EVERYONE = re.compile(
    r"\b(?:all|both|every|each) (?:\w+ )?(?:cohort|arm|part|group|subject|patient|participant|phase"
    r"|sub-? ?stud)|\b(?:general|common|overall)\b|^(?:for )?all$",
    re.IGNORECASE,
)
_HEALTHY = re.compile(
    r"\b(?:healthy|(?<!birth )(?<!disease )(?<!pain )controls?|normal (?:volunteers|subjects))\b",
    re.IGNORECASE,
)
_SOMEONE_ELSE = re.compile(
    r"\b(?:donor|care-? ?(?:giver|partner)|carer|provider|clinician|physician|staff|surrogate|nurse"
    r"|stakeholder|family member|partner|parent|clinic|site|therapist|professional)s?\b",
    re.IGNORECASE,
)
_PATIENTS = re.compile(r"(?:for )?(?:the )?(?:patient|case|recipient)s?(?: group| only)?", re.I)
_GROUP = re.compile(r"\b(?:group|cohort|arm)s?\b|\bonly$", re.IGNORECASE)
_GENERIC = re.compile(
    r"\b(?:key|main|major|principal|additional|other|further|specific|subjects?|participants?|study"
    r"|the|for|to|of|in|this|are|is|will|be|as|follows?|following|includes?|protocol|criteria|only"
    r"|clinical|medical|laboratory|disease|related|screening|trial|were|apply|and|core)\b|[^\w\s+]",
    re.IGNORECASE,
)
_TAG = re.compile(r"([^:]{3,90}+):|\(([^()]{3,60})\)|((?:For|In) [^,:]{3,60}),")
_COHORT = rf"(?:(?:{_UNIT})s? {_ID}|the (?:[\w-]+ ){{1,3}}(?:arm|cohort|group))"
_OPENS_WITH_COHORT = re.compile(
    rf"(?:patients|subjects|participants) (?:\w+ed )?(?:in|on|to) ({_COHORT}) (?=must|should)",
    re.IGNORECASE,
)
_ENDS_WITH_COHORT = re.compile(
    rf" (?:(?<=excluded )from|(?<=eligible )for|for(?! the .* arm)) ({_COHORT})(?: only)?[.;]?$",
    re.IGNORECASE,
)
_COHORT_WORDS = frozenset({"arm", "cohort", "group", "part", "phase"})
_TRAILING_TAG = re.compile(r"[(\[]([^()\[\]]{3,50})[)\]]\.?$")


class Heading(NamedTuple):
    side: Side
    qualifier: str
    """What else it says, such as `for cohort A`."""
    rest: str
    """Criteria that follow on the same line."""


def read_heading(text: str, *, in_list: bool) -> Heading | None:
    if len(text) < 30 and text.isupper() and _OLD_SECTION.match(text):
        return Heading(Side.INCLUSION, "", "")
    opening = text[:90].lower()
    if "n criteri" in opening and "clusion" not in opening:
        text = _MISSPELT.sub(r"\1clusion", text, count=1)
        opening = text[:90].lower()
    if not ("clusion" in opening or "eligibility" in opening or "entry crit" in opening):
        return None
    return _heading(text, in_list)


@lru_cache(maxsize=256)  # Most trials have the same few.
def _heading(text: str, in_list: bool) -> Heading | None:
    found = _SIDE.fullmatch(text)
    if not found:
        return None
    qualifier = f"{found['before']} {found['after']}".strip(" .-[]")
    rest = found["rest"] or ""
    words = len(qualifier.split())
    if _NOT_A_HEADING.search(qualifier) and not (found["criteria"] and not found["before"]):
        return None
    if not found["criteria"] and words > (4 if found["colon"] and not in_list else 0):
        return None
    if not found["colon"] and words > 6:
        if found["before"] or not found["criteria"]:
            return None
        qualifier, rest = "", qualifier
    return Heading(Side.EXCLUSION if found["out"] else Side.INCLUSION, qualifier, rest)


def side_of_lead_in(text: str) -> Side | None:
    """The side that a sentence such as "Patients must not have:" opens."""
    if _BARRING.search(text):
        return Side.EXCLUSION
    return Side.INCLUSION if _ADMITTING.search(text) else None


@lru_cache(maxsize=2**12)
def cohorts_named(label: str) -> tuple[str, ...]:
    """The cohorts that a heading names in a usual way."""
    if named := _numbered(label):
        return named
    if _EVERYONE.search(label):
        return (EVERYONE,)
    if len(label.split()) > 7 or re.search(r"\b(?:(?:fe)?males?|(?:wo)?men)\b", label, re.I):
        return ()
    if _HEALTHY.search(label):
        return (EVERYONE,) if re.search(r"patients and|and patients", label, re.I) else (HEALTHY,)
    if _SOMEONE_ELSE.search(label) and not re.search(r"patient|recipient|child", label, re.I):
        return (SOMEONE_ELSE,)
    if _PATIENTS.fullmatch(label.strip(" :()")):
        return (PATIENTS,)
    return (own_name(label),) if _GROUP.search(label) and own_name(label) else ()


def own_name(label: str) -> str:
    """A name for a cohort from what is particular in its heading; empty if nothing is."""
    name = " ".join(_GENERIC.sub(" ", label).split())
    return name[:1].upper() + name[1:]


def cohort_tag(text: str) -> tuple[tuple[str, ...], str]:
    """The cohorts that one criterion says it is for, and the criterion without that tag."""
    if tag := _TAG.match(text):
        label = tag[1] or tag[2] or tag[3]
        named = _numbered(label) or (cohorts_named(label) if len(label) < 36 and tag[1] else ())
        if named and named != (PATIENTS,):
            return named, text[tag.end() :].lstrip(" :-")
    tag = _TRAILING_TAG.search(text[-56:]) if text.endswith((")", ").", "]")) else None
    if tag and (named := _numbered(tag[1])):
        return named, text[: -len(tag[0])].rstrip()
    return _cohort_in_prose(text) or ((), text)


def _cohort_in_prose(text: str) -> tuple[tuple[str, ...], str] | None:
    """ "Patients in arm A must ..." and "... are excluded from the docetaxel arm"."""
    if len(text) > 200 or ". " in text:
        return None
    found = _OPENS_WITH_COHORT.match(text)
    if not found and not _COHORT_WORDS.isdisjoint(text[-20:].lower().rstrip(".;").split()):
        found = _ENDS_WITH_COHORT.search(text)
    if not found or not (named := cohorts_named(found[1])):
        return None
    return named, text[: found.start()] + text[found.end() :]


def _numbered(label: str) -> tuple[str, ...]:
    names = []
    for found in _NAMED.finditer(label):
        if found["stage"]:
            names.append(f"Dose {found['stage'].lower()}")
        elif found["ids"] != "a" and not re.match(
            r" (?:strep|trial|or higher)", label[found.end() :]
        ):
            ids = re.findall(rf"\b{_ID}", found["ids"], re.IGNORECASE)
            names += [f"{found['unit'].capitalize()} {name.upper()}" for name in ids]
    # "Part 1 (dose escalation)" is one cohort under two names.
    numbered = [name for name in names if not name.startswith("Dose")]
    return tuple(dict.fromkeys(numbered or names))
