"""Applies the editable tables to the graph."""

import logging
import re
from pathlib import Path

import trialsieve
from training.vocabulary.graph import Concept, Graph, family
from training.vocabulary.importing import DISORDERS, common_words
from training.vocabulary.names import key_of, plain_case, uninverted, variants
from training.vocabulary.sources import Sources
from training.vocabulary.tables import (
    Abbreviation,
    Codes,
    ConceptRow,
    Correction,
    Presentation,
    Stem,
    phrases,
    table,
)
from trialsieve.clinical.spelling import acronym_key, expand, term_key
from trialsieve.clinical.vocabulary import Kind, code_key
from trialsieve.common.knowledge import load_table

log = logging.getLogger(__name__)

CONCEPT_TABLES = {
    "cancers": Kind.CONDITION,
    "conditions": Kind.CONDITION,
    "findings": Kind.FINDING,
    "procedures": Kind.PROCEDURE,
    "drug_classes": Kind.DRUG,
    "drugs": Kind.DRUG,
    "regimens": Kind.DRUG,
    "genes": Kind.GENE,
}
PRESENTATIONS = Path(trialsieve.__file__).parent / "matching" / "data" / "presentations"
# Stage, state, severity and markers have their own readers, so the plain disease is the mention.
_QUALIFIED = re.compile(
    r"(?:(?:locally )?advanced|metastatic|refractory|recurrent|relapsed|severe|mild|moderate|active"
    r"|adult|unresectable|localized|uncontrolled|early stage|stage \w+|\w+ (?:mutant|mutated)|"
    r"(?:her ?2|er|pr|(?:estrogen|progesterone|hormone|her2) receptor)"
    r" (?:positive|negative|\+)) (.+)"
)
_NO_MODIFIER = re.compile(r"of|in|with|without|to|after|for|and|from|non|pseudo|post|pre|suspected")
_ANY_CANCER = re.compile(
    r"(?:childhood|refractory|metastatic|secondary|recurrent|second primary|virus associated|"
    r"radiation-induced) (?:malignant neoplasm|cancer|malignancy)"
)
_ICD_PADDING = re.compile(
    r",? (?:unspecified|not elsewhere classified|site not specified)\b.*|^Unspecified | "
    r"?[(\[].*?[)\]]"
)


def _own_id(name: str) -> str:
    return "TS:" + re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def _alike(kind: Kind, other: Kind) -> bool:
    return kind is other or (kind in DISORDERS and other in DISORDERS)


def add_concepts(graph: Graph) -> None:
    genes = {c.name: c for c in graph.concepts.values() if c.kind is Kind.GENE}
    placed: dict[Concept, ConceptRow] = {}
    for name, kind in CONCEPT_TABLES.items():
        for row in table(name, ConceptRow):
            names = [name for pattern in row.names for name in expand(pattern)]
            concept = genes.get(names[0]) if kind is Kind.GENE else None
            concept = concept or _place(graph, names, kind, row, placed)
            concept.name, concept.kind = names[0], kind
            graph.add_names(concept, names, take=True)
            placed[concept] = row
    for concept, row in placed.items():
        concept.components = [graph.named(name).id for name in row.components]
        concept.stated |= {graph.named(name).id for name in row.parents} | {*concept.components}


def _place(
    graph: Graph, names: list[str], kind: Kind, row: ConceptRow, placed: dict[Concept, ConceptRow]
) -> Concept:
    """The source concepts that the row names, merged into one, or else a new concept."""
    keys = set(map(key_of, names))
    free = [
        c
        for c in dict.fromkeys(map(graph.find, names))
        if c and c not in placed and _alike(c.kind, kind)
    ]
    # A source's loose synonym is taken from it; only a preferred name brings its concept along.
    same = [c for c in free if {key_of(c.name), key_of(uninverted(c.name))} & keys]
    if not same:
        first = graph.find(names[0])
        if first in free and first not in map(graph.find, row.parents):
            log.debug("'%s' extends '%s'", names[0], first.name)
            return first
        return graph.add(_own_id(names[0]), kind, names[0])
    for other in same[1:]:
        log.debug("'%s' absorbs '%s'", names[0], other.name)
        graph.merge(other, same[0])
    return same[0]


def add_abbreviations(graph: Graph) -> None:
    for row in table("abbreviations", Abbreviation):
        concept = graph.named(row.meaning)
        exact = row.case == "exact" and row.abbreviation.isalnum()
        key = acronym_key(row.abbreviation) if exact else term_key(row.abbreviation)
        graph.terms[key], graph.spellings[key] = concept.id, row.abbreviation


def add_variants(graph: Graph) -> None:
    for key, id in list(graph.terms.items()):
        if key[0] != "=":
            for variant in variants(key):
                for each in (variant, *(variants(variant) if " of " in variant else ())):
                    graph.terms.setdefault(each, id)


def add_presentations(graph: Graph) -> None:
    """Give every condition of the presentations tables a concept."""
    common, tumour = common_words(graph), graph.named("tumor")
    for path in sorted(PRESENTATIONS.glob("*.tsv")):
        for row in load_table(path, Presentation):
            name = row.names[0]
            if graph.find(name) or term_key(name) in graph.terms:
                continue
            broader = _named_by_ending(graph, uninverted(name))
            known = (graph.find(other) for other in (uninverted(name), *row.names[1:]))
            concept = next(
                (c for c in known if c and c is not broader and c.kind in DISORDERS), None
            )
            # These names serve retrieval. A loose synonym must not decide a criterion, and a
            # cancer's setting or marker has its own reader.
            is_tumour = broader is not None and tumour in graph.ancestors(broader) | {broader}
            if concept or is_tumour or _QUALIFIED.fullmatch(term_key(name)):
                graph.hidden.add(key_of(name))
            if concept is None:
                concept = graph.add(_own_id(name), Kind.CONDITION, plain_case(name, common))
                concept.parents = {broader.id} if broader else set()
                log.debug("new '%s' under '%s'", name, broader and broader.name)
            graph.add_names(concept, [name])


def _named_by_ending(graph: Graph, name: str) -> Concept | None:
    """Radiation proctitis is proctitis, but "fear of cancer" is no cancer."""
    words = term_key(name).split()
    for at in range(1, len(words)):
        if _NO_MODIFIER.fullmatch(words[at - 1]):
            return None
        found = graph.get(graph.terms.get(" ".join(words[at:])))
        if found and found.kind in DISORDERS:
            return found
    return None


def link_by_stem(graph: Graph) -> None:
    """A drug or an operation that no table places gets the class of its longest name stem."""
    stems = sorted(table("stems", Stem), key=lambda stem: -len(stem.ending))
    for concept in graph.concepts.values():
        if concept.kind in (Kind.DRUG, Kind.PROCEDURE) and not concept.stated:
            name = concept.name.lower()
            stem = next(
                (s for s in stems if s.kind is concept.kind and name.endswith(s.ending)), None
            )
            if stem and stem.parent:
                concept.parents.add(graph.named(stem.parent).id)


def _cut(graph: Graph, members: set[Concept], barred: set[Concept]) -> None:
    """Lead the links from `members` past the `barred` concepts, to whatever is above those."""
    for concept in members:
        parents = set(filter(None, map(graph.get, concept.parents)))
        wrong = (parents & barred) - members
        above = {ancestor for parent in wrong for ancestor in graph.ancestors(parent)}
        concept.parents = {parent.id for parent in (parents - wrong) | (above - barred)}


def correct_links(graph: Graph) -> None:
    for row in table("corrections", Correction):
        children = graph.children()
        members = set().union(*(family(graph.named(name), children) for name in row.concepts))
        barred = set().union(*(family(graph.named(name), children) for name in row.are_not))
        _cut(graph, members, barred)
    _sort_tumours(graph)
    _mark_solid_tumours(graph)
    _break_cycles(graph)


def _sort_tumours(graph: Graph) -> None:
    """Lung cancer is not what criteria call lung disease, nor gastric lymphoma stomach cancer."""
    children = graph.children()
    tumours = family(graph.named("tumor"), children)
    blood = family(graph.named("hematologic neoplasm"), children)
    general = {graph.named("tumor"), graph.named("cancer")}
    _cut(graph, tumours, set(graph.concepts.values()) - tumours)
    _cut(graph, blood, tumours - blood - general)


def _mark_solid_tumours(graph: Graph) -> None:
    children = graph.children()
    cancer, solid = graph.named("cancer"), graph.named("solid tumor")
    blood = family(graph.named("hematologic neoplasm"), children)
    for concept in family(cancer, children) - blood - {cancer, solid}:
        if not _ANY_CANCER.fullmatch(concept.name):
            concept.parents.add(solid.id)


def _break_cycles(graph: Graph) -> None:
    """Merging makes loops. A source's link gives way to a table's."""
    for concept in graph.concepts.values():
        if concept in graph.ancestors(concept):
            parents = filter(None, map(graph.get, concept.parents))
            concept.parents = {p.id for p in parents if concept not in graph.ancestors(p)}
    for concept in graph.concepts.values():
        if concept in graph.ancestors(concept):
            raise LookupError(f"the tables make '{concept.name}' its own ancestor")


def add_codes(graph: Graph, sources: Sources) -> None:
    for entry in sources.icd10():
        concept = graph.find(_ICD_PADDING.sub("", entry.name))
        if concept and concept.kind in DISORDERS:
            graph.codes[code_key("ICD10", entry.id)] = concept.id
    for row in table("codes", Codes):
        for system, codes in (("ICD10", row.icd10), ("SNOMED", row.snomed)):
            for code in codes:
                graph.codes[code_key(system, code)] = graph.named(row.concept).id


def hide_terms(graph: Graph) -> None:
    blocked = {key_of(term) for term in phrases("blocked")}
    blocked |= {variant for key in blocked for variant in variants(key)}
    graph.hidden |= blocked
    for key, id in graph.terms.items():
        found = _QUALIFIED.fullmatch(key)
        if found and found[1] not in blocked and (plain := graph.get(graph.terms.get(found[1]))):
            concept = graph.get(id)
            # "Refractory anemia" is no anemia; but HPO files nothing "recurrent" under the disease.
            is_subtype = plain in graph.ancestors(concept) or concept.id.startswith("HP:")
            is_the_plain_one = concept is plain or (is_subtype and not concept.stated)
            if plain.kind in DISORDERS and is_the_plain_one:
                graph.hidden.add(key)
