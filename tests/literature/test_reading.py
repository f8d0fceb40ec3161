import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.literature.articles import jats, package, pubmed, pubmed_set
from trialsieve.literature.reading import Record, find_records, parse_record


def read(*paths):
    errors = []
    records = find_records(paths, errors.append)
    articles = [article for record in records for article in parse_record(record, errors.append)]
    return articles, list(map(str, errors))


def test_real_articles_have_their_pmc_numbers_and_fields(shared_data):
    articles, errors = read(shared_data / "literature")

    by_id = {article.id: article for article in articles}
    assert set(by_id) == {"3166277", "2329613", "3574550", "3585041", "1790863", "3460867"}
    assert not errors
    assert all(len(a.abstract) > 500 and len(a.body) > 15_000 and a.journal for a in articles)
    assert by_id["3585041"].title.startswith("Serological Evidence of Rift Valley Fever")
    assert by_id["3585041"].year == "2013"
    assert "inequalities" in by_id["3574550"].keywords


def test_markup_parts_words_only_where_a_reader_would(write):
    body = (
        "HbA<sub>1c</sub> in\ndiabetes<xref>12</xref>&nbsp;fell.</p><sec><title>Aims</title><p>One"
        "<tex-math>\\usepackage</tex-math></p></sec><p><table><tr><td>a</td><td>b</td></tr></table>"
    )

    (article,), _ = read(write("a.nxml", jats(7, "On <italic>E. coli</italic>", body=body)))

    assert (article.id, article.title) == ("7", "On E. coli")
    lines = [" ".join(line.split()) for line in article.body.splitlines()]
    assert lines == ["HbA1c in diabetes 12 fell.", "Aims", "One", "a b"]


@pytest.mark.parametrize(
    ("name", "meta", "expected"),
    [
        ("55.nxml", '<article-id pub-id-type="pmc">PMC12</article-id>', "12"),
        ("a.xml", '<article-id pub-id-type="pmcid">PMC12</article-id>', "12"),
        ("55.nxml", '<article-id pub-id-type="pmid">9</article-id>', "55"),
        ("a.nxml", '<article-id pub-id-type="pmid">9</article-id>', "PMID9"),
    ],
)
def test_the_id_is_the_pmc_number_wherever_it_is_written(write, name, meta, expected):
    (article,), _ = read(write(name, jats(0, meta=meta)))

    assert article.id == expected


def test_pubmed_gives_its_own_pmc_number_and_never_a_cited_one(write):
    content = gzip.compress(pubmed_set(pubmed(5, pmc=77), pubmed(77)).encode())

    (first, second), errors = read(write("pubmed25n0001.xml.gz", content))

    assert (first.id, second.id, errors) == ("77", "PMID77", [])
    assert second.url == "https://pubmed.ncbi.nlm.nih.gov/77/"
    assert first.abstract == "Of H. pylori.\nIt healed."
    assert (first.keywords, first.year) == (("eradication", "Peptic Ulcer"), "1998")


def test_ir_datasets_records_keep_their_ids(write):
    full = {"doc_id": "31", "journal": "J", "title": "On \nE. coli\n", "abstract": "", "body": "B"}
    citation = {"doc_id": "32", "title": "T", "abstract": "A"}
    lines = [json.dumps(full), "", '{"title": "no ID"}', json.dumps(citation)]

    (first, second), errors = read(write("docs.jsonl", "\n".join(lines)))

    assert (first.id, first.title, first.body) == ("31", "On E. coli", "B")
    assert first.url == "https://pmc.ncbi.nlm.nih.gov/articles/PMC31/"
    assert (second.id, second.url) == ("32", "https://pubmed.ncbi.nlm.nih.gov/32/")
    assert len(errors) == 1
    assert "docs.jsonl, line 3" in errors[0]


def test_a_package_is_read_past_its_broken_files(tmp_path):
    files = {
        "1.nxml": jats(1)[:-30],
        "2.nxml": jats(2, body='See <xrefref-type="bibr">1</xref>'),  # As some of TREC's are.
        "3.nxml": "",
        "4.nxml": "<html/>",
        "5.nxml": jats(5, title=""),
        "6.jpg": "not an article",
        "7.nxml": jats(7),
    }

    articles, errors = read(package(tmp_path / "pmc-00.tar.gz", files))

    assert [article.id for article in articles] == ["2", "7"]
    assert [error.split(".nxml")[0][-1] for error in errors] == ["1", "3", "4", "5"]


def test_a_set_that_is_cut_short_keeps_its_first_articles(write):
    articles, errors = read(write("set.xml", pubmed_set(pubmed(1), pubmed(2))[:-200]))

    assert [article.id for article in articles] == ["PMID1"]
    assert "not well-formed" in errors[0]


def test_an_article_cannot_read_another_file(write):
    secret = write("secret.txt", "swordfish")
    document = jats(1, body="&leak;").replace(
        '.dtd">', f'.dtd" [<!ENTITY leak SYSTEM "{secret.as_uri()}">]>'
    )

    (article,), _ = read(write("1.nxml", document))

    assert "swordfish" not in article.body


@given(st.integers(0, 400), st.integers(0, 40), st.binary(max_size=6), st.booleans())
def test_a_damaged_record_gives_an_article_or_one_error(at, length, noise, is_json):
    whole = (json.dumps({"doc_id": "1", "body": "B"}) if is_json else jats(1, body="B")).encode()
    record, errors = Record("f", whole[:at] + noise + whole[at + length :], is_json), []

    assert len(list(parse_record(record, errors.append))) + len(errors) == 1
