import re
import sys

from hypothesis import given, seed
from hypothesis import strategies as st

from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.tokens import Tokens, telling_words, words_of

PLAINLY = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_][^\W_]*|\S|\n")


@seed(1)
@given(st.text("aZé²٣19.,_-µ \t\n\r\xa0") | st.text())
def test_tokens_are_numbers_words_signs_and_line_breaks(text):
    tokens = Tokens(text)
    spans = [found.span() for found in PLAINLY.finditer(text)]
    assert list(zip(tokens.starts, tokens.ends, strict=True)) == spans
    assert tokens.words == words_of(text) == [text[start:end].lower() for start, end in spans]


def test_every_phrase_has_a_telling_word_and_shares_it_where_it_can():
    phrases = [["no", "evidence", "of"], ["no"], ["free", "of"]]
    assert telling_words(phrases) == {"no", "free"}


def test_the_finders_do_not_hold_on_to_a_text():
    tokens = Tokens("Stage III disease, with a hemoglobin of 9 g/dL")
    holders = sys.getrefcount(tokens)
    assert find_readings(tokens)
    assert find_stages(tokens)
    assert sys.getrefcount(tokens) == holders
