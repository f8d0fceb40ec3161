import csv
import gzip
import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.common.errors import TrialsieveError
from trialsieve.common.files import Source
from trialsieve.evaluation.judgments import read_judgments
from trialsieve.evaluation.reading import read_run
from trialsieve.evaluation.runs import Answer, read_trec_run, trec_lines
from trialsieve.evaluation.topics import match_topics

RUN = "1 Q0 NCT1 1 2.5 mine\n1 Q0 NCT2 2 1.5 mine\n2 Q0 NCT2 1 1 mine\n"
QRELS = "1 0 NCT1 1\n1 0 NCT2 2\n2 0 NCT2 2\n"
WORDS = st.text("aZ09_./-", min_size=1, max_size=8)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.gz", gzip.compress(RUN.encode())),
        ("run", RUN.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
        ("run.txt", RUN.replace(" ", "\t").encode("utf-16")),
        ("run.csv", "My run\ntopic,Q0,id,rank,score,name\n" + RUN.replace(" ", ",") + ",,,,,\n"),
        ("run.csv", RUN.replace(" ", ", ")),
        ("run.trec", "# made in 2027\n" + RUN),
    ],
)
def test_a_run_reads_the_same_however_it_was_saved(write, name, content):
    assert read_run(write(name, content)).answers == {
        "1": Answer({"NCT1": 2.5, "NCT2": 1.5}),
        "2": Answer({"NCT2": 1.0}),
    }


@given(
    st.dictionaries(
        WORDS,
        st.dictionaries(WORDS, st.floats(allow_nan=False, allow_infinity=False), min_size=1),
        min_size=1,
        max_size=3,
    )
)
def test_a_written_run_reads_back_exactly(rankings):
    answers = {topic: Answer(ranking) for topic, ranking in rankings.items()}
    text = "".join(trec_lines(answers, "mine"))

    assert read_trec_run(Source.of_bytes("run", text.encode())).answers == answers


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_run, RUN + "2 Q0 NCT3 2 1\n", "line 4: has 5 columns"),
        (read_run, RUN + "2 Q0 NCT3 2 nan mine\n", "line 4: the score is not"),
        (read_run, RUN + "1 Q0 NCT1 3 1 mine\n", "line 4: NCT1 is listed twice"),
        (read_run, "1;Q0;NCT1;1;0,5;mine", "line 1: the score is not"),
        (read_run, QRELS, "line 1: has 4 columns"),
        (read_run, "", "holds no results"),
        (read_judgments, RUN, "line 1: has 6 columns"),
        (read_judgments, QRELS + "2 0 NCT3\n", "line 4: has 3 columns"),
        (read_judgments, QRELS + "2 0 NCT3 1.5\n", "line 4: the grade, in the last column"),
        (read_judgments, "topic\tid\tgrade\ntrec-20211\tNCT1\tn/a\n", "line 2: the grade"),
        (read_judgments, QRELS + "1 0 NCT1 0\n", "line 4: NCT1 already has another grade"),
        (read_judgments, "\n", "holds no judgments"),
    ],
)
def test_a_bad_file_is_refused_by_line_and_cause(write, read, content, message):
    with pytest.raises(TrialsieveError, match=message):
        read(write("file", content))


@pytest.mark.parametrize(
    ("content", "level"),
    [(QRELS, 2), ("1 0 2803987 2\n1 0 PMC12 1\n", 1), ("1 0 NCT1 1 2\n1 0 NCT2 2 -1\n", 1)],
)
def test_the_default_level_follows_the_kind_of_judgments(write, content, level):
    assert read_judgments(write("qrels", content)).default_level == level


def test_trialgpts_judgments_and_topic_ids_score_like_trecs(write, command):
    trialgpt = "query-id\tcorpus-id\tscore\n"
    trialgpt += "trec-20211\tNCT1\t1\ntrec-20211\tNCT2\t2\ntrec-20212\tNCT2\t2\n"
    files = write("qrels", QRELS), write("test.tsv", trialgpt)

    outputs = [command("eval", write("run", RUN), qrels, "--format", "json") for qrels in files]

    trec, theirs = (json.loads(output.stdout)["mean"] for output in outputs)
    assert trec == theirs
    assert trec["MRR"] == 0.75
    assert read_judgments(files[0]).fingerprint == read_judgments(files[1]).fingerprint


def test_topics_are_matched_across_spellings_but_never_across_years():
    answered = ["007", "trec-20221", "trec-202111", "sigir-20141"]

    assert match_topics(["7", "trec-20211", "11", "20141"], answered) == {
        "7": "007",
        "11": "trec-202111",
        "20141": "sigir-20141",
    }
    with pytest.raises(TrialsieveError, match="could be trec-20211 or trec-20221"):
        match_topics(["1"], ["trec-20211", "trec-20221"])


def test_a_run_for_other_topics_ends_in_one_line_of_error(write, cli):
    done = cli("eval", write("run", "77 Q0 NCT1 1 1 mine\n"), write("qrels", QRELS))

    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.count("\n") == 1
    assert "answers no topic" in done.stderr


def test_the_table_labels_each_figure_and_prints_the_level(write, command):
    files = write("run", RUN), write("qrels", QRELS)

    shown = command("eval", *files, *files, "--convention", "paper", "--level", 1, "--per-topic")

    rows = [line.split()[:4] for line in shown.stdout.splitlines()]
    assert ["P@5", "paper", "all", "0.2500"] in rows
    assert "4 topics, pooled; relevance level 1" in shown.stdout


def test_a_topics_name_stays_text_in_a_spreadsheet_and_a_terminal(write, command):
    topic = "=1+1\x1b[2J"
    files = write("run", f"{topic} Q0 A 1 1 mine\n"), write("qrels", f"{topic} 0 A 2\n")

    rows = csv.DictReader(io.StringIO(command("eval", *files, "--format", "csv").stdout))

    assert [(r["topic"][:4], r["value"]) for r in rows if r["measure"] == "MRR"][:2] == [
        ("'=1+", "1.0"),
        ("mean", "1.0"),
    ]
    assert "\x1b" not in command("eval", *files, "--per-topic").stdout


def test_a_file_name_with_thousands_of_digits_is_not_taken_for_a_depth(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "results.zip", "w") as archive:
        archive.writestr("1/top_trials.txt", "NCT1")
        archive.writestr(f"1/nct_ids_{'9' * 5000}.txt", "NCT1")

    assert read_run(path).answers == {"1": Answer(shortlist=["NCT1"])}
