from pathlib import Path

import msgspec
import pytest

import trialsieve
from training.vocabulary import curating, tables
from trialsieve.clinical.spelling import expand
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.common.knowledge import load_table

PACKAGE = Path(trialsieve.__file__).parent


class Links(msgspec.Struct):
    concept: str
    is_a: tuple[str, ...] = ()
    is_not: tuple[str, ...] = ()


class Sense(msgspec.Struct):
    meaning: str


def concept(name):
    found = vocabulary().lookup(name)
    assert found, f"{name} is not in the vocabulary"
    return found


def test_is_a_links_are_those_that_a_clinician_would_accept():
    wrong = [
        (row.concept, other)
        for row in load_table(Path(__file__).with_name("is_a_pairs.tsv"), Links)
        for other in row.is_a + row.is_not
        if vocabulary().is_a(concept(row.concept), concept(other)) != (other in row.is_a)
    ]
    assert wrong == []


@pytest.mark.parametrize(
    "names",
    [
        [
            "breast cancer",
            "Breast Neoplasms",
            "carcinoma of the breast",
            "malignant neoplasm of breast",
        ],
        ["NSCLC", "Carcinoma, Non-Small-Cell Lung", "non small cell lung cancer"],
        ["heart attack", "MYOCARDIAL INFARCTION", "Myocardial Infarctions"],
        ["HIV", "HIV-1", "HIV Infections"],
        ["paracetamol", "Tylenol", "acetaminophen"],
    ],
)
def test_one_meaning_has_one_id(names):
    assert len(set(map(concept, names))) == 1


@pytest.mark.parametrize(
    ("system", "code", "name"),
    [
        ("http://hl7.org/fhir/sid/icd-10-cm", "E11.9", "type 2 diabetes"),
        ("ICD10CM", "c50911", "breast cancer"),
        ("2.16.840.1.113883.6.90", "I10", "hypertension"),
        ("http://snomed.info/sct", "254637007", "NSCLC"),
        ("HPO", "HP:0001945", "fever"),
        ("http://purl.obolibrary.org/obo/mondo.owl", "MONDO_0005148", "type 2 diabetes"),
        ("MeSH", "D001943", "breast cancer"),
        ("OMIM", "219700", "cystic fibrosis"),
        ("NCIT", "NCIT:C2926", "NSCLC"),
    ],
)
def test_a_code_finds_its_concept(system, code, name):
    assert vocabulary().from_code(system, code) == concept(name)


@pytest.mark.parametrize(
    ("system", "code"),
    [
        ("http://loinc.org", "E11"),
        ("ICD-10", "Z80.3"),  # a family history of breast cancer
        ("http://www.cms.gov/Medicare/Coding/ICD10", "B201YZZ"),
        ("ICD10PCS", "B201YZZ"),
        ("SNOMED", "2546370070"),
        ("http://hospital.example/hpi-codes", "0001945"),
        ("ICD-10", ""),
    ],
)
def test_a_code_that_is_not_known_finds_nothing(system, code):
    assert vocabulary().from_code(system, code) is None


def test_a_regimen_lists_its_drugs():
    parts = vocabulary().components(concept("FOLFOX"))
    assert list(map(vocabulary().name, parts)) == ["fluorouracil", "leucovorin", "oxaliplatin"]
    assert vocabulary().kind(concept("FOLFOX")) is Kind.DRUG


def test_synonyms_start_with_the_name():
    first, *others = vocabulary().synonyms(concept("Eliquis"))
    assert (first, others) == ("apixaban", ["Eliquis"])


def test_an_unknown_id_is_an_error():
    assert "MONDO:x" not in vocabulary()
    with pytest.raises(KeyError):
        vocabulary().name("MONDO:x")


def test_the_compiled_files_hold_what_the_tables_say():
    for name in curating.CONCEPT_TABLES:
        for row in tables.table(name, tables.ConceptRow):
            own = concept(expand(row.names[0])[0])
            assert set(map(concept, row.parents + row.components)) <= vocabulary().ancestors(own)


def test_every_ambiguous_abbreviation_has_a_known_meaning():
    rows = load_table(PACKAGE / "clinical" / "data" / "ambiguous_abbreviations.tsv", Sense)
    assert [row.meaning for row in rows if not vocabulary().lookup(row.meaning)] == []


def test_every_condition_of_the_presentations_has_a_concept():
    paths = list(curating.PRESENTATIONS.glob("*.tsv"))
    names = [row.names[0] for path in paths for row in load_table(path, tables.Presentation)]
    assert names
    assert [name for name in names if not vocabulary().lookup(name)] == []
