"""The rows of the editable tables in `data/`; each file's first lines explain it."""

from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from trialsieve.clinical.spelling import expand
from trialsieve.clinical.vocabulary import Kind
from trialsieve.common.knowledge import load_table

DATA = Path(__file__).parent / "data"
Row = TypeVar("Row", bound=msgspec.Struct)


class ConceptRow(msgspec.Struct):
    names: tuple[str, ...]
    parents: tuple[str, ...] = ()
    components: tuple[str, ...] = ()


class Abbreviation(msgspec.Struct):
    abbreviation: str
    meaning: str
    case: Literal["exact", "any"] = "exact"


class Branch(msgspec.Struct):
    tree: str
    kind: Kind | None = None
    is_a: bool = False


class Stem(msgspec.Struct):
    ending: str
    kind: Kind
    parent: str = ""


class Correction(msgspec.Struct):
    concepts: tuple[str, ...]
    are_not: tuple[str, ...]


class Codes(msgspec.Struct):
    concept: str
    icd10: tuple[str, ...] = ()
    snomed: tuple[str, ...] = ()


class Phrases(msgspec.Struct):
    terms: tuple[str, ...]


class Presentation(msgspec.Struct):
    names: tuple[str, ...]


def table(name: str, row: type[Row]) -> list[Row]:
    return load_table(DATA / f"{name}.tsv", row)


def phrases(name: str) -> list[str]:
    return [
        term for row in table(name, Phrases) for pattern in row.terms for term in expand(pattern)
    ]
