"""Compile the vocabulary: `python -m training.vocabulary [--explain]`."""

import argparse
import logging
import os
from collections.abc import Iterable
from pathlib import Path

import marisa_trie

from training.vocabulary import curating
from training.vocabulary.graph import Concept, Graph
from training.vocabulary.importing import import_sources
from training.vocabulary.names import key_of
from training.vocabulary.sources import Sources
from training.vocabulary.tables import phrases
from trialsieve.clinical.vocabulary import FOLDER

CACHE = Path(os.environ.get("TRIALSIEVE_CACHE", Path(__file__).parents[2] / ".cache"))


def build(sources: Sources) -> Graph:
    graph = Graph()
    import_sources(graph, sources)
    curating.add_concepts(graph)
    curating.add_abbreviations(graph)
    curating.add_variants(graph)
    curating.add_presentations(graph)
    curating.link_by_stem(graph)
    curating.correct_links(graph)
    curating.add_codes(graph, sources)
    curating.hide_terms(graph)
    return graph


def _concept_row(graph: Graph, concept: Concept) -> str:
    parents = graph.parents(concept)
    implied = set().union(*map(graph.ancestors, parents)) if len(parents) > 1 else set()
    direct = " ".join(sorted(parent.id for parent in parents - implied))
    return "\t".join([concept.id, concept.kind, concept.name, direct, " ".join(concept.components)])


def _save(name: str, rows: Iterable[str]) -> None:
    # A running program has the old file mapped, so that is replaced and never written over.
    draft = FOLDER / f"{name}.draft"
    trie = marisa_trie.Trie(sorted(rows))
    trie.save(str(draft))
    draft.replace(FOLDER / f"{name}.marisa")
    print(f"{name}: {len(trie):,}")


def write(graph: Graph) -> None:
    hidden = graph.hidden
    decoys = set(map(key_of, phrases("decoys")))
    terms = {key: graph.get(id) for key, id in graph.terms.items()}
    _save("concepts", (_concept_row(graph, concept) for concept in graph.concepts.values()))
    rows = {key: concept.id + "\thidden" * (key in hidden) for key, concept in terms.items()}
    _save("terms", (f"{key}\t{row}" for key, row in (rows | dict.fromkeys(decoys, "")).items()))
    _save("codes", (f"{code}\t{graph.get(id).id}" for code, id in graph.codes.items()))
    synonyms = (
        f"{terms[key].id}\t{name}"
        for key, name in graph.spellings.items()
        if key not in hidden and "," not in name and key != key_of(terms[key].name)
    )
    _save("synonyms", synonyms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--explain", action="store_true", help="list what the tables merge and add")
    logging.basicConfig(
        level="DEBUG" if parser.parse_args().explain else "INFO", format="%(message)s"
    )
    try:
        write(build(Sources(CACHE / "vocabulary")))
    except LookupError as fault:
        raise SystemExit(f"training/vocabulary/data: {fault}") from None


if __name__ == "__main__":
    main()
