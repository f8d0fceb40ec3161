"""Criteria text as a list of criteria, each with its side, its cohorts and its nested items."""

import re
from collections.abc import Iterator

from msgspec import Struct

from trialsieve.eligibility import headings
from trialsieve.eligibility.headings import EVERYONE, HEALTHY, PATIENTS, SOMEONE_ELSE, Heading
from trialsieve.eligibility.layout import Block, read_blocks
from trialsieve.eligibility.results import Side

MAX_DEPTH = 8
"""Deeper items are read as siblings at this depth."""

_CHOICE = re.compile(
    r"\b(?:(?:one|two|three|four|any|either|[1-4]\+?)(?: \(\d\))?(?: or more)?"
    r"(?: \w+){0,2}? (?:of|among|from)(?: the| these)?(?: \d)?(?: following| below|:|$)"
    r"|either:?$|examples?\b.{0,12}$"
    r"|(?:at least|≥|>=) ?(?:one|two|[12])\b[^.:]{0,50}(?:following|below|:$))",
    re.IGNORECASE,
)
_EXCEPTIONS = re.compile(r"\b(?:except\w*|unless|allowed|permitted|provided|if)\b[^.]{0,50}$", re.I)
_ALL = re.compile(r"\b(?:all|both|each) (?:of )?the following", re.IGNORECASE)
_LEADS_IN = re.compile(
    r"(?::|\bfollowing(?: \w+){0,2}\.?|\b(?:below|follows|including|as|of|by|to|are|include)\.?)$",
    re.IGNORECASE,
)
_FRESH_START = re.compile(
    r"(?:Age|Aged|ECOG|Eastern|Karnofsky|Life exp|Adequate|Able|Ability|Willing|Signed|Written|Must"
    r"|Pregnan|Women|Female|Male|Men|Known|Informed|Measurable|No |\w+ must)\b"
)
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
_NOTHING = re.compile(
    r"(?:[\w ]{0,26}: ?)?"
    r"(?:none|n/?a|not specified|not applicable|key|see disease characteristics|)\W*",
    re.I,
)
_CONNECTIVE = re.compile(r"\W*(or|and|and/or)\W*", re.IGNORECASE)
_ENDS_IN_OR = re.compile(r"(?:[,;.)] ?(?:and/)?or| OR| or)[,:]?$")
_INLINE_MARK = re.compile(
    r"(?<![^\s:;,])\(?([a-h1-9]|[iv]{1,3})(?:\) ?|\. ?(?=[A-Z])|(?<=[:;] .)\. )"
)
_SECOND_MARKS = ("b)", "b.", "2)", "2.", "ii")
_SEQUENCES = (tuple("abcdefgh"), tuple("123456789"), ("i", "ii", "iii", "iv", "v", "vi", "vii"))
_SHOUTED_HEADING = re.compile(r"[^a-z]*(?:CLUSION|CRITERIA|CONDITIONS|CHARACTERISTICS)[^a-z]*")
_REMARK = re.compile(r"(?:notes?|exceptions?|n\.?b\.?)\b", re.IGNORECASE)


class Item(Struct):
    text: str
    children: list["Item"] = []
    in_list: bool = True

    def lines(self, depth: int = 0) -> Iterator[str]:
        if self.text:
            yield f"{'  ' * depth}- {self.text}" if depth else self.text
        for child in self.children:
            yield from child.lines(depth + bool(self.text))


class Entry(Struct):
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
    _name_cohorts(sections)
    entries: list[Entry] = []
    for section in sections:
        entries += _entries(_regroup(_nest(section.blocks)), section.side, section.cohorts)
    return _settle_cohorts(entries)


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
    named = len(heading.rest.split()) <= 3 and headings.cohorts_named(heading.rest.rstrip(":"))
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


def _nest(blocks: list[Block]) -> list[Item]:
    top: list[Item] = []
    stack: list[tuple[Block, Item]] = []
    for block in blocks:
        while stack and not _is_under(block, stack):
            stack.pop()
        item = Item(block.text, in_list=bool(block.style))
        (stack[-1][1].children if stack else top).append(item)
        if len(stack) < MAX_DEPTH:
            stack.append((block, item))
    return top


def _is_under(block: Block, stack: list[tuple[Block, Item]]) -> bool:
    above = stack[-1][0]
    if not above.style:
        is_title = len(above.text) < 50 and not above.text.endswith((".", ";"))
        introduces = bool(_LEADS_IN.search(above.text[-40:])) or is_title
        introduces = introduces and not _CONNECTIVE.fullmatch(above.text)
        return introduces and (bool(block.style) or block.indent > above.indent + 1)
    if abs(block.indent - above.indent) > 1:
        return block.indent > above.indent
    styles = {open_block.style for open_block, _ in stack if open_block.indent >= block.indent - 1}
    return bool(block.style) and block.style not in styles


def _regroup(items: list[Item]) -> list[Item]:
    """Restore the nesting of lists that were flattened, and join items that `or` links."""
    grouped: list[Item] = []
    open_list: Item | None = None
    after_or = False
    for item in items:
        if len(item.text) < 12 and not item.children and _CONNECTIVE.fullmatch(item.text):
            after_or = "or" in item.text.lower()
            continue
        if open_list and not after_or and _ends_list(open_list, item):
            open_list = None
        siblings = open_list.children if open_list else grouped
        if siblings and not open_list and (after_or or item.text.startswith(("OR ", "Or "))):
            if siblings[-1].text:
                siblings[-1] = Item("", [siblings[-1]])
            siblings[-1].children.append(item)
        elif siblings and _REMARK.match(item.text) and len(siblings[-1].text) < 2000:
            siblings[-1].children.append(item)
        else:
            siblings.append(item)
        after_or = "r" in item.text[-2:].lower() and bool(_ENDS_IN_OR.search(item.text[-10:]))
        if item.children:
            item.children = _regroup(item.children)
        elif not open_list and _awaits_list(item):
            open_list = item
    return grouped


def _awaits_list(item: Item) -> bool:
    text = item.text
    if not _LEADS_IN.search(text[-40:]) or headings.cohort_tag(text)[0]:
        return False
    return bool(_CHOICE.search(text) or _EXCEPTIONS.search(text[-70:]))


def _ends_list(parent: Item, item: Item) -> bool:
    if not parent.children:
        return False
    last = parent.children[-1].text
    if item.text.endswith(":") or item.in_list != parent.children[-1].in_list:
        return True
    if len(parent.children) > 1 and last.endswith("."):
        before = parent.children[-2].text
        if not before.endswith("."):
            return True
    return bool(_FRESH_START.match(item.text)) and not _FRESH_START.match(last)


def _entries(
    items: list[Item], side: Side, cohorts: tuple[str, ...], label: str = ""
) -> Iterator[Entry]:
    """Headings are not criteria: they pass their side, cohort or words to what follows them."""
    side_here, cohorts_here, label_here = side, cohorts, label
    for item in items:
        text = item.text
        is_title = text.endswith(":") or (not item.in_list and bool(item.children))
        tagged, untagged = headings.cohort_tag(text)
        if (is_title and not untagged.strip(":")) or (is_title and not tagged):
            tagged = tagged or _cohorts_in_title(text)
            untagged = "" if tagged else untagged
        if tagged and not untagged:
            yield from _cohort_title(text, tagged, side)
            yield from _entries(item.children, side, tagged)
            cohorts_here = cohorts_here if item.children and item.in_list else tagged
            side_here, label_here = side, label
        elif is_title and not item.in_list and _only_introduces(text, side):
            opened = headings.side_of_lead_in(text) or side
            words = text.rstrip(":") + ": " if _BOILERPLATE.sub("", text) else ""
            if len(words.split()) > 4 and not _PASSED_ON.search(text):
                yield from [Entry(text, Item(text), side, cohorts_here)] if words else []
                words = ""
            yield from _entries(item.children, opened, cohorts_here, words)
            side_here, label_here = (side, label) if item.children else (opened, words)
        elif item.children or not (len(text) < 60 and _NOTHING.fullmatch(text)):
            tags = [(child, headings.cohort_tag(child.text)[0]) for child in item.children]
            apart = [child for child, tag in tags if tag]
            item.children = [child for child, tag in tags if not tag]
            shown = label_here + "\n".join(item.lines())
            is_heading = text.isupper() and _SHOUTED_HEADING.fullmatch(text[:100])
            asked = Item(label_here + untagged if text and not is_heading else "", item.children)
            yield Entry(shown, asked, side_here, tagged or cohorts_here)
            yield from _entries(apart, side_here, cohorts_here)
            label_here = label_here if len(label_here) > 24 or label else ""


def _cohorts_in_title(text: str) -> tuple[str, ...]:
    if len(text) > 90 or _CHOICE.search(text) or headings.side_of_lead_in(text):
        return ()
    return headings.cohorts_named(text.rstrip(": "))


def _cohort_title(text: str, cohorts: tuple[str, ...], side: Side) -> Iterator[Entry]:
    if cohorts == (HEALTHY,) and side is Side.INCLUSION:
        yield Entry(text.rstrip(":"), Item("Healthy"), side, cohorts)


def _only_introduces(text: str, side: Side) -> bool:
    """False for a lead-in whose list must be read as a whole, such as "one of the following"."""
    if (headings.side_of_lead_in(text) or side) is Side.EXCLUSION:
        several = re.search(r"\b(?:two|three|2|3)\b.{0,12}\bof\b", text)
        whole = bool(_ALL.search(text) or several)
    else:
        whole = bool(_CHOICE.search(text))
    plain = len(_BOILERPLATE.sub("", text)) < 40
    return not whole and plain and not re.search(r"\b(?:except\w*|unless)\b", text, re.IGNORECASE)


def _settle_cohorts(entries: list[Entry]) -> list[Entry]:
    names = {name for entry in entries for name in entry.cohorts} - {EVERYONE, SOMEONE_ELSE}
    if all(entry.about_someone_else for entry in entries if entry.side is Side.INCLUSION):
        own_study = any(entry.about_someone_else for entry in entries)
        for entry in entries if own_study else ():  # A study of carers: they are its subjects.
            entry.cohorts = ()
    for entry in entries:
        if entry.cohorts == (EVERYONE,) or (names == {PATIENTS} and entry.cohorts == (PATIENTS,)):
            entry.cohorts = ()
        elif not entry.cohorts and names == {HEALTHY} and entry.side is Side.INCLUSION:
            entry.cohorts = (PATIENTS,)
    return entries


def leads_in(text: str) -> bool:
    return bool(_LEADS_IN.search(text[-40:]))


def offers_choice(lead_in: str) -> bool:
    return bool(_CHOICE.search(lead_in)) or lead_in.rstrip(": ").lower().endswith(" or")


def with_inline_list(item: Item) -> Item:
    """ "Two of: (a) fever; (b) cough" is a list that was written on one line."""
    marks = list(_INLINE_MARK.finditer(item.text)) if _may_hold_list(item) else []
    is_open = bool(marks) and marks[0][0] == "2) " and not item.children
    if is_open and "(" not in item.text[: marks[0].start()]:
        return with_inline_list(Item(f"1) {item.text}"))  # Its "1)" was a bullet.
    for names in _SEQUENCES if len(marks) > 1 and not item.children else ():
        run: list[re.Match[str]] = []
        for mark in marks:
            if len(run) < len(names) and mark[1] == names[len(run)]:
                run.append(mark)
        if len(run) > 1:
            ends = [mark.start() for mark in run[1:]] + [len(item.text)]
            parts = [item.text[m.end() : end].strip() for m, end in zip(run, ends, strict=True)]
            lead_in = item.text[: run[0].start()].strip() or ":"
            return Item(lead_in, [Item(part) for part in parts])
    return item


def _may_hold_list(item: Item) -> bool:
    return len(item.text) < 3000 and any(mark in item.text for mark in _SECOND_MARKS)
