"""Blocks as a tree of items: by their indents and markers, and by their words where those fail."""

import re
from collections.abc import Iterator

from msgspec import Struct

from trialsieve.eligibility.outlining.layout import Block
from trialsieve.eligibility.outlining.lead_ins import awaits_list, leads_in

_MOST_LEVELS = 8
"""Deeper items are read as siblings at this depth."""
_FRESH_START = re.compile(
    r"(?:Age|Aged|ECOG|Eastern|Karnofsky|Life exp|Adequate|Able|Ability|Willing|Signed|Written|Must"
    r"|Pregnan|Women|Female|Male|Men|Known|Informed|Measurable|No |\w+ must)\b"
)
_CONNECTIVE = re.compile(r"\W*(or|and|and/or)\W*", re.IGNORECASE)
_OR = ("or", "or,", "or:", "OR", "OR,", "OR:")
_ENDS_IN_OR = re.compile(r"(?:[,;.)] ?(?:and/)?or| OR| or)[,:]?$")
_REMARK = re.compile(r"(?:notes?|exceptions?|n\.?b\.?)\b", re.IGNORECASE)
_INLINE_MARK = re.compile(
    r"(?<![^\s:;,])\(?([a-h1-9]|[iv]{1,3})(?:\) ?|\. ?(?=[A-Z])|(?<=[:;] .)\. )"
)
_SEQUENCES = (tuple("abcdefgh"), tuple("123456789"), ("i", "ii", "iii", "iv", "v", "vi", "vii"))


class Item(Struct, gc=False):
    text: str
    children: list["Item"] = []
    in_list: bool = True

    def whole_text(self) -> str:
        """With nested items on lines of their own."""
        return "\n".join(self._lines(0)) if self.children else self.text

    def _lines(self, depth: int) -> Iterator[str]:
        if self.text:
            yield f"{'  ' * depth}- {self.text}" if depth else self.text
        for child in self.children:
            yield from child._lines(depth + bool(self.text))


def nest(blocks: list[Block]) -> list[Item]:
    top: list[Item] = []
    stack: list[tuple[Block, Item]] = []
    for block in blocks:
        while stack and not _is_under(block, stack):
            stack.pop()
        item = Item(block.text, in_list=bool(block.style))
        (stack[-1][1].children if stack else top).append(item)
        if len(stack) < _MOST_LEVELS:
            stack.append((block, item))
    return _regroup(top)


def _is_under(block: Block, stack: list[tuple[Block, Item]]) -> bool:
    above = stack[-1][0]
    if not above.style:
        is_title = len(above.text) < 50 and not above.text.endswith((".", ";"))
        introduces = (is_title or leads_in(above.text)) and not _CONNECTIVE.fullmatch(above.text)
        return introduces and (bool(block.style) or block.indent > above.indent + 1)
    if abs(block.indent - above.indent) > 1:
        return block.indent > above.indent
    if block.style in ("", above.style):
        return False
    return all(other.style != block.style or other.indent < block.indent - 1 for other, _ in stack)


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
        after_or = item.text.endswith(_OR) and bool(_ENDS_IN_OR.search(item.text[-10:]))
        if item.children:
            item.children = _regroup(item.children)
        elif not open_list and awaits_list(item.text):
            open_list = item
    return grouped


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


def with_inline_list(item: Item) -> Item:
    """ "Two of: (a) fever; (b) cough" is a list that was written on one line."""
    if item.children or len(item.text) >= 3000 or not _has_second_mark(item.text):
        return item
    marks = list(_INLINE_MARK.finditer(item.text))
    if marks and marks[0][0] == "2) " and "(" not in item.text[: marks[0].start()]:
        return with_inline_list(Item(f"1) {item.text}"))  # Its "1)" was a bullet.
    for names in _SEQUENCES if len(marks) > 1 else ():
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


def _has_second_mark(text: str) -> bool:
    return "2)" in text or "2." in text or "b)" in text or "b." in text or "ii" in text
