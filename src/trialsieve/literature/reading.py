"""Finding articles in users' files. Finding is cheap, so that workers can do the parsing."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from trialsieve.common.errors import InputError, OnError, stop
from trialsieve.common.files import Source, find_sources, json_lines
from trialsieve.common.xml import Element, parse_xml, stream_elements, without_element
from trialsieve.literature.articles import Article, read_exported, read_jats, read_pubmed

_JSON_LINES = (".jsonl", ".ndjson", ".json")
_ARTICLE_TAGS = ("article", "PubmedArticle", "PubmedBookArticle")
_SET_OF_ARTICLES = re.compile(rb"<(?:PubmedArticleSet|pmc-articleset)")
_HEAD_BYTES = 2048
_LONGEST_ID = 64
# Some of TREC's files lack the space between a tag and its first attribute.
_RUN_TOGETHER = re.compile(
    rb"<(xref|tex-math|graphic|ext-link|pub-id)(?=(?:[a-z-]{0,9}type|id|xlink:href)=)"
)


class Record(NamedTuple):
    """One article, unparsed."""

    name: str
    content: bytes
    is_json: bool = False
    file_stem: str = ""
    """Of a file that holds this article alone."""


def find_records(paths: Iterable[Path | str], on_error: OnError = stop) -> Iterator[Record]:
    for source in find_sources(paths, on_error):
        try:
            yield from _records(source)
        except InputError as error:
            on_error(error)


def parse_record(record: Record, on_error: OnError = stop) -> Iterator[Article]:
    try:
        for article in _articles(record):
            if not 0 < len(article.id) <= _LONGEST_ID:
                raise ValueError(f"needs an ID of 1 to {_LONGEST_ID} characters")
            if not (article.title or article.abstract or article.body):
                raise ValueError("has no title, abstract or body")
            yield article
    except ValueError as fault:
        on_error(InputError(record.name, str(fault)))
    except InputError as error:
        on_error(error)


def _records(source: Source) -> Iterator[Record]:
    if source.suffix in _JSON_LINES and (source.named_by_user or source.suffix != ".json"):
        for place, line in json_lines(source):
            yield Record(place, line.encode(), is_json=True)
    elif source.suffix == ".xml" and _is_set(source):
        yield from _members(source)
    elif source.suffix in (".xml", ".nxml"):
        content = without_element(source.read_bytes(), "back")  # References are never indexed.
        yield Record(source.name, content, file_stem=source.path.stem)
    elif source.named_by_user:
        raise InputError(
            source.name, "is not a kind of file that holds articles: use .nxml, .xml or .jsonl"
        )


def _is_set(source: Source) -> bool:
    with source.open() as stream:
        return bool(_SET_OF_ARTICLES.search(stream.read(_HEAD_BYTES)))


def _members(source: Source) -> Iterator[Record]:
    """One of PubMed's files holds 30,000 articles, so it is never read whole."""
    with source.open() as stream:
        for element in stream_elements(stream, source.name, _ARTICLE_TAGS):
            yield Record(f"{source.name}, line {element.sourceline}", etree.tostring(element))


def _articles(record: Record) -> Iterator[Article]:
    if record.is_json:
        yield read_exported(record.content)
        return
    root = _parsed(record)
    elements = [root] if root.tag in _ARTICLE_TAGS else list(root.iterchildren(*_ARTICLE_TAGS))
    if not elements:
        raise ValueError("is neither a JATS article nor PubMed XML")
    for element in elements:
        stem = record.file_stem if element is root else ""
        yield read_jats(element, stem) if element.tag == "article" else read_pubmed(element)


def _parsed(record: Record) -> Element:
    try:
        return parse_xml(record.content, record.name)
    except InputError:
        return parse_xml(_RUN_TOGETHER.sub(rb"<\1 ", record.content), record.name)
