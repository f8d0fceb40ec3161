"""Criteria text as a list of blocks: one for each bullet, heading or paragraph, unwrapped."""

import html
import itertools
import re
from collections.abc import Iterator
from operator import itemgetter

from msgspec import Struct

_LEGACY_WIDTH = 97
"""The old registry format wrapped its lines here, give or take a character."""

_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_EMPHASIS = re.compile(r"\*\*(?=[A-Za-z])|(?<=[A-Za-z:.)])\*\*|^#{1,6} ", re.MULTILINE)
_LOST_LINE_BREAK = re.compile(r"(?<=\S)(?= {8})")
_MARKER = re.compile(
    r"(?P<bullet>[-*+–—]+(?:\s+|(?=[A-Za-z]))|[•·●○◦▪■□➢►‣⁃\uf0b7\uf0a7]\s*|o\s+(?=\w))"
    r"|(?P<section>\d{1,2}(?:\.\d{1,2}){2,4}\.?\s+"
    r"|\d{1,2}\.\d{1,2}\.?\s+(?=[A-Z][a-z]{2}|[A-Z]{4}))"
    r"|(?P<number>\d{1,2}(?:\.(?:\s+|(?=[A-Za-z]))|\s?-\s+(?=[A-Z])))"
    r"|(?P<bracketed>[(\[]?\d{1,2}[)\]]\.?\s*)"
    r"|(?P<roman>\(?(?:ii|iii|iv|vi|vii|viii|ix|II|III|IV)[.)]\s+)"
    r"|(?P<letter>\(?[a-z](?:\)\s*|\.\s+))"
    r"|(?P<capital>\(?[A-Z](?:\)\s*|\.\s+(?![a-z])))"
)
_RUN_ON_HEADING = re.compile(
    r"(?<=[^\s(])\s+(?=(?:(?:Key|Main|Major) )?"
    r"(?:(?:Non-?[Ii]n|In|Ex)clusion [Cc]riteria\s?(?::|-|\d)|(?:IN|EX)CLUSION CRITERIA"
    r"|Exclusions?:|EXCLUSIONS?:|PATIENT CHARACTERISTICS|PRIOR CONCURRENT THERAPY))"
    r"|(?<=[.;])\s+(?=exclusion criteria:|Exclusion [Cc]riteria$)"
)
_RUN_ON_BULLET = re.compile(r"\s+(?=[•●▪]\s*[A-Za-z])|(?<=[.;:])\s+(?=[-*] +[A-Z])")
_MAY_RUN_ON = re.compile(r"[-*.)•●▪](?: +[A-Z]|(?<=[•●▪]))")
_RUN_ON_NUMBER = re.compile(r"\s(\d{1,2})[.)]\s+(?=[A-Z])")
_OLD_SECTION = re.compile(
    r"-*(DISEASE CHARACTERISTICS|PATIENT CHARACTERISTICS|PRIOR CONCURRENT THERAPY)[:-]*\s*", re.I
)
_OLD_LABEL = re.compile(
    r"\s(?=(?:Age|Sex|Performance status|Life expectancy|Hematopoietic|Hepatic|Renal|Other"
    r"|Cardiovascular|Pulmonary|Menopausal status|Biologic therapy|Chemotherapy|Endocrine therapy"
    r"|Radiotherapy|Surgery|Hormone receptor status):"
    r"|(?<!OR\s)(?<!or\s)(?<![:(;,]\s)(?:No|Not|At least|Bilirubin|Creatinine|Platelet"
    r"|Hemoglobin|Fertile|Must|Prior|Absolute|Granulocyte|Alkaline|Negative|Concurrent|Recovered"
    r"|Measurable|Patients|Normal) )"
)
_UNFINISHED = re.compile(r"(?:[,(<>=≤≥/-]|\b(?:of|the|to|with|in|for|than|a|an|by|within|as))$")


class Block(Struct, gc=False):
    indent: int
    style: str
    """The kind of list marker; empty where there is none."""
    text: str


def read_blocks(text: str) -> list[Block]:
    blocks: list[Block] = []
    is_old = "PATIENT CHARACTERISTICS" in text or "Patient Characteristics--" in text
    for block in _unwrapped(_plain(text).split("\n")):
        for part in _split_old_section(block) if is_old else (block,):
            if _may_hold_heading(part.text) or _may_hold_list(part.text):
                blocks += _split_run_on(part)
            elif part.text:
                blocks.append(part)
    return blocks


def _plain(text: str) -> str:
    for _ in range(3):  # Some records were escaped more than once.
        text = html.unescape(text) if "&" in text and ";" in text else text
    text = _ESCAPE.sub(itemgetter(1), text) if "\\" in text else text
    text = _EMPHASIS.sub("", text) if "**" in text or "# " in text else text
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").expandtabs(4)
    return text if "\n" in text.strip() else _LOST_LINE_BREAK.sub("\n", text)


def _unwrapped(lines: list[str]) -> list[Block]:
    wrapped: list[tuple[Block, list[str]]] = []
    previous = ""
    for line in map(str.rstrip, lines):
        if content := line.lstrip():
            new = _marked(len(line) - len(content), content)
            if previous and _continues(wrapped[-1][0], previous, new, content):
                wrapped[-1][1].append(content)
            else:
                wrapped.append((new, [new.text]))
        previous = line
    for block, parts in wrapped:
        block.text = " ".join(" ".join(parts).split())
    return [block for block, _ in wrapped]


def _marked(indent: int, content: str) -> Block:
    marker = _MARKER.match(content)
    if not marker:
        return Block(indent, "", content)
    style, rest = marker.lastgroup or "", content[marker.end() :]
    if style == "bullet":
        style = content[0]
        if (inner := _MARKER.match(rest)) and inner.lastgroup != "capital":
            rest = rest[inner.end() :]
    elif style == "section":
        style += str(marker[0].strip(". ").count("."))
    return Block(indent, style, rest)


def _continues(block: Block, previous: str, line: Block, content: str) -> bool:
    """Whether a line that follows another directly is the rest of it."""
    if previous.startswith("      ") and line.indent >= block.indent:
        was_full = len(previous) + len(content.partition(" ")[0]) >= _LEGACY_WIDTH
        if was_full and len(previous) < _LEGACY_WIDTH + 6 and line.style != block.style:
            return True
        if was_full and not block.style and not line.style:
            return True
    is_under_item = bool(block.style) and line.indent > block.indent
    if line.style == "number" and is_under_item and _UNFINISHED.search(previous[-8:]):
        return not previous.endswith(",")  # "... from 18.5 to" and then "32. Both sexes ..."
    if line.style or previous.endswith(":") or "clusion" in content[:20].lower().split(" ")[0]:
        return False
    if content in ("OR", "AND", "or", "and", "Or") or previous.strip() in ("OR", "AND"):
        return False
    if (block.style and line.indent > block.indent) or _UNFINISHED.search(previous[-8:]):
        return True
    starts_sentence = content[0].isupper() and not content[:2].isupper()
    long_enough = len(previous) > 60 or (bool(block.style) and content[0].islower())
    return long_enough and not starts_sentence and not previous.endswith((".", ";"))


def _split_old_section(block: Block) -> Iterator[Block]:
    """The old NCI records ran a whole section together, with capitals for full stops."""
    section = _OLD_SECTION.match(block.text)
    if section:
        yield Block(block.indent, "", f"{section[1].upper()}:")
    parts = list(filter(None, _OLD_LABEL.split(block.text[section.end() if section else 0 :])))
    style = block.style or ("-" if section or len(parts) > 1 else "")
    yield from (Block(block.indent, style, part) for part in parts)


def _split_run_on(block: Block) -> Iterator[Block]:
    """Headings, bullets and numbers that lost the line break before them."""
    text = block.text
    parts = _RUN_ON_HEADING.split(text) if _may_hold_heading(text) else [text]
    is_qualifier = len(parts) > 1 and len(parts[0].split()) <= 4 and ":" not in parts[0]
    if is_qualifier and not block.style and not parts[0].endswith((".", ";")):
        parts[:2] = [f"{parts[0]} {parts[1]}"]  # "Cohort A Exclusion Criteria:" is one heading.
    for order, part in enumerate(parts):
        first, *rest = _split_list(part)
        if first:
            yield Block(block.indent, "" if order else block.style, first)
        sibling = block.style and not first.endswith(":")
        for item in rest:
            inner = _marked(block.indent + (0 if sibling else 2), item)
            yield Block(inner.indent, block.style if sibling else inner.style, inner.text)


def _split_list(text: str) -> list[str]:
    if not _may_hold_list(text):
        return [text]
    numbers = list(_RUN_ON_NUMBER.finditer(text))
    values = [int(number[1]) for number in numbers]
    counts_up = values == list(range(values[0], values[0] + len(values))) if values else False
    if counts_up and (len(values) > 1 or text[numbers[0].start() - 1] in ".;"):
        cuts = [0, *(number.start() for number in numbers), len(text)]
        if text.count("(", 0, cuts[1]) <= text.count(")", 0, cuts[1]):
            return [text[start:end].strip() for start, end in itertools.pairwise(cuts)]
    return _RUN_ON_BULLET.split(text)


def _may_hold_heading(text: str) -> bool:
    """After its start, where "Exclusion" is no run-on."""
    return "clusion" in text[3:] or "CLUSION" in text[3:] or "CHARACTERISTICS" in text


def _may_hold_list(text: str) -> bool:
    return len(text) >= 30 and bool(_MAY_RUN_ON.search(text))
