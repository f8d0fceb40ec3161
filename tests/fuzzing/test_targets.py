"""The fuzz targets run, and can see what they look for."""

import random

import pytest

from fuzz.growth import Pattern, growth
from fuzz.mutation import mutated
from fuzz.targets import TARGETS
from trialsieve.eligibility import compiler


@pytest.mark.parametrize("name", TARGETS)
def test_changed_seeds_are_read_or_refused(name):
    target, chance = TARGETS[name], random.Random(1)
    seeds, words = target.seeds(), target.words()
    texts = {mutated(chance.choice(seeds), seeds, words, chance) for _ in range(60)}
    assert len(texts - set(seeds)) > 30
    for text in texts:
        target(text)


def test_a_fault_that_the_compiler_catches_is_seen(monkeypatch):
    monkeypatch.setattr(compiler, "item_rule", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        TARGETS["criteria"]("A criterion that no other test has compiled")


@pytest.mark.parametrize("power", [1, 2])
def test_only_superlinear_growth_is_reported(power):
    costs = []

    def read(text):
        costs.append((len(text) / 10**5) ** power)

    found = growth(read, Pattern("", "a 1 ", "", numbered=False), clock=lambda: sum(costs))
    assert bool(found) == (power == 2)
