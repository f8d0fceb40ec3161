import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.matching.shortlist import Policy, PolicyName, choose_shortlist

FIXED, RELATIVE, EXPECTED = PolicyName


def named(scores):
    return {f"T{place}": score for place, score in enumerate(scores)}


@given(
    st.lists(st.floats(-1, 1) | st.none(), max_size=30) | st.lists(st.floats(0, 1), max_size=30),
    st.builds(
        Policy,
        st.sampled_from(PolicyName),
        *(st.integers(1, 20), st.floats(0, 1), st.floats(0, 1)),
        *(st.integers(1, 20), st.integers(1, 20)),
    ),
)
def test_a_shortlist_is_the_best_trials_within_the_floor_and_the_cap(values, policy):
    scores = named(values)
    chosen, decision = choose_shortlist(scores, policy)
    least = policy.depth if decision.policy is FIXED else policy.floor
    assert min(least, policy.cap, len(scores)) <= len(chosen) == decision.depth <= policy.cap
    assert decision.fixed_depth == min(policy.depth, policy.cap, len(scores))
    if None not in values:
        assert [scores[trial] for trial in chosen] == sorted(values, reverse=True)[: len(chosen)]


def test_relative_to_max_keeps_a_score_of_exactly_alpha_times_the_best():
    policy = Policy(RELATIVE, alpha=0.25, floor=1)
    assert choose_shortlist(named([1, 8, 2, 4]), policy)[0] == ["T1", "T3", "T2"]


def test_expected_yield_goes_as_deep_as_eligible_trials_are_expected():
    policy = Policy(EXPECTED, least_yield=0.01, floor=1)
    depths = [choose_shortlist(named([0.8] * n + [0.001] * 200), policy)[1].depth for n in (3, 70)]
    assert depths == [3, 70]


@pytest.mark.parametrize("name", [RELATIVE, EXPECTED])
@pytest.mark.parametrize("values", [[None] * 9, [0.0] * 9, [-1.0] * 9, [0.1, None, 0.9, 0.5]])
def test_without_usable_scores_the_fixed_depth_is_taken(name, values):
    chosen, decision = choose_shortlist(named(values), Policy(name, depth=3, floor=1))
    assert (chosen, decision.policy) == (["T0", "T1", "T2"], FIXED)


@pytest.fixture
def replay(write, command, tmp_path):
    """TrialMatchAI's scores for ten patients, who need 2 and 18 trials in turn."""

    def run(*words, scored=True):
        qrels = ""
        for topic in range(1, 11):
            needed = 2 if topic % 2 else 18
            scores = named([1.0] * needed + [0.01] * (40 - needed))
            if scored:
                write(f"run/{topic}/first_level_scores.json", json.dumps(scores))
            else:
                write(f"run/{topic}/nct_ids.txt", "\n".join(scores))
            qrels += "".join(f"{topic} 0 T{place} 2\n" for place in range(needed))
        options = "--depth", 10, "--baseline", 2, "--shortlist-floor", 1
        return command("replay", tmp_path / "run", write("qrels", qrels), *options, *words).stdout

    return run


def test_replay_tells_the_gain_of_adapting_from_that_of_going_deeper(replay):
    for point in json.loads(replay("--format", "json"))["points"]:
        assert (point["mean_depth"], point["recall"]) == (10, pytest.approx(1))
        assert point["gain"] == pytest.approx((1 - 10 / 18) / 2)
        assert point["depth_gain"] == pytest.approx((10 - 2) / 18 / 2)


def test_replay_without_scores_gains_nothing_and_says_why(replay):
    shown = replay(scored=False)
    assert "Best policy: fixed" in shown
    assert "10 topics have no scores" in shown


def test_replay_draws_a_plot(replay, tmp_path):
    replay("--plot", tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
