"""The compiled vocabulary: concepts, their names, their codes and their is-a links.

`python -m training.vocabulary` writes it. Each table is a memory-mapped trie of tab-separated
rows, so opening it reads nothing and a row is found by its first cell.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import marisa_trie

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


class Term(NamedTuple):
    """What a key means. A term too vague or too ambiguous for running text is not `findable`."""

    concept: str
    kind: Kind
    findable: bool


DECOY = Term("", Kind.FINDING, True)
"""A phrase that only looks as if it named a concept: "stroke volume"."""


class _Table:
    def __init__(self, path: Path) -> None:
        self.trie = marisa_trie.Trie()
        self.trie.mmap(str(path))

    def get(self, key: str) -> list[str]:
        """What follows the first cell, in each row that starts with `key`."""
        return [row[len(key) + 1 :] for row in self._rows(key + "\t")]

    def has_prefix(self, prefix: str) -> bool:
        return next(self._rows(prefix), None) is not None

    def _rows(self, prefix: str) -> Iterator[str]:
        # Text from JSON may hold half a surrogate pair, which the trie cannot encode.
        rows: Iterator[str] = self.trie.iterkeys(prefix.encode(errors="replace").decode())
        return rows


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
        self._records: dict[str, list[str]] = {}
        self._ancestors: dict[str, frozenset[str]] = {}

    def __contains__(self, concept: str) -> bool:
        return bool(self._concepts.get(concept))

    def __iter__(self) -> Iterator[str]:
        return (row.partition("\t")[0] for row in self._concepts.trie.iterkeys())

    def _record(self, concept: str) -> list[str]:
        if concept not in self._records:
            rows = self._concepts.get(concept)
            if not rows:
                raise KeyError(concept)
            self._records[concept] = rows[0].split("\t")
        return self._records[concept]

    def kind(self, concept: str) -> Kind:
        return Kind(self._record(concept)[0])

    def name(self, concept: str) -> str:
        return self._record(concept)[1]

    def parents(self, concept: str) -> tuple[str, ...]:
        return tuple(self._record(concept)[2].split())

    def components(self, concept: str) -> tuple[str, ...]:
        """The drugs of a regimen or a combination. They are among its parents too."""
        return tuple(self._record(concept)[3].split())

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

    def begins_a_term(self, letters: str) -> bool:
        return self._terms.has_prefix(letters)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()
