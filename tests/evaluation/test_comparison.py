import csv
import io

import pytest
from matplotlib.image import imread
from pytest import approx
from scipy import stats

from trialsieve.common.errors import TrialsieveError
from trialsieve.evaluation.comparison import compare, significance_mark
from trialsieve.evaluation.judgments import Judgments, read_judgments
from trialsieve.evaluation.published import standing
from trialsieve.evaluation.runs import Answer, Run, scored_by_place, trec_lines

JUDGMENTS = Judgments("qrels", {str(topic): {"A": 2} for topic in range(6)})
RANKS = {"base": [2, 3, 4, 5, 2, 1], "good": [1, 1, 1, 1, 2, 1], "mixed": [1, 2, 5, 2, 2, 1]}


def run(name):
    """The one eligible trial stands at each topic's rank."""
    lists = ([*(f"X{n}" for n in range(rank - 1)), "A"] for rank in RANKS[name])
    return Run(name, {str(t): Answer(scored_by_place(ids)) for t, ids in enumerate(lists)})


def test_runs_get_a_paired_t_test_holms_correction_and_wins():
    result = compare(run("base"), [run("mixed"), run("good")], JUDGMENTS, measures=["mrr"])

    mixed, good = result.differences
    mrr = {name: [1 / rank for rank in ranks] for name, ranks in RANKS.items()}
    assert good.p == approx(stats.ttest_rel(mrr["good"], mrr["base"]).pvalue)
    assert good.p < mixed.p
    assert (good.p_holm, mixed.p_holm) == approx((2 * good.p, max(mixed.p, 2 * good.p)))
    assert (mixed.wins, mixed.losses, mixed.ties) == (3, 1, 2)
    assert mixed.by_topic["2"] == approx(1 / 5 - 1 / 4)


def test_a_run_does_not_differ_from_itself():
    differences = compare(run("base"), [run("base")], JUDGMENTS).differences

    assert {(d.p, d.p_holm, d.ties) for d in differences} == {(1, 1, 6)}


@pytest.mark.parametrize(("p", "mark"), [(0.05, ""), (0.049, "*"), (0.019, "**"), (None, "")])
def test_significance_is_marked_at_95_and_98_percent(p, mark):
    assert significance_mark(p) == mark


def test_an_unknown_measure_is_refused():
    with pytest.raises(TrialsieveError, match="infNDCG is not a measure"):
        compare(run("base"), [run("good")], JUDGMENTS, measures=["infNDCG"])


def test_the_command_writes_a_table_a_csv_and_two_plots(write, command, tmp_path):
    files = [write(f"${name}_^$", "".join(trec_lines(run(name).answers, name))) for name in RANKS]
    qrels = write("qrels", "".join(f"{topic} 0 A 2\n" for topic in JUDGMENTS.grades))
    words = ("compare", *files, "--qrels", qrels, "--measure", "MRR")

    table = command(*words, "--per-topic", "--plots", tmp_path / "plots").stdout
    rows = list(csv.DictReader(io.StringIO(command(*words, "--format", "csv").stdout)))

    assert "MRR (official, grade ≥ 2)" in table
    assert "4/0/2" in table
    assert [(row["run"], row["wins"]) for row in rows] == [("$good_^$", "4"), ("$mixed_^$", "3")]
    pictures = [imread(path) for path in (tmp_path / "plots").iterdir()]
    assert [picture.std() > 0.05 for picture in pictures] == [True, True]


def test_only_a_whole_corpus_score_on_2021_is_placed_among_trecs_runs(shared_data):
    whole = read_judgments(shared_data / "trec" / "ct" / "qrels2021.txt")
    part = read_judgments(shared_data / "trec" / "pools" / "2021.qrels")
    perfect_on_half = {t: Answer(dict(grades)) for t, grades in list(whole.grades.items())[:38]}
    runs = [Run("full", perfect_on_half, True), Run("pool", perfect_on_half, False)]

    full, pool, unsaid = standing([*runs, Run("unsaid", perfect_on_half)], whole)

    assert "0.5067" in full
    assert "below the best run (0.715)" in full
    assert "above the median run (0.342)" in full
    assert "no place" in pool
    assert "only trials of the judged pool" in unsaid
    assert list(standing(runs, part)) == []
