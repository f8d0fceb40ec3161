"""Which section each part of a note is in."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from trialsieve.common.knowledge import load_table
from trialsieve.patients.facts import Section
from trialsieve.patients.notes.cues import DATA

_LABEL = re.compile(
    r"(?<![^\n ])(?:^|(?<=[.;|] )|(?<= / ))[ \t#*_>•-]{0,12}(?:\d{1,2}[.)] )?"
    r"(?P<label>[^\W\d_][\w/&' -]{0,44}?)"
    r"(?: \([^()\n]{1,30}\))?[ *_]{0,4}(?:(?P<colon>:)[*_]{0,2}|$)",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"\.(?= +[A-Z])|\n|$")
_LIST_GOES_ON = re.compile(r"(?:\n(?:[ \t]{1,12}|[-*•] ?|\d{1,2}[.)] )[^\n]*)*")
_BARE_ITEMS = re.compile(
    r"(?:\. (?!(?:No|Not|On|Has|Takes|He|She)\b)[A-Za-z]+(?: [a-z(][a-z()]*)?(?=\.|\n|$))*"
)
_BLANK_LINE = re.compile(r"\S[^\S\n]*\n[^\S\n]*\n")
_LONGEST_BLOCK = 2000
_KIN = re.compile(
    r"(?i)mother|father|sister|brother|sibling|parent|son|daughter|aunt|uncle|grand|cousin|aternal|child"
)

# What falls under these is not the patient's own disease or drug, so they must not overrun.
_NARROW = frozenset({Section.FAMILY, Section.ALLERGIES})


class _Row(Struct):
    section: Section
    headings: tuple[str, ...]


class Part(Struct, frozen=True, gc=False):
    """The heading is from `start` to `body`, and what it heads from there to `end`."""

    section: Section
    start: int
    body: int
    end: int


@cache
def _headings() -> dict[str, Section]:
    rows = load_table(DATA / "sections.tsv", _Row)
    return {heading: row.section for row in rows for heading in row.headings}


def section_named(label: str) -> Section | None:
    return _headings().get(" ".join(label.lower().replace("_", " ").split()))


def find_parts(text: str) -> list[Part]:
    """In order of their start. A later part may lie inside an earlier one, and then it wins."""
    labels = list(_labels(text))
    parts = []
    closes = len(text)
    next_of: dict[Section, int] = {}
    for match, section in reversed(labels):
        if section:
            end = _end(text, match, section, min(closes, next_of.get(section, closes)))
            parts.append(Part(section, match.start(), match.end(), end))
            next_of[section] = match.start()
        if _opens_line(text, match) and (section or _is_alone(text, match)):
            closes = match.start()
    return parts[::-1]


def _labels(text: str) -> Iterator[tuple[re.Match[str], Section | None]]:
    """Known headings, and unknown ones that are set in capitals or Markdown."""
    for match in _LABEL.finditer(text):
        label = match["label"]
        section = section_named(label)
        if not match["colon"] and not (_opens_line(text, match) and len(label) > 2):
            continue
        if section and (len(label) > 1 or (label.isupper() and _opens_line(text, match))):
            yield match, section
        elif "#" in match[0] or (label.isupper() and " " in label and match["colon"]):
            yield match, None


def _opens_line(text: str, match: re.Match[str]) -> bool:
    return match.start() == 0 or text[match.start() - 1] == "\n"


def _is_alone(text: str, match: re.Match[str]) -> bool:
    return not text[match.end() : match.end() + 20].partition("\n")[0].strip()


def _end(text: str, match: re.Match[str], section: Section, closes: int) -> int:
    body = match.end()
    if _is_alone(text, match):
        return _end_of_narrow_block(text, body, section, closes) if section in _NARROW else closes
    sentence = _SENTENCE_END.search(text, body, min(closes, body + _LONGEST_BLOCK))
    end = sentence.start() if sentence else closes
    if section in _NARROW:
        end = _matched_end(_BARE_ITEMS, text, end, closes) if _opens_line(text, match) else end
    elif _opens_line(text, match) and (match.start() or closes < len(text)):
        line_end = text.find("\n", body, closes)
        end = closes if line_end < 0 else line_end
    return _matched_end(_LIST_GOES_ON, text, end, closes)


def _end_of_narrow_block(text: str, body: int, section: Section, closes: int) -> int:
    """At a blank line, or at a form's line that is about something else."""
    blank = _BLANK_LINE.search(text, body, closes)
    end = blank.start() + 1 if blank else closes
    for match in _LABEL.finditer(text, body, end):
        if match["colon"] and _opens_line(text, match) and match[0][0].isalpha():
            first_line = not text[body : match.start()].strip()
            if not (first_line if section is Section.ALLERGIES else _KIN.search(match["label"])):
                return match.start()
    return end


def _matched_end(pattern: re.Pattern[str], text: str, start: int, limit: int) -> int:
    match = pattern.match(text, start, limit)
    return match.end() if match else start
