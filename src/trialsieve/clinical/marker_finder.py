"""Finds genes and markers with their results, in notes and in criteria."""

import re
from bisect import bisect_left
from functools import cache
from typing import Literal

from msgspec import Struct

from trialsieve.clinical.amounts import Amount, Span
from trialsieve.clinical.marker_details import Details, read_after, read_before, read_variant
from trialsieve.clinical.markers import HER2_LEVELS, Gene, Marker, State, gene_row, gene_table
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.clinical.wording import DASHES, Phrases, meanings, place, word_at

Joined = Literal["", "and", "or"]
_LIST_LINKS = DASHES | {",", "and", "or", "/", "&", "(", ")", "[", "]", ":", "nor"}
_CHROMOSOME_CHANGE = re.compile(r"(t|inv|del) ?\( ?(\d\d?[pq]?(?: ?[;:,] ?\d\d?)?)[\d.]{0,5} ?\)")
_HLA = re.compile(r"HLA[- ]?(A|B|C|DRB1|DQB1|DR|DQ)[ *]{0,2}(\d\d?)(?::?(\d\d))?", re.IGNORECASE)
_BESIDE_A_SYMBOL = frozenset(
    {"mutation", "mutations", "mutated", "mutant", "variant", "variants", "fusion", "fusions"}
    | {"amplification", "rearrangement", "deletion", "pathogenic", "gene"}
)
_STATES: dict[str, State] = {
    "positive": "positive",
    "found": "positive",
    "low": "low",
    "equivocal": "equivocal",
    "uncertain": "uncertain",
    "untested": "untested",
}
_ALTERATION_DENIED = {"unamplified": "amplification", "unfused": "fusion"}
_IHC = {"0": {"none"}, "1": {"low"}, "2": {"low", "high"}, "3": {"high"}}
_ISH = {"+": {"high"}, "-": {"none", "low"}}
_HIGH_PD_L1 = 50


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
    entries += [(opener, _Entry(None)) for opener in ("t(", "inv(", "del(", "hla")]
    return Phrases(entries)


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
    """Chromosome changes and HLA types, which are too many for a table."""
    if change := _CHROMOSOME_CHANGE.match(tokens.text, tokens.starts[at]):
        symbol = f"{change[1]}({re.sub(' ?[;:,] ?', ';', change[2])})"
        entry, end = _Entry(Gene(symbol, "finding")), change.end()
    elif allele := _HLA.match(tokens.text, tokens.starts[at]):
        symbol = f"HLA-{allele[1].upper()}*{int(allele[2]):02}"
        entry, end = (
            _Entry(Gene(symbol, "finding", variants=(allele[3],) if allele[3] else ())),
            allele.end(),
        )
    else:
        return []
    return [_Name(entry, at, bisect_left(tokens.starts, end))]


def _other_genes(tokens: Tokens, known: list[_Name]) -> list[_Name]:
    """Any HGNC symbol counts where a word such as `mutation` stands beside it."""
    words, places = tokens.words, set()
    for at in [index for index, word in enumerate(words) if word in _BESIDE_A_SYMBOL]:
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
    if between and between[0] in DASHES:  # `EML4-ALK`, but not `ER-/PR+` or `ER- PR+`.
        return (
            len(between) == 1
            and tokens.ends[one.last] == tokens.starts[other.first]
            and one.entry.gene.kind == "gene"
        )
    alone = one.entry.gene.kind == "finding" and one.entry.gene.symbol != other.entry.gene.symbol
    return bool(between) and between != [":"] and not (alone and between == [","])


def _read_group(
    tokens: Tokens, group: list[_Name], free_from: int, limit: int
) -> list[MarkerMention]:
    words, head, tail = tokens.words, group[0], group[-1]
    if head.entry.whole:
        parts = head.entry.whole.split()
        span = place(tokens, head.first, head.last)
        return [
            MarkerMention(
                Marker(symbol, _STATES.get(state, "negative")),
                state == "negative",
                "and" if index else "",
                **span,
            )
            for index, (symbol, state) in enumerate(zip(parts[::2], parts[1::2], strict=True))
        ]
    gene = tail.entry.gene
    if (
        gene is None
        or "anti" in words[max(head.first - 2, 0) : head.first]
        and gene.kind != "serology"
    ):
        return []
    details = Details(head.first, tail.first if tail.entry.is_variant else tail.last)
    _from_fused_name(words[tail.first], details, tail)
    read_after(tokens, details, gene, max(limit, tail.last))
    details.last = max(details.last, tail.last)
    read_before(tokens, details, free_from)
    if details.therapy:
        return []
    genes = {name.entry.gene.symbol: name.entry.gene for name in group if name.entry.gene}
    markers = [marker for each in genes.values() for marker in _markers(each, details)]
    if not markers:
        return []
    links = set(words[head.last : tail.first])
    negative = markers[0].state == "negative"
    either = "or" in links or ((details.either or "/" in links) and not negative)
    span = place(tokens, details.first, details.last)
    stated = details.state not in ("", "found") or bool(
        details.levels or details.scores and details.scale
    )
    return [
        MarkerMention(
            marker,
            stated,
            ("or" if either else "and") if index else "",
            gene_row(marker.gene).condition,
            **span,
        )
        for index, marker in enumerate(dict.fromkeys(markers))
    ]


def _from_fused_name(word: str, details: Details, name: _Name) -> None:
    """Names that carry a detail in the same word: `gBRCAm`, `EGFRvIII`, `METex14`."""
    variants = {
        "egfrviii": ("vIII", 0),
        "metex14": ("skip", 14),
        "h3k27m": ("K27M", 0),
        "apoe4": ("E4", 0),
    }
    if word in variants:
        details.variants.append(variants[word])
    if word.startswith("gbrca"):
        details.origins.append("germline")
    if word.endswith(("brcam", "egfrm", "kmt2ar")):
        details.alterations.append("mutation" if word[-1] == "m" else "fusion")
    if details.variants or details.alterations:
        details.last = name.last


def _markers(gene: Gene, details: Details) -> list[Marker]:
    word = details.state.removeprefix("by ISH ")
    alterations = list(dict.fromkeys(details.alterations))
    if gene.kind == "finding":
        state = _STATES.get(word or ("untested" if details.tested else "positive"), "negative")
        return [Marker(gene.symbol, state, variant=next(iter(gene.variants), ""))]
    if gene.symbol == "MSI":
        return _instability(word, alterations, details)
    if gene.kind == "serology":
        return (
            [Marker(gene.symbol, _STATES.get(word, "negative"))]
            if word not in ("", "found", "low", "intact") or (word == "found" and details.tested)
            else []
        )
    if details.levels and gene.cutoff is not None:
        return [
            _from_level(gene, scale, level)
            for scale, level in dict(reversed(details.levels)).items()
        ]
    if not (word or alterations or details.variants or details.scores):
        return [Marker(gene.symbol, "untested")] if details.tested else []
    if gene.symbol == "HER2" and not details.variants and word != "wild":
        if her2 := _her2(word, details, alterations):
            others = [each for each in alterations if each not in ("expression", "amplification")]
            return [her2, *(Marker("HER2", her2.state, each) for each in others)]
    if gene.cutoff is not None and gene.kind == "protein" and word == "low":
        return [Marker(gene.symbol, "negative" if gene.symbol == "TMB" else "low")]
    return _altered(gene, word, alterations, details)


def _altered(gene: Gene, word: str, alterations: list[str], details: Details) -> list[Marker]:
    state = _STATES.get(word or "positive", "negative")
    if not word and details.tested and not details.variants:
        state = "untested"
    if word in _ALTERATION_DENIED:
        alterations = [_ALTERATION_DENIED[word]]
    elif word == "wild" and gene.kind != "gene":
        alterations = ["mutation"]
    elif gene.kind == "protein" and gene.symbol != "HER2":
        lost = "deletion" in alterations
        state = "negative" if lost else "positive" if word == "intact" else state
        alterations = [each for each in alterations if each in ("mutation", "amplification")]
    elif "deletion" in alterations:
        alterations = [each for each in alterations if each != "expression"]
    elif details.scale == "IHC" and not alterations and gene.usual != "fusion":
        alterations = ["expression"]
    if len(alterations) > 1 and not details.either:
        alterations = [each for each in alterations if each != "any"][-1:]
    origin = details.origins[0] if len(set(details.origins)) == 1 else ""
    found = [
        Marker(gene.symbol, state, "mutation", variant, exon or gene.exon_of(variant), origin)
        for variant, exon in details.variants
    ]
    if found:
        alterations = [each for each in alterations if each in ("amplification", "fusion")]
    elif not alterations:
        alterations = [""]
    return found + [Marker(gene.symbol, state, each, origin=origin) for each in alterations]


def _instability(word: str, alterations: list[str], details: Details) -> list[Marker]:
    """Instability and deficient repair are two tests for one thing, so both are `MSI`."""
    if word == "untested" or (details.tested and not word and not alterations):
        return [Marker("MSI", "untested")]
    if word in ("positive", "found") or (not word and "deletion" in alterations):
        return [Marker("MSI")]
    return [Marker("MSI", "negative")] if word in ("negative", "intact", "low") else []


def _from_level(gene: Gene, scale: str, level: Amount) -> Marker:
    negative = level.within(Amount(gene.cutoff)) is False
    return Marker(gene.symbol, "negative" if negative else "positive", scale=scale, level=level)


def _her2(word: str, details: Details, alterations: list[str]) -> Marker | None:
    """One result from a headline such as `HER2-low` and the IHC and ISH scores beside it."""
    if alterations and not {"expression", "amplification"} & {*alterations}:
        return None
    scores = details.scores
    if (
        word in ("negative", "unamplified")
        and "amplification" in alterations
        or details.state == "unamplified"
    ):
        scores = [score for score in scores if score != "+"] + ["-"]
    headline = "" if details.state.startswith("by ISH") or word == "unamplified" else word
    state = _STATES.get(headline, "negative") if headline else None
    possible: set[str] = set()
    for option in "".join(scores).split("or"):
        by_ihc = set().union(*(_IHC.get(score, ()) for score in option))
        by_ish = next((_ISH[score] for score in option if score in _ISH), by_ihc)
        possible |= by_ihc & by_ish or ({"high"} if "+" in option else by_ihc or by_ish)
    if state and (
        state not in HER2_LEVELS or sum(score in _IHC for score in scores) != 1 or "or" in scores
    ):
        return Marker("HER2", state)
    if state:
        possible = possible & HER2_LEVELS[state] or set(HER2_LEVELS[state])
    if possible == {"none"}:
        return Marker("HER2", "negative", scale="IHC", level=Amount.exactly(0))
    if not scores:
        return Marker("HER2", "untested" if details.tested else "positive")
    return Marker(
        "HER2",
        next(
            (_STATES.get(s, "negative") for s, levels in HER2_LEVELS.items() if levels == possible),
            "untested",
        ),
    )
