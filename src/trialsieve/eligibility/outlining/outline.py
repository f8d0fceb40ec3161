"""Criteria text as a list of criteria, each with its side, its cohorts and its nested items."""

import re
from collections.abc import Iterator

from msgspec import Struct

from trialsieve.eligibility.outlining import headings, lead_ins
from trialsieve.eligibility.outlining.headings import (
    EVERYONE,
    HEALTHY,
    PATIENTS,
    SOMEONE_ELSE,
    Heading,
)
from trialsieve.eligibility.outlining.layout import Block, read_blocks
from trialsieve.eligibility.outlining.nesting import Item, nest
from trialsieve.eligibility.results import Side

_NOTHING = re.compile(
    r"(?:[\w ]{0,26}+: ?)?"
    r"(?:none|n/?a|not specified|not applicable|key|see disease characteristics|)\W*",
    re.I,
)
_SHOUTED_HEADING = re.compile(r"[^a-z]*(?:CLUSION|CRITERIA|CONDITIONS|CHARACTERISTICS)[^a-z]*")


class Entry(Struct, gc=False):
    """One criterion."""

    text: str
    """As written, with nested items on lines of their own."""
    item: Item
    """What it asks, without any cohort tag. An item with no text is a choice of its children."""
    side: Side
    cohorts: tuple[str, ...] = ()

    @property
    def about_someone_else(self) -> bool:
        return self.cohorts == (SOMEONE_ELSE,)


class _Section(Struct):
    side: Side
    qualifier: str = ""
    blocks: list[Block] = []
    cohorts: tuple[str, ...] = ()


def outline(text: str) -> list[Entry]:
    sections = _sections(read_blocks(text))
    if any(section.qualifier for section in sections):
        _name_cohorts(sections)
    entries: list[Entry] = []
    for section in sections:
        entries += _entries(nest(section.blocks), section.side, section.cohorts)
    _settle_cohorts(entries)
    return entries


def _sections(blocks: list[Block]) -> list[_Section]:
    sections = [_Section(Side.INCLUSION)]
    standing = ""  # A cohort's name above its own inclusion and exclusion headings.
    for block in blocks:
        heading = headings.read_heading(block.text, in_list=bool(block.style))
        if heading is None:
            sections[-1].blocks.append(block)
            continue
        above = sections[-1].blocks
        if heading.side is Side.INCLUSION:
            standing = above.pop().text if above and _is_cohort_title(above[-1]) else ""
        heading = _with_rest_as_qualifier(heading)
        sections.append(_Section(heading.side, heading.qualifier or standing))
        sections[-1].blocks += _run_on_items(heading.rest, block.indent)
    return [section for section in sections if section.blocks]


def _is_cohort_title(block: Block) -> bool:
    short = len(block.text) < 70 and not block.text.endswith(".")
    return short and not block.style and bool(headings.cohorts_named(block.text.rstrip(":")))


def _with_rest_as_qualifier(heading: Heading) -> Heading:
    is_short = 0 < len(heading.rest) <= 90 and len(heading.rest.split()) <= 3
    named = is_short and headings.cohorts_named(heading.rest.rstrip(":"))
    if named and named != (HEALTHY,) and not heading.qualifier:
        return Heading(heading.side, heading.rest, "")
    return heading


def _run_on_items(text: str, indent: int) -> Iterator[Block]:
    parts = [text] if ":" in text or "(" in text else text.split("; ")
    for part in filter(None, parts):
        for block in read_blocks(part):
            yield Block(indent + block.indent, block.style, block.text)


def _name_cohorts(sections: list[_Section]) -> None:
    """An unusual qualifier names a cohort only where there are several lists of inclusions."""
    own = {
        headings.own_name(section.qualifier).lower()
        for section in sections
        if section.side is Side.INCLUSION
    } - {""}
    for section in sections:
        name = headings.own_name(section.qualifier).lower()
        section.cohorts = headings.cohorts_named(section.qualifier)
        if not section.cohorts and name in own and len(own) > 1:
            section.cohorts = (name.capitalize(),)


def _entries(
    items: list[Item], side: Side, cohorts: tuple[str, ...], label: str = ""
) -> Iterator[Entry]:
    """Headings are not criteria: they pass their side, cohort or words to what follows them."""
    side_here, cohorts_here, label_here = side, cohorts, label
    for item in items:
        text = item.text
        is_title = text.endswith(":") or (not item.in_list and bool(item.children))
        tagged, untagged = headings.cohort_tag(text)
        if is_title and not (tagged and untagged.strip(":")):
            tagged = tagged or lead_ins.cohorts_in_title(text)
            untagged = "" if tagged else untagged
        if tagged and not untagged:
            if tagged == (HEALTHY,) and side is Side.INCLUSION:
                yield Entry(text.rstrip(":"), Item("Healthy"), side, tagged)
            yield from _entries(item.children, side, tagged)
            cohorts_here = cohorts_here if item.children and item.in_list else tagged
            side_here, label_here = side, label
        elif is_title and not item.in_list and lead_ins.only_introduces(text, side):
            opened = headings.side_of_lead_in(text) or side
            words = lead_ins.as_label(text)
            if lead_ins.is_a_criterion_itself(words):
                yield Entry(text, Item(text), side, cohorts_here)
                words = ""
            yield from _entries(item.children, opened, cohorts_here, words)
            side_here, label_here = (side, label) if item.children else (opened, words)
        elif item.children or not _says_nothing(text):
            apart = _take_tagged_children(item) if item.children else []
            is_heading = text.isupper() and _SHOUTED_HEADING.fullmatch(text[:100])
            asked = Item(label_here + untagged if text and not is_heading else "", item.children)
            yield Entry(label_here + item.whole_text(), asked, side_here, tagged or cohorts_here)
            if apart:
                yield from _entries(apart, side_here, cohorts_here)
            label_here = label_here if len(label_here) > 24 or label else ""


def _says_nothing(text: str) -> bool:
    """Such as "Sex: not specified"."""
    return len(text) < 60 and bool(_NOTHING.fullmatch(text))


def _take_tagged_children(item: Item) -> list[Item]:
    """A nested item for one cohort is a criterion of its own."""
    tags = [(child, headings.cohort_tag(child.text)[0]) for child in item.children]
    item.children = [child for child, tag in tags if not tag]
    return [child for child, tag in tags if tag]


def _settle_cohorts(entries: list[Entry]) -> None:
    names = {name for entry in entries for name in entry.cohorts}
    if not names:
        return
    inclusions = [entry for entry in entries if entry.side is Side.INCLUSION]
    if SOMEONE_ELSE in names and all(entry.about_someone_else for entry in inclusions):
        for entry in entries:  # A study of carers: they are its subjects.
            entry.cohorts = ()
    names -= {EVERYONE, SOMEONE_ELSE}
    for entry in entries:
        if entry.cohorts == (EVERYONE,) or (names == {PATIENTS} and entry.cohorts == (PATIENTS,)):
            entry.cohorts = ()
        elif not entry.cohorts and names == {HEALTHY} and entry.side is Side.INCLUSION:
            entry.cohorts = (PATIENTS,)
