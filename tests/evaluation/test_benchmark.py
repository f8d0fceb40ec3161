import json
from datetime import date

import pytest
from msgspec.structs import replace

from trialsieve import Index, Patient
from trialsieve.common.errors import TrialsieveError
from trialsieve.evaluation import systems
from trialsieve.evaluation.reading import read_run
from trialsieve.evaluation.results_folder import Recipe, answer_topics
from trialsieve.evaluation.runs import Answer
from trialsieve.evaluation.submission import check_submission
from trialsieve.evaluation.tracks import find_track

DISEASES = {
    f"NCT9000000{n}": name for n, name in enumerate(["asthma", "glaucoma", "melanoma", "gout"])
}
ASTHMA, GLAUCOMA, MELANOMA, GOUT = DISEASES
NOTES = {"1": "A 34-year-old woman with severe asthma.", "2": "A 70-year-old man with glaucoma."}
QRELS = f"1 0 {ASTHMA} 2\n1 0 {MELANOMA} 0\n2 0 {GLAUCOMA} 2\n2 0 NCT99999999 0\n"
RECIPE = Recipe(
    track="t", corpus_size=1, whole_corpus=False, settings={}, versions={}, checksums={}
)


def topics_file(*topics):
    return f"<topics>{''.join(topics)}</topics>"


def trialgpt_record(trial, disease):
    metadata = {
        "brief_title": f"A new drug for {disease}",
        "brief_summary": f"It tests a treatment of {disease} in adults.",
        "diseases_list": [disease],
        "drugs_list": [],
        "inclusion_criteria": f"Diagnosis of {disease}",
        "exclusion_criteria": "Pregnancy",
    }
    return {"_id": trial, "title": metadata["brief_title"], "text": "", "metadata": metadata}


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def corpus(write):
    return write("served/corpus.jsonl", json_lines(trialgpt_record(*p) for p in DISEASES.items()))


@pytest.fixture
def benchmark(write, command, corpus, tmp_path):
    def run(track, *words, topics=None, source=("--corpus", corpus)):
        topics = topics or topics_file(
            *(f'<topic number="{n}">{t}</topic>' for n, t in NOTES.items())
        )
        files = ("--topics", write("topics.xml", topics), "--qrels", write("qrels", QRELS), *source)
        done = command(
            "benchmark",
            track,
            *files,
            "--workdir",
            tmp_path / "w",
            "--no-download",
            "--json",
            *words,
        )
        assert done.exit_code == 0
        return json.loads(done.stdout)

    return run


def test_one_command_goes_from_nothing_to_a_run_and_a_report(
    write, command, corpus, mirror, tmp_path
):
    queries = ({"_id": f"sigir-2014{n}", "text": note} for n, note in NOTES.items())
    write("served/queries.jsonl", json_lines(queries))
    write("served/test.tsv", f"query-id\tcorpus-id\tscore\nsigir-20141\t{ASTHMA}\t2\n")

    done = command("benchmark", "sigir", "--workdir", tmp_path / "w", "--mirror", mirror.url)

    folder = tmp_path / "w" / "sigir-2016" / "trialsieve"
    assert sorted(mirror.asked) == ["/corpus.jsonl", "/queries.jsonl", "/test.tsv"]
    assert (folder / "run.trec").read_text().startswith(f"sigir-20141 Q0 {ASTHMA} 1 ")
    assert check_submission(folder / "run.trec") == []
    for page in (done.stdout, (folder / "report.txt").read_text()):
        assert "NOT HELD OUT" in page
        assert "nDCG@10 (condensed)" in page
        assert "bm25" in page
    saved = "".join(path.read_text() for path in folder.rglob("*.*"))
    assert "34-year-old" not in saved


def test_a_pool_holds_only_judged_trials_and_the_report_says_what_was_run(benchmark):
    report = benchmark("2022", "--pool")

    recipe = report["recipe"]
    assert (recipe["corpus_size"], recipe["whole_corpus"], report["held_out"]) == (3, False, True)
    assert report["coverage"] == {"judged": 0.75, "relevant": 1}
    assert {"topics: topics.xml", "corpus 1: corpus.jsonl", "program"} <= set(recipe["checksums"])
    assert "trialsieve" in recipe["versions"]
    (ours,) = report["comparison"]["runs"]
    assert ours["mean"]["MRR"] == ours["mean"]["candidate_recall(rel=2)"] == 1
    assert ours["mean"]["shortlist_size"] == 3


def test_the_run_is_what_match_gives_users(benchmark, tmp_path):
    benchmark("2021")
    (index,) = (tmp_path / "w" / "indexes").iterdir()

    patient = Patient.from_note(NOTES["1"], date(2021, 4, 27))
    matches = Index.open(index).match(patient, 1000, any_status=True, whole_ranking=True)

    answer = read_run(tmp_path / "w" / "2021" / "trialsieve").answers["1"]
    assert list(answer.ranking.items()) == [(match.id, match.score) for match in matches]
    assert answer.candidates == matches.candidates

    assert benchmark("2021", "--pool", source=("--index", index))["recipe"]["corpus_size"] == 3
    for system in ("trialsieve", "bm25"):
        assert GOUT not in (tmp_path / "w" / "2021-pool" / system / "run.trec").read_text()


def test_a_second_run_neither_indexes_nor_matches_again(benchmark, monkeypatch):
    first = benchmark("2021")
    monkeypatch.setattr(Index, "match", None)
    monkeypatch.setattr("trialsieve.evaluation.corpus.update_index", None)

    assert benchmark("2021") == first


def test_each_stage_can_be_switched_off(benchmark, tmp_path):
    runs = benchmark("2021", "--ablate")["comparison"]["runs"]

    assert [run["run"] for run in runs[1:]] == [f"trialsieve-no-{stage}" for stage in systems.Stage]
    scores = [read_run(tmp_path / "w" / "2021" / run["run"]).answers["1"].ranking for run in runs]
    assert scores[0] != scores[-1]
    assert (
        benchmark("2021", "--off", "ranker,dense")["recipe"]["settings"]["stages off"]
        == "dense, ranker"
    )
    with pytest.raises(TrialsieveError, match="--off takes"):
        benchmark("2021", "--off", "magic")


def test_gene_and_questionnaire_topics_are_patients_and_a_track_knows_its_level(
    benchmark, tmp_path
):
    topics = topics_file(
        '<topic number="1"><disease>melanoma</disease><gene>BRAF (V600E)</gene>'
        "<demographic>64-year-old male</demographic></topic>",
        '<topic number="2" template="glaucoma">'
        '<field name="definitive diagnosis">yes</field></topic>',
    )

    report = benchmark("pm-2018", topics=topics)

    answers = read_run(tmp_path / "w" / "pm-2018" / "trialsieve").answers
    assert [next(iter(answers[topic].ranking)) for topic in "12"] == [MELANOMA, GLAUCOMA]
    assert report["comparison"]["baseline"]["level"] == 1


def test_a_corpus_may_be_exported_from_ir_datasets(benchmark, write):
    blank = dict.fromkeys(["condition", "summary", "detailed_description", "eligibility"], "")
    records = (blank | {"doc_id": id, "title": f"Treating {name}"} for id, name in DISEASES.items())
    source = ("--corpus", write("docs.jsonl", json_lines(records)))

    report = benchmark("2021", "--pool", source=source)

    assert report["recipe"]["corpus_size"] == 3
    assert report["comparison"]["runs"][0]["mean"]["MRR"] == 1


def test_a_stopped_job_goes_on_from_the_next_topic(tmp_path):
    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        searches = {"../1": lambda: Answer({"A": 1.0}, shortlist=[]), "2": interrupted}
        answer_topics(tmp_path / "run", RECIPE, searches, print)
    searches = {"../1": interrupted, "2": lambda: Answer({"B": 1.0})}

    run = answer_topics(tmp_path / "run", RECIPE, searches, print)

    assert read_run(tmp_path / "run") == run
    assert [run.answers[topic].shortlist for topic in searches] == [[], None]
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_results_of_another_recipe_are_neither_reused_nor_lost(tmp_path):
    answer_topics(tmp_path / "run", RECIPE, {"1": lambda: Answer({"OLD": 1.0})}, print)
    edited = replace(RECIPE, checksums={"topics": "edited"})

    answer_topics(tmp_path / "run", edited, {"1": lambda: Answer({"NEW": 1.0})}, print)

    kept = [list(read_run(tmp_path / name).answers["1"].ranking) for name in ("run", "run.1")]
    assert kept == [["NEW"], ["OLD"]]


def test_tracks_are_found_by_their_usual_names():
    names = ["2021", "TREC-CT-2023", "sigir2016", "PM2017"]

    assert [find_track(name).name for name in names] == ["2021", "2023", "sigir-2016", "pm-2017"]
    with pytest.raises(TrialsieveError, match="must be one of"):
        find_track("pm")


def test_ideal_candidates_get_their_source_trials_rank(write, command, corpus, tmp_path):
    cases = [{"trial": ASTHMA, "note": NOTES["1"]}, {"trial": "NCT99999999", "note": NOTES["2"]}]
    words = ("--corpus", corpus, "--workdir", tmp_path / "w", "--json")

    report = json.loads(
        command("ideal-candidates", write("c.jsonl", json_lines(cases)), *words).stdout
    )

    assert report["ranks"] == {"trialsieve": [1, None], "bm25": [1, None]}
    assert report["summaries"]["TrialMatchAI's paper"]["first"] == 92
    assert "lacks 1 of the source trials" in report["notes"][-1]


def test_a_table_of_ranks_is_summarised(write, command):
    table = write("ranks.csv", "Results\nPatient;Rank\na;1\nb;2\nc;10\nd;11\ne;\nTotal;24\n")

    rows = [line.split() for line in command("ideal-candidates", table).stdout.splitlines()]

    assert ["ranks.csv", "5", "1", "(20%)", "2", "(40%)", "3", "(60%)", "11", "1"] in rows
    with pytest.raises(TrialsieveError, match="row 2: a rank is a whole number from 1"):
        command("ideal-candidates", write("zero.csv", "patient,rank\na,0\n"))
