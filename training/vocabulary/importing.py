"""Brings the sources into one graph, with one concept for each meaning."""

import re
from collections.abc import Iterable

from training.vocabulary.graph import Concept, Graph
from training.vocabulary.names import WORD, key_of, plain_case, uninverted, usable, without_salt
from training.vocabulary.sources import Entry, Sources
from training.vocabulary.tables import Branch, Stem, table
from trialsieve.clinical.spelling import term_key
from trialsieve.clinical.vocabulary import Kind, code_key

DISORDERS = (Kind.CONDITION, Kind.FINDING)
# HPO files a raised enzyme under "Abnormality of the liver", which must not become liver disease.
_GROUPING = re.compile(r"Abnormal|.* (?:abnormality|morphology|physiology)$")
# MONDO files a disease under the inherited risk of it, and gives the risk the disease's names.
_PREDISPOSITION = re.compile(r"susceptib|predispos|resistance to")
_PADDED = re.compile(r" infectious disease$|(?:(?<=ia)|(?<=is)|(?<=ism)) (?:disease|disorder)$")
_VAGUE_WORDS = "disease syndrome procedure therapy agent technique test symptom complication"
_VAGUE_HEADS = set(map(term_key, _VAGUE_WORDS.split()))


def import_sources(graph: Graph, sources: Sources) -> None:
    mondo = [entry for entry in sources.mondo() if not _PREDISPOSITION.search(entry.name)]
    hpo, mesh = list(sources.hpo()), sources.mesh()
    # Every source's preferred names are placed before the next one's, and synonyms after MONDO's.
    for entry in mondo:
        concept = graph.find(entry.name) or graph.add(entry.id, Kind.CONDITION, entry.name)
        _absorb(graph, concept, entry, [entry.name])
        concept.parents.update(entry.parents)
    for entry in mondo:
        # MONDO writes some acronyms in lower case ("arms", "fed").
        names = (name for name in entry.synonyms if len(name) > 5 or name.isupper())
        graph.add_names(graph.get(entry.id), filter(usable, names))
    _merge_cancer_names(graph)
    _import_hpo(graph, hpo)
    _import_mesh(graph, mesh)
    _tidy_names(graph)
    chemicals = [entry for entry in mesh if entry.trees and entry.trees[0][0] == "D"]
    _import_drugs_by_stem(graph, [*chemicals, *sources.mesh_supplement()])
    for entry in sources.genes():
        gene = graph.add(entry.id, Kind.GENE, entry.name)
        # A short symbol without a digit is more often something else; genes.tsv has the exceptions.
        if len(entry.name) > 4 or (len(entry.name) == 4 and not entry.name.isalpha()):
            graph.add_names(gene, [entry.name], take=True)


def _absorb(graph: Graph, concept: Concept, entry: Entry, names: Iterable[str]) -> None:
    if entry.id != concept.id:
        graph.merge(graph.add(entry.id, concept.kind, entry.name), concept)
    graph.add_names(concept, names)
    for system, code in entry.codes:
        graph.add_code(concept, system, code)


def _merge_cancer_names(graph: Graph) -> None:
    """To a clinician "breast carcinoma" is breast cancer, and so is MeSH's "Breast Neoplasms"."""
    for carcinoma in list(graph.concepts.values()):
        site = carcinoma.name.removesuffix(" carcinoma")
        cancer = graph.find(f"{site} cancer")
        # Melanoma is a skin cancer and no carcinoma.
        if site not in (carcinoma.name, "skin") and cancer in graph.parents(carcinoma):
            graph.merge(carcinoma, cancer)
    for key, id in list(graph.terms.items()):
        site = key.removesuffix(" cancer")
        if site == key:
            continue
        graph.terms[f"{site} neoplasms"] = id
        for other in (f"{site} carcinoma", f"carcinoma of {site}"):
            narrower = graph.get(graph.terms.get(other))
            if site != "skin" and narrower and graph.get(id) in graph.ancestors(narrower):
                graph.terms[other] = id


def _is_loose(graph: Graph, concept: Concept, entry: Entry, umbrellas: set[Concept]) -> bool:
    """Whether the entry's name is only a loose synonym of one rare disease, as MONDO has many."""
    own = term_key(concept.name).removesuffix(" diseas")
    keys = {term_key(name) for name in (entry.name, uninverted(entry.name), *entry.synonyms)}
    codes = (code_key(*code) for code in (entry.id.split(":"), *entry.codes))
    return (
        concept.id.startswith("MONDO")
        and concept not in umbrellas
        and own not in keys
        and concept not in (graph.get(graph.codes.get(code)) for code in codes)
    )


def _import_hpo(graph: Graph, entries: list[Entry]) -> None:
    umbrellas = set(graph.children())
    for entry in entries:
        grouping = _GROUPING.match(entry.name)
        concept = None if grouping else graph.find(entry.name)
        if concept is None or _is_loose(graph, concept, entry, umbrellas):
            concept = graph.add(entry.id, Kind.FINDING, entry.name)
            concept.parents.update(entry.parents)
            graph.add_names(concept, [entry.name], take=not grouping)
        _absorb(graph, concept, entry, [entry.name])
    for entry in entries:
        if not _GROUPING.match(entry.name):
            graph.add_names(graph.get(entry.id), filter(usable, entry.synonyms))


def _branch(tree: str, branches: dict[str, Branch]) -> Branch | None:
    return next((branches[tree[:n]] for n in range(len(tree), 0, -1) if tree[:n] in branches), None)


def _import_mesh(graph: Graph, entries: list[Entry]) -> None:
    branches = {branch.tree: branch for branch in table("mesh_branches", Branch)}
    names = {entry.id: uninverted(entry.name) for entry in entries}
    umbrellas = set(graph.children())
    for entry in entries:
        found = [_branch(tree, branches) for tree in entry.trees]
        kinds = [branch.kind for branch in found if branch and branch.kind]
        if not kinds:
            continue
        kind = Kind.FINDING if Kind.FINDING in kinds else kinds[0]
        if kind is Kind.DRUG and not _is_drug(entry):
            continue
        written = [entry.name, *filter(usable, entry.synonyms)]
        if kind is Kind.DRUG:
            written.insert(0, without_salt(entry.name))
        concept = _same_meaning(graph, entry, umbrellas) if kind in DISORDERS else None
        if concept is None:
            name = _natural_name(entry) if kind is not Kind.DRUG else written[0].lower()
            concept = graph.add(entry.id, kind, name)
            graph.add_names(concept, [name], take=kind in DISORDERS)
            for parent, branch in zip(entry.parents, found, strict=True):
                if not parent or not branch:
                    continue
                if branch.is_a or _is_narrower(names[entry.id], names[parent]):
                    concept.parents.add(parent)
        _absorb(graph, concept, entry, written)
        graph.codes[code_key("MESH", entry.id)] = concept.id


def _natural_name(entry: Entry) -> str:
    name = uninverted(entry.name)
    return name if name in entry.synonyms else entry.name


def _is_drug(entry: Entry) -> bool:
    """Drug classes, vaccines and single compounds; not chemical families such as "Pyridines"."""
    if any(tree.startswith(("D27", "D20")) for tree in entry.trees):
        return True
    name = without_salt(entry.name)
    return name.isalpha() and not name.endswith("s") and len(name) > 6


def _same_meaning(graph: Graph, entry: Entry, umbrellas: set[Concept]) -> Concept | None:
    by_code = graph.get(graph.codes.get(code_key("MESH", entry.id)))
    by_name = map(graph.find, [entry.name, uninverted(entry.name)])
    by_synonym = map(graph.find, filter(usable, entry.synonyms))
    found = (c for c in (*by_name, by_code, *by_synonym) if c and c.kind in DISORDERS)
    return next((c for c in found if not _is_loose(graph, c, entry, umbrellas)), None)


def _is_narrower(child: str, parent: str) -> bool:
    """A MeSH tree is a filing order. A link is kept as is-a where the names bear it out."""
    head = key_of(parent).rpartition(" ")[2]
    return key_of(child).endswith(f" {key_of(parent)}") or (
        head not in _VAGUE_HEADS and key_of(child).endswith(f" {head}")
    )


def common_words(graph: Graph) -> set[str]:
    """Words that some source writes in lower case, unless MONDO's names show them to be eponyms."""
    mondo = " ".join(c.name for c in graph.concepts.values() if c.id.startswith("MONDO"))
    sure = set(WORD.findall(mondo))
    written = WORD.findall(" ".join(graph.spellings.values()))
    return {
        word for word in written if word.islower() and (word in sure or word.title() not in sure)
    }


def _tidy_names(graph: Graph) -> None:
    """Show "anemia", not "Anemia" or "anemia disease"."""
    common = common_words(graph)
    for concept in graph.concepts.values():
        if concept.kind is Kind.PROCEDURE:
            concept.name = plain_case(concept.name, set(WORD.findall(concept.name.lower())))
        elif concept.kind in DISORDERS and not concept.id.startswith("MONDO"):
            concept.name = plain_case(concept.name, common)
        short = _PADDED.sub("", concept.name)
        if graph.find(short) is concept:
            concept.name = short


def _import_drugs_by_stem(graph: Graph, entries: list[Entry]) -> None:
    endings = tuple(stem.ending for stem in table("stems", Stem) if stem.kind is Kind.DRUG)
    for entry in entries:
        name = without_salt(entry.name).lower()
        if name.endswith(endings) and re.fullmatch(r"[a-z]{7,}(?: [a-z]{6,})?", name):
            if " " in name and not name.split()[0].endswith(("mab", "gene")):
                continue
            concept = (
                graph.get(entry.id) or graph.find(name) or graph.add(entry.id, Kind.DRUG, name)
            )
            if concept.kind is Kind.DRUG and not graph.get(entry.id):
                _absorb(graph, concept, entry, [])
            graph.add_names(concept, [name])
