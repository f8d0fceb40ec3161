import json

import numpy as np
import pytest

from tests.literature.articles import jats, package
from trialsieve import Patient
from trialsieve.common.errors import TrialsieveError
from trialsieve.literature.indexing import index_articles
from trialsieve.literature.library import Library
from trialsieve.literature.techniques import BASELINE, DEFAULTS, Question, Technique, switched
from trialsieve.search.expansion import relevance_model

ARTICLES = {
    "1": ("Asthma in adults", "We followed a cohort. Wheezing marks severe asthma.", ""),
    "2": ("Glaucoma", "Glaucoma raises the pressure in the eye.", ""),
    "3": ("Myocardial infarction", "Outcomes after myocardial infarction.", ""),
    "4": ("Psoriasis and ustekinumab", "Ustekinumab cleared psoriasis.", ""),
    "5": ("Ustekinumab", "Levels of ustekinumab.", ""),
    "6": ("Notes", "A survey.", "It began in May.</p><p>We met. Gout flared, and gout went."),
    "7": ("Gout", "A survey.", "It began in May."),
    "8": ("Migraine: diagnosis", "Differential diagnosis of migraine.", ""),
    "9": ("Migraine: treatment", "Randomized therapy of migraine.", ""),
    "10": ("Migraine: imaging", "Test accuracy in migraine.", ""),
    "11": ("Kawasaki disease", "Kawasaki disease revisited.", ""),
    "12": ("Insulin and glucose", "Glycemic control, HbA1c and metformin.", ""),
    "13": ("Zebulon Quarrington", "A life \x9b31m [bold]in letters.", ""),
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("articles")
    files = {f"{n}.nxml": jats(n, *fields) for n, fields in ARTICLES.items()}
    index_articles([package(folder / "p.tar.gz", files)], folder)
    return folder


@pytest.fixture
def found(index):
    def search(note, *techniques, question=None):
        results = Library.open(index).search(
            Patient.from_note(note), 20, question, frozenset(techniques)
        )
        return list(results.ranking)

    return search


def test_the_baseline_matches_stems_and_ignores_stop_words(found):
    assert found("She wheezes in the night") == ["1"]


def test_negation_drops_what_the_patient_does_not_have(found):
    note = "Has asthma. No glaucoma."

    assert set(found(note)) == {"1", "2"}
    assert found(note, Technique.NEGATION) == ["1"]
    assert "2" not in found(note, *DEFAULTS)


@pytest.mark.parametrize(
    ("technique", "note", "article"),
    [
        (Technique.CONCEPTS, "He had a heart attack.", "3"),
        (Technique.FEEDBACK, "He has psoriasis.", "5"),
        (Technique.EMBEDDING, "Type 2 diabetes.", "12"),
        (
            Technique.DIAGNOSES,
            "A 3-year-old with six days of fever, strawberry tongue, red cracked lips, "
            "conjunctivitis, rash, cervical lymphadenopathy and swollen hands.",
            "11",
        ),
    ],
)
def test_a_technique_finds_an_article_that_shares_no_word(found, technique, note, article):
    assert article not in found(note)
    assert article in found(note, technique)[:2]


def test_field_weights_put_a_title_above_a_body(found):
    assert found("Gout") == ["6", "7"]
    assert found("Gout", Technique.FIELDS) == ["7", "6"]


@pytest.mark.parametrize(
    ("question", "first"), [("diagnosis", "8"), ("treatment", "9"), ("test", "10")]
)
def test_a_question_reorders_articles_and_adds_none(found, question, first):
    assert found("Migraine", question=Question(question))[0] == first
    assert found("Glaucoma", question=Question(question)) == ["2"]


@pytest.mark.parametrize("techniques", [BASELINE, frozenset(Technique)])
def test_a_name_never_reaches_the_query(found, techniques):
    assert "13" not in found("Name: Zebulon Quarrington\nHe has gout.", *techniques)


def test_the_passage_is_the_matching_sentence_wherever_it_is(index):
    results = Library.open(index).search(Patient.from_note("Gout; wheezing"), techniques=BASELINE)

    assert {hit.id: (hit.passage_field, hit.passage) for hit in results.hits()} == {
        "1": ("abstract", "Wheezing marks severe asthma."),
        "6": ("body", "Gout flared, and gout went."),
        "7": ("title", "Gout"),
    }


def test_the_relevance_model_weighs_each_document_by_its_score():
    documents = [np.array([1, 1, 2, 3], np.uint64), np.array([3], np.uint64)]

    terms, weights = relevance_model(documents, np.array([3, 1], np.float32))

    assert (terms.tolist(), weights.tolist()) == ([1, 2, 3], [0.375, 0.1875, 0.4375])


def test_techniques_are_switched_by_name():
    assert switched(off=["all"]) == BASELINE
    assert switched(["feedback,Fields"], ["all"]) == {Technique.FEEDBACK, Technique.FIELDS}
    assert switched(["all"], ["fields"]) == set(Technique) - {Technique.FIELDS}
    with pytest.raises(TrialsieveError, match="one of: negation"):
        switched(["magic"])


def test_each_format_keeps_patients_apart(index, write, command):
    notes = [write("a/note.txt", "A man with glaucoma."), write("b/note.txt", "Severe asthma.")]

    def output(format):
        return command("literature", "search", *notes, "--index", index, "--format", format).stdout

    first, second = json.loads(output("json"))
    assert (first["patient"], first["articles"][0]["id"]) == ("a/note", "2")
    assert second["articles"][0]["url"] == "https://pmc.ncbi.nlm.nih.gov/articles/PMC1/"
    assert "b/note Q0 1 1 " in output("trec")
    assert "Wheezing marks severe asthma." in output("table")


def test_an_empty_note_is_named_and_the_others_are_searched(index, write, command):
    notes = [write("empty.txt", ""), write("letters.txt", "letters"), write("odd.txt", "qqqq")]

    done = command("literature", "search", *notes, "--index", index, "--off", "all")

    assert done.exit_code == 1
    assert "empty.txt" in done.stderr
    assert "[bold]in letters" in done.stdout
    assert "\x9b" not in done.stdout
    assert "No article in the index matches" in done.stdout


def test_a_missing_index_says_what_to_run(tmp_path):
    with pytest.raises(TrialsieveError, match="literature index"):
        Library.open(tmp_path)
