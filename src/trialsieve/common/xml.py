"""XML parsing that cannot reach outside its input."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import unescape
from typing import IO, Any

from lxml import etree

from trialsieve.common.errors import InputError
from trialsieve.common.files import check_size

Element = etree._Element

MAX_MARKS = 5_000_000
"""Tags and attributes. In a tree each takes some 200 bytes, however short it is in the file."""

_SETTINGS: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}
_PARSER = etree.XMLParser(**_SETTINGS)
_RESOURCE_LIMIT = 114  # libxml2's code, for which lxml has no name.
_CHUNK = 2**16


def parse_xml(content: bytes, name: str) -> Element:
    if len(content) > MAX_MARKS:
        check_marks(name, count_marks(content))
    with _faults_named(name):
        return _with_entities_as_text(etree.fromstring(content, _PARSER))


def stream_elements(stream: IO[bytes], name: str, tags: Sequence[str]) -> Iterator[Element]:
    """Each is dropped when the next is asked for, so the limits apply to each and not to all."""
    parser: Any = etree.XMLPullParser(tag=tags, **_SETTINGS)
    size = marks = 0
    with _faults_named(name):
        while chunk := stream.read(_CHUNK):
            check_size(name, size := size + len(chunk))
            check_marks(name, marks := marks + count_marks(chunk))
            parser.feed(chunk)
            for _, element in parser.read_events():
                yield _with_entities_as_text(element)
                element.clear()
                while (earlier := element.getprevious()) is not None:
                    element.getparent().remove(earlier)
                size = marks = 0
        parser.close()


def without_element(content: bytes, tag: str) -> bytes:
    """Cuts out a bulky part that is never read, to save parsing it."""
    start = content.find(f"<{tag}>".encode())
    end = content.find(closing := f"</{tag}>".encode(), start)
    return content[:start] + content[end + len(closing) :] if 0 <= start < end else content


def count_marks(content: bytes) -> int:
    return content.count(b"<") + content.count(b"=") + content.count(b"&")


def check_marks(name: str, marks: int) -> None:
    if marks > MAX_MARKS:
        raise InputError(name, f"has more than the limit of {MAX_MARKS:,} XML tags and attributes")


def _with_entities_as_text(root: Element) -> Element:
    """An element's text would end at an entity. Those of HTML, such as &ge;, are known by name."""
    for entity in (entities := list(root.iter(etree.Entity))):
        entity.tail = unescape(entity.text or "") + (entity.tail or "")
    if entities:
        etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


@contextmanager
def _faults_named(name: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as fault:
        # The parser's own message may quote the document.
        reason = (
            "passes a limit of XML: 256 levels, 10 MB in one text, or entities that multiply"
            if fault.code == _RESOURCE_LIMIT  # type: ignore[attr-defined]
            else "is not well-formed XML"
        )
        raise InputError(name, f"{reason} (line {fault.lineno})") from None
