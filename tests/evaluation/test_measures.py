from itertools import permutations
from math import log2
from statistics import fmean

import ir_measures
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from trialsieve.common.errors import TrialsieveError
from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.judgments import Judgments
from trialsieve.evaluation.runs import Answer, Run, scored_by_place
from trialsieve.evaluation.scoring import evaluate, pool

IDS = st.sampled_from([f"T{number}" for number in range(30)])
GRADES = st.dictionaries(IDS, st.integers(0, 2), min_size=1)
RANKINGS = st.dictionaries(IDS, st.sampled_from([0.0, 1.0, 1.0 + 1e-12, 2.5, 3.0]), min_size=1)


def scored(rankings, grades, convention="official", **options):
    answers = {
        topic: Answer(scored_by_place(ranking) if isinstance(ranking, list) else ranking)
        for topic, ranking in rankings.items()
    }
    strata = options.pop("strata", {})
    judgments = Judgments("qrels", grades, strata)
    return evaluate(Run("run", answers), judgments, Convention(convention), **options)


def means(ranking, grades, convention="official", **options):
    return scored({"1": ranking}, {"1": grades}, convention, **options).mean


def test_nine_unknown_ids_and_one_eligible_trial_are_not_perfect_by_default():
    ranking, grades = [*(f"X{n}" for n in range(9)), "A"], {"A": 2, "B": 2}

    official = means(ranking, grades)
    assert official["nDCG@10"] == approx((2 / log2(11)) / (2 + 2 / log2(3)))
    assert official["Judged@10"] == official["MRR"] == approx(0.1)
    assert means(ranking, grades, "condensed")["nDCG@10"] == approx(2 / (2 + 2 / log2(3)))
    assert means(ranking, grades, "paper")["nDCG@10"] == 1


@pytest.mark.parametrize("convention", Convention)
def test_a_topic_with_no_output_scores_zero(convention):
    result = scored({"1": ["A"], "9": ["A"]}, {"1": {"A": 2}, "2": {"A": 2}}, convention)

    assert set(result.per_topic["2"].values()) == {0}
    assert result.mean["nDCG@10"] == 0.5
    assert result.notes == [
        "Topics with no output, scored 0: 2.",
        "Topics with no judgments, left out: 9.",
    ]


@pytest.mark.parametrize("convention", Convention)
def test_a_run_of_only_unjudged_trials_scores_zero_and_says_why(convention):
    result = scored({"1": ["X"]}, {"1": {"A": 2}}, convention)

    assert set(result.mean.values()) == {0}
    assert "Nothing that the run returned is judged" in result.notes[-1]


def test_each_kind_of_precision_counts_excluded_trials_its_own_way():
    ranking, grades = ["A", "X", "B", "C"], {"A": 1, "B": 1, "C": 0, "D": 2}

    assert means(ranking, grades)["P@5"] == 0
    assert means(ranking, grades, level=1)["P@5"] == approx(2 / 5)
    assert means(ranking, grades)["graded-P@5"] == approx(2 / 10)
    assert means(ranking, grades, "paper")["P@5"] == approx(2 / (5 * 1))
    assert means([*ranking, "D"], grades, "paper")["P@5"] == approx(4 / (5 * 2))


def test_ties_go_by_descending_id_except_in_the_paper_convention():
    tied, grades = {"A": 1.0, "B": 1.0}, {"A": 2, "B": 0}

    assert means(tied, grades)["nDCG@5"] == approx(1 / log2(3))
    assert means(tied, grades, "paper")["nDCG@5"] == 1


def test_tie_aware_ndcg_is_the_mean_over_every_order_of_a_tie_across_the_cutoff():
    head, grades = ["A", "B", "C"], {"A": 1, "D": 2, "E": 1, "F": 0}
    tied = scored_by_place(head) | dict.fromkeys("DEFG", -9.0)

    every_order = [means([*head, *order], grades)["nDCG@5"] for order in permutations("DEFG")]

    assert means(tied, grades)["tie-aware-nDCG@5"] == approx(fmean(every_order))


def test_a_measure_outside_the_convention_is_labelled_with_its_own():
    result = scored({"1": ["X", "A"]}, {"1": {"A": 2}}, "paper")

    labels = {name: meaning.convention for name, meaning in result.measures.items()}
    assert (labels["P@10"], labels["MRR"]) == ("paper", "condensed")
    assert labels["Judged@10"] == labels["Recall(rel=2)@10"] == "official"
    assert (result.mean["MRR"], result.mean["Judged@10"]) == (1, 0.5)


@given(RANKINGS, GRADES, st.booleans())
def test_ordering_and_condensing_agree_with_trec_eval_on_raw_scores(ranking, grades, condensed):
    theirs = {
        "nDCG@10": ir_measures.nDCG(judged_only=condensed) @ 10,
        "P@5": ir_measures.P(rel=2, judged_only=condensed) @ 5,
        "MRR": ir_measures.RR(rel=2, judged_only=condensed),
    }
    wanted = ir_measures.calc_aggregate(theirs.values(), {"1": grades}, {"1": ranking})

    ours = means(ranking, grades, "condensed" if condensed else "official")

    assert {name: ours[name] for name in theirs} == approx({n: wanted[theirs[n]] for n in theirs})


@given(st.lists(IDS, min_size=1, unique=True), GRADES)
def test_inferred_measures_of_a_wholly_judged_pool_are_the_plain_ones(ranking, grades):
    plain = [ir_measures.nDCG @ 100, ir_measures.AP]
    wanted = ir_measures.calc_aggregate(plain, {"1": grades}, {"1": scored_by_place(ranking)})

    ours = means(ranking, grades, strata={"1": dict.fromkeys(grades, "1")})

    assert [ours["infNDCG"], ours["infAP"]] == approx([wanted[m] for m in plain], abs=1e-4)


def test_the_inferred_ideal_gives_a_later_grade_one_term_past_the_depth():
    grades = {"A": 2, "B": 2, "C": 1, "D": 1}
    strata = {"1": dict.fromkeys(grades, "1")}

    ours = means(["A", "B"], grades, strata=strata, inferred_depth=1)

    assert ours["infNDCG"] == approx(2 / (2 + 1 / log2(4)))


def test_tracks_are_pooled_over_their_topics_with_students_interval():
    small = scored({"1": ["A"]}, {"1": {"A": 2}})
    large = scored({"1": ["X", "A"]}, {topic: {"A": 2} for topic in "123"})

    pooled = pool([small, large])

    values = [1, 0.5, 0, 0]
    assert (pooled.topics, pooled.mean["MRR"], pooled.median["MRR"]) == (4, 0.375, 0.25)
    assert pooled.ci95["MRR"] == approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert small.ci95["MRR"] is None


def test_tracks_of_different_levels_are_not_pooled():
    tracks = [scored({"1": ["A"]}, {"1": {"A": 2}}, level=level) for level in (1, 2)]

    with pytest.raises(TrialsieveError, match="--level"):
        pool(tracks)
