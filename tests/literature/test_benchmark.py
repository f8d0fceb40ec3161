"""The CDS tracks, on the real topics with invented articles and sampled judgments."""

import json
from xml.sax.saxutils import escape

import pytest

from tests.literature.articles import jats, package
from trialsieve import read_patients
from trialsieve.evaluation.tracks import find_track


@pytest.fixture
def cds_2016(shared_data, write, command, tmp_path):
    """Each topic has one relevant article, made of its summary."""
    topics = find_track("cds-2016").topics.verify(shared_data / "trec" / "cds" / "topics2016.xml")
    cases = list(read_patients(topics, field="summary"))
    files = {f"{p.id}.nxml": jats(p.id, "A case", escape(p.text)) for p in cases}
    judged = [int(p.id) for p in cases[:8]]
    rows = (f"{n} 0 {n} 1 2\n{n} 0 {n + 10} 2 0\n{n} 0 {n + 20} 2 -1\n" for n in judged)
    corpus, qrels = package(tmp_path / "pmc.tar.gz", files), write("qrels", "".join(rows))
    local = ("--topics", topics, "--qrels", qrels, "--corpus", corpus, "--no-download")
    return lambda *words: command("benchmark", "cds-2016", *local, "--workdir", tmp_path, *words)


def test_each_technique_is_tested_against_the_baseline(cds_2016, tmp_path):
    report = json.loads(cds_2016("--field", "summary", "--json").stdout)

    comparison = report["comparison"]
    assert comparison["baseline"]["mean"]["infNDCG"] == pytest.approx(1)
    assert comparison["baseline"]["mean"]["P@10"] == pytest.approx(0.1)
    tested = {(d["run"], d["measure"]) for d in comparison["differences"] if d["p"] is not None}
    for run in ("trialsieve", "bm25-negation", "bm25-feedback", "bm25-diagnoses"):
        assert {(run, m) for m in ("infNDCG", "infAP", "R-precision", "P@10")} <= tested
    page = (tmp_path / "cds-2016-summary" / "trialsieve" / "report.txt").read_text()
    assert "98%" in page
    assert "not the track's whole corpus" in page


def test_the_note_field_is_run_with_the_chosen_techniques_on_the_pool(cds_2016, tmp_path):
    done = cds_2016("--field", "note", "--off", "all", "--on", "fields", "--pool", "--json")

    recipe = json.loads(done.stdout)["recipe"]
    assert (recipe["settings"]["topic field"], recipe["settings"]["techniques"]) == (
        "note",
        "fields",
    )
    assert recipe["corpus_size"] < 30


def test_sigirs_copy_of_the_cases_serves_as_topics(write, command, tmp_path):
    topics = "".join(
        f"<TOP><NUM>{number}</NUM><TITLE>{text}</TOP>\n"
        for number, text in [(20141, "A man with gout."), (20151, "A woman with asthma.")]
    )
    write("in/1.nxml", jats(1, "Gout"))
    write("in/2.nxml", jats(2, "Asthma"))
    command("literature", "index", tmp_path / "in", "--index", tmp_path / "i")
    local = ("--topics", write("t.topics", topics), "--qrels", write("q", "1 0 2 1 2\n1 0 1 1 0\n"))

    done = command(
        *("benchmark", "cds-2015", *local, "--index", tmp_path / "i"),
        *("--workdir", tmp_path / "w", "--no-download", "--json"),
    )

    report = json.loads(done.stdout)
    assert report["comparison"]["runs"][0]["mean"]["infNDCG"] == pytest.approx(1)
    assert "NOT HELD OUT" in report["notes"][0]
