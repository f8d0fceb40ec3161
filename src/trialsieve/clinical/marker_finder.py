"""Finds genes and markers with their results, in notes and in criteria."""

import re
from bisect import bisect_left
from functools import cache
from typing import Literal

from msgspec import Struct

from trialsieve.clinical.amounts import Span
from trialsieve.clinical.marker_details import Details, read_after, read_before, read_variant
from trialsieve.clinical.marker_results import markers_from, state_of
from trialsieve.clinical.markers import Gene, Marker, gene_row, gene_table
from trialsieve.clinical.spelling import expand
from trialsieve.clinical.tokens import Tokens, places_of
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.clinical.wording import DASHES, Phrases, meanings, place, touches, word_at
from trialsieve.clinical.wrapping import across_lines

Joined = Literal["", "and", "or"]
_LIST_LINKS = DASHES | {",", "and", "or", "/", "&", "(", ")", "[", "]", ":", "nor"}
_CHROMOSOME_CHANGE = re.compile(r"(t|inv|del) ?\( ?(\d\d?[pq]?(?: ?[;:,] ?\d\d?)?)[\d.]{0,5} ?\)")
_HLA = re.compile(r"HLA[- ]?(A|B|C|DRB1|DQB1|DR|DQ)[ *]{0,2}(\d\d?)(?::?(\d\d))?", re.IGNORECASE)
_GENOTYPES = re.compile(
    r"(?:[Gg]enotypes?|GT)[ -]?[1-6][ab]?\b(?:(?:, or |, | or | and |/)[1-6][ab]?\b){0,6}"
)
_SPELLED_OUT = expand("{t(,inv(,del(,hla,genotype,genotypes,gt,gt1,gt1a,gt1b,gt2,gt3,gt4}")
"""How those three patterns start."""
_FUSED_VARIANT = re.compile(r"(?:braf|kras|egfr|jak2)([a-z]\d+[a-z]?)")
_BESIDE_A_SYMBOL = frozenset(
    {"mutation", "mutations", "mutated", "mutant", "variant", "variants", "fusion", "fusions"}
    | {"amplification", "rearrangement", "deletion", "pathogenic", "gene"}
)
_FUSED = {
    "egfrviii": ("vIII", 0),
    "metex14": ("skip", 14),
    "h3k27m": ("K27M", 0),
    "apoe4": ("E4", 0),
}


class MarkerMention(Span, frozen=True):
    marker: Marker
    stated: bool = False
    """Its result was read beside it, so a negation elsewhere in the sentence is not about it."""
    joined: Joined = ""
    """To the mention before, with which it shares its words."""
    condition: str = ""
    """The condition that a positive result shows."""


class _Entry(Struct, frozen=True):
    gene: Gene | None
    written: str = ""
    is_variant: bool = False
    whole: str = ""
    """Symbols and states, for a phrase that says it all: `triple-negative`."""


class _Name(Struct):
    entry: _Entry
    first: int
    last: int


@cache
def _names() -> Phrases[_Entry]:
    entries = [
        (text, _Entry(None, whole=whole)) for text, whole in meanings("marker whole").items()
    ]
    for gene in gene_table():
        short = gene.short if gene.names or gene.short else (gene.symbol,)
        entries += [(text, _Entry(gene)) for text in gene.names]
        entries += [(text, _Entry(gene, text if text.isalpha() else "")) for text in short]
        entries += [(text, _Entry(gene, is_variant=True)) for text in gene.variants]
    entries += [(opener, _Entry(None)) for opener in _SPELLED_OUT]
    return Phrases(entries)


@across_lines
def find_markers(tokens: Tokens) -> list[MarkerMention]:
    names = _find_names(tokens)
    found: list[MarkerMention] = []
    index = 0
    while index < len(names):
        free_from = found[-1].last if found else 0
        group = [names[index]]
        index += 1
        if group[0].first < free_from:
            continue
        while index < len(names) and _in_one_list(tokens, group[-1], names[index]):
            group.append(names[index])
            index += 1
        later = (name for name in names[index : index + 12] if not name.entry.is_variant)
        limit = next((name.first for name in later), len(tokens))
        found += _read_group(tokens, group, free_from, limit)
    return found


def _find_names(tokens: Tokens) -> list[_Name]:
    found = []
    for entries, first, last in _names().scan(tokens.words):
        entry = next((e for e in entries if e.written in ("", tokens.written[first])), None)
        if entry and entry.gene is None and not entry.whole:
            found += _spelled_out(tokens, first)
        elif entry:
            found.append(_Name(entry, first, last))
    if not _BESIDE_A_SYMBOL.isdisjoint(tokens.words):
        found = sorted(found + _other_genes(tokens, found), key=lambda name: name.first)
    return found


def _spelled_out(tokens: Tokens, at: int) -> list[_Name]:
    """Chromosome changes, viral genotypes and HLA types, which are too many for a table."""
    if change := _CHROMOSOME_CHANGE.match(tokens.text, tokens.starts[at]):
        symbol = f"{change[1]}({re.sub(' ?[;:,] ?', ';', change[2])})"
        entry, end = _Entry(Gene(symbol, "finding")), change.end()
    elif types := _GENOTYPES.match(tokens.text, tokens.starts[at]):
        variants = tuple(re.findall(r"\d[ab]?", types[0]))
        entry, end = _Entry(Gene("viral genotype", "finding", variants=variants)), types.end()
    elif allele := _HLA.match(tokens.text, tokens.starts[at]):
        symbol = f"HLA-{allele[1].upper()}*{int(allele[2]):02}"
        variants = (allele[3],) if allele[3] else ()
        entry, end = _Entry(Gene(symbol, "finding", variants=variants)), allele.end()
    else:
        return []
    return [_Name(entry, at, bisect_left(tokens.starts, end))]


def _other_genes(tokens: Tokens, known: list[_Name]) -> list[_Name]:
    """Any HGNC symbol counts where a word such as `mutation` stands beside it."""
    words, places = tokens.words, set()
    for at in places_of(_BESIDE_A_SYMBOL, words):
        places.add(at - 1 - (word_at(words, at - 1) in DASHES))
        if word_at(words, at + 1) in ("in", "of"):
            places.add(at + 2 + (word_at(words, at + 2) == "the"))
    places -= {at for name in known for at in range(name.first, name.last)}
    found = []
    for at in places:
        symbol = word_at(tokens.written, at)
        if len(symbol) > 2 and symbol.isupper() and not read_variant(tokens, at):
            concept = vocabulary().lookup(symbol)
            if concept and vocabulary().kind(concept) is Kind.GENE:
                found.append(_Name(_Entry(Gene(symbol)), at, at + 1))
    return found


def _in_one_list(tokens: Tokens, one: _Name, other: _Name) -> bool:
    between = tokens.words[one.last : other.first]
    if len(between) > 4 or not _LIST_LINKS.issuperset(between) or other.entry.is_variant:
        return False
    if not one.entry.gene or not other.entry.gene or one.entry.is_variant:
        return False
    if len(between) > 1 and between[0] in DASHES and between[1] in ("and", "or", ","):
        # `ER- and PR-positive` is one list; `ER-, PR-, HER2+` is not.
        dash, result = word_at(tokens.words, other.last), word_at(tokens.words, other.last + 1)
        return dash in DASHES and result.isalpha() and touches(tokens, other.last + 1)
    if between and between[0] in DASHES:  # `EML4-ALK`, but not `ER-/PR+` or `ER- PR+`.
        return len(between) == 1 and touches(tokens, other.first) and one.entry.gene.kind == "gene"
    alone = "finding" in (one.entry.gene.kind, other.entry.gene.kind)
    return bool(between) and between != [":"] and not (alone and between == [","])


def _read_group(
    tokens: Tokens, group: list[_Name], free_from: int, limit: int
) -> list[MarkerMention]:
    words, head, tail = tokens.words, group[0], group[-1]
    if head.entry.whole:
        return _from_whole_phrase(tokens, head)
    gene, before = tail.entry.gene, words[max(head.first - 2, 0) : head.first]
    if gene is None or ("anti" in before and gene.kind != "serology"):
        return []
    details = Details(head.first, tail.first if tail.entry.is_variant else tail.last)
    _from_fused_name(words[tail.first], details, tail)
    read_after(tokens, details, gene, max(limit, tail.last))
    details.last = max(details.last, tail.last)
    read_before(tokens, details, free_from)
    if tail.entry.is_variant and before == ["non", "-"]:
        details.state, details.first = "negative", head.first - 2
    if details.therapy:
        return []
    genes = {name.entry.gene.symbol: name.entry.gene for name in group if name.entry.gene}
    markers = [marker for each in genes.values() for marker in markers_from(each, details)]
    if not markers:
        return []
    links = set(words[head.last : tail.first])
    negative = markers[0].state == "negative"
    either = (
        "or" in links
        or (gene.kind == "finding" and len(gene.variants) > 1)
        or ((details.either or "/" in links) and not negative)
    )
    span = place(tokens, details.first, details.last)
    stated = details.has_result or bool(details.levels or (details.scores and details.scale))
    joined: Joined = "or" if either else "and"
    return [
        MarkerMention(each, stated, joined if index else "", gene_row(each.gene).condition, **span)
        for index, each in enumerate(dict.fromkeys(markers))
    ]


def _from_whole_phrase(tokens: Tokens, name: _Name) -> list[MarkerMention]:
    parts, span = name.entry.whole.split(), place(tokens, name.first, name.last)
    markers = map(Marker, parts[::2], map(state_of, parts[1::2]))
    return [
        MarkerMention(marker, marker.state == "negative", "and" if index else "", **span)
        for index, marker in enumerate(markers)
    ]


def _from_fused_name(word: str, details: Details, name: _Name) -> None:
    """Names that carry a detail in the same word: `gBRCAm`, `EGFRvIII`, `METex14`."""
    if word in _FUSED:
        details.variants.append(_FUSED[word])
    elif fused := _FUSED_VARIANT.fullmatch(word):
        details.variants.append((fused[1].upper(), 0))
    if word.startswith("gbrca"):
        details.origins.append("germline")
    if word.endswith(("brcam", "egfrm", "kmt2ar")):
        details.alterations.append("mutation" if word[-1] == "m" else "fusion")
    if details.variants or details.alterations:
        details.last = name.last
