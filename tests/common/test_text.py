from trialsieve.common.text import one_line, some_of


def test_a_line_loses_control_codes_and_is_cut_with_a_mark():
    assert one_line(" a\x1b[2J\n b ") == "a [2J b"
    assert one_line("abcdef", 4) == "abc…"


def test_a_long_list_counts_the_distinct_names_that_it_leaves_out():
    assert some_of("abacd", 2) == "a, b and 2 more"
    assert some_of("ab", 2) == "a, b"
