"""The compiled vocabulary: concepts, their names, their codes and their is-a links.

`python -m training.vocabulary` writes it. Each table is a memory-mapped trie of tab-separated
rows, so opening it reads nothing and a row is found by its first cell.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path

import marisa_trie
from msgspec import Struct

from trialsieve.clinical.spelling import acronym_key, term_key

FOLDER = Path(__file__).parent / "data" / "vocabulary"

# How a system's name, URI or OID reads. ICD-10's procedure codes look like its diagnoses.
_SYSTEMS = re.compile(
    r"(?<![a-z])(?:"
    r"(?P<ICD10>(?<!coding/)icd.?10(?:.?cm|.?who)?(?!.?pcs)|2\.16\.840\.1\.113883\.6\.(?:90|3))"
    r"|(?P<SNOMED>snomed(?:.?ct)?|sctid|2\.16\.840\.1\.113883\.6\.96)"
    r"|(?P<HP>hpo?|human.phenotype.ontology)|(?P<MONDO>mondo)|(?P<MESH>mesh)|(?P<OMIM>omim)"
    r"|(?P<ORPHA>orpha(?:net)?|ordo)|(?P<NCIT>ncit)|(?P<HGNC>hgnc|genenames)"
    r")(?![a-z\d])"
)


class Kind(StrEnum):
    CONDITION = "condition"
    FINDING = "finding"
    DRUG = "drug"
    PROCEDURE = "procedure"
    GENE = "gene"
    ORGANISM = "organism"


class Term(Struct, frozen=True, gc=False):
    """What a key means. A term too vague or too ambiguous for running text is not `findable`."""

    concept: str
    kind: Kind
    findable: bool


DECOY = Term("", Kind.FINDING, True)
"""A phrase that only looks as if it named a concept: "stroke volume"."""


class _Concept(Struct, frozen=True, gc=False):
    kind: Kind
    name: str
    parents: tuple[str, ...]
    components: tuple[str, ...]


class _Table:
    def __init__(self, path: Path) -> None:
        self._trie = marisa_trie.Trie()
        self._trie.mmap(str(path))

    def after(self, prefix: str) -> list[str]:
        """The rest of each row that starts with `prefix`."""
        if not prefix.isascii():
            # Text from JSON may hold half a surrogate pair, which the trie cannot encode.
            prefix = prefix.encode(errors="replace").decode()
        rows: list[str] = self._trie.keys(prefix)
        return rows and [row[len(prefix) :] for row in rows]

    def get(self, key: str) -> list[str]:
        """What follows the first cell, in each row whose first cell is `key`."""
        return self.after(key + "\t")


def code_key(system: str, code: str) -> str | None:
    """`ICD10:E119` for ("http://hl7.org/fhir/sid/icd-10-cm", "e11.9"); None for another system."""
    known = _SYSTEMS.search(system.lower())
    bare = code.strip().upper().replace("_", ":").rpartition(":")[2].replace(".", "")
    return f"{known.lastgroup}:{bare}" if known else None


class Vocabulary:
    """Methods that take a concept's ID raise KeyError if there is no such concept."""

    def __init__(self, folder: Path = FOLDER) -> None:
        self._terms = _Table(folder / "terms.marisa")
        self._concepts = _Table(folder / "concepts.marisa")
        self._synonyms = _Table(folder / "synonyms.marisa")
        self._codes = _Table(folder / "codes.marisa")
        self._records: dict[str, _Concept] = {}
        self._ancestors: dict[str, frozenset[str]] = {}
        self._meaning = lru_cache(maxsize=1 << 14)(self._meaning_of)

    def __contains__(self, concept: str) -> bool:
        return concept in self._records or bool(self._concepts.get(concept))

    def __iter__(self) -> Iterator[str]:
        return (row.partition("\t")[0] for row in self._concepts.after(""))

    def _record(self, concept: str) -> _Concept:
        record = self._records.get(concept)
        if record is None:
            rows = self._concepts.get(concept)
            if not rows:
                raise KeyError(concept)
            kind, name, parents, components = rows[0].split("\t")
            record = _Concept(Kind(kind), name, tuple(parents.split()), tuple(components.split()))
            self._records[concept] = record
        return record

    def kind(self, concept: str) -> Kind:
        return self._record(concept).kind

    def name(self, concept: str) -> str:
        return self._record(concept).name

    def parents(self, concept: str) -> tuple[str, ...]:
        return self._record(concept).parents

    def components(self, concept: str) -> tuple[str, ...]:
        """The drugs of a regimen or a combination. They are among its parents too."""
        return self._record(concept).components

    def ancestors(self, concept: str) -> frozenset[str]:
        """Everything that the concept is a kind of, itself left out."""
        if concept not in self._ancestors:
            parents = self.parents(concept)
            self._ancestors[concept] = frozenset(parents).union(*map(self.ancestors, parents))
        return self._ancestors[concept]

    def is_a(self, concept: str, other: str) -> bool:
        return concept == other or other in self.ancestors(concept)

    def synonyms(self, concept: str) -> tuple[str, ...]:
        """The preferred name, then the others."""
        return (self.name(concept), *sorted(self._synonyms.get(concept)))

    def lookup(self, name: str) -> str | None:
        """The concept that has this whole name, however it is spelled."""
        return self._meaning(name)

    def _meaning_of(self, name: str) -> str | None:
        term = self.term(acronym_key(name.strip())) or self.term(term_key(name))
        return term.concept if term and term is not DECOY else None

    def from_code(self, system: str, code: str) -> str | None:
        """`system` is a name, a FHIR URI or an OID. An ICD code falls back on its category."""
        key = code_key(system, code)
        if key is None:
            return None
        shortest = key.index(":") + 4 if key.startswith("ICD") else len(key)
        for length in range(min(len(key), 24), shortest - 1, -1):
            if rows := self._codes.get(key[:length]):
                return rows[0]
        return None

    def term(self, key: str) -> Term | None:
        for row in self._terms.get(key):
            concept, _, hidden = row.partition("\t")
            return Term(concept, self.kind(concept), not hidden) if concept else DECOY
        return None

    def words_after(self, key: str) -> list[str]:
        """The next word of each longer term that starts with these words."""
        rests = self._terms.after(key + " ")
        return rests and [rest.partition("\t")[0].partition(" ")[0] for rest in rests]


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()
