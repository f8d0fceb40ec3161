"""An article, and how it is read from JATS, PubMed XML and `ir_datasets` records."""

import re
from collections.abc import Iterable

import msgspec
from lxml import etree
from msgspec import Struct

from trialsieve.common.xml import Element

_PMC_NUMBER = re.compile(r"(?:PMC)?(\d+)", re.IGNORECASE)
_BLOCKS = ("p", "title", "tr", "def-item")
_SET_APART = ("xref", "td", "th", "label", "break", "list", "fig", "table-wrap", "term")
_NOT_PROSE = ("tex-math", "ref-list", "object-id", "{*}math")


class Article(Struct, frozen=True, omit_defaults=True):
    """The abstract and the body have a paragraph to a line."""

    id: str
    title: str = ""
    abstract: str = ""
    keywords: tuple[str, ...] = ()
    body: str = ""
    journal: str = ""
    year: str = ""
    url: str = ""
    revised: int = 0
    """The day of PubMed's last revision, as YYYYMMDD."""


class _Exported(Struct):
    """A line of `ir_datasets export … docs --format jsonl`."""

    doc_id: str | int
    title: str | None = None
    abstract: str | None = None
    keywords: tuple[str, ...] = ()
    body: str | None = None
    journal: str | None = None


def read_jats(article: Element, file_stem: str = "") -> Article:
    """Raises ValueError if it has no ID. TREC names each file after its PMC number."""
    ids = {e.get("pub-id-type"): e.text for e in article.iterfind("front/article-meta/article-id")}
    _lay_out(article.iterchildren("front", "body", "floats-group"))

    def meta(path: str) -> list[str]:
        return _texts(article, f"front/article-meta/{path}")

    name, url = _identity([ids.get("pmc"), ids.get("pmcid"), file_stem], ids.get("pmid"))
    return Article(
        id=name,
        title=_one_line(
            ": ".join(meta("title-group/article-title") + meta("title-group/subtitle"))
        ),
        abstract="\n".join(meta("abstract")),
        keywords=tuple(map(_one_line, meta("kwd-group//kwd"))),
        body="\n".join(_texts(article, "body") + _texts(article, "floats-group")),
        journal=_one_line(*_texts(article, "front/journal-meta//journal-title")[:1]),
        year=min(meta("pub-date/year"), default=""),
        url=url,
    )


def read_pubmed(record: Element) -> Article:
    """A `PubmedArticle` or a `PubmedBookArticle`. Raises ValueError if it has no ID."""
    pmc = _texts(record, "*/ArticleIdList/ArticleId[@IdType='pmc']")
    name, url = _identity(pmc, record.findtext("*/PMID"))
    cited = "MedlineCitation/Article" if record.tag == "PubmedArticle" else "BookDocument"
    titles = _texts(record, f"{cited}/ArticleTitle") or _texts(record, f"{cited}/Book/BookTitle")
    keywords = _texts(record, "*/KeywordList/Keyword") + _texts(record, ".//DescriptorName")
    revised = "".join(part.zfill(2) for part in _texts(record, "*/DateRevised/*"))
    return Article(
        id=name,
        title=_one_line(*titles),
        abstract="\n".join(map(_one_line, _texts(record, f"{cited}/Abstract/AbstractText"))),
        keywords=tuple(dict.fromkeys(map(_one_line, keywords))),
        journal=_one_line(*_texts(record, f"{cited}/Journal/Title")),
        year=_one_line(*_texts(record, f"{cited}//PubDate/*"))[:4],
        url=url,
        revised=int(revised) if len(revised) == 8 and revised.isdecimal() else 0,
    )


def read_exported(line: bytes) -> Article:
    """Raises ValueError. The ID stays as the data set has it, since its judgments use that."""
    try:
        record = msgspec.json.decode(line, type=_Exported)
    except (msgspec.DecodeError, RecursionError) as fault:
        raise ValueError(f"is not an ir_datasets article: {fault}") from None
    name, url = str(record.doc_id).strip(), ""
    if record.body is None and record.journal is None:  # MEDLINE's records, which have PMIDs.
        url = _identity([], name)[1] if name.isdecimal() else ""
    elif _PMC_NUMBER.fullmatch(name):
        name, url = _identity([name], None)
    return Article(
        id=name,
        title=_one_line(record.title or ""),
        # ir_datasets ends a line at every tag, italics included, so its lines are no paragraphs.
        abstract=(record.abstract or "").replace("\n", " "),
        keywords=record.keywords,
        body=(record.body or "").replace(".\n", ".\r").replace("\n", " ").replace("\r", "\n"),
        journal=_one_line(record.journal or ""),
        url=url,
    )


def _identity(pmc_numbers: Iterable[str | None], pmid: str | None) -> tuple[str, str]:
    """An ID and a link. PMIDs are marked, as the same digits are another article's PMC number."""
    for written in pmc_numbers:
        if found := _PMC_NUMBER.fullmatch((written or "").strip()):
            return found[1], f"https://pmc.ncbi.nlm.nih.gov/articles/PMC{found[1]}/"
    if (pmid := (pmid or "").strip()).isdecimal():
        return f"PMID{pmid}", f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/"
    raise ValueError("has neither a PMC number nor a PMID")


def _lay_out(parts: Iterable[Element]) -> None:
    """Keeps words apart where only the markup does, and marks the ends of paragraphs."""
    for part in parts:
        etree.strip_elements(part, *_NOT_PROSE, with_tail=False)
        for element in part.iter(*_BLOCKS):
            element.tail = f"\u2029{element.tail or ''}"
        for element in part.iter(*_SET_APART):
            element.text = f" {element.text or ''}"
        for element in part.iter("label"):
            element.tail = f" {element.tail or ''}"


def _texts(parent: Element, path: str) -> list[str]:
    return [text for element in parent.iterfind(path) if (text := _text(element))]


def _text(element: Element) -> str:
    text = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    return text.replace("\n", " ").replace("\u2029", "\n").strip()


def _one_line(*texts: str) -> str:
    return " ".join(" ".join(texts).split())
