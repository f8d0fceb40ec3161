import json

import pytest

from trialsieve.common.errors import TrialsieveError
from trialsieve.evaluation.judgments import Judgments
from trialsieve.evaluation.reading import read_run
from trialsieve.evaluation.runs import Answer, Run
from trialsieve.evaluation.scoring import evaluate

GRADES = {"A": 2, "B": 1, "C": 2, "D": 1, "N": 0}
CANDIDATES = ["A", "B", "N", "C", "X"]


@pytest.fixture
def folder(write, tmp_path):
    """Topic 1 has a shortlist, 2 an empty one, 3 none, and 4 has no folder."""
    for topic, shortlist in {1: "A\nN\n", 2: "", 3: None}.items():
        place = f"results/trec-2021{topic}"
        ranked = [{"TrialID": "N", "Score": 0.5}, {"TrialID": "A", "Score": 0.5}]
        write(f"{place}/ranked_trials.json", json.dumps({"RankedTrials": ranked}))
        scores = {name: 1 / rank for rank, name in enumerate(CANDIDATES, 1)}
        write(f"{place}/first_level_scores.json", json.dumps(dict(sorted(scores.items()))))
        if shortlist is not None:
            write(f"{place}/top_trials.txt", shortlist)
    return tmp_path / "results"


@pytest.fixture
def result(folder):
    return evaluate(read_run(folder), Judgments("qrels", dict.fromkeys("1234", GRADES)))


def funnel(values, level):
    names = "candidate_recall", "shortlist_recall", "funnel_depth_loss", "shortlist_selection_delta"
    return [values["shortlist_size"], *(values[f"{name}(rel={level})"] for name in names)]


def test_loss_is_split_between_depth_and_selection(result):
    assert funnel(result.per_topic["1"], level=1) == [2, 0.75, 0.25, 0.25, -0.25]
    assert funnel(result.per_topic["1"], level=2) == [2, 1, 0.5, 0.5, 0]


def test_an_empty_shortlist_scores_zero_and_a_missing_one_is_null(result):
    assert funnel(result.per_topic["2"], level=1) == [0, 0.75, 0, 0.75, 0]
    assert funnel(result.per_topic["3"], level=1) == [None, 0.75, None, None, None]
    assert funnel(result.per_topic["4"], level=1) == [0, 0, 0, 0, 0]
    assert result.mean["shortlist_recall(rel=1)"] == pytest.approx(0.25 / 3)
    assert result.measures["shortlist_recall(rel=1)"].topics == 3


def test_a_plain_run_has_no_funnel():
    result = evaluate(Run("run", {"1": Answer({"A": 1})}), Judgments("qrels", {"1": GRADES}))

    assert "shortlist_size" not in result.mean


def test_the_table_shows_the_funnel(folder, write, command):
    shown = command("eval", folder, write("qrels", "1 0 A 2\n1 0 B 2\n")).stdout

    rows = [line.split()[:3] for line in shown.splitlines()]
    assert ["shortlist_selection_delta(rel=2)", "1", "-0.5000"] in rows


@pytest.mark.parametrize("scores", [({}, {}), ({"Score": 0.1}, {"Score": 0.9})])
def test_the_files_order_stands_where_scores_are_absent_or_disagree(write, scores):
    ranked = [{"TrialID": name, **score} for name, score in zip("AB", scores, strict=True)]
    path = write("old/1/ranked_trials.json", json.dumps(ranked))
    write("old/1/nct_ids.txt", "B\nA\n")

    answer = read_run(path.parents[1]).answers["1"]

    assert answer.ranking["A"] > answer.ranking["B"]
    assert list(answer.candidates) == ["B", "A"]


def test_damaged_and_doubled_folders_are_refused(write, tmp_path):
    write("runs/a/1/ranked_trials.json", "[]")
    write("runs/b/1/ranked_trials.json", '[{"id": "A"}]')

    with pytest.raises(TrialsieveError, match="holds topic 1 twice"):
        read_run(tmp_path / "runs")
    with pytest.raises(TrialsieveError, match=r"ranked_trials\.json.*TrialID"):
        read_run(tmp_path / "runs" / "b")
