"""JSON as people save it, held to limits before it is parsed."""

import re
from collections.abc import Iterator

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source, check_json_values, json_lines

MAX_JSON_DEPTH = 100
"""A FHIR bundle has about 12 levels."""
_AS_PARENTHESES = bytes.maketrans(b"[]{}", b"()()")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def whole_text(source: Source) -> str:
    """Without the Markdown fence that it may have been pasted with."""
    text = source.read_text()
    if opening := re.match(r"\s*```\w*\n", text):
        text = text[opening.end() :]
    if text[-100:].rstrip().endswith("\n```"):
        text = text.rstrip().removesuffix("```")
    if not text or text.isspace():
        raise InputError(source.name, "is empty")
    return text


def numbered_lines(source: Source) -> Iterator[tuple[str, str]]:
    """Each line of JSON, after its place: `line 3`."""
    for place, line in json_lines(source):
        if not line.startswith("```"):
            yield place.rpartition(", ")[2], line


def check_json(name: str, text: str) -> None:
    check_json_values(name, text)
    if text.count("[") + text.count("{") <= MAX_JSON_DEPTH:
        return
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = unescaped.translate(_AS_PARENTHESES, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])
    for _ in range(MAX_JSON_DEPTH + 1):  # Each round takes off the innermost level.
        if b"(" * (MAX_JSON_DEPTH + 1) in brackets:
            break
        if b"()" not in brackets:
            return
        brackets = brackets.replace(b"()", b"")
    raise InputError(name, f"is nested deeper than the limit of {MAX_JSON_DEPTH} levels")


def camel_case(key: str) -> str:
    """Protocol Buffers' JSON allows either spelling of a field's name."""
    return re.sub("_(.)", lambda letter: letter[1].upper(), key) if key[:1] != "_" else key


def pruned_fields(value: object) -> object:
    """JSON with its nulls left out and its keys in camel case."""
    if isinstance(value, dict):
        return {
            camel_case(key): pruned_fields(item) for key, item in value.items() if item is not None
        }
    if isinstance(value, list):
        return [pruned_fields(item) for item in value if item is not None]
    return value
