"""The vocabulary while it is being built: concepts that can still be merged and relinked."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from training.vocabulary.names import key_of
from trialsieve.clinical.vocabulary import Kind, code_key


@dataclass(eq=False)
class Concept:
    id: str
    kind: Kind
    name: str
    parents: set[str] = field(default_factory=set)
    components: list[str] = field(default_factory=list)
    stated: set[str] = field(default_factory=set)
    """The parents that a table gives, which no correction removes."""


class Graph:
    """A merged concept's ID still finds it. The first to claim a name or a code keeps it."""

    def __init__(self) -> None:
        self.concepts: dict[str, Concept] = {}
        self.terms: dict[str, str] = {}
        self.spellings: dict[str, str] = {}
        self.codes: dict[str, str] = {}
        self.hidden: set[str] = set()
        """Keys that `lookup` knows, but that are not looked for in running text."""
        self._merged: dict[str, str] = {}

    def get(self, id: str | None) -> Concept | None:
        while id in self._merged:
            id = self._merged[id]
        return self.concepts.get(id) if id else None

    def find(self, name: str) -> Concept | None:
        return self.get(self.terms.get(key_of(name)))

    def named(self, name: str) -> Concept:
        concept = self.find(name)
        if concept is None:
            raise LookupError(f"no concept is named '{name}'")
        return concept

    def add(self, id: str, kind: Kind, name: str) -> Concept:
        self.concepts[id] = Concept(id, kind, name)
        self.add_code(self.concepts[id], *id.split(":"))
        return self.concepts[id]

    def add_names(self, concept: Concept, names: Iterable[str], *, take: bool = False) -> None:
        for name in names:
            key = key_of(name)
            if key and (take or key not in self.terms):
                self.terms[key], self.spellings[key] = concept.id, name

    def add_code(self, concept: Concept, system: str, code: str) -> None:
        if key := code_key(system, code):
            self.codes.setdefault(key, concept.id)

    def merge(self, gone: Concept, kept: Concept) -> None:
        if gone is not kept:
            kept.parents |= gone.parents
            kept.stated |= gone.stated
            self._merged[gone.id] = kept.id
            del self.concepts[gone.id]

    def parents(self, concept: Concept) -> set[Concept]:
        found = map(self.get, concept.parents | concept.stated)
        return {parent for parent in found if parent and parent is not concept}

    def ancestors(self, concept: Concept) -> set[Concept]:
        found: set[Concept] = set()
        edge = {concept}
        while edge:
            edge = {parent for child in edge for parent in self.parents(child)} - found
            found |= edge
        return found

    def children(self) -> dict[Concept, list[Concept]]:
        children = defaultdict(list)
        for concept in self.concepts.values():
            for parent in self.parents(concept):
                children[parent].append(concept)
        return children


def family(root: Concept, children: dict[Concept, list[Concept]]) -> set[Concept]:
    """A concept and everything under it."""
    found, edge = {root}, {root}
    while edge:
        edge = {child for parent in edge for child in children.get(parent, ())} - found
        found |= edge
    return found
