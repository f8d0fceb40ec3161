from hypothesis import given
from hypothesis import strategies as st

from trialsieve.eligibility.logic import NO, NO_SCOPE, UNKNOWN, YES, Finding, Logic
from trialsieve.eligibility.tree import AllOf, AnyOf, AtLeast, HasLabel, If, Not, Unless, Unsure

NAMES = "abcd"


def branches(rules):
    parts = st.lists(rules, min_size=2, max_size=3).map(tuple)
    return st.one_of(
        st.builds(AllOf, parts),
        st.builds(AnyOf, parts),
        st.builds(AtLeast, st.just(2), parts),
        st.builds(Not, rules),
        st.builds(Unless, rules, rules),
        st.builds(If, rules, rules, st.none() | rules),
    )


RULES = st.recursive(st.sampled_from(NAMES).map(HasLabel), branches, max_leaves=8)
FACTS = st.fixed_dictionaries({name: st.sampled_from([NO, UNKNOWN, YES]) for name in NAMES})
GUESSES = st.fixed_dictionaries({name: st.sampled_from([NO, YES]) for name in NAMES})


def logic(facts):
    return Logic(lambda leaf, *_: Finding(facts[leaf.label]))


def level(rule, facts, wanted=True):
    return logic(facts).level(rule, wanted, NO_SCOPE)


@given(RULES, FACTS, GUESSES)
def test_learning_a_missing_fact_never_overturns_a_settled_answer(rule, facts, guesses):
    learned = {name: guesses[name] if known == UNKNOWN else known for name, known in facts.items()}
    assert level(rule, learned) in (NO, YES)
    assert level(rule, facts) in (UNKNOWN, level(rule, learned))


@given(RULES, RULES, FACTS)
def test_de_morgans_law_holds(first, second, facts):
    assert level(Not(AllOf((first, second))), facts) == level(
        AnyOf((Not(first), Not(second))), facts
    )


@given(RULES, FACTS)
def test_an_unsure_rule_never_settles_against_the_patient(rule, facts):
    assert level(Unsure(rule), facts, wanted=True) != NO
    assert level(Unsure(rule), facts, wanted=False) != YES


@given(RULES, FACTS)
def test_a_settled_answer_has_a_settled_reason(rule, facts):
    if level(rule, facts) != UNKNOWN:
        reasons = logic(facts).reasons(rule, True, NO_SCOPE)
        assert any(reason.finding.level != UNKNOWN for reason in reasons)
