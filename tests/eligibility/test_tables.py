import re
from collections import Counter

import pytest

from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility.lexicon import DATA


def cells(name, column):
    lines = (DATA / name).read_text("utf-8").splitlines()
    header, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [row[header.index(column)] for row in rows]


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("anchors.tsv", "names"),
        ("rivals.tsv", "members"),
        ("implied.tsv", "treatments"),
        ("implied.tsv", "condition"),
        ("steroids.tsv", "drug"),
        ("tnm_groups.tsv", "cancer"),
    ],
)
def test_every_name_is_in_the_vocabulary(name, column):
    names = [name for cell in cells(name, column) for name in re.split("[|+]", cell)]
    assert [name for name in names if not vocabulary().lookup(name)] == []


def test_no_phrase_has_two_meanings():
    tables = ("phrases.tsv", "filler.tsv", "labels.tsv")
    phrases = Counter(
        p for name in tables for cell in cells(name, "phrases") for p in cell.split("|")
    )
    assert [phrase for phrase, count in phrases.items() if count > 1] == []
