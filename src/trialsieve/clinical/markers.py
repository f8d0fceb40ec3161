"""Genes and markers, and whether a patient's results satisfy what a criterion asks."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount, Comparison, Truth, opposite
from trialsieve.clinical.wording import DATA
from trialsieve.common.knowledge import load_table

State = Literal["positive", "negative", "low", "equivocal", "uncertain", "untested"]
HER2_LEVELS: dict[str, frozenset[str]] = {
    "positive": frozenset({"high"}),
    "equivocal": frozenset({"low", "high"}),
    "low": frozenset({"low"}),
    "negative": frozenset({"none", "low"}),
}
"""How much HER2 each result allows. `negative` includes HER2-low, unless its level is 0."""
_CODON = re.compile(r"[A-Z](\d+)")
_SHOWN_VARIANTS = {"del": "deletion", "ins": "insertion", "skip": "skipping"}


class Marker(Struct, frozen=True, omit_defaults=True, gc=False):
    gene: str
    state: State = "positive"
    alteration: str = ""
    """mutation, amplification, fusion, deletion, expression, methylation, any; or the usual one."""
    variant: str = ""
    """`V600E`, a codon such as `V600`, or a sort: `del`, `ins`, `skip`, `ITD`."""
    exon: int = 0
    origin: str = ""
    """germline or somatic, where it is said."""
    scale: str = ""
    """Of the level. `status`, when untested: the test is only named, not said to be lacking."""
    level: Amount | None = None

    def negated(self) -> "Marker":
        if self.state not in ("positive", "negative") or (self.level and self.gene != "HER2"):
            return replace(self, state="untested", level=None)
        state = "negative" if self.state == "positive" else "positive"
        return replace(self, state=state, level=None)

    def __str__(self) -> str:
        what = "alteration" if self.alteration == "any" else self.alteration
        if self.variant or self.exon:
            what = _SHOWN_VARIANTS.get(self.variant, self.variant or what)
        exon = f"exon {self.exon}" if self.exon and not _CODON.match(self.variant) else ""
        parts = [self.origin, self.gene, exon, what]
        if self.level:
            parts += [self.scale, str(self.level)]
        elif self.scale == "status":
            parts.append("status")
        elif self.state != "positive" or not what:
            shown = {"uncertain": "of uncertain significance", "untested": "with no result"}
            if self.gene == "HER2":
                shown["equivocal"] = "low or positive"
            parts.append(shown.get(self.state, self.state))
        return " ".join(filter(None, parts))


class Gene(Struct, frozen=True):
    symbol: str
    kind: Literal["gene", "protein", "serology", "finding"] = "gene"
    names: tuple[str, ...] = ()
    short: tuple[str, ...] = ()
    family: tuple[str, ...] = ()
    usual: str = ""
    variants: tuple[str, ...] = ()
    exons: tuple[str, ...] = ()
    cutoff: float | None = None
    condition: str = ""

    def exon_of(self, variant: str) -> int:
        if codon := _CODON.match(variant):
            for exon, codons in map(str.split, self.exons):
                first, last = map(int, codons.split(".."))
                if first <= int(codon[1]) <= last:
                    return int(exon)
        return 0


@cache
def gene_table() -> list[Gene]:
    return load_table(DATA / "markers.tsv", Gene)


@cache
def _by_name() -> dict[str, Gene]:
    rows = reversed(gene_table())
    return {name.lower(): row for row in rows for name in (*row.names, *row.short, row.symbol)}


def gene_symbol(name: str) -> str | None:
    """`HER2` for `ERBB2`. None for a name that the table lacks."""
    found = _by_name().get(name.strip().lower())
    return found.symbol if found else None


def gene_row(symbol: str) -> Gene:
    return _by_name().get(symbol.lower()) or Gene(symbol)


@cache
def _members(family: str) -> tuple[str, ...]:
    return tuple(row.symbol for row in gene_table() if family in row.family)


def satisfies(have: Sequence[Marker], asked: Marker) -> Comparison:
    """`have` is all of a patient's results, oldest first. What was not tested is unknown."""
    tested = [(index, marker) for index, marker in enumerate(have) if marker.state != "untested"]
    if asked.state == "untested":
        used = next((index for index, marker in tested if marker.gene == asked.gene), -1)
        holds: Truth = asked.scale == "status" if used >= 0 else None
    elif _is_her2_level(asked):
        holds, used = _her2(tested, asked)
    elif asked.state == "negative" and asked.level is None:
        holds, used = _is_positive(tested, replace(asked, state="positive"))
        holds = opposite(holds)
    elif asked.state == "positive" or asked.level:
        holds, used = _is_positive(tested, asked)
    else:
        used = next((i for i, m in tested if m.gene == asked.gene and m.state == asked.state), -1)
        holds = True if used >= 0 else None
    if used < 0:
        return Comparison(holds, f"no result for {asked.gene}; the criterion says {asked}")
    return Comparison(holds, f"the record has {have[used]}; the criterion says {asked}", used)


def _is_her2_level(marker: Marker) -> bool:
    return marker.gene == "HER2" and marker.alteration in ("", "expression", "amplification")


def _her2_levels(marker: Marker) -> frozenset[str]:
    if marker.level and marker.level.value == 0:
        return frozenset({"none"})
    return HER2_LEVELS.get(marker.state, frozenset({"none", "low", "high"}))


def _her2(tested: list[tuple[int, Marker]], asked: Marker) -> tuple[Truth, int]:
    """Older results narrow the latest, unless they contradict it."""
    possible, used = frozenset({"none", "low", "high"}), -1
    for index, marker in reversed(tested):
        if _is_her2_level(marker):
            if not possible & _her2_levels(marker):
                break
            possible, used = possible & _her2_levels(marker), max(used, index)
    wanted = _her2_levels(asked)
    return True if possible <= wanted else None if possible & wanted else False, used


def _is_positive(tested: list[tuple[int, Marker]], asked: Marker) -> tuple[Truth, int]:
    row = gene_row(asked.gene)
    members = _members(asked.gene)
    answers = [
        (marker.gene, _one_result(marker, asked), index)
        for index, marker in tested
        if marker.gene == asked.gene or marker.gene in members or marker.gene in row.family
    ]
    if row.kind != "gene":  # A protein or an antibody can come and go: the latest result counts.
        latest = {answer[0]: answer for answer in answers if answer[1] is not None}
        answers = list(latest.values()) or answers
    for gene, holds, index in answers:
        if holds and gene not in row.family:
            return True, index
    if any(holds and gene in row.family for gene, holds, _ in answers):
        answers = [answer for answer in answers if answer[0] == asked.gene]
    denied = {gene: index for gene, holds, index in answers if holds is False}
    all_members = members and denied.keys() >= set(members)
    if asked.gene in denied or denied.keys() & row.family or all_members:
        return False, max(denied.values())
    return None, answers[-1][2] if answers else -1


def _sort_of(marker: Marker) -> str:
    row = gene_row(marker.gene)
    return marker.alteration or row.usual or ("mutation" if row.kind == "gene" else "expression")


def _one_result(have: Marker, asked: Marker) -> Truth:
    """What one result says about the positive finding that is asked for."""
    if asked.level:
        return _level_within(have, asked, asked.level)
    if gene_row(asked.gene).kind in ("serology", "finding"):
        return {"positive": True, "negative": False}.get(have.state)
    got, wanted = _sort_of(have), _sort_of(asked)
    if have.state in ("negative", "uncertain"):
        is_gene = gene_row(have.gene).kind == "gene"
        whole = is_gene and not have.alteration and wanted != "expression"
        usual = wanted == "any" and got == _sort_of(Marker(have.gene))
        other_origin = have.origin and asked.origin not in ("", have.origin)
        if other_origin or not (whole or usual or got in (wanted, "any")):
            return None
        return False if have.state == "uncertain" or _variant_within(asked, have) else None
    if have.state != "positive":
        return None
    if got != wanted and (wanted != "any" or got == "expression"):
        return None
    holds = _variant_within(have, asked)
    if holds and asked.origin and have.origin != asked.origin:
        return None
    return holds


def _level_within(have: Marker, asked: Marker, bound: Amount) -> Truth:
    level, cutoff = have.level, gene_row(have.gene).cutoff
    if level is None:
        if cutoff is None or have.state not in ("positive", "negative"):
            return None
        level = Amount.bound(">=" if have.state == "positive" else "<", cutoff)
    elif (have.scale, asked.scale) == ("TPS", "CPS"):
        level = Amount(level.low or 0)  # The combined score also counts immune cells.
    elif have.scale != asked.scale:
        return None
    return level.within(bound)


def _variant_within(narrow: Marker, wide: Marker) -> Truth:
    if wide.exon and narrow.exon and wide.exon != narrow.exon:
        return False
    one, other = narrow.variant, wide.variant.removesuffix("X")
    if wide.exon and not narrow.exon:
        return True if _CODON.match(other) and one == other else None
    if not other or one == other:
        return True
    if not one:
        return None
    if other in _SHOWN_VARIANTS:
        return other in one.replace("dup", "ins") or (None if other == "skip" else False)
    if one.startswith("codon") or other.startswith("codon"):
        same = re.findall(r"\d+", one)[:1] == re.findall(r"\d+", other)[:1]
        return (None if one.startswith("codon") else True) if same else False
    if other == "TKD" and _CODON.match(one):
        return True
    if one in _SHOWN_VARIANTS:
        return None if one in other else False
    if one.startswith(other) and not one[len(other)].isdecimal():
        return True
    return None if other.startswith(one.removesuffix("X")) else False
