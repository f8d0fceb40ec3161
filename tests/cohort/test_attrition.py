from hypothesis import given
from hypothesis import strategies as st

from tests.cohort.ward import AS_OF, DIABETES, records
from trialsieve import Outcome, Verdict
from trialsieve.eligibility.results import CriterionResult, conclude
from trialsieve.matching.attrition import Attrition
from trialsieve.matching.cohort import screen_cohort


def counts(step):
    return (
        *(step.rules_out, step.leaves_open, step.remaining),
        *(step.gained_without, step.settled_without),
    )


def steps_of(arms, patients):
    attrition = Attrition()
    for outcomes in patients:
        attrition.add(assessed(arms, outcomes))
    return attrition.steps()


def assessed(arms, outcomes, dropped=()):
    return conclude(
        CriterionResult("text", Outcome.NOT_APPLICABLE if at in dropped else outcome, cohorts=arm)
        for at, (arm, outcome) in enumerate(zip(arms, outcomes, strict=False))
    )


def test_each_criterion_has_its_cost():
    (cohort,) = screen_cohort([DIABETES], records(), AS_OF)
    assert {step.text: counts(step) for step in cohort.attrition} == {
        "Type 2 diabetes": (0, 1, 6, 0, 0),
        "Age 18 to 70 years": (2, 0, 4, 1, 1),
        "HbA1c at least 7%": (0, 4, 4, 0, 1),
        "History of stroke": (2, 0, 3, 1, 0),
    }


def test_failing_one_arm_costs_nothing_while_another_is_open():
    arms = [("A",), ("B",)]
    first, second = steps_of(arms, [[Outcome.FAIL, Outcome.PASS], [Outcome.FAIL, Outcome.FAIL]])
    assert counts(first) == (1, 0, 2, 1, 1)
    assert counts(second) == (1, 0, 1, 1, 1)


@given(
    st.lists(st.sampled_from([(), (), ("A",), ("B",), ("A", "C")]), min_size=1, max_size=5),
    st.lists(st.lists(st.sampled_from(Outcome), min_size=5, max_size=5), min_size=1, max_size=12),
)
def test_the_counts_are_those_of_screening_again_without_the_criterion(arms, patients):
    def count(verdict, dropped):
        return sum(assessed(arms, outcomes, dropped).verdict is verdict for outcomes in patients)

    out, likely = Verdict.RULED_OUT, Verdict.LIKELY_ELIGIBLE
    for at, step in enumerate(steps_of(arms, patients)):
        assert step.gained_without == count(out, []) - count(out, [at])
        assert step.settled_without == count(likely, [at]) - count(likely, [])
        assert step.remaining == len(patients) - count(out, range(at + 1, len(arms)))
