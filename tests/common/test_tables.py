import csv
import io
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.common import files, tables
from trialsieve.common.errors import InputError
from trialsieve.common.files import Source


def rows(text, encoding="utf-8"):
    table = tables.read_table(Source.of_bytes("a.csv", text.encode(encoding)), ["id", "value"])
    return list(table.rows())


@pytest.mark.parametrize(
    "text",
    [
        "id,value\na,b c\n",
        "sep=;\r\nID; Value \r\n\r\na;b c\r\n;;\r\n",
        "Export by id\n\nvalue\tid\nb c\ta",
        'id, value,\n"a", "b c",\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_is_the_same_however_it_was_saved(text, encoding):
    assert [(row["id"], row["value"]) for row in rows(text, encoding)] == [("a", "b c")]


@pytest.mark.parametrize(
    "written",
    ["2024-01-31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024", "45322", "20240131"],
)
def test_dates_in_any_spelling(written):
    assert rows(f"id;value\na;{written}")[0].date("value") == date(2024, 1, 31)


@pytest.mark.parametrize(
    "written", ["1234.5", "1234,5", "1,234.5", "1.234,5", "1\xa0234,5", "1.2345E3"]
)
def test_numbers_in_any_spelling(written):
    assert rows(f"id;value\na;{written}")[0].number("value") == 1234.5


def test_the_other_cells_settle_an_ambiguous_one():
    first = rows("id;value\n01/02/2024;1.234\n31/01/2024;2,5")[0]
    assert (first.date("id"), first.number("value")) == (date(2024, 2, 1), 1234)


def test_what_stays_ambiguous_is_an_error_that_names_the_cell():
    [row] = rows("id;value\n01/02/2024;1,234")
    with pytest.raises(InputError, match="row 2: column 'id' has a date"):
        row.date("id")
    with pytest.raises(InputError, match="row 2: column 'value' has a comma"):
        row.number("value")


def test_an_unclosed_quote_does_not_swallow_the_next_row():
    with pytest.raises(InputError, match="row 2: has a quotation mark"):
        rows('id,value\na,"b\nc,d\n')


def test_a_large_file_is_streamed(monkeypatch):
    monkeypatch.setattr(files, "LARGEST_NON_UTF8", 10)
    assert rows("id,value\na,é")[0]["value"] == "é"
    with pytest.raises(InputError, match="UTF-8"):
        rows("id,value\na,é", "cp1252")


@given(
    st.lists(st.text('ab,;\t"\n|', min_size=1).map(lambda text: f"x{text}x"), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_a_spreadsheet_writes_is_read_back(values, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([("id", "value"), *enumerate(values)])
    assert [row["value"] for row in rows(stream.getvalue())] == values
