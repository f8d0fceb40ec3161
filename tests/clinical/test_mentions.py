from itertools import pairwise

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from trialsieve.clinical import terms
from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import vocabulary


def names(text):
    return [vocabulary().name(mention.concept) for mention in find_mentions(Tokens(text))]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Crohn’s disease", "Crohn disease"),
        ("ANAEMIA", "anemia"),
        ("oesophageal tumours", "esophageal tumor"),
        ("Sjögren's syndrome", "Sjogren syndrome"),
        ("cancer of the pancreas", "pancreatic cancer"),
        ("non–small-cell lung carcinoma", "non-small cell lung cancer"),
        ("non-small cell\n      lung cancer", "non-small cell lung cancer"),
        ("fracture of the left hip", "hip fracture"),
        ("brain mets", "brain metastasis"),
        ("Type II diabetes mellitus", "type 2 diabetes"),
        ("recurrent UTIs", "urinary tract infection"),
        ("anti-coagulants", "anticoagulant"),
        ("Keytruda", "pembrolizumab"),
        ("metastatic melanoma", "melanoma"),
    ],
)
def test_a_term_is_found_however_it_is_written(text, name):
    assert [m.concept for m in find_mentions(Tokens(text))] == [vocabulary().lookup(name)]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("hepatitis B or C", ["hepatitis B", "hepatitis C"]),
        ("hepatitis A, B, and/or C", ["hepatitis A", "hepatitis B", "hepatitis C"]),
        ("renal or hepatic impairment", ["renal impairment", "hepatic impairment"]),
        ("breast, lung or colon cancer", ["breast cancer", "lung cancer", "colon cancer"]),
        ("type 1 or type 2 diabetes", ["type 1 diabetes", "type 2 diabetes"]),
        ("cardiac, renal or other disease", ["heart disease", "kidney disease"]),
        ("cancer of the breast or ovary", ["breast cancer", "ovarian cancer"]),
        (
            "basal or squamous cell carcinoma of the skin",
            ["basal cell carcinoma", "cutaneous squamous cell carcinoma"],
        ),
        ("diabetes type I or type II", ["type 1 diabetes", "type 2 diabetes"]),
        ("renal, hepatic disease", ["kidney disease", "liver disease"]),
        ("hepatitis B and a rash", ["hepatitis B", "rash"]),
        ("clear lungs, heart failure", ["heart failure"]),
        ("a bruise on the chest and back pain", ["bruising", "back pain"]),
    ],
)
def test_the_items_of_a_list_share_their_words(text, wanted):
    assert names(text) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("relapsed ALL", ["acute lymphoblastic leukemia"]),
        ("must meet ALL of these", []),
        ("relapsing course, MS since 2010", ["multiple sclerosis"]),
        ("rheumatic valve with severe MS", ["mitral stenosis"]),
        ("QTc over 470 MS", []),
        ("saddle PE", ["pulmonary embolism"]),
        ("PE: alert", []),
        ("98% on RA", []),
        ("seropositive RA", ["rheumatoid arthritis"]),
        ("aortic valve with severe AS", ["aortic stenosis"]),
        ("as needed", []),
        ("breast CA", ["breast cancer"]),
        ("CA 19-9", []),
        ("eGFR 45, EGFR mutation", ["EGFR"]),
        ("walking aids", []),
        ("MI 2019, lives in Ann Arbor, MI 48109", ["myocardial infarction"]),
        ("pregnant or nursing", ["pregnancy", "breastfeeding"]),
    ],
)
def test_an_abbreviation_is_read_by_its_case_and_its_neighbours(text, wanted):
    assert names(text) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "both arms of a child, fed a rich diet, met the criteria",
        "stroke volume, ST depression and a tumour marker",
        "National Cancer Institute",
        "this disease, its treatment and any syndrome",
    ],
)
def test_everyday_words_and_names_of_other_things_are_no_mentions(text):
    assert names(text) == []


def test_a_term_does_not_run_into_the_next_item():
    assert names("pain, chest tightness") == ["pain", "chest tightness"]
    assert names("Heart\nFailure to thrive") == ["failure to thrive"]


PIECES = "hepatitis B C or and , / - ' s the of breast lung cancer disease MS \n \ud800 type 2"


@seed(2)
@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split(" ")), max_size=15).map(" ".join))
def test_mentions_are_in_order_never_overlap_and_point_at_their_tokens(text):
    tokens = Tokens(text)
    mentions = find_mentions(tokens)
    assert all(one.last <= other.first for one, other in pairwise(mentions))
    for mention in mentions:
        assert (
            Tokens(text[mention.start : mention.end]).words
            == tokens.words[mention.first : mention.last]
        )
        assert mention.concept in vocabulary()


def test_the_words_kept_are_bounded_and_forgetting_them_changes_nothing(monkeypatch):
    monkeypatch.setattr(terms, "_MOST_WORDS_KEPT", 3)
    text = f"qwxa qwxb renal or hepatic impairment qwxc {'z' * 500} qwxd asthma"
    assert names(text) == names("renal or hepatic impairment, asthma")
    kept = terms.look_up.__self__
    assert len(kept) <= 3
    terms.look_up("z" * 500)
    assert "z" * 500 not in kept
